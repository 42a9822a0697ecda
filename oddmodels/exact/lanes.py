"""
Sixteen integers as one value in compiled code, so that one sweep serves sixteen splits.

LLVM maps the type to whatever vector registers the CPU has. Numba's own vectoriser cannot keep
running sums in registers across a loop over rows, which is the whole point here.

Numba's cache does not notice edits to this file: touch ``kernels.py`` after one.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

# Callers leave out an intrinsic's first parameter, which numba's annotations do not say.
intrinsic: Callable[[Any], Any] = extending.intrinsic

LANES = 16
_VECTOR = ir.VectorType(ir.IntType(64), LANES)
_ZEROS = ir.Constant(_VECTOR, None)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="oddmodels.lanes")


_lanes = _LanesType()


@extending.register_model(_LanesType)
class _LanesModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def aligned_zeros(rows: int) -> np.ndarray:
    """An array for `load` and `store` whose rows do not straddle cache lines."""
    raw = np.zeros((rows + 1) * LANES, np.int64)
    skip = -raw.ctypes.data // 8 % LANES
    return raw[skip : skip + rows * LANES].reshape(rows, LANES)


def _repeat(builder: Any, value: Any) -> Any:
    one = builder.insert_element(_ZEROS, value, ir.IntType(32)(0))
    return builder.shuffle_vector(one, one, ir.Constant(ir.VectorType(ir.IntType(32), LANES), None))


def _row(context: Any, builder: Any, kind: Any, array: Any, row: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return cgutils.gep(builder, builder.bitcast(data, _VECTOR.as_pointer()), row)


@intrinsic
def repeat(typing: Any, value: Any) -> Any:
    """`value` in every lane."""
    return _lanes(types.int64), lambda context, builder, signature, args: _repeat(builder, args[0])


@intrinsic
def where(typing: Any, bits: Any, value: Any) -> Any:
    """`value` in the lanes whose bit is set, and 0 in the others."""

    def build(context, builder, signature, args):
        chosen = builder.bitcast(args[0], ir.VectorType(ir.IntType(1), LANES))
        return builder.select(chosen, _repeat(builder, args[1]), _ZEROS)

    return _lanes(types.uint16, types.int64), build


@intrinsic
def load(typing: Any, array: Any, row: Any) -> Any:
    """A row of a C-ordered int64 array with `LANES` columns."""

    def build(context, builder, signature, args):
        return builder.load(_row(context, builder, signature.args[0], *args), align=8)

    return _lanes(array, types.int64), build


@intrinsic
def store(typing: Any, array: Any, row: Any, value: Any) -> Any:
    """Overwrite a row of a C-ordered int64 array with `LANES` columns."""

    def build(context, builder, signature, args):
        builder.store(args[2], _row(context, builder, signature.args[0], *args[:2]), align=8)
        return context.get_dummy_value()

    return types.none(array, types.int64, _lanes), build


def _lanewise(operation: Callable[..., Any]) -> Any:
    def typed(typing: Any, a: Any, b: Any) -> Any:
        return _lanes(_lanes, _lanes), lambda context, builder, _, args: operation(builder, *args)

    return intrinsic(typed)


add = _lanewise(lambda builder, a, b: builder.add(a, b))
subtract = _lanewise(lambda builder, a, b: builder.sub(a, b))
least = _lanewise(lambda builder, a, b: builder.select(builder.icmp_signed("<", a, b), a, b))
most = _lanewise(lambda builder, a, b: builder.select(builder.icmp_signed(">", a, b), a, b))
