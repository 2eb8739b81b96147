"""What the feedback in a search is to aim for, as the tables that its kernel reads."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from girih.models.domains import BySlot
from girih.models.rules.rules import Rules
from girih.models.rules.shares import wanted_frequencies
from girih.models.slots import Slots
from girih.solvers.jit.bits import Words, pack
from girih.solvers.weights import ShareRange
from girih.solvers.wfc.kernels.feedback import ENTRY, HEAVIEST, TARGET, TERM
from girih.solvers.wfc.kernels.order import UNDIVIDED
from girih.solvers.wfc.terrains import Terrains
from girih.util.arrays import Bools, Floats, Ints, number_rows

Records = NDArray[Any]

_OVERSHOOT, _CHANCE = 0.06, 16  # a share of the slots, and so many more
_TAKEOVER = 0.2  # the same for a single pattern
_PERIOD = 128  # slots between two corrections,
_LEAST_CORRECTIONS = 18  # or fewer on a small grid,
_TERMS_PER_SLOT = 3  # but more if a correction would cost more than this
_MEMORY = 4096  # slots; a longer one would answer late, and leave broad stripes
# Some frequencies cannot be met, and a bias for them would only grow. A share's limit is too
# little to bring in a tile of weight 0.
_PATTERN = {"limit": 2.0**8, "prior": 100, "rate": 1.2 / _MEMORY, "memory": _MEMORY}
_SHARE = {"limit": 2.0**40, "prior": 8, "memory": _MEMORY}
_SHARE_RATE = 2.0  # its bias can change by e to this power while its region is filled,
_REGION_SIZES = 128, 48 * 48  # which is taken to have between so many slots


@dataclass(frozen=True, eq=False)
class Steered(BySlot[np.float64]):
    """Weights that a search with local restarts corrects as it goes.

    Other searches take `rows` as they are. Those have only the biases of the shares: without
    feedback, the patterns' biases can tip a level into one texture.
    """

    entries: Records
    targets: Records
    terms: Records
    shares: int  # how many of the targets are for shares; they come first
    tolerated: Floats  # [low or high, target]: the shares beyond which a draft is made again
    terrains: Terrains | None = None

    @property
    def period(self) -> int:
        """0 if there is nothing to correct."""
        wanted = min(len(self.kinds) // _LEAST_CORRECTIONS + 1, _PERIOD)
        affordable = (len(self.terms) + self.entries.size) // _TERMS_PER_SLOT
        return max(wanted, affordable) if len(self.targets) else 0

    def overshot(self, targets: Records) -> bool:
        """Whether a search has ended far beyond an aim, as when one texture has taken over."""
        found, (low, high) = targets["found"], self.tolerated * targets["slots"]
        return bool((np.maximum(low - found, found - high) > _CHANCE).any())

    def relaxed(self) -> "Steered":
        """With half the biases, for they may be what tipped a level into one texture."""
        targets = self.targets.copy()
        targets["first_bias"] = np.sqrt(targets["first_bias"])
        return replace(self, targets=targets)

    def continued(self, targets: Records, gently: bool) -> "Steered":
        """The weights with which to begin, given the targets as a search has left them.

        The patterns' biases take over half of the last correction, or `gently` a quarter.
        """
        targets = targets.copy()
        targets["first_bias"] = targets["bias"]
        patterns = targets[self.shares :]
        push = np.sqrt(patterns["factor"] / patterns["bias"])
        patterns["first_bias"] *= np.sqrt(push) if gently else push
        ends = targets["end"][: self.shares].astype(np.intp)
        biases = np.repeat(targets["bias"][: self.shares], np.diff(ends, prepend=0))
        row, pattern, power = (
            self.terms[name][: len(biases)] for name in ("row", "pattern", "power")
        )
        rows = self.entries["weight"][:, :-1].copy()
        with np.errstate(over="ignore"):
            np.multiply.at(rows, (row.repeat(power), pattern.repeat(power)), biases.repeat(power))
        return replace(self, rows=rows.clip(1 / HEAVIEST, HEAVIEST), targets=targets)


def with_targets(
    slots: Slots,
    start: Words,
    weights: BySlot[np.float64],
    ranges: Sequence[ShareRange],
    wanted: Floats,
) -> Steered:
    """A target for each range, and for each pattern whose wanted frequency is not 0."""
    kinds, rows, blocks = weights.kinds, weights.rows, slots.rules.blocks
    ranges = [rest for part in ranges if (rest := _unsettled(slots, start, part))]
    regions = [np.bincount(slots.owner[part.cells], minlength=len(slots)) > 0 for part in ranges]
    for inside in regions:
        if not inside.all():  # each row must lie wholly in or out of each region
            firsts, split = number_rows([kinds, inside.view(np.uint8)], len(rows) + 1)
            kinds, rows = split.astype(np.int32), rows[kinds[firsts]]
    tables = [
        _share_target(part, np.bincount(kinds[inside]), part.tiles[blocks])
        for part, inside in zip(ranges, regions, strict=True)
    ]
    tables.append(_pattern_targets(wanted, len(rows), len(slots)))
    targets, terms = (np.concatenate(parts) for parts in zip(*tables, strict=True))
    entries = np.zeros((len(rows), len(blocks) + 1), ENTRY)
    targets["end"] = targets["end"].cumsum()
    entries["weight"][:, :-1] = rows
    tolerated = np.stack([np.zeros(len(targets)), np.ones(len(targets))])
    tolerated.T[: len(ranges)] = np.reshape([_tolerated(slots.rules, r) for r in ranges], (-1, 2))
    if len(slots) <= UNDIVIDED and slots.rules.heights is None:  # else one part may well be bare
        tolerated[1, len(ranges) :] = wanted[wanted > 0] + _TAKEOVER
    return Steered(
        kinds, rows, entries, targets.view(TARGET), terms.view(TERM), len(ranges), tolerated
    )


def _tolerated(rules: Rules, part: ShareRange) -> tuple[float, float]:
    """Only a range that leads away from a sample can be overshot, and only on its far side."""
    if not rules.overlapping:
        return 0, 1
    natural = math.fsum(wanted_frequencies(rules) * part.tiles[rules.blocks].mean(axis=1))
    low = max(part.high - _OVERSHOOT, part.high * 0.6) if natural > part.high else 0
    return low, part.low + _OVERSHOOT if natural < part.low else 1


def _unsettled(slots: Slots, start: Words, part: ShareRange) -> ShareRange | None:
    """What a range leaves for the cells that may or may not count; pins settle the others."""
    domains, offsets = start[slots.owner[part.cells]], slots.owner_offset[part.cells]
    counting = pack(part.tiles[slots.rules.blocks.T])[offsets]
    may, may_not = ((domains & patterns).any(axis=1) for patterns in (counting, ~counting))
    if not len(cells := part.cells[may & may_not]):
        return None
    counts = np.multiply([part.low, part.high], len(part.cells)) - np.count_nonzero(~may_not)
    return ShareRange(cells, part.tiles, *(counts / len(cells)).clip(0, 1))


def _share_target(part: ShareRange, usage: Ints, counted: Bools) -> tuple[Records, Records]:
    """`usage` has its slots in each row. A slot counts by `counted[pattern, 0]`, its own cell."""
    rows, patterns = np.flatnonzero(usage), np.flatnonzero(counted.any(axis=1))
    terms = np.zeros((len(rows), len(patterns) + 1), TERM)
    terms["row"], terms["pattern"] = rows[:, None], np.append(patterns, len(counted))
    terms["power"][:, :-1] = counted[patterns].sum(axis=1)
    terms["counts"][:, :-1] = counted[patterns, 0]
    rate = _SHARE_RATE / np.clip(usage.sum(), *_REGION_SIZES)
    target = _targets(1, low=part.low, high=part.high, end=terms.size, rate=rate, **_SHARE)
    return target, terms.ravel()


def _pattern_targets(wanted: Floats, rows: int, slots: int) -> tuple[Records, Records]:
    """A search follows outlines first and fills them in last, so only a whole block is a fair
    sample. A grid of one block therefore learns its biases from trials, and not as it goes.
    """
    patterns = np.flatnonzero(wanted)
    terms = np.zeros((len(patterns), 2, rows), TERM)
    terms["row"], terms["pattern"] = np.arange(rows), len(wanted)
    own = terms[:, 0]
    own["pattern"], own["power"], own["counts"] = patterns[:, None], 1, 1
    tuning = _PATTERN if slots > UNDIVIDED else _PATTERN | {"rate": 0, "memory": slots}
    shares = wanted[patterns]
    return _targets(len(patterns), low=shares, high=shares, end=2 * rows, **tuning), terms.ravel()


def _targets(count: int, **fields: Any) -> Records:
    targets = np.ones(count, TARGET)
    for name, value in fields.items():
        targets[name] = value
    return targets
