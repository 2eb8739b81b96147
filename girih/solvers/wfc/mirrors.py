"""Mirror symmetry as one more neighbour: each slot is linked to the slot opposite it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from girih.models.constraints.primitives import Paired
from girih.models.rules.relation import Relation
from girih.models.slots import Slots
from girih.util.arrays import Bools, Ints, RowFinder


class Reflection(NamedTuple):
    opposite: Ints  # each slot's mirror image; -1 if a hole spoils it
    image: Ints  # each pattern's mirror image; -1 if it has none
    rest: Paired  # what the links do not cover


@dataclass(frozen=True, eq=False)
class MirroredSlots:
    """The links of some slots, with a port after the grid's own for each reflection."""

    neighbours: Ints
    links: Ints
    relations: list[Relation]

    @classmethod
    def of(cls, slots: Slots, reflections: list[Reflection]) -> "MirroredSlots":
        ports, more = slots.neighbours.shape[1], len(reflections)
        added = [Relation.equal(part.image, np.arange(len(part.image))) for part in reflections]
        links = np.where(slots.links < ports, slots.links, slots.links + more)
        return cls(
            np.column_stack([slots.neighbours, *(part.opposite for part in reflections)]),
            np.hstack([links, np.tile(ports + np.arange(more), (len(slots), 1))]),
            slots.relations[:ports] + added + slots.relations[ports:],
        )


def reflect(slots: Slots, paired: Paired) -> Reflection:
    """Find the flip of a window under which the paired cells make windows again."""
    partner = np.full(slots.grid.cells + 1, -1, np.int32)
    partner[paired.first] = paired.second
    cells = slots.cells(np.arange(len(slots)))
    offsets = np.arange(cells.shape[1]).reshape(slots.rules.window)
    candidates = []
    for dimension in range(offsets.ndim):
        flip = np.flip(offsets, dimension).ravel()
        wanted = partner[cells[:, flip]]
        opposite = slots.owner[wanted[:, 0]]
        found = ((cells[opposite] == wanted) & (wanted >= 0)).all(axis=1)
        candidates.append((np.where(found, opposite, -1), flip))
    opposite, flip = max(candidates, key=lambda candidate: np.count_nonzero(candidate[0] >= 0))
    left = ~np.isin(paired.first, cells[opposite >= 0])
    rest = Paired(paired.first[left], paired.second[left], paired.image)
    return Reflection(opposite, _images(slots.rules.blocks, flip, paired.image), rest)


def beside_own_image(slots: Slots, reflection: Reflection) -> list[tuple[Ints, Bools]]:
    """Slots that are, or touch, their own image, with the patterns that can stand there.

    Propagation takes each link alone, so it would learn this only by failing.
    """
    opposite, image, _ = reflection
    patterns = np.arange(len(image))
    limits: list[tuple[Ints, Bools]] = [
        (np.flatnonzero(opposite == np.arange(len(slots))), image == patterns)
    ]
    for neighbours, links in zip(slots.neighbours.T, slots.links.T, strict=True):
        touching = (neighbours == opposite) & (opposite >= 0)
        for link in np.unique(links[touching]):
            fits = slots.relations[link].allows(patterns, image.clip(0)) & (image >= 0)
            limits.append((np.flatnonzero(touching & (links == link)), fits))
    return limits


def _images(blocks: Ints, flip: Ints, tile_images: Ints) -> Ints:
    finder = RowFinder(blocks + 1, len(tile_images) + 1)
    pattern_numbered = np.full(finder.missing + 1, -1)
    pattern_numbered[finder.numbers] = np.arange(len(blocks))
    return pattern_numbered.take(finder.find(list(tile_images[blocks[:, flip]].T + 1)))
