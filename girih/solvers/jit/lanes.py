"""Arithmetic on many single-precision numbers at once, with the same results on every CPU.

A place in an array is given as the array and a start, counted in its flattened items.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

import numba
from llvmlite import binding, ir
from numba import types
from numba.core.cgutils import get_or_insert_function

from girih.solvers.jit.bits import VectorType, instruction, load_vector, store_vector


def _cpu_has(feature: str) -> bool:
    features = numba.config.CPU_FEATURES
    if features is None:
        features = binding.get_host_cpu_features().flatten() if numba.config.ENABLE_AVX else ""
    return f"+{feature}" in features.split(",")


_PERMUTES = {8: "llvm.x86.avx2.permps", 16: "llvm.x86.avx512.permvar.sf.512"}
SIDE = 16 if _cpu_has("avx512f") else 8 if _cpu_has("avx2") else 4  # numbers in a register

WIDTH = 64  # the cells of a chunk, on every CPU
LANES = 4 * SIDE  # with more, most of a kernel's values would be on the stack
FEW = SIDE - 1 if SIDE in _PERMUTES else 0  # the largest pick for `look_up`

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(_FLOAT, LANES), ir.VectorType(_INT, LANES)
_SQUARE = ir.ArrayType(ir.VectorType(_FLOAT, SIDE), SIDE)
_lanes, _wholes, _square = VectorType(_FLOATS), VectorType(_INTS), VectorType(_SQUARE)

# 2**x from -1/2 to 1/2, lowest power first: as exact as single precision.
_POWER_SERIES = tuple(math.prod([math.log(2)] * n) / math.factorial(n) for n in range(7))


@instruction(_lanes)
def spread(builder: Any, number: Any) -> Any:
    """A float32 in every lane."""
    return _spread(builder, number)


@instruction(_lanes)
def load(builder: Any, floats: Any, start: Any) -> Any:
    return load_vector(builder, floats, start, LANES)


@instruction(types.none)
def store(builder: Any, lanes: Any, floats: Any, start: Any) -> None:
    store_vector(builder, lanes, floats, start)


@instruction(_lanes)
def load_whole(builder: Any, integers: Any, start: Any) -> Any:
    return builder.sitofp(
        builder.zext(load_vector(builder, integers, start, LANES), _INTS), _FLOATS
    )


@instruction(types.none)
def store_counts(builder: Any, counts: Any, integers: Any, start: Any) -> None:
    narrow = ir.VectorType(integers.type.pointee, LANES)
    store_vector(builder, builder.trunc(counts, narrow), integers, start)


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


@instruction(_wholes)
def count_at_most(builder: Any, counts: Any, first: Any, second: Any) -> Any:
    """One more in each lane where the first is at most the second."""
    return builder.sub(counts, builder.sext(builder.fcmp_ordered("<=", first, second), _INTS))


@instruction(_wholes)
def no_counts(_: Any) -> Any:
    return _INTS(0)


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
    bits = builder.xor(builder.add(first, _INTS(list(range(LANES)))), low)
    bits = builder.mul(bits, _INTS(0xED5AD4BB))
    bits = builder.add(builder.xor(bits, builder.lshr(bits, _INTS(15))), high)
    bits = builder.mul(bits, _INTS(0xAC4C1B51))
    bits = builder.mul(builder.xor(bits, builder.lshr(bits, _INTS(15))), _INTS(0x31848BAB))
    odd = builder.or_(builder.lshr(bits, _INTS(8)), _INTS(1))
    return builder.fmul(builder.sitofp(odd, _FLOATS), _FLOATS(2.0**-24))


@instruction(_wholes)
def load_picks(builder: Any, indices: Any, start: Any) -> Any:
    """Indices up to `FEW`, for `look_up`."""
    return builder.zext(load_vector(builder, indices, start, LANES), _INTS)


@instruction(_lanes)
def look_up(builder: Any, table: Any, row: Any, picks: Any) -> Any:
    """`table[row + picks]`"""
    if not FEW:
        return _FLOATS(ir.Undefined)
    entries = load_vector(builder, table, row, SIDE)
    signature = ir.FunctionType(entries.type, [entries.type, ir.VectorType(_INT, SIDE)])
    permute = get_or_insert_function(builder.module, signature, _PERMUTES[SIDE])
    spans = (range(lane, lane + SIDE) for lane in range(0, LANES, SIDE))
    parts = (_shuffled(builder, picks, picks, span) for span in spans)
    return _joined(builder, [builder.call(permute, [entries, part]) for part in parts])


@instruction(_square)
def pick_square(builder: Any, table: Any, first: Any, offsets: Any, start: Any) -> Any:
    """`SIDE` rows of `SIDE` numbers, which lie at the next so many offsets from `first`."""
    table = builder.gep(table, [first])
    places = (builder.gep(offsets, [builder.add(start, start.type(row))]) for row in range(SIDE))
    places = (builder.zext(builder.load(place), first.type) for place in places)
    return _square_of(builder, (load_vector(builder, table, place, SIDE) for place in places))


@instruction(_square)
def load_square(builder: Any, floats: Any, start: Any, step: Any) -> Any:
    """Its rows lie `step` apart."""
    places = (builder.add(start, builder.mul(step, step.type(row))) for row in range(SIDE))
    return _square_of(builder, (load_vector(builder, floats, place, SIDE) for place in places))


@instruction(types.none)
def store_square(builder: Any, square: Any, floats: Any, start: Any) -> None:
    """Its rows come to lie `WIDTH` apart."""
    for number, row in enumerate(_rows(builder, square)):
        store_vector(builder, row, floats, builder.add(start, start.type(WIDTH * number)))


@instruction(_square)
def square_plus(builder: Any, first: Any, second: Any) -> Any:
    return _square_of(builder, map(builder.fadd, _rows(builder, first), _rows(builder, second)))


@instruction(_square)
def square_times(builder: Any, first: Any, second: Any) -> Any:
    return _square_of(builder, map(builder.fmul, _rows(builder, first), _rows(builder, second)))


@instruction(_square)
def running_totals(builder: Any, square: Any, totals: Any, start: Any) -> Any:
    """Add row after row to `totals[start : start + SIDE]`. Returns what each step leaves."""
    before = load_vector(builder, totals, start, SIDE)
    _, *rows = accumulate(_rows(builder, square), builder.fadd, initial=before)
    store_vector(builder, rows[-1], totals, start)
    return _square_of(builder, rows)


@instruction(_square)
def transposed(builder: Any, square: Any) -> Any:
    """Swap the off-diagonal parts of squares of 2, 4, ... rows: each is a cheap shuffle."""
    rows = _rows(builder, square)
    for half in (1 << bit for bit in range(SIDE.bit_length() - 1)):
        upper = [lane - half + SIDE if lane & half else lane for lane in range(SIDE)]
        lower = [lane + SIDE if lane & half else lane + half for lane in range(SIDE)]
        rows = [
            _shuffled(builder, rows[n & ~half], rows[n | half], lower if n & half else upper)
            for n in range(SIDE)
        ]
    return _square_of(builder, rows)


def _rows(builder: Any, square: Any) -> list[Any]:
    return [builder.extract_value(square, row) for row in range(SIDE)]


def _square_of(builder: Any, rows: Iterable[Any]) -> Any:
    square = _SQUARE(ir.Undefined)
    for number, row in enumerate(rows):
        square = builder.insert_value(square, row, number)
    return square


def _shuffled(builder: Any, first: Any, second: Any, lanes: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INT, len(lanes))(list(lanes)))


def _spread(builder: Any, number: Any) -> Any:
    one = builder.insert_element(ir.VectorType(number.type, 1)(ir.Undefined), number, _INT(0))
    return _shuffled(builder, one, one, [0] * LANES)


def _joined(builder: Any, parts: list[Any]) -> Any:
    while len(parts) > 1:
        lanes = range(2 * parts[0].type.count)
        pairs = zip(parts[::2], parts[1::2], strict=True)
        parts = [_shuffled(builder, first, second, lanes) for first, second in pairs]
    return parts[0]
