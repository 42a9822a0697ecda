"""
Contiguous arrays whose elements are reached in a few instructions.

numba writes some fifty for each access, through the stack, and leaves LLVM to remove them. That
costs nothing at run time, but much of the time that a kernel takes to compile.
"""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba.core import types
from numba.extending import lower_builtin, models, register_model

_WORD = ir.IntType(64)


class Dense(types.Array):
    """A C-ordered array of numbers. All but the access to one element is left to numba."""

    def __init__(self, dtype: types.Type, ndim: int) -> None:
        super().__init__(dtype, ndim, "C", name=f"dense({dtype}, {ndim}d)")


register_model(Dense)(models.ArrayModel)


def assemble(context: Any, builder: Any, kind: Any, data: Any, shape: Sequence[Any]) -> Any:
    """The array of one or two dimensions at a pointer."""
    model, size = context.data_model_manager[kind], _WORD(kind.dtype.bitwidth // 8)
    at = model.get_field_position
    strides = [*(builder.mul(length, size) for length in shape[1:]), size]
    count = builder.mul(*shape) if kind.ndim == 2 else shape[0]
    array = model.get_value_type()(None)
    for name, value in (("data", data), ("itemsize", size), ("nitems", count)):
        array = builder.insert_value(array, value, at(name))
    for axis in range(kind.ndim):
        array = builder.insert_value(array, shape[axis], [at("shape"), axis])
        array = builder.insert_value(array, strides[axis], [at("strides"), axis])
    return array


def _element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """The address of the element, or None if the index does not name just one."""
    (kind, index), (array, value) = signature.args[:2], arguments[:2]
    several = isinstance(index, types.BaseTuple)
    kinds = list(index) if several else [index]
    if len(kinds) != kind.ndim or not all(isinstance(k, types.Integer) for k in kinds):
        return None
    at, offset = context.data_model_manager[kind].get_field_position, None
    for axis, given in enumerate(kinds):
        step = builder.extract_value(value, axis) if several else value
        step = context.cast(builder, step, given, types.int64)
        length = builder.extract_value(array, [at("shape"), axis])
        if given.signed:
            from_end = builder.icmp_signed("<", step, _WORD(0))
            step = builder.select(from_end, builder.add(step, length), step)
        offset = builder.add(builder.mul(offset, length), step) if axis else step
    return builder.gep(builder.extract_value(array, at("data")), [offset], inbounds=True)


def _as_usual(operation: Any, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    plain = signature.replace(args=(signature.args[0].copy(), *signature.args[1:]))
    return context.get_function(operation, plain)(builder, arguments)


@lower_builtin(operator.getitem, Dense, types.Integer)
@lower_builtin(operator.getitem, Dense, types.BaseTuple)
def _get(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address = _element(context, builder, signature, arguments)
    if address is None:
        return _as_usual(operator.getitem, context, builder, signature, arguments)
    return builder.load(address)


@lower_builtin(operator.setitem, Dense, types.Any, types.Any)
def _set(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address = _element(context, builder, signature, arguments)
    if address is None:
        return _as_usual(operator.setitem, context, builder, signature, arguments)
    value = context.cast(builder, arguments[2], signature.args[2], signature.args[0].dtype)
    builder.store(value, address)
    return context.get_dummy_value()
