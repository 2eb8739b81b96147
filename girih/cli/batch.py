"""`girih generate --count`."""

import re
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from girih.cli.flags import Source, flag
from girih.cli.reports import why_not
from girih.cli.terminal import EXIT_OF_STATUS, Exit, notices, print_json, progress, tell
from girih.errors import InputError

if TYPE_CHECKING:
    from girih.batches.progress import Summary

Count = Annotated[int | None, flag("K", "Make K levels, into a folder, .npy or .ldtk.", min=1)]
Jobs = Annotated[int | None, flag("J", "With --count: use J processes.", min=1)]
Cluster = Annotated[str | None, flag("ADDRESS", "With --count: use this Dask scheduler.")]
Distinct = Annotated[bool, typer.Option("--distinct", help="With --count: leave out repeats.")]
First = Annotated[int | None, flag("I", "With --count: begin at level I, not 0.", min=0)]
Formats = Annotated[
    str | None, flag("A,B", "With --count: each level's files, such as png,json.", "--format")
]

_MOST_NOTICES = 8


@dataclass(frozen=True)
class BatchFlags:
    count: int | None
    jobs: int | None
    cluster: str | None
    distinct: bool
    first: int | None
    format: str | None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if self.count is None and value is not None and value is not False:
                raise InputError(f"--{name} needs --count")


def run_batch(
    source: Source,
    flags: BatchFlags,
    outputs: list[Path],
    settings: dict[str, Any],
    scale: int,
    as_json: bool,
) -> Exit:
    from girih.api.settings import merge_settings
    from girih.batches import solve_many
    from girih.batches.cluster import connected
    from girih.solvers.worker import WorkerDied

    if len(outputs) > 1:
        raise InputError("--count takes one -o; for several kinds of file, use --format png,json")
    started, problem = time.monotonic(), source.load()
    solver = merge_settings(problem, settings).backend  # and so refuses `--option jobs=2`
    with ExitStack() as stack:
        messages = stack.enter_context(notices())
        executor, jobs = None, None
        if flags.cluster is not None:
            executor, jobs = stack.enter_context(connected(flags.cluster))
        batch = solve_many(
            problem,
            flags.count or 0,
            jobs=flags.jobs or jobs,
            first=flags.first or 0,
            distinct=flags.distinct,
            executor=executor,
            **settings,
        )
        path = outputs[0] if outputs else Path(f"{source.path.stem}-{batch.seed}")
        report = stack.enter_context(progress())
        try:
            summary = batch.save(path, flags.format, scale=scale, on_progress=report)
        except WorkerDied as error:
            raise WorkerDied(f"{error}; run the same command to go on") from None
    # Each level may repeat a notice, with numbers of its own.
    by_wording = {re.sub(r"\d+", "", message): message for message in messages}
    said = list(by_wording.values())[:_MOST_NOTICES]
    for message in said:
        tell(message)
    seconds = time.monotonic() - started
    failure = summary.failure
    written = [str(path)] if summary.solved else []
    if as_json:
        about = {"backend": solver.name, "seed": batch.seed, "seconds": seconds, "outputs": written}
        counts = {key: value for key, value in vars(summary).items() if key != "failure"}
        about |= {"notices": said} if said else {}
        print_json(counts | about | (why_not(failure) if failure else {}))
    elif failure and failure.conflict:
        tell(f"{summary.status}: there is no level\n{failure.conflict}")
    else:
        heading = f"{summary.status}: {summary.solved:,} levels, seed {batch.seed}, {seconds:.3g} s"
        tell("\n  ".join([" -> ".join([heading, *written]), *_remarks(summary, path)]))
        if failure is not None:
            tell(f"for the first failure, seed {failure.seed}, {failure.unmet}")
    return EXIT_OF_STATUS[summary.status]


def _remarks(summary: "Summary", path: Path) -> list[str]:
    counts = {
        "attempts": summary.attempts,
        "failures": summary.failures,
        "repeats": summary.repeats or None,
        "from an earlier run": summary.resumed or None,
    }
    times = (f"{name} {1000 * time:,.2f}" for name, time in summary.seconds_per_level.items())
    lines = [
        ", ".join(f"{count:,} {name}" for name, count in counts.items() if count is not None),
        f"ms for each: {'; '.join(times)}",
    ]
    if summary.exhausted:
        lines.append(f"only {summary.solved:,} distinct levels exist, not {summary.asked:,}")
    if summary.failures and path.suffix.lower() == ".ldtk":
        lines.append("the failures were left out; a higher --time-limit may find them")
    elif summary.failures:
        lines.append("run it again with a higher --time-limit to fill the gaps")
    return lines
