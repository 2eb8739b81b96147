"""The temperatures through which annealing passes, from the sizes of a field's preferences."""

import math

import numpy as np

from girih.models.fields.field import Field
from girih.util.arrays import Floats

_COLD_BITS = 10  # at the end, the finest usual preference is worth so much
_DECISIVE_BITS = 50  # a larger gap is a last resort, or as good as a rule


def cooling(field: Field, sweeps: int, is_hard: bool, temperature: float | None) -> Floats:
    """Each sweep's beta. It starts where patches melt, unless a temperature is given."""
    pairs, cells = _gaps(field.pairs.legal_logs.values), _gaps(field.cell_logs.rows)
    usual = [float(np.median(gaps)) for gaps in (pairs, cells) if len(gaps)] or [1]
    if temperature is None:
        neighbours = np.count_nonzero(field.neighbours >= 0) / len(field.existing)
        melting = math.log2(1 + math.sqrt(field.tiles)) * 3 / max(neighbours - 1, 3)
        temperature = 1.1 * pairs.max(initial=0) / melting
        if is_hard or not temperature:
            temperature = max(temperature, *usual)
    coldest = min(max(min(usual), usual[0] / 4) / _COLD_BITS, temperature)
    steps = np.geomspace(1 / temperature, 1 / coldest, sweeps)
    return steps.astype(np.float32).astype(float)  # a CPU's last digits must not show


def _gaps(logs: Floats) -> Floats:
    """How far entries lie below the best, which is 0."""
    sampled = logs[:: max(len(logs) // 4096, 1) | 1]
    return -sampled[(sampled < 0) & (sampled > -_DECISIVE_BITS)]
