"""Scenes as examples, as levels to verify and as drawings to complete."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from girih.errors import InputError
from girih.formats.godot.drawing import Stack
from girih.formats.godot.editing import including
from girih.formats.godot.layers import (
    ART_MARK,
    BLANK,
    RECT_MARK,
    Box,
    Layer,
    Layers,
    bounds,
    corners,
    layers_of,
    on_commonest_grid,
)
from girih.formats.godot.objects import Instances
from girih.formats.godot.scenes import Scene
from girih.formats.godot.tile_sets import NAME_LAYER, Cell
from girih.formats.godot.tiles import Home, Names, Origin, tiles_of
from girih.formats.objects import named_apart, notify
from girih.formats.stacks import (
    EMPTY,
    chosen,
    distinct_stacks,
    editor_palette,
    named_level,
    origins,
    paired,
    stack_name,
    stack_names,
    with_partial_stacks,
)
from girih.models.level import Level
from girih.models.tiles.palette import Palette
from girih.util.arrays import Ints
from girih.util.files import naming

_REACH = 4  # cells from the tiles, within which an object is still in the level


class _Contents:
    """What some layers hold: the distinct stacks, which of them each cell has, and the objects."""

    def __init__(self, layers: Layers, size: Sequence[int] | None = None) -> None:
        self.layers, self.instances = layers, Instances(layers)
        self.box = _grown(self._own_box(), size)
        columns, self.tiles = distinct_stacks(layers.codes(self.box))
        self.stacks: list[Stack] = [
            tuple(None if code == BLANK else Cell.of(code) for code in column) for column in columns
        ]
        self.objects = self.instances.within(self.box)

    def level(self, tiles: Ints, palette: Palette, rules: Palette) -> Level:
        """`tiles` has the index of each stack. No object has a name that the rules' tiles have."""
        geometry = self.layers.geometry
        stagger = geometry.stagger(self.box[:2])
        level = Level(tiles[self.tiles], palette, geometry.kind, stagger)
        objects = named_apart(self.objects, rules)
        return replace(level, objects=objects, left_out=self.instances.left_out(self.box))

    def named(self, names: Sequence[str], rules: Palette) -> Level:
        row = named_level(names, np.arange(len(names)))
        return self.level(row.tiles, row.palette, rules)

    def _own_box(self) -> Box | None:
        """A scene has no size, so it is what holds the tiles and the rectangle that girih notes.

        Where blanks are part of the design, such as the sky, it holds the objects near it too.
        """
        places, root = self.layers.drawn, self.layers.scene.root
        if root.has(RECT_MARK) and min((rect := root.get(RECT_MARK, (0, 0, 0, 0)))[2:]) > 0:
            return bounds(np.concatenate([places, corners(rect)]))
        if not len(places):
            return None
        first, last = corners(box := bounds(places))
        spots = np.array([(one.x, one.y) for one in self.instances.objects], int).reshape(-1, 2)
        near = spots[((spots >= first - _REACH) & (spots <= last + _REACH)).all(axis=1)]
        wider = bounds(np.concatenate([corners(box), near]))
        is_full = wider != box and (self.layers.codes(box) != BLANK).any(axis=0).all()
        return box if is_full else wider


def _grown(box: Box | None, size: Sequence[int] | None) -> Box:
    """To a size: from the origin if the tiles fit in that, and else from their own top left."""
    if size is None or len(size) != 2 or min(size) < 1:
        if box is None:
            raise InputError(
                "the scene has no tiles; to fill a blank one, give `size` with `complete`"
            )
        return box
    if box is None or ((corners(box) >= 0) & (corners(box) < size)).all():
        return 0, 0, size[0], size[1]
    return *box[:2], max(box[2], size[0]), max(box[3], size[1])


def read_examples(
    paths: Sequence[Path], names: Sequence[str] | None = None, quiet: bool = False
) -> list[Level]:
    """Scenes in one palette. The one with the most layers lends all else to new scenes."""
    scenes: list[Scene] = []
    for path in paths:
        scenes.append(Scene.read(path, scenes[0].document.project if scenes else None))
    own = [_learnt_layers(scene, names) for scene in scenes]
    if names is not None:
        known = [
            name for scene in scenes for one in layers_of(scene) for name in (one.name, one.path)
        ]
        with naming(paths[0]):
            chosen("layer", known, names)
    model = max(own, key=len)
    for scene, layers in zip(scenes, own, strict=True):
        with naming(scene.document.path):
            if not any(layer.cells for layer in layers):
                raise InputError(_why_no_tiles(scene))
            model = _united(model, layers)
    examples = []
    for scene in scenes:
        with naming(scene.document.path):
            whole = including(scene, model, _matched(scene, model))
            for layer, known_layer in zip(whole, model, strict=True):
                _require_alike(layer, known_layer, layer.cells)
            examples.append(_Contents(whole))
            if not quiet:
                _notify_of_left_out(examples[-1], names)
    first = examples[own.index(max(own, key=len))]
    objects = tuple(one for example in examples for one in example.objects)
    numbers: dict[Stack, int] = {}
    indices = [
        [numbers.setdefault(stack, len(numbers)) for stack in one.stacks] for one in examples
    ]
    with naming(first.layers.scene.document.path):
        tiles = tiles_of(Home(first.layers, first.box, first.instances, objects), list(numbers))
    palette = editor_palette(tiles)
    both = zip(examples, indices, strict=True)
    return [example.level(np.array(found, np.int32), palette, palette) for example, found in both]


