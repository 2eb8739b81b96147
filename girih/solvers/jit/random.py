"""Random numbers that are the same on every CPU: SplitMix64, by Steele, Lea and Flood."""

import numpy as np

from girih.solvers.jit.bits import Words, signed, unsigned
from girih.solvers.jit.decorators import inline


def generator(seed: int) -> Words:
    """The state of a generator."""
    return np.array([seed], np.uint64)


@inline
def draw_bits(state: Words) -> int:
    state[0] += unsigned(0x9E3779B97F4A7C15)
    bits: int = state[0]
    bits = (bits ^ (bits >> unsigned(30))) * unsigned(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> unsigned(27))) * unsigned(0x94D049BB133111EB)
    return bits ^ (bits >> unsigned(31))


@inline
def draw_share(state: Words) -> float:
    """A number strictly between 0 and 1."""
    return (signed(draw_bits(state) >> unsigned(12)) + 0.5) * 2.0**-52


@inline
def draw_below(state: Words, bound: int) -> int:
    """A whole number below a bound that is under 2**32."""
    return signed(((draw_bits(state) >> unsigned(32)) * unsigned(bound)) >> unsigned(32))
