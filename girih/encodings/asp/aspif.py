"""`core.lp`, ground by numpy into clingo's intermediate format.

Atom v is variable v. A statement is a line of numbers; those used here are

    1 0 H heads 0 N literals            a rule, or with no head a constraint
    1 1 H heads 0 0                     a free choice
    1 0 0 1 K N (literal weight)...     fewer than K of the literals hold
    3 N atoms                           models that agree on these atoms are the same
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from girih.encodings.formula import TRUE, Formula
from girih.encodings.ragged import Ragged


def ground_core(formula: Formula) -> Iterator[bytes]:
    """The rules of `core.lp`, with atoms that have no names."""
    atoms = formula.variables + sum(len(heads) for heads, _ in formula.unions + formula.ties)
    longest = max((rows.lengths.max() for rows in formula.clauses), default=0)
    decimals = _decimals(max(atoms, int(longest), 3))
    yield b"asp 1 0 0 incremental\n"
    for lines in _statements(formula):
        characters = decimals.take(lines.values, axis=0)
        characters[np.cumsum(lines.lengths) - 1, -1] = ord("\n")
        yield characters.tobytes().translate(None, b"\0")
    yield b"0\n"


def _statements(formula: Formula) -> Iterator[Ragged]:
    choices = formula.choices
    weighted = np.stack([choices.values, np.ones_like(choices.values)], axis=1).ravel()
    yield Ragged.of_columns(1, 0, 1, np.array([TRUE]), 0, 0)
    yield choices.between((1, 1, choices.lengths), (0, 0))
    yield Ragged(2 * choices.lengths, weighted).between((1, 0, 0, 1, 2, choices.lengths))
    yield _clauses(choices)
    for variables in formula.free:
        yield Ragged.of_columns(1, 1, 1, variables, 0, 0)
    # One rule for "no member is true" loads much faster than one rule for each member.
    atoms = formula.variables
    for kind in (formula.unions, formula.ties):
        for heads, members in kind:
            none = np.arange(len(heads)) + atoms + 1
            atoms += len(none)
            yield (-members).between((1, 0, 1, none, 0, members.lengths))
            if kind is formula.unions:
                yield Ragged.of_columns(1, 0, 1, heads, 0, 1, -none)
            else:
                yield Ragged.of_columns(1, 0, 0, 0, 2, heads, none)
                yield Ragged.of_columns(1, 0, 0, 0, 2, -heads, -none)
    for heads, members in formula.conjunctions:
        yield members.between((1, 0, 1, heads, 0, members.lengths))
    for closure in formula.closures:
        heads, first, second = closure.rules()
        yield Ragged.of_columns(1, 0, 1, heads, 0, 2, first, second)
    yield _clauses(Ragged.joined(formula.clauses))
    yield Ragged(np.array([len(choices.values)]), choices.values).between((3, len(choices.values)))


def _clauses(clauses: Ragged) -> Ragged:
    return (-clauses).between((1, 0, 0, 0, clauses.lengths))


def _decimals(largest: int) -> NDArray[np.uint8]:
    """`[number, character]` for numbers of either sign: padded with zero bytes, then a space."""
    numbers = np.arange(largest + 1, dtype=np.uint32)
    digits = len(str(largest))
    table = np.zeros((largest + 1, 8 if digits <= 6 else 16), np.uint8)  # sizes that copy fast
    for place in range(digits):
        shown = 10**place if place else 0
        table[shown:, -2 - place] = numbers[shown:] // 10**place % 10 + ord("0")
    table[:, -1] = ord(" ")
    table = np.concatenate([table, table[:0:-1]])
    table[largest + 1 :, 0] = ord("-")
    return table