def read(path: Path, palette: Palette | None) -> Level:
    if palette is None:
        return read_examples([path], quiet=True)[0]
    contents = _Contents(_layers_for(path, palette))
    return contents.named(_names(contents.layers, contents.stacks, palette), palette)


def read_drawing(
    path: Path, palette: Palette, task: str, has_marker: bool, size: Sequence[int] | None
) -> tuple[Level, Palette]:
    """A scene to "complete", "redo" or "repair", and a palette whose levels go into it."""
    contents = _Contents(_layers_for(path, palette), size if task == "complete" else None)
    layers, found = contents.layers, origins(palette, Origin)
    names = _names(layers, contents.stacks, palette)
    stacks = [origin.stack for origin in found] or _by_name(layers, palette)
    objects = (*(found[0].home.objects if found else ()), *contents.objects)
    home = Home(layers, contents.box, contents.instances, objects, contents.named(names, palette))
    both = zip(palette, stacks, strict=True)
    palette = Palette(replace(tile, origin=Origin(home, stack)) for tile, stack in both)
    if task == "complete":
        names, palette = with_partial_stacks(
            contents.stacks,
            names,
            stacks,
            palette,
            has_marker,
            lambda depth, cell: layers[depth].tile_set.data_tags(cell),
        )
    return contents.named(names, palette), palette


def is_example(learnt: Palette, moved: Palette) -> bool:
    """Whether a drawing is the very scene that its rules were learnt from."""
    found = (origins(palette, Origin) for palette in (learnt, moved))
    files = [one[0].home.layers.scene.document.content if one else None for one in found]
    return files[0] == files[1]


def _learnt_layers(scene: Scene, names: Sequence[str] | None) -> list[Layer]:
    with naming(scene.document.path):
        layers = _tile_layers(scene)
        if names is None:
            return on_commonest_grid([layer for layer in layers if layer.cells])
        layers = [layer for layer in layers if layer.name in names or layer.path in names]
        if len({layer.grid for layer in layers}) > 1:
            raise InputError("the chosen layers differ in the size or shape of their cells")
        return layers


def _tile_layers(scene: Scene) -> list[Layer]:
    return [layer for layer in layers_of(scene) if not layer.node.has(ART_MARK)]


def _why_no_tiles(scene: Scene) -> str:
    for node in scene.own.values():
        inner = node.base.scene if node.parent and node.instance and node.base else None
        if inner and any(part.has("tile_set") for part in inner.nodes):
            return f"the scene has no tiles of its own; learn from {inner.document.path}"
    return "the scene has no TileMapLayer with tiles to learn from"


def _notify_of_left_out(example: _Contents, names: Sequence[str] | None) -> None:
    layers, path = example.layers, example.layers.scene.document.path
    others = (one for one in _tile_layers(layers.scene) if one.cells and not names)
    odd = {f'on "{one.path}"': len(one.drawn) for one in others if one.grid != layers[0].grid}
    notify(f"{path}: tiles of another size or shape are not learnt", odd)
    stale = {f'on "{one.path}"': len(one.records) - len(one.drawn) for one in layers}
    notify(f"{path}: tiles that their TileSet lacks are read as blanks", +Counter(stale))
    notify(f"{path}: some instances are no objects", example.instances.left_out(example.box))


def _united(model: list[Layer], layers: list[Layer]) -> list[Layer]:
    """`model` with the layers that it lacks, each just above the layer that was below it."""
    if not layers or layers[0].node.scene is model[0].node.scene:
        return model
    matches = _among(layers, model)
    united, place = list(model), 0
    for layer in layers:
        if layer in matches:
            place = united.index(model[matches.index(layer)])
        else:
            united.insert(place, layer)
        place += 1
    return united


def _matched(scene: Scene, known: Sequence[Layer]) -> list[Layer | None]:
    return _among(_tile_layers(scene), known)


