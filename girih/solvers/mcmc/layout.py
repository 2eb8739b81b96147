"""Cells in an order that suits vectors, worked out from any table of neighbours.

Cells of one colour are never neighbours, so they can all be drawn at once. They lie together, in
chunks of one vector. On a regular grid the neighbours of a chunk then lie in a few long runs.
"""

from typing import NamedTuple

import numpy as np

from girih.models.fields.field import Field
from girih.solvers.backend import Run
from girih.solvers.jit.decorators import compiled, kernel
from girih.solvers.jit.lanes import WIDTH
from girih.util.arrays import Ints


class Layout(NamedTuple):
    cells: Ints  # [chunk, lane]: the cell at each place; -1 where a colour's last chunk has room
    places: Ints  # each cell's place; holes have the first one after the last chunk
    colour_starts: Ints  # the first chunk of each colour, then the number of chunks
    runs: Ints  # [run, 2]: where it starts in [chunk, port, lane], and the place that it reads
    run_starts: Ints  # each chunk's first run


def lay_out(field: Field, run: Run) -> Layout:
    neighbours = np.ascontiguousarray(field.neighbours, np.int32)
    existing = field.existing.astype(np.int32, copy=False)
    colours = np.full(len(neighbours) + 1, -1, np.int32)
    taken = np.full(neighbours.shape[1] + 2, -1, np.int32)
    compiled(_colour, run)(neighbours, existing, colours, taken)
    members = [np.flatnonzero(colours == colour) for colour in range(colours.max() + 1)]
    starts = np.cumsum([0] + [-(-len(part) // WIDTH) for part in members])
    cells = np.full(starts[-1] * WIDTH, -1, np.int32)
    places = np.full(len(neighbours), len(cells), np.intp)
    for start, part in zip(starts * WIDTH, members, strict=False):
        cells[start : start + len(part)] = part
        places[part] = np.arange(start, start + len(part))
    cells = cells.reshape(-1, WIDTH)
    runs = np.empty((cells.size * neighbours.shape[1], 2), np.uint32)  # few pages are touched
    run_starts = np.zeros(len(cells) + 1, np.uint32)
    compiled(_find_runs, run)(neighbours, cells, places, runs, run_starts)
    return Layout(cells, places, starts, runs[: run_starts[-1]].copy(), run_starts)


@kernel
def _colour(neighbours: Ints, existing: Ints, colours: Ints, taken: Ints) -> None:
    """Give each cell in turn the first colour that no neighbour has."""
    for cell in existing:
        for port in range(neighbours.shape[1]):
            taken[colours[neighbours[cell, port]]] = cell
        colour = 0
        while taken[colour] == cell:
            colour += 1
        colours[cell] = colour


@kernel
def _find_runs(neighbours: Ints, cells: Ints, places: Ints, runs: Ints, run_starts: Ints) -> None:
    ports, count = neighbours.shape[1], 0
    for chunk in range(len(cells)):
        for port in range(ports):
            expected = -1
            for lane in range(WIDTH):
                cell = cells[chunk, lane]
                other = -1 if cell < 0 else neighbours[cell, port]
                place = cells.size + lane if other < 0 else places[other]
                if place != expected:
                    runs[count, 0], runs[count, 1] = (chunk * ports + port) * WIDTH + lane, place
                    count += 1
                expected = place + 1
        run_starts[chunk + 1] = count
