"""Meets counts and routes by changing a level that already keeps every local rule."""

import numpy as np

from girih.solvers.jit.bits import Words
from girih.solvers.jit.decorators import compiled
from girih.solvers.wfc.engine import TURN, Search
from girih.solvers.wfc.kernels.order import FEWEST
from girih.solvers.wfc.kernels.propagators import with_scratch
from girih.solvers.wfc.kernels.search import DONE, PAUSED, REFILL, TRAIL_FULL
from girih.solvers.wfc.kernels.wave import SIZE_UNIT
from girih.solvers.wfc.lns.loop import mend
from girih.solvers.wfc.lns.state import new_bench
from girih.solvers.wfc.lns.tables import NO_TILE, SUM, build_plan

_LEAST_SIZE_LIMIT = (
    16  # a ball is closed in on all sides, so it needs more foresight than open space
)


class Lns:
    """Takes over a search that has found a level. It can be paused and resumed."""

    def __init__(self, search: Search, start: Words, gentle: bool = False) -> None:
        """Slots are cleared to `start`. If `gentle`, each change is as small as it can be."""
        self.search = search
        search.wave = search.wave._replace(start=start)
        self.plan = search.prepared.problem.derived(build_plan)
        self.propagators = search.propagators or with_scratch(search.prepared.propagators)
        self.bench = new_bench(self.plan, search.level().ravel())
        self.registers = self.bench.registers[0]
        self.registers["gentle"] = gentle
        registers = search.registers
        registers["mode"], registers["order"] = REFILL, FEWEST
        registers["depth"] = registers["trail_size"] = registers["settled"] = 0
        largest = max(registers["size_limit"], _LEAST_SIZE_LIMIT * SIZE_UNIT)
        registers["size_limit"] = registers["least_size_limit"] = largest

    @property
    def nearest(self) -> int:
        """The sum of each goal's lowest penalty so far."""
        return int(self.bench.goals["best"].sum())

    def limit_changes(self, most: int) -> None:
        """Tighten the problem's `Changes`, and go on as if the level were a fresh draft."""
        goals = self.bench.goals
        goals["high"][(goals["kind"] == SUM) & (goals["tiles"] == NO_TILE)] = most
        for name in ("best", "weight", "stalls"):
            goals[name] = self.plan.goals[name]

    def advance(self, work: float = np.inf) -> bool:
        """Go on for at most that much work; True once every count and route holds."""
        search, run = self.search, self.search.run
        run.note("mending")
        limit, outcome = search.work + work, PAUSED
        while outcome != DONE and search.work < limit:
            until = int(min(search.work + TURN, limit))
            outcome = compiled(mend, run)(
                search.prepared.tables, search.wave, self.propagators, self.plan, self.bench, until
            )
            run.tally("windows_tried", int(self.registers["attempts"]))
            run.tally("windows_kept", int(self.registers["mends"]))
            self.registers["attempts"] = self.registers["mends"] = 0
            if outcome == TRAIL_FULL:
                search.grow_trail()
            if outcome != DONE:
                run.check_time()
                run.report("mending")
        return outcome == DONE
