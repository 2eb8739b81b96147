"""The map model: the pairs that the examples have, and those that their layers and art imply.

A hand-made map shows few of the pairs that its tiles allow. Under those alone, a house could
stand only in the surroundings that it has in the example.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from girih.models.rules.learned import Sample, learn_adjacent, seen_pairs, without_pairs
from girih.models.rules.relation import Relation, number_labels
from girih.models.rules.rules import Rules
from girih.models.tiles.palette import Palette
from girih.models.tiles.poses import MIRRORS
from girih.util.arrays import Bools, Ints, Pixels

_STRETCHES = 4  # of an edge, each of which is averaged
_TOLERANCE = 14  # of 255, by which the stretches of edges that look alike may differ
_EDGES = {
    "north": np.s_[:, 0],
    "south": np.s_[:, -1],
    "west": np.s_[:, :, 0],
    "east": np.s_[:, :, -1],
}
_FULL_LAYER = 0.8  # the share of cells from which a layer is ground, not things that stand on it


def learn_map(sample: Sample) -> Rules:
    """Rules under which a pair is legal if it is seen, or if each layer and the art allow it."""
    sample.examples[0].grid().require_kind(("square", "hex", "staggered"), 'model = "map"')
    rules = learn_adjacent(replace(sample, negatives=()))
    palette, tiles = rules.palette, len(rules.palette)
    counts = np.bincount(rules.blocks[:, 0], rules.counts, tiles)
    layers, art, found = layer_parts(palette), cell_art(palette), seen_pairs(sample, palette)
    is_ground = (layers > 0) @ counts >= _FULL_LAYER * counts.sum()
    adjacency = {}
    for axis in sample.examples[0].grid().axes:
        pairs = np.array(found[axis.name])
        edges = (
            None if art is None else [_edges(art, side) for side in (axis.forward, axis.backward)]
        )
        legal = _layers_allow(layers, is_ground, pairs, edges)
        if edges is not None:
            legal &= _art_allows(edges[0], edges[1], pairs)
        legal[tuple(pairs)] = True
        if (mirror := MIRRORS.get(axis.name, -1)) in palette[0].turns:
            # What runs on, such as sea, meets its own mirror image without a seam.
            images, running = palette.posed(mirror), pairs[0, pairs[0] == pairs[1]]
            running = running[images[running] >= 0]
            legal[running, images[running]] = True
        adjacency[axis.name] = Relation.from_table(legal)
    return without_pairs(replace(rules, adjacency=adjacency, is_map=True), sample)


def seen_and_inferred(rules: Rules) -> tuple[int, int]:
    """How many legal pairs the examples have, and how many they lack."""
    seen = 0
    for index, axis in enumerate(rules.examples[0].grid.axes):
        pairs = np.unique(
            np.hstack([example.pairs(2 * index) for example in rules.examples]), axis=1
        )
        seen += int(rules.adjacency[axis.name].allows(*pairs).sum())
    return seen, sum(relation.pair_count for relation in rules.adjacency.values()) - seen


def layer_parts(palette: Palette) -> Ints:
    """`[layer, tile]`: a number for what the tile has on that layer; 0 for nothing."""
    depth = max(len(tile.parts) for tile in palette) or 1
    stacks = [(*(tile.parts or [tile.name]), *[""] * depth)[:depth] for tile in palette]
    return np.array([number_labels(["", *layer])[1:] for layer in zip(*stacks, strict=True)])


def pair_table(parts: Ints, pairs: Ints) -> NDArray[np.uint8]:
    """`[part, the next]`: whether one layer of some pairs of tiles has it never, once or more."""
    size = int(parts.max()) + 1
    codes, times = np.unique(parts[pairs[0]] * size + parts[pairs[1]], return_counts=True)
    table = np.zeros((size, size), np.uint8)
    table.flat[codes] = times.clip(max=2)
    return table


def joint_table(times: Ints) -> Bools:
    """The joints of a `pair_table`: parts that are together again and again, and never apart."""
    joints: Bools = (
        (times == 2) & (times.sum(axis=1, keepdims=True) == 2) & (times.sum(axis=0) == 2)
    )
    joints[0] = joints[:, 0] = False
    return joints


def cell_art(palette: Palette) -> Pixels | None:
    """`[tile, y, x, RGBA]`: the art in each tile's own cell, on which tall art stands."""
    art = [tile.art for tile in palette if tile.art is not None]
    if len(art) < len(palette):
        return None
    height, width = np.min([pixels.shape[:2] for pixels in art], axis=0)
    return np.array([pixels[-height:, :width] for pixels in art])


