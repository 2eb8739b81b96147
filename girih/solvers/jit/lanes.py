"""Arithmetic on 64 single-precision numbers at once, with the same results on every CPU.

A place in an array is given as the array and a start, counted in its flattened items.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numba
from llvmlite import binding, ir
from numba import types
from numba.core.cgutils import get_or_insert_function

from girih.solvers.jit.bits import VectorType, instruction, load_vector, store_vector

WIDTH = 64
ROW = 16  # the entries that `look_up` can choose from, and the side of a transposed square

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(_FLOAT, WIDTH), ir.VectorType(_INT, WIDTH)
_lanes = VectorType(_FLOATS)

# 2**x from -1/2 to 1/2, lowest power first: as exact as single precision.
_POWER_SERIES = tuple(math.prod([math.log(2)] * n) / math.factorial(n) for n in range(7))


@instruction(_lanes)
def spread(builder: Any, number: Any) -> Any:
    """A float32 in every lane."""
    return _spread(builder, number)


@instruction(_lanes)
def load(builder: Any, floats: Any, start: Any) -> Any:
    return load_vector(builder, floats, start, WIDTH)


@instruction(types.none)
def store(builder: Any, lanes: Any, floats: Any, start: Any) -> None:
    store_vector(builder, lanes, floats, start)


@instruction(_lanes)
def load_whole(builder: Any, integers: Any, start: Any) -> Any:
    return builder.sitofp(
        builder.zext(load_vector(builder, integers, start, WIDTH), _INTS), _FLOATS
    )


@instruction(types.none)
def store_whole(builder: Any, lanes: Any, integers: Any, start: Any) -> None:
    narrow = ir.VectorType(integers.type.pointee, WIDTH)
    store_vector(builder, builder.trunc(builder.fptosi(lanes, _INTS), narrow), integers, start)


@instruction(types.none)
def copy(builder: Any, source: Any, start: Any, target: Any, to: Any) -> None:
    """`target[to : to + WIDTH] = source[start : start + WIDTH]`"""
    store_vector(builder, load_vector(builder, source, start, WIDTH), target, to)


@instruction(_lanes)
def plus(builder: Any, first: Any, second: Any) -> Any:
    return builder.fadd(first, second)


@instruction(_lanes)
def minus(builder: Any, first: Any, second: Any) -> Any:
    return builder.fsub(first, second)


@instruction(_lanes)
def times(builder: Any, first: Any, second: Any) -> Any:
    return builder.fmul(first, second)


@instruction(_lanes)
def larger(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", first, second), first, second)


@instruction(_lanes)
def plus_if_at_most(builder: Any, total: Any, amount: Any, first: Any, second: Any) -> Any:
    at_most = builder.fcmp_ordered("<=", first, second)
    return builder.select(at_most, builder.fadd(total, amount), total)


@instruction(_lanes)
def plus_if_equal(builder: Any, total: Any, amount: Any, first: Any, second: Any) -> Any:
    equal = builder.fcmp_ordered("==", first, second)
    return builder.select(equal, builder.fadd(total, amount), total)


@instruction(_lanes)
def power_of_two(builder: Any, exponents: Any) -> Any:
    """For exponents up to 0. Below -100 it gives 0."""
    rounder = _FLOATS(1.5 * 2**23)  # adding it leaves the nearest whole number in the low bits
    shifted = builder.fadd(exponents, rounder)
    fractions = builder.fsub(exponents, builder.fsub(shifted, rounder))
    powers = _FLOATS(_POWER_SERIES[-1])
    for coefficient in _POWER_SERIES[-2::-1]:
        powers = builder.fadd(builder.fmul(powers, fractions), _FLOATS(coefficient))
    wholes = builder.shl(builder.bitcast(shifted, _INTS), _INTS(23))
    powers = builder.bitcast(builder.add(builder.bitcast(powers, _INTS), wholes), _FLOATS)
    large = builder.fcmp_ordered(">", exponents, _FLOATS(-100.0))
    return builder.select(large, powers, _FLOATS(0.0))


@instruction(_lanes)
def shares(builder: Any, key: Any, start: Any) -> Any:
    """Random numbers strictly between 0 and 1: a hash of a 64-bit key and each lane's place.

    The multipliers are those of Wellons's triple32.
    """
    low, high, first = (
        _spread(builder, builder.trunc(word, _INT))
        for word in (key, builder.lshr(key, key.type(32)), start)
    )
    bits = builder.xor(builder.add(first, _INTS(list(range(WIDTH)))), low)
    bits = builder.mul(bits, _INTS(0xED5AD4BB))
    bits = builder.add(builder.xor(bits, builder.lshr(bits, _INTS(15))), high)
    bits = builder.mul(bits, _INTS(0xAC4C1B51))
    bits = builder.mul(builder.xor(bits, builder.lshr(bits, _INTS(15))), _INTS(0x31848BAB))
    odd = builder.or_(builder.lshr(bits, _INTS(8)), _INTS(1))
    return builder.fmul(builder.sitofp(odd, _FLOATS), _FLOATS(2.0**-24))


@instruction(_lanes)
def look_up(builder: Any, table: Any, row: Any, indices: Any, start: Any) -> Any:
    """`table[row + indices[start : start + WIDTH]]`, for indices below `ROW`."""

    def picks(count: int) -> list[Any]:
        places = (builder.add(start, start.type(lane)) for lane in range(0, WIDTH, count))
        wide = ir.VectorType(_INT, count)
        return [builder.zext(load_vector(builder, indices, place, count), wide) for place in places]

    if _cpu_has("avx512f"):
        entries = load_vector(builder, table, row, ROW)
        name = "llvm.x86.avx512.permvar.sf.512"
        return _joined(builder, [_permuted(builder, name, entries, part) for part in picks(ROW)])
    if _cpu_has("avx2"):
        halves = [
            load_vector(builder, table, builder.add(row, row.type(half)), 8) for half in (0, 8)
        ]
        parts = [
            builder.select(
                builder.icmp_signed("<", part, part.type(8)),
                *(_permuted(builder, "llvm.x86.avx2.permps", half, part) for half in halves),
            )
            for part in picks(8)
        ]
        return _joined(builder, parts)
    return _joined(builder, _rows(builder, table, row, indices, start, 1))


@instruction(_lanes)
def look_up_rows(builder: Any, table: Any, first: Any, indices: Any, start: Any) -> Any:
    """The rows of a table from `first` on that the next `WIDTH // ROW` indices pick, end to end."""
    return _joined(builder, _rows(builder, table, first, indices, start, ROW))


@instruction(types.none)
def transpose(builder: Any, source: Any, start: Any, target: Any, to: Any) -> None:
    """Turn a square of `ROW` adjoining rows into rows that lie `WIDTH` apart."""
    rows = [
        load_vector(builder, source, builder.add(start, start.type(ROW * row)), ROW)
        for row in range(ROW)
    ]
    zipped = [lane // 2 + lane % 2 * ROW for lane in range(2 * ROW)]
    for _ in range(ROW.bit_length() - 1):
        rows = [
            _shuffled(builder, upper, lower, half)
            for upper, lower in zip(rows[: ROW // 2], rows[ROW // 2 :], strict=True)
            for half in (zipped[:ROW], zipped[ROW:])
        ]
    for number, row in enumerate(rows):
        store_vector(builder, row, target, builder.add(to, to.type(WIDTH * number)))


@cache
def _cpu_has(feature: str) -> bool:
    features = numba.config.CPU_FEATURES
    if features is None:
        features = binding.get_host_cpu_features().flatten() if numba.config.ENABLE_AVX else ""
    return f"+{feature}" in features.split(",")


def _rows(builder: Any, table: Any, first: Any, indices: Any, start: Any, length: int) -> list[Any]:
    rows = []
    for lane in range(WIDTH // length):
        index = builder.load(builder.gep(indices, [builder.add(start, start.type(lane))]))
        offset = builder.mul(builder.zext(index, first.type), first.type(length))
        rows.append(load_vector(builder, table, builder.add(first, offset), length))
    return rows


def _permuted(builder: Any, name: str, entries: Any, picks: Any) -> Any:
    signature = ir.FunctionType(entries.type, [entries.type, picks.type])
    return builder.call(get_or_insert_function(builder.module, signature, name), [entries, picks])


def _shuffled(builder: Any, first: Any, second: Any, lanes: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INT, len(lanes))(list(lanes)))


def _spread(builder: Any, number: Any) -> Any:
    one = builder.insert_element(ir.VectorType(number.type, 1)(ir.Undefined), number, _INT(0))
    return _shuffled(builder, one, one, [0] * WIDTH)


def _joined(builder: Any, parts: list[Any]) -> Any:
    while len(parts) > 1:
        lanes = range(2 * parts[0].type.count)
        pairs = zip(parts[::2], parts[1::2], strict=True)
        parts = [_shuffled(builder, first, second, lanes) for first, second in pairs]
    return parts[0]
