"""Graphs as JSON: where each cell is, and the edges between cells."""

from pathlib import Path
from typing import Any

from girih.models.topology.graph import Graph
from girih.problem_file.schema import Table, convert
from girih.util.files import naming, read_json


class _GraphTable(Table, frozen=True):
    cells: list[tuple[float, float]]
    edges: list[list[int | str]]
    outlines: list[list[tuple[float, float]]] | None = None


def read_graph(source: Any) -> Graph:
    """A graph from a file, or from a table with the same keys."""
    if isinstance(source, Graph):
        return source
    with naming(source if isinstance(source, Path) else "graph"):
        found = convert(read_json(source) if isinstance(source, Path) else source, _GraphTable)
        return Graph(found.cells, found.edges, found.outlines)