def _edges(art: Pixels, side: str) -> Pixels:
    """`[tile, pixel, RGBA]`. Of a diamond or hexagon, the whole tile stands for each side."""
    is_square = side in _EDGES and art[:, [0, 0, -1, -1], [0, -1, 0, -1], 3].all(axis=1).any()
    return np.asarray(art[_EDGES[side]] if is_square else art.reshape(len(art), -1, 4))


def _layers_allow(layers: Ints, is_ground: Bools, pairs: Ints, edges: list[Pixels] | None) -> Bools:
    """On ground, a may precede b if some tile precedes both b and a follower of a.

    On other layers things stay whole: whatever ends may stand beside whatever begins.
    """
    tiles = layers.shape[1]
    looks = [number_labels([edge.tobytes() for edge in side]) for side in edges or ()]
    if looks:
        pairs = pairs[:, ~_change_layers(layers, is_ground, pairs, looks)]
    near, far = looks or [np.arange(tiles)] * 2
    legal = np.ones((tiles, tiles), bool)
    for depth, parts in enumerate(layers):
        times = pair_table(parts, pairs)
        if is_ground[depth]:
            table = _chained(times > 0, times.T > 0, times > 0)
        else:
            ends, begins = _ends(times, layers[depth:], near), _ends(times.T, layers[depth:], far)
            table = (times > 0) | np.outer(ends, begins)
        legal &= table[parts][:, parts]
    return legal


def _change_layers(layers: Ints, is_ground: Bools, pairs: Ints, looks: list[Ints]) -> Bools:
    """The pairs in which one thing goes on in another layer, as a wall does below its roof."""
    things = (layers > 0) & ~is_ground[:, None]
    top = len(layers) - 1 - things[::-1].argmax(axis=0)
    changes = np.ones(pairs.shape[1], bool)
    for own, other, look in zip(pairs, pairs[::-1], looks, strict=True):
        is_bare = np.isin(look, look[~things.any(axis=0)])
        changes &= ~is_bare[own] & ~things[top[own], other]
    return changes


def _ends(times: Ints, layers: Ints, looks: Ints) -> Bools:
    """The parts at which a thing on the first of some layers may end.

    Either nothing follows it somewhere, or it leaves the edge bare and begins no joint.
    """
    parts, on_top = layers[0], ~layers[1:].any(axis=0)
    is_bare = on_top & np.isin(looks, looks[on_top & (parts == 0)])
    ends: Bools = (np.bincount(parts, is_bare) > 0) & ~joint_table(times).any(axis=1)
    ends[0] = True
    return ends | (times[:, 0] > 0)


def _art_allows(near: Pixels, far: Pixels, pairs: Ints) -> Bools:
    """The pairs whose facing edges look like those of a pair that is seen."""
    (near_kinds, near_alike), (far_kinds, far_alike) = _alike(near), _alike(far)
    seams = np.zeros((len(near_alike), len(far_alike)), bool)
    seams[near_kinds[pairs[0]], far_kinds[pairs[1]]] = True
    return np.asarray(_chained(near_alike, seams, far_alike)[near_kinds][:, far_kinds])


def _alike(edges: Pixels) -> tuple[Ints, Bools]:
    """Each tile's kind of edge, and which kinds look alike."""
    stretches = np.array_split(edges, min(_STRETCHES, edges.shape[1]), axis=1)
    means = np.hstack([stretch.mean(axis=1) for stretch in stretches]).round().astype(np.int16)
    distinct, kinds = np.unique(means, axis=0, return_inverse=True)
    alike = np.ones((len(distinct),) * 2, bool)
    for channel in distinct.T:
        alike &= abs(channel[:, None] - channel) <= _TOLERANCE
    return kinds.ravel(), alike


def _chained(first: Bools, second: Bools, third: Bools) -> Bools:
    """The composition of three relations."""
    return np.asarray((first.astype(np.float32) @ second > 0).astype(np.float32) @ third > 0)
