"""A game of keys and doors as one network for each number of keys held, and its primitives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from girih.models.constraints.network import Move, Network
from girih.models.constraints.primitives import Fault, Primitive
from girih.models.constraints.routes import End, Route, fewest_steps, reached, sparse_graph
from girih.models.topology.grid import places_text
from girih.util.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Stages:
    """In stage k the first k keys are held, and the player seeks `targets[k]`."""

    networks: Sequence[Network]  # [stage]; they differ only in the doors that are open
    start: End
    targets: Sequence[End]  # the keys, and then the goal
    doors: Bools  # [lock, tile]
    free: Bools  # the tiles that are, once all doors are open
    names: Sequence[str]  # of the targets, for messages

    @cached_property
    def play(self) -> Network:
        """All stages in one network. Whoever is on a stage's key can only go on to the next."""
        first, count = self.networks[0], len(self.networks)
        rests, others = first.resting, first.states - first.resting
        # `[stage, state]`: the resting states of all stages come first.
        numbers = np.hstack([
            np.arange(count * rests).reshape(count, rests),
            np.arange(count * others).reshape(count, others) + count * rests,
        ])  # fmt: skip
        present = np.zeros((numbers.size, first.present.shape[1]), bool)
        in_place, moves = first.grid.numbers.ravel(), []
        for stage, (network, states) in enumerate(
            zip(self.networks, numbers.tolist(), strict=True)
        ):
            present[states] = network.present
            key = self.targets[stage].tiles & (stage + 1 < count)
            moves += [
                move._replace(
                    source=states[move.source], target=states[move.target], here=move.here & ~key
                )
                for move in network.moves
            ]
            for state, taken in enumerate(network.present & key if key.any() else ()):
                after = int(numbers[stage + 1, state])
                moves.append(Move(states[state], after, in_place, taken, taken))
        return replace(
            first,
            present=present,
            moves=moves,
            resting=count * rests,
            two_way=False,
            starting=rests,
        )

    def legs(self, level: Ints) -> list[Ints]:
        """The cells of a shortest play, from key to key, as far as it goes."""
        for count in range(len(self.targets), 0, -1):
            route = Route(self.play, self.start, self.targets[count - 1]).plainest(level)
            if route is None:
                continue
            # Taking a key is a move that stays in its cell.
            legs = np.split(route, np.flatnonzero(route[1:] == route[:-1]) + 1)
            if len(legs) == count:
                return legs
        return []

    def zones(self, level: Ints) -> Ints:
        """For each cell, the fewest keys with which it can be reached from the start, or -1."""
        zones = np.full(len(level), -1)
        for stage, network in reversed(list(enumerate(self.networks))):
            starts = self.start.nodes(network, level)
            nodes = reached(*network.links(level), len(level) * network.states, starts)
            zones[network.resting_in(nodes)] = stage
        return zones

    def target_text(self, stage: int, level: Ints) -> str:
        """What is sought in a stage, and where it is."""
        target, grid = self.targets[stage], self.networks[0].grid
        if len(target.cells) == 1 or not len(cells := target.found(level)):
            return self.names[stage]
        return f"{self.names[stage]} at {places_text(grid.positions(cells))}"

    def keys_text(self, stage: int) -> str:
        """The keys that are held in a stage."""
        return ("no key", *self.names[:1], f"the keys up to {self.names[stage - 1]}")[min(stage, 2)]


@dataclass(frozen=True, eq=False, kw_only=True)
class Leg(Route):
    """The target of a stage can be reached from the start; or with one key fewer, it cannot.

    Keys only open ways, so then it cannot with any fewer.
    """

    stages: Stages
    stage: int

    def faults(self, level: Ints) -> Iterator[Fault]:
        stages, stage = self.stages, self.stage
        for cells, *_ in super().faults(level):
            if self.reachable:
                detail = f"cannot be reached with {stages.keys_text(stage)}"
            else:
                detail = f"can be reached without {stages.names[stage - 1]}"
            yield Fault(cells, f"{stages.target_text(stage, level)} {detail}", placed=False)


@dataclass(frozen=True, eq=False, kw_only=True)
class WholePlay(Route):
    """One route takes all keys and ends at the goal. A key may lie where there is no way back."""

    stages: Stages

    def faults(self, level: Ints) -> Iterator[Fault]:
        for cells, *_ in super().faults(level):
            legs, named = self.stages.legs(level), self.stages.target_text
            detail = "the play cannot begin"
            if legs:
                cells, taken = legs[-1][-1:], len(legs) - 1
                detail = f"no way leads on from {named(taken, level)} to {named(taken + 1, level)}"
            yield Fault(cells, detail, placed=False)


@dataclass(frozen=True, eq=False)
class Zones(Primitive):
    """At least `least[k]` cells can be reached with k keys, and not with fewer."""

    stages: Stages
    least: Sequence[int]

    def faults(self, level: Ints) -> Iterator[Fault]:
        zones = self.stages.zones(level)
        for stage, least in enumerate(self.least):
            if len(cells := np.flatnonzero(zones == stage)) < least:
                zone = f"zone that {self.stages.names[stage - 1]} opens" if stage else "first zone"
                size = f"{len(cells)} cell{'s' * (len(cells) != 1)}"
                yield Fault(cells, f"the {zone} has {size}", placed=False)


@dataclass(frozen=True, eq=False)
class Detours(Primitive):
    """A play that enters a cell of `treasure` is `least` or more steps longer than the shortest."""

    stages: Stages
    treasure: End
    least: int

    def faults(self, level: Ints) -> Iterator[Fault]:
        if len(cells := self.treasure.found(level)):
            added = self.detours(level)[cells].tolist()
            for cell, steps in zip(cells[:, None], added, strict=True):
                if steps < self.least:
                    yield Fault(cell, f"one adds {steps:.0f} step{'s' * (steps != 1)},")

    def detours(self, level: Ints) -> Floats:
        """For each cell, the steps that entering it adds; infinite if no play can."""
        stages, play = self.stages, self.stages.play
        graph = sparse_graph(*play.arcs(level), len(level) * play.states)
        ends = stages.start.nodes(play, level, play.starting), stages.targets[-1].nodes(play, level)
        there, on = map(fewest_steps, (graph, graph.T), ends)
        lengths: Floats = (there + on).reshape(len(level), -1).min(axis=1)
        return lengths - float(np.nan_to_num(lengths.min(), posinf=0))
