"""
Bare pointers, and calls by address.

A kernel that calls another by name has it copied in and optimised again. By address, each is
compiled once, only if the problem needs it, and kernels may call each other in a circle.
"""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, type_callable

from warmstart.native.stream import intrinsic

Words = Annotated[np.ndarray, types.CPointer(types.int64)]
Halves = Annotated[np.ndarray, types.CPointer(types.int32)]
Quarters = Annotated[np.ndarray, types.CPointer(types.int16)]

_WORD = ir.IntType(64)


class Pointer:
    """Stands for a pointer among the example arguments of a kernel."""

    def __init__(self, dtype: Any) -> None:
        self._numba_type_ = types.CPointer(getattr(types, np.dtype(dtype).name))


@type_callable(operator.add)
def _type_offset(context: Any) -> Any:
    def infer(pointer: Any, steps: Any) -> Any:
        fits = isinstance(pointer, types.CPointer) and isinstance(steps, types.Integer)
        return pointer if fits else None

    return infer


@lower_builtin(operator.add, types.CPointer, types.Integer)
def _offset(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.gep(arguments[0], [arguments[1]])


def address(function: Any, examples: Sequence[Any]) -> int:
    """Where `call` finds a kernel for arguments like these."""
    kinds = tuple(map(function.typeof_pyval, examples))
    if kinds not in function.overloads:
        function.compile(kinds)
    compiled = function.overloads[kinds]
    return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)


@intrinsic
def call(typing: Any, target: Any, *arguments: Any) -> Any:
    """Call the kernel at an `address`. It takes whole numbers as int64, and returns one."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given = signature.args[1]
        kinds = [types.int64 if isinstance(kind, types.Integer) else kind for kind in given]
        passed = [
            context.cast(builder, *triple)
            for triple in zip(cgutils.unpack_tuple(builder, values[1]), given, kinds)
        ]
        convention = context.call_conv
        pointer = convention.get_function_type(types.int64, kinds).as_pointer()
        function = builder.inttoptr(values[0], pointer)
        status, result = convention.call_function(builder, function, types.int64, kinds, passed)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    return types.int64(types.int64, types.StarArgTuple.from_types(arguments)), generate


@intrinsic
def call_python(typing: Any, target: Any) -> Any:
    """Call a ctypes function that takes nothing and returns an int64."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.call(
            builder.inttoptr(values[0], ir.FunctionType(_WORD, []).as_pointer()), []
        )

    return types.int64(types.int64), generate


@intrinsic
def scramble(typing: Any, word: Any) -> Any:
    """The finaliser of SplitMix64: one to one, and each bit depends on all others."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        z = values[0]
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            z = builder.mul(builder.xor(z, builder.lshr(z, _WORD(shift))), _WORD(factor))
        return z

    return types.int64(types.int64), generate
