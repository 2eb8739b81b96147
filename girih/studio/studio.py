"""The thread that does the work: the page's commands in order, and tasks in between."""

import itertools
import tempfile
import threading
import traceback
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

import girih
from girih.studio.commands import Command, command
from girih.studio.drops import MOST_BYTES, Drop
from girih.studio.editor import Editor
from girih.studio.painting import Painting
from girih.studio.saving import Saving
from girih.studio.screen import Screen
from girih.studio.table_edits import TableEdits

_PAUSE, _POLL = 0.03, 0.1  # seconds without a command before a task, and between looks at files


class _Open(NamedTuple):
    """The problem that is open. Each part has some of the page's commands."""

    editor: Editor
    painting: Painting
    table_edits: TableEdits
    saving: Saving


class Studio:
    """One problem at a time. Within `with`, a thread works; any other may `submit` and `drop`."""

    def __init__(self, file: girih.ProblemFile | None = None, seed: int | None = None) -> None:
        self.screen, self.catalog = Screen(), girih.catalog()
        self._opened: _Open | None = None
        self._jobs: deque[Command | Callable[[], None]] = deque()
        self._wakeful = threading.Condition()
        self._thread = threading.Thread(target=self._work, daemon=True)  # compiling cannot be ended
        self._is_open, self._in_task = True, False
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._drop: Drop | None = None
        self._drops = itertools.count()
        self._told: set[str] = set()  # a reader would repeat its notices at every load
        samples = [
            {"name": name, "about": sample.about, "picture": sample.picture is not None}
            for name, sample in self.catalog.samples.items()
            if sample.source.suffix in self.catalog.reads
        ]
        offers = msgspec.to_builtins(vars(self.catalog) | {"samples": samples})
        self.screen.show(catalog=offers | {"upload": MOST_BYTES})
        if file is not None:
            problem = file.load()  # bad input ends the command, as it does the others
            self._jobs.append(partial(self._open, file, seed=seed, problem=problem))

    @property
    def editor(self) -> Editor | None:
        return self._opened.editor if self._opened else None

    def __enter__(self) -> None:
        self._thread.start()

    def __exit__(self, *_: object) -> None:
        with self._wakeful:
            self._is_open = False
            self._cancel()
            self._wakeful.notify()
        self._thread.join(2)
        if self._scratch is not None:
            self._scratch.cleanup()

    def submit(self, text: str) -> None:
        try:
            job = msgspec.json.decode(text, type=Command)
        except (msgspec.DecodeError, RecursionError) as error:
            self.screen.tell({"reply": {"ids": [], "error": f"this is no command: {error}"}})
            return
        with self._wakeful:
            last = self._jobs[-1] if self._jobs else None
            if job.do == "cancel":
                self._cancel()
                self.screen.tell({"reply": {"ids": job.ids}})
            elif not (isinstance(last, Command) and last.absorb(job)):
                self._queue(job)

    def drop(self, files: Mapping[str, bytes]) -> None:
        with self._wakeful:
            self._queue(partial(self._take, files))

    @command
    def open_sample(self, name: str) -> None:
        if (sample := self.catalog.samples.get(name)) is None:
            raise girih.InputError(f'there is no sample "{name}"')
        given = sample.flags
        drawing = sample.folder / given["complete"] if "complete" in given else None
        file = girih.ProblemFile(sample.source, complete=drawing, connected=given.get("connected"))
        self._open(file, seed=int(given.get("seed", 1)), borrowed=sample.folder)

    @command
    def open_dropped(self, name: str) -> None:
        choices = {} if self._drop is None else self._drop.choices(self.catalog.reads)
        if self._drop is None or name not in choices:
            raise girih.InputError(f'"{name}" has not been dropped')
        file = girih.ProblemFile(choices[name])
        while True:  # each file that is found may name more
            with suppress(girih.InputError), warnings.catch_warnings(action="ignore"):
                file.load()
            if not self._drop.supply(path for path in file.inputs if not path.exists()):
                break
        self._open(girih.ProblemFile(choices[name]), dropped=name, borrowed=self._drop.root)

    def _take(self, files: Mapping[str, bytes]) -> None:
        missing = self.editor.missing if self.editor else []
        opened = self.screen["dropped"]
        if self._drop is not None and opened and self._drop.answers(files, missing):
            self._drop.add(files)
            self.open_dropped(opened)
            return
        if self._scratch is None:
            self._scratch = tempfile.TemporaryDirectory(prefix="girih-", ignore_cleanup_errors=True)
        drop = Drop(Path(self._scratch.name, str(next(self._drops))))
        drop.add(files)
        self._drop, choices = drop, list(drop.choices(self.catalog.reads))
        if len(choices) == 1 and not (self.editor and self.editor.has_unsaved_work):
            self.open_dropped(choices[0])
        else:
            self.screen.tell({"choose": choices})

    def _open(
        self,
        file: girih.ProblemFile,
        problem: girih.Problem | None = None,
        dropped: str | None = None,
        **how: Any,
    ) -> None:
        self.screen.clear("catalog", "busy")
        self.screen.show(dropped=dropped)
        editor = Editor(file, self.screen, **how)
        self._opened = _Open(editor, Painting(editor), TableEdits(editor), Saving(editor))
        editor.begin(problem)

    def _queue(self, job: Command | Callable[[], None]) -> None:
        self._jobs.append(job)
        if self._in_task and self.editor is not None:
            self.editor.tasks.interrupt()
        self._wakeful.notify()

    def _cancel(self) -> None:
        if opened := self._opened:
            opened.painting.cancel()
            opened.editor.cancel()

    def _work(self) -> None:
        while self._is_open:
            with self._wakeful:
                self._in_task = False
                has_tasks = bool(self.editor and self.editor.tasks)
                if not self._jobs:
                    self.screen.show(**{} if has_tasks else {"busy": None})
                    self._wakeful.wait(_PAUSE if has_tasks else _POLL)
                job = self._jobs.popleft() if self._jobs else None
                self._in_task = job is None and has_tasks
            if job is not None:
                self.screen.report("working")
                with self._replying(job.ids if isinstance(job, Command) else []):
                    job.run([self, *(self._opened or ())]) if isinstance(job, Command) else job()
            elif (opened := self._opened) and self._is_open:
                with self._replying([]):
                    opened.editor.tasks.step() if has_tasks else opened.saving.follow_files()

    @contextmanager
    def _replying(self, ids: list[str]) -> Iterator[None]:
        """Say that the block is done, and in words what went wrong. The thread goes on."""
        reply: dict[str, Any] = {}
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
            try:
                yield
            except FileExistsError as error:
                reply["exists"] = str(error)
            except (girih.InputError, girih.Unsupported, girih.OutOfTime, OSError) as error:
                reply["error"] = str(error) or "the time limit was reached"
            except MemoryError:
                reply["error"] = "out of memory; try a smaller size"
            except Exception as error:
                traceback.print_exc()
                reply["error"] = (
                    f"girih crashed with {error!r}; this is a bug, and your work is kept"
                )
        said = {str(one.message): one.category for one in caught}
        if notices := [
            text for text in said if issubclass(said[text], UserWarning) and text not in self._told
        ]:
            reply["notices"] = notices
            self._told |= {text for text in notices if said[text] is not UserWarning}
        if ids or reply:
            self.screen.tell({"reply": reply | {"ids": ids}})
