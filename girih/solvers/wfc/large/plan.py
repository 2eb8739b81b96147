"""How a problem's constraints are shared out among blocks, and the small problem of a block."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from girih.errors import InputError
from girih.models.constraints.kinds import Connected as ConnectedKind
from girih.models.constraints.kinds import Constraint, Path, Reduced
from girih.models.constraints.network import Network, walking
from girih.models.constraints.primitives import Allowed, Clausal, Primitive, Sum
from girih.models.constraints.routes import Connected, Route
from girih.models.locality import resized, span
from girih.models.problem import Problem
from girih.solvers.backend import Run
from girih.solvers.jit.bits import Words
from girih.solvers.options import WfcOptions
from girih.solvers.wfc.calibration import calibrated
from girih.solvers.wfc.calibration.trials import Weights, trial_draft
from girih.solvers.wfc.engine import arc_consistent, start_domains
from girih.solvers.wfc.large.layout import Layout
from girih.solvers.wfc.prepared import Prepared
from girih.solvers.wfc.streamliners import is_strands, without_ends
from girih.solvers.wfc.targets import Steered
from girih.solvers.wfc.terrains import Terrains
from girih.util.arrays import Bools

_PITCHES = 128, 256  # large blocks overlap less, but threads need about so many along a side:
_BLOCKS_ACROSS = 8
_LEAST_RIM, _MOST_RIM = 2, 16
_MARGIN, _WIDE_MARGIN = 10, 64  # as far as local restarts go, under most rules and under stiff ones
_STIFF = 0.02  # local restarts for each slot
_PROBE_SIDE = 64
_SEARCHES = 4  # that are alive at once
GROWTHS = 3  # sizes of block; the larger ones fill the holes where smaller ones have given up


class Template(NamedTuple):
    """What all blocks of one size share."""

    growth: int  # how often their side is doubled
    layout: Layout
    prepared: Prepared
    start: Words
    weights: Weights
    terrains: Terrains | None  # not in the weights, or each block would have noise of its own
    options: WfcOptions


class Plan:
    """Get it with `problem.derived(Plan)`."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        spans = [(one, span(one, problem.grid)) for one in problem.constraints]
        self.local = tuple(one for one, reach in spans if reach is not None)
        """The constraints that are the same in each block."""
        self.pins: list[Allowed] = []
        self.counts: list[Sum] = []
        self.connections: list[tuple[Connected, Bools]] = []
        self.routes: list[tuple[Route, Bools]] = []
        """Those two with the lanes that can be walked on."""
        self._rim = max([_LEAST_RIM, *(reach or 0 for _, reach in spans)])
        self._margin: int | None = None
        self._strands: list[Bools] = []
        self._pieces: dict[int, tuple[Layout, Prepared]] = {}
        self.is_feasible = self._rim <= _MOST_RIM and not problem.is_soft
        """Whether all that is asked can be met block by block."""
        self.is_feasible &= all(self._takes(*one) for one in problem.requirements)
        joined = [lanes.tobytes() for _, lanes in self.connections]
        self.routes = [route for route in self.routes if route[1].tobytes() not in joined]

    def _takes(self, part: Primitive, source: Constraint) -> bool:
        if any(source is one for one in self.local):
            return isinstance(part, Allowed | Clausal)
        match part, source:
            case Allowed(), _:
                self.pins.append(part)
            case Sum(cells), _ if len(cells) == len(self.problem.grid.existing):
                self.counts.append(part)
            case Connected(Network(states=1)), ConnectedKind(tiles=tiles):
                self.connections.append((part, self.problem.palette.lanes(tiles)))
            case Route(Network(states=1) as network, start, goal), Path(tiles=tiles, moves=None):
                if tiles is None or not part.is_any_walk or len(start.cells) + len(goal.cells) > 2:
                    return False
                self.routes.append((part, self.problem.palette.lanes(tiles)))
                ends = np.union1d(start.cells, goal.cells)
                self.pins.append(Allowed.everywhere(ends, network.present[0]))
            case _:
                return False
        return True

    def template(self, growth: int, run: Run, options: WfcOptions) -> Template | None:
        """None if drafts fail, or need a streamliner that is laid over the whole level."""
        self._margin = self._margin or self._probe(run)
        if self._margin is None:
            return None
        if growth not in self._pieces:
            across = math.isqrt(math.prod(self.problem.grid.size[:2])) // _BLOCKS_ACROSS
            pitch = int(np.clip(across, *_PITCHES)) << growth
            layout = Layout(
                self.problem, pitch, self._rim, _WIDE_MARGIN if growth else self._margin
            )
            try:
                resized(self.problem, *layout.size).require_memory("solving", at_once=_SEARCHES)
            except InputError:  # the search of the whole level will say so, with its size
                return None
            self._pieces[growth] = layout, self._piece(*layout.size, layout.wrap)
        layout, prepared = self._pieces[growth]
        if (start := start_domains(prepared, run)) is None:
            return None
        if (found := calibrated(prepared, run, start, options)).guessed:
            return None
        for lanes in self._strands:
            piece = prepared.problem
            endless = without_ends(piece.slots, start, walking(piece.grid, piece.palette, lanes))
            start = start if (pruned := arc_consistent(prepared, run, endless)) is None else pruned
        weights, terrains = found.weights, None
        if isinstance(weights, Steered):
            weights, terrains = replace(weights, terrains=None), weights.terrains
        return Template(growth, layout, prepared, start, weights, terrains, options)

    def shares(self, piece: Problem) -> list[Sum]:
        """Each count, in proportion to the cells of a piece."""
        cells = piece.grid.existing
        return [
            Sum(cells, one.tiles, one.low * len(cells) // whole, -(-one.high * len(cells) // whole))
            for one in self.counts
            for whole in [len(one.cells)]
        ]

    def _probe(self, run: Run) -> int | None:
        """The margin that a small draft calls for. It also shows where to close the border."""
        grid = self.problem.grid
        width, height = (min(side, _PROBE_SIDE) for side in grid.size[:2])
        prepared = self._piece(width, height, (False, False))
        start = start_domains(prepared, run)
        if start is None or (trial := trial_draft(prepared, run, start, 0)) is None:
            return None
        for whole, lanes in self.connections:
            if is_strands(walking(prepared.problem.grid, self.problem.palette, lanes), trial.level):
                self._strands.append(lanes)
                self.pins += [  # the streamliner `closed`
                    Allowed.everywhere(grid.existing[move.to[grid.existing] < 0], ~move.here)
                    for move in whole.network.moves
                ]
        return _WIDE_MARGIN if trial.restarts > _STIFF * len(start) else _MARGIN

    def _piece(self, width: int, height: int, wrap: tuple[bool, bool]) -> Prepared:
        """It has its share of each count, so that feedback aims for that."""
        piece = resized(self.problem, width, height, wrap)
        constraints = *self.local, Reduced(self.shares(piece))
        return replace(piece, constraints=constraints).derived(Prepared)
