"""Graphs as JSON: where each cell is, and the edges between cells."""

import json
from pathlib import Path
from typing import Any

from girih.errors import InputError
from girih.formats.files import naming, read_text
from girih.formats.schema import Table, convert
from girih.models.graph import Graph


class _GraphTable(Table, frozen=True):
    cells: list[tuple[float, float]]
    edges: list[list[int | str]]
    outlines: list[list[tuple[float, float]]] | None = None


def read_graph(source: Any) -> Graph:
    """A graph from a file, or from a table with the same keys."""
    if isinstance(source, Graph):
        return source
    with naming(source if isinstance(source, Path) else "graph"):
        try:
            table = json.loads(read_text(source)) if isinstance(source, Path) else source
        except json.JSONDecodeError as error:
            raise InputError(f"cannot read the JSON: {error}") from None
        found = convert(table, _GraphTable)
        return Graph(found.cells, found.edges, found.outlines)
