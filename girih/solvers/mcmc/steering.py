"""Feedback between sweeps, so that a chain's level has the shares that the rules ask for."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from girih.models.domains import BySlot, scaled
from girih.models.fields.couplings import logs
from girih.models.fields.field import Field
from girih.solvers.backend import Run
from girih.solvers.mcmc.site_kernel import GREEDY
from girih.solvers.weights import ShareRange, nearest_within, odds
from girih.util.arrays import Floats, Ints

if TYPE_CHECKING:
    from girih.solvers.mcmc.chain import Sampler

_PROPORTIONAL, _INTEGRAL = 0.45, 0.2  # higher gains would make independent cells swing
_CALMING = 0.7  # of the integral's gain, each time that the error changes sign (Kesten's rule)
_LARGEST_ERROR, _LARGEST_TILT = 2, 40  # in bits
_NEAR = 0.03  # of all cells
_EAGER_SWEEPS, _PERIOD = 24, 2  # a correction follows each of the first, and then each so many


def natural_shares(field: Field) -> Floats:
    """Each tile's, if cells did not affect each other."""
    rows = field.cells.rows
    usage = np.bincount(field.cells.kinds.take(field.existing), minlength=len(rows))
    cells = (rows * (usage / rows.sum(axis=1).clip(2.0**-900))[:, None]).sum(axis=0)
    return np.asarray(cells / len(field.existing) + 2.0**-100)


def first_tilts(field: Field, ranges: Sequence[ShareRange]) -> Floats:
    """For each tile, in bits: what would turn the natural shares into those that are wanted."""
    natural = natural_shares(field)
    wanted = nearest_within(natural, [(part, part.tiles.astype(float)) for part in ranges])
    return logs(wanted / natural).clip(-_LARGEST_TILT, _LARGEST_TILT)


def tilted(field: Field, tilts: Floats) -> Field:
    """With each tile so many bits likelier. Rounded, so that a CPU's last digit does not show."""
    rows = field.cells.rows * np.exp2(tilts.clip(-100, 100)).astype(np.float32)
    return replace(field, cells=BySlot(field.cells.kinds, scaled(rows)))


class SteeredSampler:
    """A `Sampler` whose tiles' factors are set by a proportional-integral controller."""

    def __init__(
        self, sampler: "Sampler", field: Field, ranges: Sequence[ShareRange], tilts: Floats
    ) -> None:
        self._sampler, self.field, self._ranges, self._tilts = sampler, field, ranges, tilts
        self._members = np.array([part.tiles for part in ranges])
        self._gains, self._errors = np.full(len(ranges), _INTEGRAL), np.zeros(len(ranges))
        self._sweeps = 0
        self._near: Ints | None = None  # the latest level of a cooling that had the shares

    @property
    def level(self) -> Ints:
        """In the cold, the least tilt decides for many cells at once, so a share can be lost."""
        level = self._sampler.level
        return level if self._near is None or self._is_near(level) else self._near.copy()

    def sweep(self, betas: Floats, run: Run) -> None:
        for beta in betas:
            if self._sweeps < _EAGER_SWEEPS or self._sweeps % _PERIOD == 0 or beta >= GREEDY:
                level = self._sampler.level
                if beta > 1 and self._is_near(level):
                    self._near = level
                self._correct(level, max(beta, 1))
            self._sampler.sweep(np.array([beta]), run)
            self._sweeps += 1

    def sweep_until_near(self, beta: float, most: int, run: Run) -> None:
        """The shares swing about their targets, the more so on a small grid."""
        for _ in range(most):
            if self._is_near(self.level):
                break
            self.sweep(np.array([beta]), run)
            run.tally("sweeps", 1)

    def _is_near(self, level: Ints) -> bool:
        return all(part.miss(part.share(level)) <= _NEAR for part in self._ranges)

    def _correct(self, level: Ints, beta: float) -> None:
        ratios = np.array([odds(part.low) / odds(part.share(level)) for part in self._ranges])
        errors = logs(ratios).clip(-_LARGEST_ERROR, _LARGEST_ERROR)
        gains = self._gains * np.where(errors * self._errors < 0, _CALMING, 1.05)
        self._gains, self._errors = gains.clip(_INTEGRAL / 20, _INTEGRAL), errors
        pushes = self._members * (errors / beta)[:, None]
        self._tilts = self._tilts + (pushes * self._gains[:, None]).sum(axis=0)
        self._tilts = self._tilts.clip(-_LARGEST_TILT, _LARGEST_TILT)
        self._sampler.field = tilted(self.field, self._tilts + _PROPORTIONAL * pushes.sum(axis=0))
