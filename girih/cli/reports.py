"""A result in words and as JSON."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from girih.util.words import counted

if TYPE_CHECKING:
    from girih.api import Result


def report_of(result: "Result", written: Iterable[Path]) -> dict[str, Any]:
    report = {
        "status": result.status,
        "backend": result.backend,
        "seed": result.seed,
        "seconds": result.stats["seconds"],
        "size": result.problem.grid.size,
        "outputs": [str(path) for path in written],
        "stats": result.stats,
    }
    if result.tiles is not None and result.routes:
        report["routes"] = result.routes
    return report | why_not(result)


def why_not(result: "Result") -> dict[str, Any]:
    """The keys that explain a result with no level."""
    if (conflict := result.conflict) is not None:
        entries = {"conflict": conflict.as_dicts(), "conflict_is_minimal": conflict.minimal}
        return entries | {"advice": conflict.advice}
    if (unmet := result.unmet) is not None:
        return {"unmet": unmet.as_dicts(), "advice": unmet.advice}
    return {}


def describe(result: "Result", written: Iterable[Path]) -> str:
    from girih.models.topology.grid import size_text

    size, seconds = size_text(result.problem.grid.size), result.stats["seconds"]
    line = f"{result.status}: {size}, seed {result.seed}, {seconds:.3g} s"
    if (changed := result.stats.get("changed")) is not None:
        proof = "the least possible" if result.stats["optimal"] else "not proved to be the least"
        line += f", {counted(changed, 'cell')} changed ({proof})"
    if files := ", ".join(map(str, written)):
        line += f" -> {files}"
    return line if result.explanation is None else f"{line}\n{result.explanation}"
