"""A problem's slots and relations as the flat arrays that the kernels read."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from girih.models.rules.relation import Relation
from girih.models.slots import Slots
from girih.solvers.jit.arrays import Indices, aligned_full, as_indices, starts_of
from girih.solvers.jit.bits import LANES, Words, pack
from girih.solvers.wfc.mirrors import MirroredSlots
from girih.util.arrays import Ints

DENSE_WORDS = 3  # in a longer domain, it pays to look for the parts that are not empty
BYTE_ROWS = 257  # with 256, the rows for an empty byte would all fight for one cache set
_LARGEST_BYTE_TABLE = 2**24  # bytes; it grows with the square of the number of patterns
# Without a table, each label's partners are gone through. A map's inferred pairs make them many.
_MANY_PARTNERS, _LARGER_WITH_MANY = 2, 8
RUN = 8  # most sparse rows then have one length, which spares a mispredicted branch
_MOST_ROW_WORDS = 32  # on average; with more, going by labels spares much of the work


class Tables(NamedTuple):
    """The labels of all relations are numbered in one run, near and far ones apart."""

    neighbours: Indices  # [slot, port]; a missing one is the spare slot after the last
    links: Indices  # [slot, port]: the relation with that neighbour
    by_byte: Words  # [byte of a domain, its value, port, word]: what those patterns support
    row_starts: Indices  # if that is too large: [pattern + 1], into the next two, in whole `RUN`s
    row_words: Indices  # what each pattern supports, as a sparse row: which port and word,
    row_bits: Words  # and which bits of it
    tabled: NDArray[np.bool_]  # [slot]: whether there is a table that is right for all its ports
    near: Indices  # [relation, pattern]: the label that faces the neighbour
    partner_starts: Indices  # [near label + 1], into `partners`
    partners: Indices  # the far labels that each near label may touch
    far_starts: Indices  # [relation + 1]: its first far label
    member_starts: Indices  # [far label + 1], into the next two
    member_words: Indices  # the patterns that have each far label: which word of a domain,
    member_bits: Words  # and which bits of it


def build_tables(slots: Slots | MirroredSlots) -> Tables:
    relations = slots.relations
    patterns, (spare, ports) = len(relations[0].near), slots.neighbours.shape
    near_starts, far_starts = starts_of(np.array([part.label_counts for part in relations])).T
    pairs = np.concatenate(
        [
            part.pairs + first
            for part, *first in zip(relations, near_starts, far_starts, strict=False)
        ]
    )
    pairs = pairs[np.argsort(pairs[:, 0], kind="stable")]
    far = np.array([part.far for part in relations]) + far_starts[:-1, None]
    word, bit = np.divmod(np.tile(np.arange(patterns), len(relations)), 64)
    words = word[-1] + 1
    members, member = np.unique(far.ravel() * words + word, return_inverse=True)
    member_bits = np.zeros(len(members), np.uint64)
    np.bitwise_or.at(member_bits, member, np.uint64(1) << bit.astype(np.uint64))
    larger = _LARGER_WITH_MANY if len(pairs) > _MANY_PARTNERS * near_starts[-1] else 1
    by_byte = _byte_table(relations[:ports], patterns, words, larger * _LARGEST_BYTE_TABLE)
    tables = Tables(
        neighbours=as_indices(np.where(slots.neighbours < 0, spare, slots.neighbours)),
        links=as_indices(slots.links),
        by_byte=by_byte,
        row_starts=np.zeros(0, np.uint32),
        row_words=np.zeros(0, np.uint32),
        row_bits=np.zeros(0, np.uint64),
        tabled=(slots.links == np.arange(ports)).all(axis=1),
        near=as_indices(np.array([part.near for part in relations]) + near_starts[:-1, None]),
        partner_starts=as_indices(starts_of(np.bincount(pairs[:, 0], minlength=near_starts[-1]))),
        partners=as_indices(pairs[:, 1]),
        far_starts=as_indices(far_starts),
        member_starts=as_indices(
            starts_of(np.bincount(members // words, minlength=far_starts[-1]))
        ),
        member_words=as_indices(members % words),
        member_bits=member_bits,
    )
    return tables if len(by_byte) else _with_rows(tables, words)


def _with_rows(tables: Tables, words: int) -> Tables:
    """Follow each pattern's labels to their partners' members, once for all searches."""
    near = tables.near[: tables.links.shape[1]].T  # [pattern, port]
    members = np.diff(tables.member_starts).astype(np.intp)[tables.partners]
    label_starts = starts_of(members)[tables.partner_starts]
    lengths = np.diff(label_starts)[near]
    if words <= DENSE_WORDS or lengths.sum() > _MOST_ROW_WORDS * len(near):
        return tables._replace(tabled=np.zeros_like(tables.tabled))
    chosen = _runs(tables.member_starts[tables.partners], members)
    chosen = chosen[_runs(label_starts[near].ravel(), lengths.ravel())]
    ports = np.indices(near.shape)[1].ravel().repeat(lengths.ravel())
    starts = starts_of(-(-lengths.sum(axis=1) // RUN) * RUN)
    places = _runs(starts[:-1], lengths.sum(axis=1))
    row_words, row_bits = np.arange(starts[-1]) % RUN, np.zeros(starts[-1], np.uint64)
    row_words[places] = ports * words + tables.member_words[chosen]
    row_bits[places] = tables.member_bits[chosen]
    return tables._replace(
        row_starts=as_indices(starts), row_words=as_indices(row_words), row_bits=row_bits
    )


def _runs(firsts: Ints, lengths: Ints) -> Ints:
    """So many consecutive numbers from each of `firsts`, end to end."""
    starts = starts_of(lengths)
    return np.asarray(np.arange(starts[-1]) + (firsts - starts[:-1]).repeat(lengths))


def row_length(ports: int, words: int) -> int:
    """The words that hold a set of patterns for each port, in whole vectors."""
    return -(-ports * words // LANES) * LANES


def _byte_table(relations: list[Relation], patterns: int, words: int, largest: int) -> Words:
    shape = (8 * words, BYTE_ROWS, row_length(len(relations), words))
    if 8 * np.prod(shape) > largest:
        return np.zeros(0, np.uint64)
    supports = np.zeros((64 * words, shape[2]), np.uint64)
    supports[:patterns, : len(relations) * words] = np.hstack(
        [pack(relation.table()) for relation in relations]
    )
    table = aligned_full(shape, 0, np.uint64)
    for bit in range(8):
        table[:, 1 << bit : 2 << bit] = table[:, : 1 << bit] | supports[bit::8, None]
    return table.ravel()
