"""Backends side by side: on the same problems and seeds, with every answer checked."""

import os
import platform
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from girih.analysis.compare.rows import Fault, Row, faults, summed_up, verified
from girih.analysis.compare.trials import Runner, Setup
from girih.models.topology.grid import size_text
from girih.reports import compare_table, comparison
from girih.solvers.backend import OnProgress
from girih.util.files import AnyPath, naming, write_files
from girih.version import __version__


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """A row for each problem, size and backend. It prints as a table."""

    rows: list[Row]

    @cached_property
    def faults(self) -> list[Fault]:
        """Crashes, hangs, bad levels, and proofs that another run's level shows to be false."""
        return list(faults(self.rows))

    def document(self) -> dict[str, Any]:
        """All but the levels, as JSON holds it."""
        return {
            "girih_version": __version__,
            "machine": {
                "system": f"{platform.system()} {platform.machine()}",
                "cores": os.cpu_count(),
                "python": platform.python_version(),
            },
            "rows": [row.document() for row in self.rows],
            "faults": [asdict(fault) for fault in self.faults],
        }

    def save(self, path: AnyPath, *more: AnyPath) -> None:
        """Write a `.html` report, a `.json` file or a `.csv` table to each path."""
        document, levels = self.document(), [row.levels for row in self.rows]
        paths = map(Path, (path, *more))
        write_files({path: comparison.writer(path)(document, levels) for path in paths})

    def __repr__(self) -> str:
        return compare_table.as_text(self.document())


def compared(
    setups: Sequence[Setup],
    seeds: Sequence[int],
    on_progress: OnProgress,
) -> Iterator[Row]:
    """The row of each setup. One run goes at a time, so that none slows another."""
    for number, setup in enumerate(setups):
        stage = f"{setup.name}, {size_text(setup.problem.grid.size)}, {setup.label}"
        trials = []
        with (
            naming(setup.name),
            closing(Runner(setup, lambda: on_progress("compiling", None))) as runner,
        ):
            for done, seed in enumerate(seeds):
                on_progress(stage, (number + done / len(seeds)) / len(setups))
                trials.append(verified(setup.problem, runner.run(seed)))
        yield summed_up(setup, trials)
