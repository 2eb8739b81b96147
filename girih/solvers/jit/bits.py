"""Operations on words and vectors of words that numba lacks. LLVM suits them to the CPU."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

from girih.solvers.jit.decorators import inline
from girih.util.arrays import Bools

Words = NDArray[np.uint64]
LANES = 8  # words in a vector

# In a kernel, words must stay unsigned, and an unsigned index is not tested for counting from
# the end. To a reader and to mypy, both kinds are integers.
signed = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint64)

_VECTOR = ir.VectorType(ir.IntType(64), LANES)


def pack(sets: Bools) -> Words:
    """Sets along the last axis as bitsets: member m is bit m % 64 of word m // 64."""
    packed = np.packbits(sets, axis=-1, bitorder="little")
    padding = [(0, 0)] * (sets.ndim - 1) + [(0, -packed.shape[-1] % 8)]
    return np.ascontiguousarray(np.pad(packed, padding)).view(np.uint64)


def unpack(words: Words, members: int) -> Bools:
    return np.unpackbits(words.view(np.uint8), axis=-1, count=members, bitorder="little").view(bool)


class VectorType(types.Type):  # type: ignore[misc]
    """numba's name for one of LLVM's vector types."""

    def __init__(self, layout: Any) -> None:
        self.layout = layout
        super().__init__(f"girih.vector{layout.count}{layout.element}")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, numba_type.layout)


_vector, _half = VectorType(_VECTOR), VectorType(ir.VectorType(_VECTOR.element, LANES // 2))


def instruction(result: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make a function that kernels can call out of one that emits its LLVM code.

    With None for `result`, one that has three arguments gives the type of its first.
    """

    def define(emit: Callable[..., Any]) -> Callable[..., Any]:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            values = [
                context.make_array(kind)(context, builder, value).data
                if isinstance(kind, types.Array)
                else value
                for kind, value in zip(signature.args, arguments, strict=True)
            ]
            return emit(builder, *values) or context.get_dummy_value()

        typers = {
            0: lambda _: (result(), generate),
            1: lambda _, a: (result(a), generate),
            2: lambda _, a, b: (result(a, b), generate),
            3: lambda _, a, b, c: ((result or a)(a, b, c), generate),
            4: lambda _, a, b, c, d: (result(a, b, c, d), generate),
        }
        return cast(Callable[..., Any], intrinsic(typers[emit.__code__.co_argcount - 1]))

    return define


@instruction(types.uint64)
def count_bits(builder: Any, word: Any) -> Any:
    return builder.ctpop(word)


@instruction(types.uint64)
def lowest_bit(builder: Any, word: Any) -> Any:
    """The position of the lowest bit that is set; 64 if none is."""
    return builder.cttz(word, ir.IntType(1)(0))


@instruction(types.uint64)
def occupied_bytes(builder: Any, word: Any) -> Any:
    """A bit for each byte that is not 0."""
    octets = builder.bitcast(word, ir.VectorType(ir.IntType(8), 8))
    flags = builder.icmp_unsigned("!=", octets, octets.type(None))
    return builder.zext(builder.bitcast(flags, ir.IntType(8)), word.type)


@instruction(types.int64)
def byte_at(builder: Any, words: Any, position: Any) -> Any:
    """`words.view(np.uint8).flat[position]`"""
    octets = builder.bitcast(words, ir.IntType(8).as_pointer())
    return builder.zext(builder.load(builder.gep(octets, [position])), ir.IntType(64))


@instruction(_vector)
def empty_vector(_: Any) -> Any:
    return _VECTOR(None)


@instruction(_half)
def empty_half(_: Any) -> Any:
    return _half.layout(None)


@instruction(None)
def unite(builder: Any, vector: Any, words: Any, start: Any) -> Any:
    """`vector | words[start:]`"""
    return builder.or_(vector, load_vector(builder, words, start, vector.type.count))


@instruction(types.none)
def store(builder: Any, vector: Any, words: Any, start: Any) -> None:
    """`words[start:] = vector`"""
    store_vector(builder, vector, words, start)


def load_vector(builder: Any, items: Any, start: Any, count: int) -> Any:
    """For an `instruction`, as is the next."""
    return builder.load(_address(builder, items, start, count), align=1)


def store_vector(builder: Any, vector: Any, items: Any, start: Any) -> None:
    builder.store(vector, _address(builder, items, start, vector.type.count), align=1)


def _address(builder: Any, items: Any, start: Any, count: int) -> Any:
    vector = ir.VectorType(items.type.pointee, count)
    return builder.bitcast(builder.gep(items, [start]), vector.as_pointer())


@inline
def log2(value: float) -> float:
    """Good to 0.0002 and, unlike the C library's, the same on every machine."""
    bits = np.float64(value).view(np.int64)
    mantissa = 1 + (bits & (2**52 - 1)) * 2.0**-52
    z = (mantissa - 1) / (mantissa + 1)
    return float((bits >> 52) - 1023 + z * (2.8853901 + z * z * (0.9617967 + z * z * 0.626)))
