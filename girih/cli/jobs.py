"""`girih generate samples.xml`: every entry of a list of jobs."""

import re
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from girih.cli.flags import Source
from girih.cli.reports import describe, report_of
from girih.cli.terminal import EXIT_OF_STATUS, Exit, complain, print_json, progress, tell
from girih.errors import InputError, Unsupported
from girih.util.files import naming, require_writable

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

    from girih.problem_file.gumin_jobs import Job

_WORST_FIRST = ("error", "unknown", "unsatisfiable", "solved")


def run_jobs(
    source: Source,
    entries: list["Element"],
    folder: Path,
    settings: dict[str, Any],
    scale: int,
    as_json: bool,
) -> Exit:
    """Flags override every entry. The exit status is that of the worst."""
    from girih.problem_file.gumin_jobs import job_of

    with naming(folder):
        folder.mkdir(parents=True, exist_ok=True)
    require_writable(folder / "level.png")
    seed = secrets.randbits(32) if settings["seed"] is None else settings["seed"]
    reports: list[dict[str, Any]] = []
    for number, entry in enumerate(entries, 1):
        name = entry.get("name", entry.tag)
        label = f"{source.path}, entry {number} ({name})"
        about = {"entry": number, "name": name}
        stem = folder / "{:02}-{}".format(number, re.sub(r"[^\w-]+", "_", name))
        try:
            job = job_of(entry, source.path.parent)
            for notice in job.notices:
                complain(f"{label}: {notice}")
            first = job.seed if settings["seed"] is None and job.seed is not None else seed
            for report in _run(job, source.flags, settings | {"seed": first}, stem, scale):
                reports.append(about | report)
        except (InputError, Unsupported) as error:
            complain(f"{label}: {error}")
            reports.append(about | {"status": "error", "message": str(error)})
    status = min((job["status"] for job in reports), key=_WORST_FIRST.index, default="solved")
    if as_json:
        seconds = sum(job.get("seconds", 0) for job in reports)
        summary = {"status": status, "backend": settings["backend"] or "auto", "seed": seed}
        print_json(summary | {"seconds": seconds, "jobs": reports})
    return EXIT_OF_STATUS.get(status, Exit.BAD_INPUT)


def _run(
    job: "Job", flags: dict[str, Any], settings: dict[str, Any], stem: Path, scale: int
) -> Iterator[dict[str, Any]]:
    from girih.api import load, solve
    from girih.problem_file.loader import TABLE_OF_FLAG

    foreign = "sample" if "subset" in job.flags else "tileset"
    flags = {flag: value for flag, value in flags.items() if TABLE_OF_FLAG.get(flag) != foreign}
    problem = load(job.source, **job.flags | flags)
    options = job.options if settings["backend"] in (None, "auto", "wfc") else {}
    given = options | settings
    first = given.pop("seed")
    for seed in range(first, first + job.levels):
        with progress() as report:
            result = solve(problem, seed=seed, on_progress=report, **given)
        paths = []
        if result.tiles is not None:
            paths = [stem.with_name(f"{stem.name}-{seed}{ending}") for ending in job.endings]
            result.save(*paths, scale=scale)
        tell(f"{stem.name}: {describe(result, paths)}")
        yield report_of(result, paths)
        if result.status == "unsatisfiable":
            break
