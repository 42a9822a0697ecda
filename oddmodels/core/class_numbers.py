"""
Positions in a problem's classes, which say that they are positions.

With the labels 1, 2 and 3, the number 1 could be the first label or the second position. Whatever
is taken out of ``problem.y`` is a `ClassNumber`, so ``t.predicts[i, problem.y[i]]`` is never in
doubt.
"""

from __future__ import annotations

from typing import Any

import numpy as np


class ClassNumber(int):
    """A position in ``problem.classes``. Arithmetic on it gives a plain integer."""

    __slots__ = ()


class ClassNumbers(np.ndarray):
    """An array whose items are `ClassNumber`. Whatever is computed from it is plain."""

    #: False on the arrays that NumPy makes of the same type, as in `zeros_like` or `argsort`.
    _holds_classes = False

    @classmethod
    def of(cls, numbers: np.ndarray) -> ClassNumbers:
        """A view of these positions."""
        view = numbers.view(cls)
        view._holds_classes = True
        return view

    def __getitem__(self, key: Any) -> Any:
        found = np.asarray(self)[key]
        if not self._holds_classes:
            return found
        return self.of(found) if isinstance(found, np.ndarray) else ClassNumber(found)

    def tolist(self) -> Any:
        """The items as a list."""
        numbers = np.asarray(self).tolist()
        return (
            list(map(ClassNumber, numbers)) if self._holds_classes and self.ndim == 1 else numbers
        )

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        plain = np.asarray(array)
        return plain if plain.ndim else plain[()]

    def __reduce__(self) -> Any:
        return np.asarray(self).__reduce__()

    def __repr__(self) -> str:
        return repr(np.asarray(self))
