"""`core.lp`, ground by numpy into clingo's intermediate format.

Atom v is variable v. A statement is a line of numbers; those used here are

    1 0 H heads 0 N literals            a rule, or with no head a constraint
    1 1 H heads 0 0                     a free choice
    1 0 0 1 K N (literal weight)...     fewer than K of the literals hold
    3 N atoms                           models that agree on these atoms are the same
"""

import numpy as np

from girih.encodings.formula import TRUE, Definitions, Formula
from girih.encodings.options import Rows
from girih.models.arrays import Ints


def ground_core(formula: Formula) -> bytes:
    """The rules of `core.lp`, with atoms that have no names."""
    choices = formula.choices
    weighted = np.stack([choices.values, np.ones_like(choices.values)], axis=1).ravel()
    statements = [
        _table(1, 0, 1, np.array([TRUE]), 0, 0),
        _lines((1, 1, choices.lengths), choices, (0, 0)),
        _lines((1, 0, 0, 1, 2, choices.lengths), Rows(2 * choices.lengths, weighted)),
        _clauses(choices),
    ]
    unions, atoms = formula.unions.copy(), formula.variables
    for literals, members in formula.ties:
        met = np.arange(len(literals)) + atoms + 1
        atoms += len(met)
        unions.append(Definitions(met, members))
        statements += [_table(1, 0, 0, 0, 2, sign * literals, -sign * met) for sign in (1, -1)]
    for heads, members in unions:
        statements.append(_table(1, 0, 1, heads[members.owners], 0, 1, members.values))
    for heads, members in formula.conjunctions:
        statements.append(_lines((1, 0, 1, heads, 0, members.lengths), members))
    statements += map(_clauses, formula.clauses)
    statements.append(
        _lines((3, len(choices.values)), Rows(np.array([len(choices.values)]), choices.values))
    )
    return b"asp 1 0 0 incremental\n" + _text(Rows.joined(statements)) + b"0\n"


def _clauses(clauses: Rows) -> Rows:
    return _lines((1, 0, 0, 0, clauses.lengths), Rows(clauses.lengths, -clauses.values))


def _table(*columns: Ints | int) -> Rows:
    table = np.stack(np.broadcast_arrays(*columns), axis=1)
    return Rows(np.full(len(table), len(columns)), table.ravel())


def _lines(before: tuple[Ints | int, ...], rows: Rows, after: tuple[int, ...] = ()) -> Rows:
    lengths = rows.lengths + len(before) + len(after)
    lines = Rows(lengths, np.empty(lengths.sum(), np.int64))
    for place, column in enumerate(before):
        lines.values[lines.starts + place] = column
    for place, column in enumerate(after, -len(after)):
        lines.values[lines.starts + lengths + place] = column
    shifts = np.repeat(lines.starts + len(before) - rows.starts, rows.lengths)
    lines.values[shifts + np.arange(len(shifts))] = rows.values
    return lines


def _text(lines: Rows) -> bytes:
    """The numbers in decimal, looked up in a table that is padded with zero bytes."""
    largest = int(np.abs(lines.values).max())
    numbers = np.arange(largest + 1)
    width = len(str(largest))
    table = np.zeros((largest + 1, width + 2), np.uint8)
    for place in range(width):
        shown = 10**place if place else 0
        table[shown:, width - place] = numbers[shown:] // 10**place % 10 + ord("0")
    table[:, -1] = ord(" ")
    characters = table.take(np.abs(lines.values), axis=0)
    characters[lines.values < 0, 0] = ord("-")
    characters[lines.starts + lines.lengths - 1, -1] = ord("\n")
    return characters.tobytes().translate(None, b"\0")
