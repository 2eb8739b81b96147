"""The tiles that a layer's rules paint. LDtk stores them, and games draw only what is stored."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import product

import numpy as np

from girih.formats.ldtk.noise import draws, perlin
from girih.formats.ldtk.projects import Json, Project, layer_parts
from girih.formats.ldtk.schema import LARGEST_PATTERN, LayerDefinition, Rule, Tileset
from girih.util import limits
from girih.util.arrays import Bools, Ints

_ANYTHING = 1_000_001  # in a pattern: any value but 0
_GROUPS = 1000  # in a pattern, (uid + 1) times this is any value of a group
_MARGIN = LARGEST_PATTERN // 2

_Fitting = Callable[[int, int | None], Bools]
"""Which cells fit an entry of a pattern, with a margin that holds a rule's out-of-bounds value."""


def auto_tiles(project: Project, level: Json, layer: Json) -> list[Json]:
    """A layer's `autoLayerTiles`, bottom first."""
    if not (rules := active_rules(project, level, layer)):
        return []
    definition, tileset = project.layer(layer), project.tileset(layer)
    others = {other["layerDefUid"]: other for other in level["layerInstances"]}
    source = layer if definition.kind == "IntGrid" else others[definition.auto_source_layer_def_uid]
    shape = layer["__cHei"], layer["__cWid"]
    fitting = _fitting(source, project.layer(source), shape)
    free = np.ones(shape, bool)  # the cells that no earlier rule has closed
    if (cover := others.get(definition.auto_tiles_killed_by_other_layer_uid)) is not None:
        filled = np.reshape([bool(part) for part in layer_parts(cover)], (cover["__cHei"], -1))
        filled = filled[: shape[0], : shape[1]]
        free[: len(filled), : filled.shape[1]] = ~filled
    said = tileset.cached_pixel_data and tileset.cached_pixel_data.opaque_tiles
    opaque = [tile for tile, mark in enumerate(said or "") if mark == "1"]
    painted = []
    for rule in rules:
        seed = layer["seed"] + rule.uid
        rows = np.hstack(
            [
                _placed(rule, seed, flips, x, y, definition, tileset, shape[1])
                for flips, x, y in _matches(rule, layer["seed"], fitting, free)
            ]
        )
        cells, tiles = rows[:2]
        if rule.break_on_match:
            free.flat[cells] = False
        elif rule.alpha == 1 and not np.any(_shifts(rule)):  # what they hide is left out
            free.flat[cells[np.isin(tiles, opaque)]] = False
        painted.append((rule, rows[:, np.argsort(cells, kind="stable")]))
        limits.CELLS.check(sum(rows.shape[1] for _, rows in painted), "a layer's auto tiles")
    position = cache(tileset.position)
    return [
        {"px": (x, y), "src": position(tile), "f": flips, "t": tile, "d": (uid, cell), "a": alpha}
        for rule, rows in reversed(painted)
        for uid, alpha in [(rule.uid, 1 if rule.alpha == 1 else rule.alpha)]
        for cell, tile, flips, x, y in zip(*rows.tolist(), strict=True)
    ]


def active_rules(project: Project, level: Json, layer: Json) -> list[Rule]:
    """The rules that apply to a layer in a level, first those whose tiles lie on top."""
    definition = project.layer(layer)
    has_source = definition.kind == "IntGrid" or definition.auto_source_layer_def_uid is not None
    if not has_source or layer["__tilesetDefUid"] is None:
        return []
    fields = {field["defUid"]: field["__value"] for field in level["fieldInstances"]}
    biomes = fields.get(definition.biome_field_uid)
    rules = []
    for group in definition.auto_rule_groups:
        if group.active and group.required_biome_values and definition.biome_field_uid in fields:
            present = biomes if isinstance(biomes, list) else [biomes]
            enough = all if group.biome_requirement_mode else any
            applies = enough(biome in present for biome in group.required_biome_values)
        elif group.is_optional:
            applies = group.uid in layer.get("optionalRules", ())
        else:
            applies = group.active
        rules += [rule for rule in group.rules if applies and rule.active]
    return [rule for rule in rules if any(rule.tile_rects_ids)]


