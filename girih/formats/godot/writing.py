"""Levels as scenes."""

import warnings
from collections import Counter
from pathlib import Path

import numpy as np

from girih.errors import InputError
from girih.formats.godot.editing import SceneEditor
from girih.formats.godot.layers import (
    ART_MARK,
    BLANK,
    RECT_MARK,
    Box,
    Layer,
    Layers,
    Records,
    bounds,
    layers_of,
)
from girih.formats.godot.new_scene import made_home
from girih.formats.godot.objects import Placer, node_of, scenery
from girih.formats.godot.resources import Document, link_to, project_root, stored_uid
from girih.formats.godot.syntax import Call, text_of
from girih.formats.godot.tiles import Home, Origin
from girih.formats.links import linked
from girih.formats.objects import notify
from girih.formats.saved import Notice, Saved
from girih.formats.stacks import origins
from girih.models.level import Level
from girih.util.arrays import Bools, Ints
from girih.util.files import is_same_file


def write(saved: Saved, path: Path) -> dict[Path, bytes]:
    """The scene and, for tiles that came from no Godot file, a tile set and its picture."""
    level = saved.level
    files: dict[Path, bytes] = {}
    if level.tiles.ndim != 2 or level.kind == "graph":
        raise InputError(f"a TileMapLayer holds only flat levels, not a {level.grid().kind} grid")
    found = origins(level.palette, Origin)
    if not found or not found[0].home.layers.geometry.holds(level.kind, level.stagger):
        found, files = made_home(level, saved.scale, path)
    home = found[0].home
    table = [[cell.code if cell else BLANK for cell in origin.stack] for origin in found]
    codes = np.array([*table, [BLANK] * len(home.layers)], np.uint64).T[:, level.tiles]
    editor, old = SceneEditor(home.layers.scene), home.layers.scene.document
    is_drawing = home.drawing is not None and home.drawing.size == level.size
    if is_drawing:
        _complete(editor, home, level, codes)
    else:
        _renew(editor, home, level, codes)
    if files or not is_drawing:
        for name, note in saved.notes.items():
            editor.set(home.layers.scene.root, f"metadata/{name}", text_of(note))
    new = editor.finished()
    is_beside = project_root(path) == project_root(old.path) and not is_same_file(path, old.path)
    if files or not is_drawing or (is_beside and new.content != old.content):
        _give_own_uid(new, path)
    return {path: _moved(new, path), **files}


def _complete(editor: SceneEditor, home: Home, level: Level, codes: Ints) -> None:
    """Change what differs from the drawing. All else stays, as does what lies in a hole."""
    layers, box, drawing = home.layers, home.box, home.drawing
    assert drawing is not None
    drawn = [level.palette.indices.get(name, -1) for name in drawing.tile_names]
    changed = (np.array([*drawn, -1])[drawing.tiles] != level.tiles) & (level.tiles >= 0)
    for layer, plane in zip(layers, codes, strict=True):
        _store(editor, layer, layers.rewritten(layer, layer.records, box, plane, changed))
    if changed.any():
        for layer in layers_of(layers.scene):
            if layer.node.has(ART_MARK) and drawing.tile_names:  # it shows the old tiles
                blank = np.full(changed.shape, BLANK, np.uint64)
                _store(editor, layer, layers.rewritten(layer, layer.records, box, blank, changed))
        painted: Bools = (codes != BLANK).any(axis=0)
        if not painted.any() or bounds(np.argwhere(painted)) != (0, 0, *painted.shape):
            _note_size(editor, layers, box)
    Placer(layers, box[:2], home.objects).place(editor, level.objects, drawing.objects or ())


def _renew(editor: SceneEditor, home: Home, level: Level, codes: Ints) -> None:
    """Turn the example into a new level, keeping only what does not depend on its layout."""
    layers, box, objects = home.layers, home.box_for(level), level.objects or ()
    placer, others = Placer(layers, box[:2], home.objects), layers_of(layers.scene)
    for layer in others:
        if all(layer.path != own.path for own in layers):
            _store(editor, layer, layer.records[:0])
    for layer, plane in zip(layers, codes, strict=True):
        _store(
            editor, layer, layers.rewritten(layer, layer.records[:0], box, plane, level.tiles >= 0)
        )
    _note_size(editor, layers, box)
    inside = [*home.instances.within(home.box), *home.instances.within(box)]
    gone = {node_of(one).path: node_of(one) for one in inside}
    beyond = [node_of(one) for one in home.instances.objects if node_of(one).path not in gone]
    kept = [*(layer.node for layer in others), *map(placer.parent, objects), *beyond]
    spared = {node.path for low in kept for node in low.lineage}
    spared |= {node.path for top in beyond for node in top.subtree}
    placed = scenery(layers.scene, spared)
    for node in (*gone.values(), *placed):
        editor.remove(node)
    placer.place(editor, objects, ())
    learnt = {node.path for one in home.instances.within(home.box) for node in node_of(one).lineage}
    kinds = Counter(node.kind for node in placed if node.path not in learnt)
    notify("new scenes lack what has its place in the example's own layout", kinds)


def _store(editor: SceneEditor, layer: Layer, records: Records) -> None:
    if records.tobytes() != layer.records.tobytes():
        is_needed = len(records) or (layer.node.base and layer.node.base.has(layer.key))
        editor.set(layer.node, layer.key, layer.text_of(records) if is_needed else None)


def _note_size(editor: SceneEditor, layers: Layers, box: Box) -> None:
    editor.set(layers.scene.root, RECT_MARK, text_of(Call("Rect2i", box)))


def _give_own_uid(scene: Document, path: Path) -> None:
    """Two scenes must not share one. An older file at the path keeps its own, which others name."""
    uid, heading = stored_uid(path), scene.sections[0]
    is_own = uid is not None and uid != heading.field("uid", "")
    scene.sections[0] = heading.with_field("uid", text_of(uid) if is_own else None)


def _moved(scene: Document, path: Path) -> bytes:
    """The content for another path, from which relative links must still lead to their files."""
    root, folder = project_root(path), scene.path.parent
    for at, section in enumerate(scene.sections):
        if section.tag != "ext_resource":
            continue
        if "://" not in (link := section.field("path", "")):
            if not is_same_file(folder, path.parent):
                link = link_to(linked(link, folder), path, root)
                scene.sections[at] = section.with_field("path", text_of(link))
        elif scene.project.root not in (root, None):
            notice = f"the scene's res:// paths lead into {scene.project.root}; move it there"
            warnings.warn(notice, Notice, stacklevel=1)
    return scene.content
