"""Nogoods made ready for the search: those that a constraint implies, and those inside a window."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from girih.models.constraints.network import Network
from girih.models.constraints.primitives import Nogoods
from girih.models.slots import Slots
from girih.util.arrays import Bools, Ints, number_rows


def smallest_cycles(network: Network) -> Iterator[Nogoods]:
    """The cycles round four cells. Most cycles of a draft are such, so it had better have none."""
    forward, backward = network.moves[::2], network.moves[1::2]
    level = [k for k, move in enumerate(forward) if move.source == move.target == 0]
    for one, other in combinations(level, 2):
        across, down = forward[one], forward[other]
        cells = np.flatnonzero((across.to >= 0) & (down.to >= 0))
        corners = [cells, across.to[cells], down.to[cells], down.to[across.to[cells]]]
        closed = (corners[3] >= 0) & (backward[one].to[corners[3]] == corners[2])
        closed &= (corners[1] != corners[2]) & (corners[0] != corners[3])
        tiles = [
            across.here & down.here,
            across.there & down.here,
            across.here & down.there,
            across.there & down.there,
        ]
        yield Nogoods(np.stack(corners, axis=1)[closed], np.array(tiles))


def split_by_window(slots: Slots, nogoods: Nogoods) -> tuple[list[tuple[Ints, Bools]], Nogoods]:
    """Nogoods that lie within one window as the patterns that some slots may take; and the rest.

    Banning a pattern once is quicker and stronger than watching its cells.
    """
    if not len(nogoods.cells) or len(nogoods.tiles) > slots.rules.blocks.shape[1]:
        return [], nogoods
    owners = slots.owner[nogoods.cells[:, 0]]
    matches = slots.cells(owners)[:, None, :] == nogoods.cells[:, :, None]
    inside = matches.any(axis=2).all(axis=1)
    limits: list[tuple[Ints, Bools]] = []
    if inside.any():
        owners, offsets = owners[inside], matches[inside].argmax(axis=2)
        firsts, shapes = number_rows(offsets.T, matches.shape[2])
        for shape, places in enumerate(offsets[firsts]):
            held = np.take_along_axis(nogoods.tiles, slots.rules.blocks.T[places], axis=1)
            limits.append((owners[shapes == shape], np.asarray(~held.all(axis=0))))
    return limits, Nogoods(nogoods.cells[~inside], nogoods.tiles)
