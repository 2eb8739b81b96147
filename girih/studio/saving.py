"""Saving, and taking up what other programs have saved."""

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import girih
from girih.studio.commands import command
from girih.studio.editor import Edit, Editor


class Saving:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor

    @command
    def save(self, path: str, scale: int = 1, replace: bool = False) -> None:
        """The problem, if the path ends in .toml, or else the level."""
        editor = self._editor
        file, session, home = editor.file, editor.session, editor.save_folder()
        target = _within(home / path.strip(), Path.cwd(), home)
        if editor.borrowed is not None:
            file.copy(editor.borrowed, home)
            editor.borrowed, target = None, _within(file.folder / path.strip(), Path.cwd())
        try:
            if target.suffix.lower() == ".toml":
                file.save(target, replace)
            else:
                if editor.sources.get(session.base, (None, file.folder))[1] != file.folder:
                    editor.apply(file.tables)  # a map must name the copies of its tilesets
                file.save_level(session.result, target, scale, replace)
            editor.has_unsaved_work &= not file.is_saved  # a level holds no rules and no pins
        finally:
            editor.show_file()
        warnings.warn(f"Saved {target}", stacklevel=1)

    def follow_files(self) -> None:
        """Take up what other programs have saved."""
        editor = self._editor
        file, changed = editor.file, editor.file.changed()
        if not changed:
            return
        editor.screen.report("reading")
        if changed & file.inputs:
            editor.sources.clear()
            editor.read_again()
        elif file.path in changed:
            editor.read_again(if_different=True)
        for path in sorted(filter(Path.exists, changed & file.levels.keys())):
            before, now = file.reread_level(path, editor.session.base)
            if not self._follow_level(before, now):
                file.levels[path] = before  # so that its next save brings these changes again
        if names := ", ".join(sorted(path.name for path in changed if path.exists())):
            warnings.warn(f"Read {names} again", stacklevel=1)

    def _follow_level(self, before: girih.Level, now: girih.Level) -> bool:
        """Paint the changes to a saved level, as one step of undo. False if any of them clashed."""
        editor = self._editor
        session, edits = editor.session, list[Callable[..., girih.Result]]()
        if (drawn := (now.names != before.names) & (now.tiles >= 0)).any():
            edits.append(partial(session.paint, now.names[drawn], mask=drawn))
        known = {kind.name for kind in session.base.objects.kinds}
        old, new = ({one for one in at.objects or () if one.name in known} for at in (before, now))
        edits += [partial(session.clear, at=one.position) for one in sorted(old - new, key=repr)]
        edits += [
            partial(session.paint, one.name, at=one.position) for one in sorted(new - old, key=repr)
        ]
        failed: list[Edit] = []
        for number, edit in enumerate(edits):
            if (result := edit(merge=number > len(failed))).status == "solved":
                editor.settle(result)
            else:
                failed.append(edit)
        for edit in failed[:1]:
            editor.attempt(edit)
        return not failed


def _within(path: Path, *folders: Path) -> Path:
    if not any(path.resolve().is_relative_to(folder.resolve()) for folder in folders):
        raise girih.InputError("save within the problem's folder, or where the studio was started")
    return path
