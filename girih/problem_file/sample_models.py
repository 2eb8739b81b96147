"""Which model learns from a sample, and with what defaults."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from girih.errors import InputError
from girih.formats.ldtk.reading import is_int_grid
from girih.formats.tilesets import merrell
from girih.models.fields.potentials import learn_field
from girih.models.level import Level
from girih.models.rules.inferred import learn_map
from girih.models.rules.learned import Sample, learn_adjacent, learn_overlapping, posed_examples
from girih.models.rules.rules import Example, Rules
from girih.problem_file.examples import are_pixels
from girih.problem_file.schema import SampleTable

DEFAULT_N = 3
# Tile art shows so few of its 3x3 blocks that levels would fill with its commonest tile.
ART_N, FEWEST_ART_TILES = 2, 9
_OF_SINGLE_TILES = {"adjacent": learn_adjacent, "field": learn_field, "map": learn_map}


def learn_rules(table: SampleTable, examples: list[Level], negatives: list[Level]) -> Rules:
    pixels = are_pixels(table, examples)
    symmetry = table.symmetry
    if symmetry is None:
        symmetry = ("mirror" if table.ground or table.by_row else "all") if pixels else "none"
    wrap = pixels if table.wrap_input is None else table.wrap_input
    sample = Sample(examples, symmetry, wrap, bool(table.ground), table.by_row, negatives)
    rules = _learn(table, sample)
    tiles = np.concatenate([example.indices_in(rules.palette).ravel() for example in examples])
    return replace(
        rules,
        example_cells=np.bincount(tiles[tiles >= 0], minlength=len(rules.palette)),
        examples=tuple(Example(*posed) for posed in posed_examples(sample)[1]),
        drawn_examples=tuple(examples),
    )


def _learn(table: SampleTable, sample: Sample) -> Rules:
    examples, wrap = sample.examples, sample.wrap
    by_pairs = table.model in (None, "adjacent") and table.n is None
    if by_pairs and all(merrell.all_labels(example.palette) for example in examples):
        # As in Merrell's program: pairs, on the example's ground, with all labels equally likely.
        rules = learn_adjacent(replace(sample, ground=table.ground is not False))
        return replace(rules, counts=np.ones(len(rules.counts)))
    if table.model in _OF_SINGLE_TILES:
        if table.n is not None:
            raise InputError(f'n has no meaning with model = "{table.model}"')
        return _OF_SINGLE_TILES[table.model](sample)
    if by_pairs and _is_map(table, examples):
        return learn_map(sample)
    if table.n is not None:
        return learn_overlapping(sample, table.n)
    rules = learn_overlapping(sample, _default_n(examples, wrap))
    # A window that had to shrink to the whole example shows nothing of what may stand beside it.
    shrunk = not wrap and table.model is None and min(rules.window) < DEFAULT_N
    whole = [example.tiles.shape for example in examples] == [rules.window]
    return learn_adjacent(sample) if shrunk and whole else rules


def _is_map(table: SampleTable, examples: Sequence[Level]) -> bool:
    """Whether the examples are flat, and made of tiles with art: from an editor or a picture."""
    palette = examples[0].palette
    if examples[0].tiles.ndim != 2 or are_pixels(table, examples) or is_int_grid(palette):
        return False
    return all(tile.origin or tile.art is not None for tile in palette)


def _default_n(examples: Sequence[Level], wrap: bool) -> int | list[int]:
    from_editor = sum(tile.origin is not None for tile in examples[0].palette)
    n = ART_N if from_editor >= FEWEST_ART_TILES else DEFAULT_N
    if wrap or len({example.tiles.ndim for example in examples}) > 1:
        return n
    sides = [min(n, side) for side in max((example.size for example in examples), key=min)]
    return sides if examples[0].stagger is None else min(sides)  # a rhombus has equal sides
