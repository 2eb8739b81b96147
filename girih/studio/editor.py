"""One open problem: keeps its file, its session and the screen in step."""

import itertools
import os
import warnings
from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import girih
from girih.studio import panels
from girih.studio.commands import command
from girih.studio.screen import Screen, data_url
from girih.studio.tasks import Tasks, short_seed

_STALE = "The level does not follow the file's rules yet"

Edit = Callable[[], girih.Result]
Tables = dict[str, Any]


class _Failure(NamedTuple):
    """An edit that was not solved."""

    result: girih.Result
    again: Edit
    tables: Tables  # under which it was made
    problem: girih.Problem


class Editor:
    """`borrowed` is the folder of a sample or of dropped files, which a save first copies."""

    def __init__(
        self,
        file: girih.ProblemFile,
        screen: Screen,
        seed: int | None = None,
        borrowed: Path | None = None,
    ) -> None:
        self.file, self.screen, self.tasks = file, screen, Tasks(screen)
        self._seed, self.borrowed = seed, borrowed
        self._session: girih.Session | None = None
        self.view: girih.View | None = None
        self._shown: girih.Problem | None = None
        self.sources = WeakKeyDictionary[girih.Problem, tuple[Tables, Path]]()
        """For each problem that undo may go back to, the tables and folder that it came from."""
        self._failure: _Failure | None = None
        self.last_drag = ""  # that made the latest edit; its next part joins that step of undo
        self._layer, self._marked = 0, -1
        self.has_unsaved_work = False

    @property
    def session(self) -> girih.Session:
        if self._session is None:
            raise girih.InputError("there is no level until the problem can be read")
        return self._session

    @property
    def missing(self) -> list[Path]:
        return sorted(path for path in self.file.inputs if not path.exists())

    def begin(self, problem: girih.Problem | None = None) -> None:
        self.show_file()
        self.read_again(problem=problem)

    def cancel(self) -> None:
        """Give up the command or tasks that are under way. Any thread may call it."""
        self.tasks.interrupt(for_good=True)
        if self._session is not None:
            self._session.cancel()

    @command
    def undo(self, back: bool = True) -> None:
        session, base = self.session, self.session.base
        session.undo() if back else session.restore()
        if session.base is not base and session.base not in self.sources:
            session.restore() if back else session.undo()
            raise girih.InputError("undo stops here, since another program then changed the files")
        self.settle(session.result)

    @command
    def new_seed(self, seed: str = "") -> None:
        """As text, since a page's numbers cannot hold every seed."""
        if seed and not seed.strip().isdecimal():
            raise girih.InputError(f'a seed is a whole number, not "{seed}"')
        self.attempt(partial(self.session.new_seed, int(seed) if seed else short_seed()))

    @command
    def drop_cause(self, index: int) -> None:
        """Make the edit that clashed again, without one of its causes."""
        failure = self._failure
        causes = self.session.causes(failure.result) if failure else []
        if failure is None or not 0 <= index < len(causes):
            raise girih.InputError("that clash is over")
        if (cause := causes[index]).origin != "problem":
            self.settle(self.session.retry(failure.result, cause), failure.again, failure.problem)
            return
        number = panels.numbers(failure.problem, failure.tables).get(id(cause.constraint))
        if number is None:
            raise girih.InputError(
                "this is no constraint of the file, so it cannot be switched off"
            )
        was_stroke = failure.problem is self.session.base and self._has_level
        self.apply(switched(failure.tables, number, False))
        if was_stroke:
            self.attempt(failure.again)

    @command
    def overrule(self) -> None:
        """Make the edit that clashed again, over the strokes that are in its way."""
        if (failure := self._failure) is None:
            raise girih.InputError("that clash is over")
        self.settle(self.session.overrule(failure.result), failure.again, failure.problem)

    @command
    def dismiss(self) -> None:
        self._failure = None
        self.tasks.drop("clash")
        self.screen.show(clash=None)

    @command
    def look(self, layer: int, marked: int) -> None:
        """Show a layer, and the routes and regions of a constraint."""
        self._layer, self._marked = layer, marked
        self._show()

    @command
    def sheet(self) -> None:
        self.screen.show(seeds=[])
        self.tasks.add("seeds", self.tasks.draw_seeds(self.session.problem))

    @command
    def lint(self) -> None:
        self.tasks.add("lint", self.tasks.lint(self.session.base))

    @command
    def reload(self) -> None:
        self.read_again()

    def read_again(self, if_different: bool = False, problem: girih.Problem | None = None) -> None:
        """Read the files again, unless their problem is given. What is wrong stays on show."""
        file = self.file
        before = file.tables, file.pins
        try:
            file.reread()
            has_new_pins = file.pins is not before[1]
            if has_new_pins or file.tables != before[0]:
                self.sources.clear()
            elif if_different and not self.screen["trouble"]:
                return
            problem = problem or file.load()
            self._change(problem, file.tables, has_new_pins)
            self.screen.show(trouble=None if self.session.base is problem else _STALE)
        except (girih.InputError, girih.Unsupported) as error:
            self.screen.show(trouble=str(error).replace(f"{file.folder}{os.sep}", ""))
        finally:
            self.show_file()

    def apply(self, tables: Tables, redraw: bool = False) -> None:
        """Go on under other tables, unless they are bad or leave no level."""
        if self._session is None:
            self.file.tables = tables
            self.read_again()
        else:
            self._change(problem := self.file.load(tables), tables)
            if redraw and self._has_level and self._session.base is problem:
                self.attempt(partial(self._session.redo, merge=True))
            self.show_file()

    def _change(self, problem: girih.Problem, tables: Tables, has_new_pins: bool = False) -> None:
        self.sources[problem] = tables, self.file.folder
        if self._session is None:
            self._start(problem, next(iter(self.file.levels.values()), None))
            self.has_unsaved_work = False
        elif has_new_pins:
            self._start(problem, self._session.result.level if self._has_level else None)
        else:
            self._session.time_limit = girih.Session(problem, start=False).time_limit
            self.attempt(partial(self._session.change, problem), problem)

    def _start(self, problem: girih.Problem, level: girih.Level | None) -> None:
        """A new session with the file's pins, from a level if there is one that fits."""
        seed = self._session.seed if self._session else self._seed
        seed = problem.settings.get("seed", short_seed()) if seed is None else seed
        self._session = session = girih.Session(
            problem, seed, pins=self.file.pins, on_progress=self.screen.report, start=False
        )
        self._show()
        if level is None or level.size != problem.grid.size:
            self.attempt(partial(session.new_seed, seed))
        else:
            self.attempt(partial(session.take, level))

    def attempt(self, edit: Edit, problem: girih.Problem | None = None) -> None:
        """Make an edit and show what came of it. `problem` is the new one, if it changes that."""
        self.dismiss()
        self.settle(edit(), edit, problem)

    def settle(
        self,
        result: girih.Result,
        again: Edit | None = None,
        problem: girih.Problem | None = None,
        drag: str = "",
    ) -> None:
        """Show the level after an edit, or why it was not made."""
        if result.status == "solved":
            self.last_drag, self.has_unsaved_work = drag, True
            if not drag:
                self.dismiss()
            if dropped := result.stats.get("dropped"):
                warnings.warn(f"{len(dropped)} pins have no cell or tile now", stacklevel=1)
        elif again is not None and not result.stats.get("cancelled"):
            problem = problem or self.session.base
            tables = self.sources.get(problem, [{}])[0]
            self._failure = _Failure(result, again, tables, problem)
            self.screen.show(clash=panels.clash(result, None, {}))
            numbers = panels.numbers(problem, tables)
            self.tasks.add("clash", self.tasks.explain(self.session, result, numbers))
        self._show()

    def _show(self) -> None:
        session, screen, base = self.session, self.screen, self.session.base
        level = session.result.level if self._has_level else None
        self._layer = min(max(self._layer, 0), [*base.grid.size, 1][2] - 1)
        if self.view is not None and self._shown is base:
            screen.patch(self.view.show(level, self._layer))
        else:
            self._shown, self.view = base, (view := girih.View(base))
            view.show(level, self._layer)
            screen.show(**panels.problem(base, view), lint=None, seeds=None)
            screen.use(view)
            self.tasks.drop("seeds")
            self.tasks.drop("lint")
            self.tasks.add("prepare", self.tasks.prepare(session))
            if base in self.sources:
                self.file.tables = self.sources[base][0]
                screen.show(trouble=None)
        if [*map(id, self.file.pins)] != [*map(id, session.pins)]:  # a seed now gives another level
            self.tasks.drop("seeds")
            screen.show(seeds=None)
        self.file.pins = session.pins
        screen.show(**panels.level(session), looking={"layer": self._layer, "marked": self._marked})
        self.tasks.add("extras", self._extras())

    def _extras(self) -> Iterator[None]:
        """The parts of the page that are slow to make. They wait for a pause in painting."""
        self.show_file()
        session = self.session
        numbers = panels.numbers(session.base, self.file.tables) if self._is_current else {}
        marked = [one for one in session.base.constraints if numbers.get(id(one)) == self._marked]
        self.screen.show(
            marks=panels.marks(session.result, marked), shares=panels.shares(session.result)
        )
        yield
        is_3d = self._has_level and session.base.grid.kind == "cube"
        self.screen.show(model=data_url(session.result.image(), 900) if is_3d else None)

    def show_file(self) -> None:
        file, base = self.file, self.session.base if self._is_current else None
        about = panels.file(file, base, self.save_folder(), self.borrowed is not None)
        missing = [path.name for path in self.missing]
        self.screen.show(file=about | {"missing": missing, "has_work": self.has_unsaved_work})

    def save_folder(self) -> Path:
        """The folder that a save goes to."""
        if self.borrowed is None:
            return (self.file.path or self.file.source).parent
        stem = self.file.source.stem
        names = (f"{stem}-{number}" if number > 1 else stem for number in itertools.count(1))
        return next(folder for name in names if not (folder := Path.cwd() / name).exists())

    @property
    def _has_level(self) -> bool:
        return self.session.result.status == "solved"

    @property
    def _is_current(self) -> bool:
        """Whether the session's problem is that of the file's tables."""
        source = self.sources.get(self._session.base) if self._session else None
        return source is not None and source[0] == self.file.tables


def switched(tables: Tables, number: int, enabled: bool) -> Tables:
    """A copy with one of its constraints switched on or off."""
    tables = deepcopy(tables)
    entry = tables["constraint"][number]
    entry.pop("enabled", None)
    entry.update({} if enabled else {"enabled": False})
    return tables
