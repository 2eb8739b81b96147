"""A comparison's figures as people read them, and as CSV."""

import csv
import io
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from girih.models.topology.grid import size_text

Figures = Mapping[str, Any]
"""A comparison or one of its rows, as its JSON has it."""

OUTCOMES = ("solved", "unsatisfiable", "unknown", "unsupported", "failed")
ABSENT = "-"
LIKENESS = ("kinds", "shares", "unseen", "broken", "copied")


def duration(seconds: float) -> str:
    """Two or three digits, and a unit."""
    amount, unit = (seconds * 1000, "ms") if seconds < 0.9995 else (seconds, "s")
    return f"{amount:.1f} {unit}" if amount < 9.95 else f"{amount:.0f} {unit}"


def memory(size: float) -> str:
    return f"{size / 1e6:.0f} MB" if size < 999.5e6 else f"{size / 1e9:.1f} GB"


class Column(NamedTuple):
    key: str
    title: str
    show: Callable[[Any], str]

    def cell(self, row: Figures) -> str:
        if row[self.key] is None or (self.key == "distinct" and not row["solved"]):
            return ABSENT
        at_least = self.key == "median_seconds" and is_cut_short(row)
        return ">" * at_least + self.show(row[self.key])


COLUMNS = (
    Column("median_seconds", "median", duration),
    Column("least_seconds", "fastest", duration),
    Column("most_seconds", "slowest", duration),
    Column("median_build_seconds", "build", duration),
    Column("median_solve_seconds", "solve", duration),
    Column("peak_bytes", "memory", memory),
    Column("distinct", "distinct", str),
    Column("variety", "variety", "{:.2f}".format),
    Column("frequency_distance", "distance", "{:.3f}".format),
    *(Column(f"likeness_{name}", name, "{:.2f}".format) for name in LIKENESS),
    Column("log_score", "log score", lambda score: f"{score:.{int(abs(score) < 1000)}f}"),
)


def columns_for(rows: Sequence[Figures]) -> list[Column]:
    """Those that say something: without weights or potentials, every log score is 0."""
    blanks = {"distinct": (0,), "log_score": (None, 0)}
    return [
        column
        for column in COLUMNS
        if any(row[column.key] not in blanks.get(column.key, (None,)) for row in rows)
    ]


def is_cut_short(row: Figures) -> bool:
    """Whether the median rests on a run that reached the time limit."""
    return bool(row["unknown"] >= max(row["solved"] + row["unsatisfiable"], 1))


def outcomes(row: Figures) -> dict[str, int]:
    return {outcome: row[outcome] for outcome in OUTCOMES if row[outcome]}


def answers(row: Figures) -> str:
    return ", ".join(f"{number} {outcome}" for outcome, number in outcomes(row).items())


def refusals(rows: Sequence[Figures]) -> list[str]:
    """Why runs were unsupported."""
    runs = ((row, run) for row in rows for run in row["runs"] if run["status"] == "unsupported")
    return list(dict.fromkeys(f"{row['label']}: {run['message']}" for row, run in runs))


def grouped(rows: Sequence[Figures], *keys: str) -> Iterator[list[Figures]]:
    """Runs of rows that agree in some keys."""
    return (list(group) for _, group in groupby(rows, lambda row: [row[key] for key in keys]))


def as_text(comparison: Figures, width: float = math.inf) -> str:
    """A table for each problem and size. One that is too wide goes on below itself."""
    parts = []
    for rows in grouped(comparison["rows"], "problem", "size"):
        labels = _padded(["backend", *(row["label"] for row in rows)], str.ljust)
        blocks = [[labels, _padded(["answers", *map(answers, rows)], str.ljust)]]
        for column in columns_for(rows):
            cells = _padded([column.title, *map(column.cell, rows)], str.rjust)
            if sum(len(part[0]) + 2 for part in blocks[-1]) + len(cells[0]) + 2 > width:
                blocks.append([labels])
            blocks[-1].append(cells)
        tables = [
            "\n".join("  " + "  ".join(line).rstrip() for line in zip(*block, strict=True))
            for block in blocks
        ]
        heading = f"{rows[0]['problem']}, {size_text(rows[0]['size'])}"
        notes = [f"  {refusal}" for refusal in refusals(rows)]
        parts.append("\n".join([heading, "\n\n".join(tables), *notes]))
    if seconds := sum(row["compile_seconds"] for row in comparison["rows"]):
        parts.append(f"Compiling took {duration(seconds)}, which is in no figure.")
    parts += [f"FAULT: {fault['message']}" for fault in comparison["faults"]]
    return "\n\n".join(parts)


def as_csv(comparison: Figures) -> str:
    stream = io.StringIO()
    keys = [key for key in comparison["rows"][0] if key not in ("options", "runs")]
    table = csv.writer(stream)
    table.writerow(keys)
    for row in comparison["rows"]:
        table.writerow(size_text(row[key]) if key == "size" else _inert(row[key]) for key in keys)
    return stream.getvalue()


def _padded(cells: list[str], pad: Callable[[str, int], str]) -> list[str]:
    return [pad(cell, max(map(len, cells))) for cell in cells]


def _inert(value: Any) -> Any:
    """A spreadsheet would take some names for formulas."""
    return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value
