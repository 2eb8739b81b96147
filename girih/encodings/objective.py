"""A field's score as costs on a formula's literals: the less they add up to, the better."""

from itertools import product

import numpy as np

from girih.encodings.builder import Builder
from girih.encodings.formula import TRUE, Costs
from girih.encodings.ragged import Ragged
from girih.models.fields.couplings import ENERGY_STEP
from girih.models.fields.field import Field
from girih.util.arrays import Floats, Ints

_LARGEST_COST = 2**28  # clingo adds some up in 32 bits; only factors beyond 1e70 reach it


def add_objective(builder: Builder, field: Field) -> None:
    """Costs are whole steps of the field's logarithms, so all backends agree on the best."""
    formula, cells, tiles = builder.formula, field.existing, field.tiles
    holds = np.zeros((len(field.neighbours), tiles), np.int64)
    for tile in range(tiles):
        holds[cells, tile] = builder.holds(cells, np.arange(tiles) == tile)
    own = _costs(field.cell_logs.rows)[field.cells.kinds[cells]]
    terms = [(holds[cells], own)]
    every = np.arange(tiles)
    for port in range(0, field.ports, 2):
        near = np.flatnonzero(field.neighbours[:, port] >= 0)
        if not _costs(field.coupling_logs.values[port]).any() or not len(near):
            continue
        formula.grow(len(near) * tiles * tiles)  # refuses before the tables are made
        logs = field.coupling_logs.at(port, every[:, None], every)
        ends = holds[near], holds[field.neighbours[near, port]]
        both = np.full((len(near), tiles, tiles), -TRUE)
        for first, second in product(range(tiles), repeat=2):
            if np.isfinite(logs[first, second]):
                both[:, first, second] = formula.all_of(ends[0][:, first], ends[1][:, second])
        terms.append((both, np.broadcast_to(_costs(logs), both.shape)))
        # A tile goes with just one of the neighbour's. That follows, but makes bounds tight.
        for heads, table in zip(ends, (both, both.swapaxes(1, 2)), strict=True):
            members = table.reshape(-1, tiles)
            unknown = (members > TRUE).any(axis=1) & (members != heads.reshape(-1, 1)).all(axis=1)
            rows = Ragged.of(members[unknown], members[unknown] > TRUE)
            formula.define(formula.ties, heads.ravel()[unknown], rows)
    literals, amounts = (np.concatenate([term[n].ravel() for term in terms]) for n in (0, 1))
    kept = (literals > TRUE) & (amounts > 0)
    variables, which = np.unique(literals[kept], return_inverse=True)
    totals = np.bincount(which, amounts[kept]).astype(np.int64)
    formula.costs = Costs(variables, totals // (1 + totals.max(initial=0) // _LARGEST_COST))


def _costs(logs: Floats) -> Ints:
    """What is forbidden is ruled out elsewhere, and costs nothing."""
    return np.where(np.isfinite(logs), -logs / ENERGY_STEP, 0).astype(np.int64)
