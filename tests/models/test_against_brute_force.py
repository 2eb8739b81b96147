"""The verifier, the primitives and the slots all say what the slow twin says."""

import json
import pickle
import tomllib
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import girih
from girih.models.constraints.primitives import Clausal
from girih.models.verifier import violations
from tests.brute import Brute
from tests.tiny import all_levels, as_array, tiny

CASES = Path(__file__).parents[1] / "cases"
COUNTS = json.loads((CASES / "counts.json").read_text())
# Other grids, and pieces, have twins of their own.
FLAT = [case for case in COUNTS if not case.startswith(("spaces/", "pieces/")) or "/hole" in case]
SEEDS = range(120)


def every_drawing(twin):
    for names in product(twin.names, repeat=len(twin.cells)):
        yield dict(zip(twin.cells, names, strict=True))


@pytest.mark.parametrize("case", FLAT)
def test_the_twin_gives_the_known_counts(case):
    twin = Brute(tomllib.loads((CASES / f"{case}.toml").read_text()))
    problem = girih.load(CASES / f"{case}.toml")
    levels = twin.levels()
    assert len(levels) == COUNTS[case]
    assert not any(violations(problem, as_array(problem, level)) for level in levels[:50])


@pytest.mark.parametrize("seed", SEEDS)
def test_the_verifier_names_what_the_twin_finds_broken(seed):
    problem, twin = tiny(seed)
    problem = pickle.loads(pickle.dumps(problem))
    drawings = list(every_drawing(twin))
    for level in drawings[:: len(drawings) // 60 | 1] + twin.levels()[:20]:
        tiles = as_array(problem, level)
        kinds = {violation.kind for violation in violations(problem, tiles)}
        assert bool(kinds & {"pattern", "adjacency"}) != twin.keeps_rules(level)
        assert kinds - {"pattern", "adjacency"} == {
            rule["kind"] for rule in twin.broken_constraints(level)
        }
        for part in problem.global_primitives:
            if isinstance(part, Clausal):
                clauses = [
                    fault for group in part.nogoods() for fault in group.faults(tiles.ravel())
                ]
                assert bool(clauses) == bool(list(part.faults(tiles.ravel())))


@pytest.mark.parametrize("seed", SEEDS)
def test_the_choices_of_patterns_make_just_the_levels_that_keep_rules_and_pins(seed):
    problem, _ = tiny(seed)
    slots, allowed = problem.slots, problem.allowed.dense()
    tables = [relation.table() for relation in slots.relations]
    choices = np.zeros((1, 0), int)
    for slot in range(len(slots)):
        # Patterns that differ only over holes act alike, and would multiply the choices.
        patterns = np.flatnonzero(allowed[slot])
        shown = problem.rules.blocks[patterns][:, slots.outlines[slots.outline[slot]]]
        patterns = patterns[np.unique(shown, axis=0, return_index=True)[1]]
        choices = np.column_stack(
            [np.repeat(choices, len(patterns), axis=0), np.tile(patterns, len(choices))]
        )
        for other, link in zip(slots.neighbours[slot], slots.links[slot], strict=True):
            if 0 <= other <= slot:
                choices = choices[tables[link][choices[:, slot], choices[:, other]]]
    levels = [slots.tiles(choice).ravel() for choice in choices]
    assert all_levels(seed) == {
        tuple(level)
        for level in levels
        if not any(list(part.faults(level)) for part in problem.global_primitives)
    }
