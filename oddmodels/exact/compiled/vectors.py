"""
Thirty-two integers as one value in compiled code, so that one pass serves as many splits.

LLVM maps the type to whatever vector registers the processor has. A vector takes its width from
the pointer that it came from, and a mask is a whole number with one bit for each lane.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

from warmstart.native.stream import intrinsic

LANES = 32
_MASK = ir.VectorType(ir.IntType(1), LANES)


class VectorType(types.Type):
    """Supports ``+ - & |`` between two values, lane by lane."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"vector of {dtype}")


def _held(dtype: Any) -> ir.VectorType:
    return ir.VectorType(ir.IntType(dtype.bitwidth), LANES)


@register_model(VectorType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, _held(kind.dtype))


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @type_callable(operation)
    def infer(context: Any) -> Any:
        return lambda a, b: a if isinstance(a, VectorType) and a == b else None

    @lower_builtin(operation, VectorType, VectorType)
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*values)


for _name in ("add", "sub", "and_", "or_"):
    _define(getattr(operator, _name), _name)


def _load(builder: Any, dtype: Any, pointer: Any) -> Any:
    return builder.load(builder.bitcast(pointer, _held(dtype).as_pointer()), align=1)


def _repeat(builder: Any, dtype: Any, word: Any) -> Any:
    held, index = _held(dtype), ir.IntType(32)
    first = builder.insert_element(held(None), builder.trunc(word, held.element), index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, LANES)(None))


def _llvm(builder: Any, name: str, result: ir.Type, vector: Any) -> Any:
    name = f"llvm.{name}.v{LANES}{vector.type.element}"
    kind = ir.FunctionType(result, [vector.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [vector])


@intrinsic
def load(typing: Any, pointer: Any) -> Any:
    """The numbers from `pointer` on."""
    return VectorType(pointer.dtype)(pointer), lambda _, b, __, v: _load(b, pointer.dtype, v[0])


@intrinsic
def store(typing: Any, pointer: Any, vector: Any) -> Any:
    """Overwrite the numbers from `pointer` on."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[1], builder.bitcast(values[0], values[1].type.as_pointer()), align=1)
        return context.get_dummy_value()

    return types.none(pointer, VectorType(pointer.dtype)), generate


@intrinsic
def repeat(typing: Any, like: Any, value: Any) -> Any:
    """`value` in every lane, as wide as the numbers of a pointer or vector."""
    signature = VectorType(like.dtype)(like, types.int64)
    return signature, lambda _, builder, __, values: _repeat(builder, like.dtype, values[1])


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, other: Any) -> Any:
    """`chosen` in the lanes whose bit is set, and `other` in the rest."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.bitcast(values[0], _MASK), *values[1:])

    return chosen(types.int32, chosen, chosen), generate


@intrinsic
def at_most(typing: Any, pointer: Any, limit: Any) -> Any:
    """The mask of the numbers from `pointer` on that do not exceed `limit`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        numbers = _load(builder, pointer.dtype, values[0])
        mask = builder.icmp_signed("<=", numbers, _repeat(builder, pointer.dtype, values[1]))
        return builder.zext(builder.bitcast(mask, ir.IntType(LANES)), ir.IntType(64))

    return types.int64(pointer, types.int64), generate


@intrinsic
def ones(typing: Any, vector: Any) -> Any:
    """The number of set bits in each lane."""
    return vector(vector), lambda _, builder, __, v: _llvm(builder, "ctpop", v[0].type, v[0])


@intrinsic
def largest(typing: Any, vector: Any) -> Any:
    """The largest lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _llvm(builder, "vector.reduce.smax", values[0].type.element, values[0])

    return vector.dtype(vector), generate


def _extreme(comparison: str) -> Callable[..., Any]:
    def typed(typing: Any, a: Any, b: Any) -> Any:
        kind = a if isinstance(a, VectorType) else types.int64
        return kind(kind, kind), lambda _, b, __, v: b.select(b.icmp_signed(comparison, *v), *v)

    return intrinsic(typed)


#: Of two vectors, or of two numbers: these compile faster than `min` and `max`.
least, most = _extreme("<"), _extreme(">")
