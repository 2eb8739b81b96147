"""What the page does with the pointer: strokes, and picking a brush."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import NDArray

import girih
from girih.studio import panels
from girih.studio.commands import command
from girih.studio.editor import Editor


class Painting:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._drag = self._cancelled_drag = ""
        self._missed: list[int] = []  # the cells of this drag that could not be painted

    def cancel(self) -> None:
        """Ignore the rest of the drag that is under way. Any thread may call it."""
        self._cancelled_drag = self._drag

    @command
    def stroke(
        self,
        tool: Literal["paint", "lock", "erase", "redo"],
        cells: list[int],
        brush: str = "",
        drag: str = "",
    ) -> None:
        """The parts of one drag are one step of undo. Those that clash are explained together.

        To paint without a brush takes objects off.
        """
        if drag and drag == self._cancelled_drag:
            return
        if not drag or drag != self._drag:
            self._drag, self._missed = drag, []
            self._editor.dismiss()
        session = self._editor.session

        def make(cells: list[int]) -> girih.Result:
            merge, mask = bool(drag) and drag == self._editor.last_drag, self._mask(cells)
            if tool == "paint" and brush:
                return session.paint(brush, mask=mask, merge=merge)
            edit: Callable[..., girih.Result] = getattr(
                session, "clear" if tool == "paint" else tool
            )
            return edit(mask=mask, merge=merge)

        if not self._mask(cells).any():
            return
        if (result := make(cells)).status == "unsatisfiable":
            is_first, self._missed = not self._missed, self._missed + cells
            result = result if is_first else make(self._missed)
        self._editor.settle(result, partial(make, self._missed or cells), drag=drag)

    @command
    def pick(self, cell: int) -> None:
        """Tell the page which brush paints what a cell holds."""
        for position in np.argwhere(self._mask([cell])).tolist():
            brush = panels.brush_at(self._editor.session.result.level, position)
            self._editor.screen.tell({"picked": brush})

    @command
    def pick_in_example(self, number: int, x: float, y: float) -> None:
        """Likewise at a point of an example, in pixels of its full picture."""
        view, screen = self._editor.view, self._editor.screen
        if view is None or not 0 <= number < len(screen["examples"]):
            raise girih.InputError("there is no such example")
        screen.tell({"picked": view.example_tile(number, x, y)})

    def _mask(self, cells: list[int]) -> NDArray[np.bool_]:
        grid = self._editor.session.base.grid
        if not all(0 <= cell < grid.cells for cell in cells):
            raise girih.InputError("that cell is outside the level")
        mask = np.zeros(grid.shape, bool)
        mask.flat[cells] = True
        return mask if grid.mask is None else mask & grid.mask