def _among(layers: Sequence[Layer], known: Sequence[Layer]) -> list[Layer | None]:
    """Which layer each known one is: by its path, by its name or, if it was renamed, in order."""
    places = paired(known, layers, lambda layer: layer.path, lambda layer: layer.name)
    found = [None if place is None else layers[place] for place in places]
    if missing := [at for at, layer in enumerate(found) if layer is None]:
        old = {layer.name for layer in layers_of(known[0].node.scene)}
        new = [layer for layer in layers if layer not in found and layer.name not in old]
        if len(new) == len(missing) or len(missing) == len(known):
            for at, layer in zip(missing, new, strict=False):
                found[at] = layer if _is_alike(layer, known[at], known[at].cells) else None
    return found


def _is_alike(layer: Layer, known: Layer, cells: Iterable[Cell | None]) -> bool:
    """Whether some cells are the same tiles on two layers."""
    ours, theirs = layer.tile_set, known.tile_set
    return ours.resource == theirs.resource or (
        ours.geometry == theirs.geometry
        and all(ours.identity(cell) == theirs.identity(cell) for cell in set(cells) if cell)
    )


def _require_alike(layer: Layer, known: Layer, cells: Iterable[Cell | None]) -> None:
    if not _is_alike(layer, known, cells):
        raise InputError(
            f'the layer "{layer.path}" has other tiles than those in '
            f"{known.tile_set.resource.document.path}; give both the same TileSet"
        )


def _layers_for(path: Path, palette: Palette) -> Layers:
    """The layers of a scene that the rules are about. It gains those that it lacks."""
    if not (found := origins(palette, Origin)):
        layers = _tile_layers(Scene.read(path))
        layers = [layer for layer in layers if layer.tile_set.given_names] or layers
        if not layers:
            raise InputError("the scene has no TileMapLayer with a TileSet")
        if any("+" in name for name in palette.names):  # stacks
            named = layers[0].tile_set.given_names
            return Layers(
                on_commonest_grid([one for one in layers if named or one.cells] or layers)
            )
        return Layers([_likeliest(layers, palette, None) or layers[0]])
    known = found[0].home.layers
    scene = Scene.read(path, known.scene.document.project)
    columns = list(zip(*(origin.stack for origin in found), strict=True))
    matches = _matched(scene, known)
    if len(known) == 1:
        fitting = [one for one in _tile_layers(scene) if _is_alike(one, known[0], columns[0])]
        matches = [_likeliest(fitting, palette, known[0].name) if fitting else matches[0]]
    for layer, known_layer, cells in zip(matches, known, columns, strict=True):
        if layer:
            _require_alike(layer, known_layer, cells)
    return including(scene, known, matches)


def _likeliest(layers: Sequence[Layer], palette: Palette, name: str | None) -> Layer | None:
    """The layer for one-layer rules: by name, by most of their tiles, or the lowest blank."""
    scores = {}
    for layer in layers:
        cells = list(layer.cells)
        names = _names(Layers([layer]), [(cell,) for cell in cells], palette)
        ours = [cell.code for cell, own in zip(cells, names, strict=True) if own in palette.indices]
        count = int(np.isin(layer.drawn["code"], np.array(ours, np.uint64)).sum())
        if count or not cells or (len(layers) == 1 and not palette[0].wang):
            scores[layer] = layer.name == name, count
    return max(scores, key=scores.__getitem__, default=None)


def _names(layers: Layers, stacks: Sequence[Stack], palette: Palette) -> list[str]:
    """Each stack's name in a palette, or one that it lacks. A blank has none unless a tile."""
    found = origins(palette, Origin)
    known = {origin.stack: name for origin, name in zip(found, palette.names, strict=False)}
    is_taken = any(EMPTY in layer.tile_set.given_names for layer in layers)
    has_empty = EMPTY in palette.indices and not is_taken
    name, depths = Names(layers, distinct=False).name, range(len(layers))
    return stack_names(stacks, known, lambda stack: stack_name(map(name, depths, stack)), has_empty)


def _by_name(layers: Layers, palette: Palette) -> list[Stack]:
    """The scene's tiles for a palette from elsewhere. Of namesakes, that on a layer counts."""
    name, cells = Names(layers, distinct=False).name, {}
    for depth, layer in enumerate(layers):
        for cell in (*layer.tile_set.tiles, *sorted(layer.cells)):
            cells[depth, name(depth, cell)] = cell

    def stack_of(whole: str) -> Stack:
        if whole == EMPTY and (0, EMPTY) not in cells:
            return (None,) * len(layers)
        parts = [*whole.split("+", len(layers) - 1), *[""] * len(layers)][: len(layers)]
        if any(part and (depth, part) not in cells for depth, part in enumerate(parts)):
            raise InputError(
                f'no tile set of the scene has the tile "{whole}"; '
                f'name one so in a custom data layer "{NAME_LAYER}"'
            )
        return tuple(map(cells.get, enumerate(parts)))

    return list(map(stack_of, palette.names))
