"""What keeps a map's look when the native search edits it."""

import numpy as np

from girih.models.constraints.primitives import Nogoods
from girih.models.domains import BySlot, scaled
from girih.models.problem import Problem
from girih.solvers.jit.bits import unpack
from girih.solvers.maps.annealing import MapModel

_SHARPNESS = 3  # the power of the odds: where a thing has gone, ground comes, and no stray thing
_AVOIDED = 40.0  # the cost of a tile that the border would cut


def as_edited(problem: Problem) -> list[Problem]:
    """The problem with weights for edits: first with any streamliners, and then without."""
    model = problem.derived(MapModel)
    plain = problem.with_weights(_weights(problem, model))
    joints = _diagonal_joints(problem, model)
    return [plain.with_more(joints), plain] if joints else [plain]


def _weights(problem: Problem, model: MapModel) -> BySlot[np.float64]:
    board, counts, slots = model.board, model.exemplar.counts, problem.slots
    costs = board.costs[:, :-1] + _AVOIDED * ~unpack(board.domains, len(counts))
    logs = _SHARPNESS * (np.log(counts + 0.5) - costs.clip(-_AVOIDED, 2 * _AVOIDED))
    rows = np.exp2(np.round(logs / np.log(2)))  # exact, so that a CPU's last digit does not show
    kinds = board.kinds[slots.cells(np.arange(len(slots)))[:, 0]].astype(np.int32)
    return BySlot(kinds, scaled(rows[:, model.exemplar.ranks[problem.rules.blocks[:, 0]]]))


def _diagonal_joints(problem: Problem, model: MapModel) -> list[Nogoods]:
    """On an isometric map, the parts of a tree touch only at corners, which no rule sees."""
    exemplar, nogoods = model.exemplar, []
    neighbours, ranks = exemplar.neighbours_in(problem.grid), exemplar.ranks[:-1]
    for port, whole in zip((4, 6), exemplar.diagonals, strict=False):
        cells = np.flatnonzero(neighbours[:, port] >= 0)
        pairs = np.stack([cells, neighbours[cells, port]], axis=1)
        torn, which = np.unique(~whole[ranks][:, ranks], axis=0, return_inverse=True)
        for number in np.flatnonzero(torn.any(axis=1)):
            nogoods.append(Nogoods(pairs, np.stack([which.ravel() == number, torn[number]])))
    return nogoods
