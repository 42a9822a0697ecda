"""
A bundle of arrays and numbers that kernels receive as one pointer.

A tuple of arrays is copied at every call and a numba ``structref`` counts references at every
access. Either costs more than a step of the search, and both compile slowly.
"""

from __future__ import annotations

import hashlib
from typing import Annotated, Any, ClassVar, get_args, get_type_hints

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    unbox,
)

from warmstart.native.dense import Dense, assemble

Ints = Annotated[np.ndarray, Dense(types.int64, 1)]
Ints2 = Annotated[np.ndarray, Dense(types.int64, 2)]
SmallInts = Annotated[np.ndarray, Dense(types.int32, 1)]
SmallInts2 = Annotated[np.ndarray, Dense(types.int32, 2)]
Floats = Annotated[np.ndarray, Dense(types.float64, 1)]
Floats2 = Annotated[np.ndarray, Dense(types.float64, 2)]
SmallFloats2 = Annotated[np.ndarray, Dense(types.float32, 2)]
Bytes = Annotated[np.ndarray, Dense(types.uint8, 1)]
Bytes2 = Annotated[np.ndarray, Dense(types.uint8, 2)]

_WORD = ir.IntType(64)
_SLOT = 3  # words per field: a number, or an array's address and up to two lengths
_SCALARS = {int: types.int64, float: types.float64}


class StructType(types.Type):
    """The numba type of one `Struct` subclass."""

    def __init__(self, name: str, fields: dict[str, tuple[int, types.Type]]) -> None:
        self.fields = fields
        super().__init__(name)


class Struct:
    """
    Subclass it and annotate the fields with `int`, `float` or this module's array types.

    Python and kernels see the same memory. Numbers start at 0; only Python can assign arrays.
    """

    _numba_type_: ClassVar[StructType]
    _layout: ClassVar[dict[str, tuple[int, Any]]]  # an array's dtype, or a number's type name

    def __init_subclass__(cls) -> None:
        fields: dict[str, tuple[int, types.Type]] = {}
        for name, hint in get_type_hints(cls, include_extras=True).items():
            if not name.startswith("_"):
                fields[name] = (_SLOT * len(fields), _SCALARS.get(hint) or get_args(hint)[1])
        # The cache knows a kernel's arguments by their types' names, so the name tells the layout.
        layout = hashlib.sha256(repr(fields).encode()).hexdigest()[:12]
        cls._numba_type_ = StructType(f"{cls.__name__}_{layout}", fields)
        cls._layout = {
            name: (at, np.dtype(kind.dtype.name) if hasattr(kind, "dtype") else kind.name)
            for name, (at, kind) in fields.items()
        }

    def __init__(self) -> None:
        words = np.zeros(_SLOT * len(self._layout), dtype=np.int64)
        views = {"int64": words.data, "float64": words.view(np.float64).data}
        vars(self).update(_views=views, _address=words.ctypes.data)

    def __setattr__(self, name: str, value: Any) -> None:
        at, kind = self._layout[name]
        if isinstance(kind, str):
            self._views[kind][at] = int(value) if kind == "int64" else float(value)
        else:
            array = vars(self)[name] = np.ascontiguousarray(value, kind)
            words = self._views["int64"]
            words[at], words[at + 1], words[at + 2] = array.ctypes.data, len(array), array.shape[-1]

    def __getattr__(self, name: str) -> Any:
        at, kind = self._layout.get(name, (0, None))
        if not isinstance(kind, str):
            raise AttributeError(name)
        return self._views[kind][at]


@register_model(StructType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: StructType) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())


@unbox(StructType)
def _unbox(kind: StructType, value: Any, c: Any) -> NativeValue:
    address = c.pyapi.object_getattr_string(value, "_address")
    pointer = c.builder.bitcast(c.pyapi.long_as_voidptr(address), _WORD.as_pointer())
    c.pyapi.decref(address)
    return NativeValue(pointer)


@infer_getattr
class _Fields(AttributeTemplate):
    key = StructType

    def generic_resolve(self, kind: StructType, name: str) -> Any:  # type: ignore[override]
        return kind.fields.get(name, (0, None))[1]


def _slot(builder: Any, struct: Any, at: int, held: ir.Type) -> Any:
    return builder.bitcast(builder.gep(struct, [_WORD(at)]), held.as_pointer())


@lower_getattr_generic(StructType)
def _get(context: Any, builder: Any, kind: StructType, struct: Any, name: str) -> Any:
    at, field = kind.fields[name]
    if not isinstance(field, types.Array):
        return builder.load(_slot(builder, struct, at, context.get_value_type(field)))
    data = builder.load(_slot(builder, struct, at, context.get_data_type(field.dtype).as_pointer()))
    shape = [builder.load(_slot(builder, struct, at + 1 + k, _WORD)) for k in range(field.ndim)]
    for loaded in (data, *shape):  # kernels cannot assign arrays, so these may leave any loop
        loaded.set_metadata("invariant.load", builder.module.add_metadata([]))
    return assemble(context, builder, field, data, shape)


@lower_setattr_generic(StructType)
def _set(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    at, field = signature.args[0].fields[name]
    value = context.cast(builder, arguments[1], signature.args[1], field)
    builder.store(value, _slot(builder, arguments[0], at, value.type))