def _fitting(source: Json, definition: LayerDefinition, shape: tuple[int, int]) -> _Fitting:
    values = np.reshape(source["intGridCsv"], (source["__cHei"], source["__cWid"]))
    values = values[: shape[0] + _MARGIN, : shape[1] + _MARGIN]
    margins = [
        (_MARGIN, side + _MARGIN - own) for side, own in zip(shape, values.shape, strict=True)
    ]

    def fits(entry: int, values: Ints) -> Bools:
        if abs(entry) == _ANYTHING:
            return np.asarray((values != 0) == (entry > 0))
        wanted = [abs(entry)]
        if abs(entry) >= _GROUPS:
            group = abs(entry) // _GROUPS - 1
            wanted = [one.value for one in definition.int_grid_values if one.group_uid == group]
        return np.isin(values, wanted, invert=entry < 0)

    @cache
    def fitting(entry: int, outside: int | None) -> Bools:
        beyond = outside is not None and fits(entry, np.array(outside))
        return np.pad(fits(entry, values), margins, constant_values=beyond)

    return fitting


def _matches(
    rule: Rule, seed: int, fitting: _Fitting, free: Bools
) -> Iterator[tuple[int, Ints, Ints]]:
    """For each of a rule's flips, the x and y of the cells where it applies."""
    height, width = free.shape
    allowed = free & _in_step(rule, *np.ogrid[:height, :width])
    pattern = np.reshape(rule.pattern, (rule.size, rule.size))
    start = _MARGIN - rule.size // 2
    for flip_y, flip_x in product(range(1 + rule.flip_y), range(1 + rule.flip_x)):
        flipped = pattern[:: 1 - 2 * flip_y, :: 1 - 2 * flip_x]
        found = allowed.copy()
        for row, column in np.argwhere(flipped):
            fit = fitting(int(flipped[row, column]), rule.out_of_bounds_value)
            found &= fit[start + row :, start + column :][:height, :width]
        y, x = np.divmod(np.flatnonzero(found), width)
        if rule.chance < 1:
            kept = draws(seed + rule.uid, x, y, 100) < rule.chance * 100
            x, y = x[kept], y[kept]
        if rule.perlin_active:
            scale = rule.perlin_scale
            kept = perlin(seed + rule.perlin_seed, x * scale, y * scale, rule.perlin_octaves) >= 0
            x, y = x[kept], y[kept]
        if rule.break_on_match:
            allowed[y, x] = False
        yield flip_x + 2 * flip_y, x, y


def _in_step(rule: Rule, y: Ints, x: Ints) -> Bools:
    """The cells that a rule's modulos allow. A checker shifts every other line by one cell."""
    along_x = x + y // rule.y_modulo % 2 if rule.checker == "Horizontal" else x - rule.x_offset
    along_y = y + x // rule.x_modulo % 2 if rule.checker == "Vertical" else y - rule.y_offset
    return np.asarray((along_x % rule.x_modulo == 0) & (along_y % rule.y_modulo == 0))


def _shifts(rule: Rule) -> list[tuple[int, int, int]]:
    """For x and y, in pixels: the fixed offset of a rule's tiles, and the range of a random one."""
    return [
        (rule.tile_x_offset, rule.tile_random_x_min, rule.tile_random_x_max),
        (rule.tile_y_offset, rule.tile_random_y_min, rule.tile_random_y_max),
    ]


def _placed(
    rule: Rule,
    seed: int,
    flips: int,
    x: Ints,
    y: Ints,
    layer: LayerDefinition,
    tileset: Tileset,
    width: int,
) -> Ints:
    """`[(cell, tile, flips, x, y), tile]`: what a rule paints at some cells, in pixels."""
    signs = np.array([[-1 if flips & 1 else 1], [-1 if flips & 2 else 1]])
    shifts = [
        fixed + least + draws(seed + salt, x, y, abs(most - least + 1) or 1)
        for salt, (fixed, least, most) in zip((flips, 1), _shifts(rule), strict=True)
    ]
    corners = np.stack([x, y]) * layer.grid_size + signs * shifts
    picks = draws(seed + flips, x, y, len(rule.tile_rects_ids))
    pivot = np.array([[rule.pivot_x], [rule.pivot_y]])
    parts = []
    for pick, tiles in enumerate(rule.tile_rects_ids):
        offsets = np.zeros((2, len(tiles)), np.int64)
        if rule.tile_mode == "Stamp" and tiles:  # they lie as in the atlas, round the pivot
            places = np.stack(np.divmod(tiles, tileset.columns)[::-1])
            places -= places.min(axis=1, keepdims=True)
            cells = places - pivot * places.max(axis=1, keepdims=True)
            cells += [[layer.tile_pivot_x], [layer.tile_pivot_y]]
            offsets = (cells * layer.grid_size).astype(np.int64) * signs
        at = np.flatnonzero(picks == pick)
        for tile, offset in zip(tiles, offsets.T, strict=True):
            pixels = corners[:, at] + offset[:, None]
            parts.append(np.stack(np.broadcast_arrays(y[at] * width + x[at], tile, flips, *pixels)))
    return np.hstack(parts)
