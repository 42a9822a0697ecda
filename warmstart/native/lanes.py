"""
Eight 64-bit words as one value, for use inside kernels.

LLVM maps each operation to the widest instructions that the processor has. Bitsets are a few
words long, and on loops that short its automatic vectoriser never leaves its scalar fallback.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

from warmstart.native.stream import intrinsic

LANES = 8
_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, LANES)


class LanesType(types.Type):
    """Supports ``& | ^ + - * <<`` between two values, lane by lane."""


_lanes = LanesType("lanes")


@register_model(LanesType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, _VECTOR)


def aligned(*shape: int) -> np.ndarray:
    """Zeroed words that start on a cache line."""
    size = int(np.prod(shape))
    words = np.zeros(size + LANES, dtype=np.int64)
    skip = -(words.ctypes.data // 8) % LANES
    return words[skip : skip + size].reshape(shape)


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @type_callable(operation)
    def infer(context: Any) -> Any:
        return lambda left, right: _lanes if left == right == _lanes else None

    @lower_builtin(operation, LanesType, LanesType)
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments)


for _name in ("and_", "or_", "xor", "add", "sub", "mul"):
    _define(getattr(operator, _name), _name)
_define(operator.lshift, "shl")


def _llvm(name: str, result: ir.Type, *flags: ir.Constant) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = [*arguments, *flags]
        kind = ir.FunctionType(result, [value.type for value in values])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)

    return generate


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())


@intrinsic
def load(typing: Any, array: Any, at: Any) -> Any:
    """The words from position `at` of the flattened array."""
    return _lanes(array, types.int64), lambda *a: a[1].load(_address(*a), align=8)


@intrinsic
def store(typing: Any, array: Any, at: Any, value: Any) -> Any:
    """Write the words from position `at` of the flattened array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)
        return context.get_dummy_value()

    return types.none(array, types.int64, _lanes), generate


@intrinsic
def splat(typing: Any, word: Any) -> Any:
    """One word in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        index = ir.IntType(32)
        first = builder.insert_element(_VECTOR(None), arguments[0], index(0))
        return builder.shuffle_vector(first, first, ir.VectorType(index, LANES)(None))

    return _lanes(types.int64), generate


@intrinsic
def lane_numbers(typing: Any) -> Any:
    """0, 1, ..., 7."""
    return _lanes(), lambda *_: _VECTOR(list(range(LANES)))


@intrinsic
def popcount(typing: Any, value: Any) -> Any:
    """The number of set bits in each lane, or in one word."""
    if value == _lanes:
        return _lanes(_lanes), _llvm("llvm.ctpop.v8i64", _VECTOR)
    return types.int64(types.int64), _llvm("llvm.ctpop.i64", _WORD)


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    """The position of the lowest set bit of one word."""
    return types.int64(types.int64), _llvm("llvm.cttz.i64", _WORD, ir.IntType(1)(0))


@intrinsic
def smaller(typing: Any, left: Any, right: Any) -> Any:
    """The minimum in each lane."""
    return _lanes(_lanes, _lanes), _llvm("llvm.smin.v8i64", _VECTOR)


@intrinsic
def total(typing: Any, value: Any) -> Any:
    """The sum of the lanes."""
    return types.int64(_lanes), _llvm("llvm.vector.reduce.add.v8i64", _WORD)


@intrinsic
def least(typing: Any, value: Any) -> Any:
    """The smallest lane."""
    return types.int64(_lanes), _llvm("llvm.vector.reduce.smin.v8i64", _WORD)
