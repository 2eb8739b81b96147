"""What examples teach of their objects: what each kind stands on and beside, and how many."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from girih.models.level import Level
from girih.models.objects import Object, ObjectKind, cell_of
from girih.models.surroundings import Surroundings
from girih.models.tiles.palette import Palette

_MOST_MODELS = 32  # of one kind, taken evenly from all


def learn_kinds(examples: Sequence[Level], palette: Palette) -> Iterator[ObjectKind]:
    """A kind of which no example has two, such as the player, is aimed for once at any size.

    One that some examples lack may be left out, if it fits nowhere. The rarest come first.
    """
    seen: dict[str, list[tuple[Object, int, int, Surroundings]]] = defaultdict(list)
    for number, example in enumerate(examples):
        if not example.objects:
            continue
        grid, tiles = example.grid(), example.known_indices_in(palette)
        for one, cell in _on_tiles(example):
            near = Surroundings.at(grid, tiles, cell, one.box)
            seen[one.name].append((one, number, int(tiles.flat[cell]), near))
    area = sum(np.count_nonzero(example.tiles >= 0) for example in examples)
    for name, sightings in sorted(seen.items(), key=lambda item: len(item[1])):
        models, homes, under, surroundings = zip(*sightings, strict=True)
        is_single = len(set(homes)) == len(homes) or models[0].most == 1
        stride = -(-len(models) // _MOST_MODELS)
        ground = [palette.names[tile] for tile in sorted(set(under))]
        yield ObjectKind(
            name,
            models[::stride],
            on=ground,
            aim=int(is_single or len(set(homes)) == len(examples)),
            density=0 if is_single else len(homes) / area,
            surroundings=surroundings[::stride],
            seen_on=tuple(ground),
        )


def standing_as_in(
    level: Level, kinds: Iterable[ObjectKind], palette: Palette
) -> tuple[ObjectKind, ...]:
    """The kinds, where those that were learnt may also stand on what they do in a level."""
    under: dict[str, list[str]] = defaultdict(list)
    for one, cell in _on_tiles(level):
        if (name := level.tile_names[level.tiles.flat[cell]]) in palette:
            under[one.name].append(name)
    return tuple(kind.also_on(under[kind.name]) for kind in kinds)


def _on_tiles(level: Level) -> Iterator[tuple[Object, int]]:
    grid = level.grid()
    for one in level.objects or ():
        if (cell := cell_of(grid, one)) is not None and level.tiles.flat[cell] >= 0:
            yield one, cell
