"""Declaring numba kernels, and having them ready."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, TypeVar, cast

from numba.core import types
from numba.core.registry import CPUDispatcher

from warmstart.compiling import Call, Compilation
from warmstart.native.cache import KernelCache
from warmstart.native.pipeline import CalleeCompiler, KernelCompiler
from warmstart.native.sources import file_digest

__all__ = ["Call", "inner", "kernel", "prepare"]

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "_nrt": False}


class _Callee(CPUDispatcher):
    """A kernel as other kernels see it."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        # numba would compile the function again for each constant that it is called with.
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)

    def add_overload(self, cres: Any) -> None:
        self.overloads[tuple(cres.signature.args)] = cres


class _Kernel(CPUDispatcher):
    """A kernel as Python sees it, with machine code and a cache."""

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        options = _OPTIONS | {"no_cfunc_wrapper": True} | options
        super().__init__(function, targetoptions=options, pipeline_class=KernelCompiler)
        self.cache = self._cache = KernelCache(function)
        file_digest(function.__code__.co_filename)

    @cached_property
    def _callee(self) -> _Callee:
        options = self.targetoptions | {"no_cpython_wrapper": True}
        return _Callee(self.py_func, targetoptions=options, pipeline_class=CalleeCompiler)

    @property
    def _numba_type_(self) -> Any:
        return types.Dispatcher(self._callee)


def kernel(function: F, **options: Any) -> F:
    """Compile on first use. A kernel frees the GIL, cannot allocate and counts no references."""
    return cast(F, _Kernel(function, options))


def inner(function: F) -> F:
    """A kernel that only other kernels may call, by name or by address."""
    return kernel(function, no_cpython_wrapper=True)


def prepare(calls: Iterable[Call], announce: Callable[[str], None]) -> None:
    """Have the kernels loaded; `announce` is called once if any must be compiled first."""
    with Compilation(calls, announce) as compilation:
        compilation.wait()
