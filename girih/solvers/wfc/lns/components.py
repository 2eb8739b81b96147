"""Components and cycles of a two-way network: counted in full, and after a small change."""

from typing import Any

from girih.solvers.jit.bits import signed, unsigned
from girih.solvers.jit.decorators import inline, routine
from girih.solvers.wfc.kernels.tables import Indices
from girih.solvers.wfc.lns.state import (
    MOST_PARTS,
    SPARE_BANK,
    Bench,
    cell_of,
    exists,
    head_of,
    is_open,
    moves_from,
    new_search,
    node_at,
)
from girih.solvers.wfc.lns.tables import CONNECTED, Plan

TOO_MANY = 2**30

_BEFORE, _AFTER, _GUESS, _FIRST = range(4)  # rows of `Bench.parts`


@routine
def survey_components(plan: Plan, bench: Bench, number: int, bank: int) -> int:
    """Count a goal's components or cycles, and mark each node with its component.

    The faults are all components but the largest, or the nodes at which cycles close.
    """
    goal, registers = bench.goals[number], bench.registers[0]
    seen, queue, marks = bench.seen[bank], bench.queue[bank], bench.marks[bank]
    stamp = new_search(bench, bank)
    components = half_arcs = faults = largest = tail = 0
    for root in range(node_at(goal, len(bench.tiles) - 1, 0)):
        if root & unsigned((1 << goal.shift) - 1) >= goal.states or seen[root] == stamp:
            continue
        if not exists(plan, goal, bench.tiles, root):
            continue
        first = head = tail
        seen[root], queue[unsigned(tail)] = stamp, root
        tail += 1
        while head < tail:
            node = queue[unsigned(head)]
            cell, marks[node], known = cell_of(goal, node), components, 0
            for move in moves_from(plan, goal, node):
                other, passable = (
                    head_of(plan, goal, cell, move),
                    is_open(plan, bench.tiles, cell, move),
                )
                fresh = passable & (seen[other] != stamp)
                half_arcs += passable
                known += passable & (not fresh)
                seen[other] = stamp if fresh else seen[other]
                queue[unsigned(tail)] = other
                tail += fresh
            if goal.kind != CONNECTED and known > (head > first):
                bench.faults[faults, 0], bench.faults[faults, 1] = head, head + 1
                faults += 1
            head += 1
        if goal.kind == CONNECTED:
            bench.faults[faults, 0], bench.faults[faults, 1] = first, tail
            if tail - first > bench.faults[largest, 1] - bench.faults[largest, 0]:
                largest = faults
            faults += 1
        components += 1
    if goal.kind == CONNECTED and faults:
        faults -= 1
        bench.faults[largest, 0] = bench.faults[faults, 0]
        bench.faults[largest, 1] = bench.faults[faults, 1]
    registers.faults = faults
    return components if goal.kind == CONNECTED else half_arcs // 2 - tail + components


@routine
def change_in_components(plan: Plan, bench: Bench, number: int, effort: int) -> tuple[int, int]:
    """At most how many components or cycles the change adds, and the nodes looked at to tell.

    Each node of a changed cell, and each node next to one, starts a part. One forest joins the
    parts as they were joined before the change, another as they are after it. Then the parts
    grow through the unchanged cells, and join in both forests where they meet, until what lies
    beyond cannot matter or the effort is spent.
    """
    goal = bench.goals[number]
    seen, queue, marks = bench.seen[SPARE_BANK], bench.queue[SPARE_BANK], bench.marks[SPARE_BANK]
    before, after = bench.parts[_BEFORE], bench.parts[_AFTER]
    stamp = new_search(bench, SPARE_BANK)
    inside = tail = bench.registers[0].changes * goal.states
    if inside > MOST_PARTS:
        return TOO_MANY, 0
    nodes = 0  # added by the change, and likewise below
    for part in range(inside):
        node = node_at(goal, bench.changed[part // goal.states], part % goal.states)
        seen[node], queue[part], marks[node], before[part], after[part] = (
            stamp,
            node,
            part,
            part,
            part,
        )
        nodes += signed(exists(plan, goal, bench.tiles, node)) - exists(
            plan, goal, bench.kept, node
        )
    components, half_arcs = nodes, 0
    for part in range(inside):
        cell = cell_of(goal, queue[part])
        for move in moves_from(plan, goal, queue[part]):
            was, now = is_open(plan, bench.kept, cell, move), is_open(plan, bench.tiles, cell, move)
            other = head_of(plan, goal, cell, move)
            if (was or now) and seen[other] != stamp:
                if tail == MOST_PARTS:
                    return TOO_MANY, tail
                seen[other], queue[tail], marks[other] = stamp, other, tail
                before[tail] = after[tail] = tail
                tail += 1
            if was != now:
                half_arcs += (signed(now) - was) * (1 if marks[other] < inside else 2)
            components += was and _join(before, part, marks[other])
            components -= now and _join(after, part, marks[other])
    extra = 0 if goal.kind == CONNECTED else half_arcs // 2 - nodes
    parts, head = tail, inside
    while True:
        # Whatever is joined in just one forest may yet turn out to be joined far away in both.
        most = components + _joins_beyond(bench, before, after, parts, head, tail)
        if head - inside >= effort or head == tail:
            return most + extra, tail
        if most == components - _joins_beyond(bench, after, before, parts, head, tail):
            return most + extra, tail
        pause = 2 * head
        while head < min(tail, pause):
            node = queue[unsigned(head)]
            cell = cell_of(goal, node)
            head += 1
            for move in moves_from(plan, goal, node):
                other = head_of(plan, goal, cell, move)
                if not is_open(plan, bench.tiles, cell, move):
                    continue
                if seen[other] != stamp:
                    seen[other], queue[unsigned(tail)], marks[other] = stamp, other, marks[node]
                    tail += 1
                elif marks[other] != marks[node] and marks[other] >= inside:
                    components += _join(before, marks[node], marks[other])
                    components -= _join(after, marks[node], marks[other])


@routine
def _joins_beyond(
    bench: Bench, own: Indices, other: Indices, parts: int, head: int, tail: int
) -> int:
    """The joins that one forest gains if growing parts that the other has joined meet."""
    guess, first = bench.parts[_GUESS], bench.parts[_FIRST]
    for part in range(parts):
        guess[part], first[part] = own[part], parts
    joins = 0
    for position in range(head, tail):
        part = bench.marks[SPARE_BANK, bench.queue[SPARE_BANK, position]]
        root = _root(other, part)
        if first[root] == parts:
            first[root] = part
        joins += _join(guess, first[root], part)
    return joins


@routine
def _join(forest: Any, first: int, second: int) -> bool:
    first, second = _root(forest, first), _root(forest, second)
    forest[first] = second
    return first != second


@inline
def _root(forest: Any, part: int) -> int:
    part = unsigned(part)
    while forest[part] != part:
        forest[part] = forest[forest[part]]
        part = unsigned(forest[part])
    return part
