"""Named tuples that compiled code passes by address.

numba passes a tuple as all the words of all its arrays, hundreds for a search. Compiling those
lists of arguments took longer than compiling the code that uses them.
"""

import hashlib
from collections.abc import Callable
from itertools import accumulate
from typing import Any

from llvmlite import ir
from numba import typeof, types
from numba.core import cgutils
from numba.extending import (
    NativeValue,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
    typeof_impl,
    unbox,
)
from numba.np.numpy_support import as_dtype

_WORD = ir.IntType(64)
# The words of numba's arrays, and the fields of its values for them. The strides follow the shape.
_MEMINFO, _PARENT, _ITEMS, _ITEM_SIZE, _DATA, _SHAPE, _STRIDES = range(7)


class Struct(types.NamedTuple):  # type: ignore[misc]
    """A kernel can read its fields, unpack it and pass it on. Only Python makes one."""

    def __init__(self, value: Any) -> None:
        super().__init__([_type_of(field) for field in value], type(value))
        *self.starts, self.words = accumulate(map(_words, self.types), initial=0)
        # The name is in each call's symbol, and numba's lists the types of all the fields.
        self.name: str = type(value).__name__ + hashlib.sha256(self.name.encode()).hexdigest()[:16]


def pass_by_address(function: Callable[..., Any]) -> None:
    """Make structs of the named tuples that a function's parameters are annotated with."""
    for kind in function.__annotations__.values():
        if hasattr(kind, "_fields"):
            typeof_impl.register(kind, lambda value, _: Struct(value))


def _type_of(value: Any) -> Any:
    return Struct(value) if hasattr(value, "_fields") else typeof(value)


def _words(kind: Any) -> int:
    if isinstance(kind, Struct):
        return int(kind.words)
    if isinstance(kind, types.Array):
        return int(_SHAPE + 2 * kind.ndim)
    if isinstance(kind, types.Integer | types.Float | types.Boolean | types.Record):
        return 1
    raise TypeError(f"a kernel's named tuple cannot hold {kind}")


@register_model(Struct)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, struct: Struct) -> None:
        super().__init__(manager, struct, _WORD.as_pointer())

    def from_argument(self, builder: Any, address: Any) -> Any:
        # So LLVM may read a field before a loop that might not have read it.
        address.attributes.dereferenceable, address.attributes.align = 8 * self.fe_type.words, 8
        return address


@lower_getattr_generic(Struct)  # type: ignore[untyped-decorator]
def _by_name(context: Any, builder: Any, struct: Struct, address: Any, name: str) -> Any:
    return _read_field(context, builder, struct, address, struct.fields.index(name))


@lower_builtin("static_getitem", Struct, types.IntegerLiteral)  # type: ignore[untyped-decorator]
def _by_position(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _read_field(context, builder, signature.args[0], *arguments)


def _read_field(context: Any, builder: Any, struct: Struct, address: Any, index: int) -> Any:
    kind, start = struct[index], struct.starts[index]

    def load(word: int, layout: Any = _WORD) -> Any:
        value = builder.load(_at(builder, address, start + word, layout))
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    if isinstance(kind, Struct):
        return _at(builder, address, start)
    layout = context.get_value_type(kind)
    if not isinstance(kind, types.Array):
        return load(0, layout)
    # Word by word, since LLVM forgets that a load is invariant when it splits one.
    stride = _WORD(as_dtype(kind.dtype).itemsize)
    array = layout([None, None, None, stride, None, None, [stride] * kind.ndim])
    array = builder.insert_value(array, load(_DATA, layout.elements[_DATA]), _DATA)
    for axis in range(kind.ndim):
        extent = load(_SHAPE + axis)
        array = builder.insert_value(array, extent, [_SHAPE, axis])
        if axis < kind.ndim - 1 or kind.layout != "C":
            array = builder.insert_value(array, load(_SHAPE + kind.ndim + axis), [_STRIDES, axis])
    return builder.insert_value(array, extent if kind.ndim == 1 else load(_ITEMS), _ITEMS)


@unbox(Struct)  # type: ignore[untyped-decorator]
def _unbox(struct: Struct, source: Any, unboxer: Any) -> Any:
    builder, others = unboxer.builder, []

    def fill(kind: Any, value: Any, address: Any) -> None:
        if isinstance(kind, Struct):
            for index, start in enumerate(kind.starts):
                item = unboxer.pyapi.tuple_getitem(value, index)
                fill(kind[index], item, _at(builder, address, start))
        elif isinstance(kind, types.Array):  # it cannot fail, as its type has been looked up
            unboxer.pyapi.numba_array_adaptor(value, builder.bitcast(address, cgutils.voidptr_t))
        else:
            others.append(native := unboxer.unbox(kind, value))
            builder.store(native.value, _at(builder, address, 0, native.value.type))

    def clean_up() -> None:
        for native in others:
            if native.cleanup is not None:
                native.cleanup()

    address = cgutils.alloca_once(builder, _WORD, size=struct.words)
    fill(struct, source, address)
    return NativeValue(address, unboxer.pyapi.c_api_error(), clean_up)


def _at(builder: Any, address: Any, word: int, layout: Any = _WORD) -> Any:
    return builder.bitcast(builder.gep(address, [_WORD(word)], inbounds=True), layout.as_pointer())
