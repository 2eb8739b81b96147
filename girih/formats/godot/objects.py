"""Instanced scenes and markers as objects, and objects as nodes."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from girih.errors import InputError
from girih.formats.godot.editing import SceneEditor, named_by, tracks_of
from girih.formats.godot.layers import Box, Layers, layers_of
from girih.formats.godot.scenes import ROOT, Node, Scene, is_within
from girih.formats.godot.syntax import text_of, vector
from girih.formats.godot.textures import scene_picture
from girih.formats.objects import changes, editor_name
from girih.formats.references import Link, distance, relink
from girih.formats.sprites import Sprite
from girih.models.objects import Object
from girih.util.arrays import Floats
from girih.util.files import naming, read_text

MARKER = "Marker2D"

_METADATA = "metadata/"
_NAME, _MORE = "girih_name", "girih_properties"  # the second has those that Godot cannot name
_FOLDERS = ("Node", "Node2D", "CanvasGroup")
_EVERYWHERE = (*_FOLDERS, "DirectionalLight2D", "AudioStreamPlayer2D", "TileMapLayer")
_NOWHERE = "no position in the level"
_OUTLINES = ("polygon", "points", "curve")


@dataclass(frozen=True, eq=False)
class Instance:
    """An object's origin."""

    node: Node
    offset: Floats  # of its position from its cell's centre, in pixels


class Instances:
    """Sorts a scene's instances into objects, and those that are left out, with the reason."""

    def __init__(self, layers: Layers) -> None:
        self._layers = layers
        self._pictures: dict[Scene, Sprite | None] = {}
        self._holders = {ROOT} | {
            up.path for one in layers_of(layers.scene) for up in one.node.lineage
        }
        nodes = [node for node in layers.scene.own.values() if node.path not in self._holders]
        self._positioned = {
            n.kind for n in nodes if n.instance and "position" in n.section.properties
        }
        self._left_out = Counter[str]()
        self.objects: list[Object] = []
        seen: set[str] = set()
        for node in nodes:
            if _is_instance(node) and seen.isdisjoint(above.path for above in node.lineage):
                if why := self._why_not(node):
                    self._left_out[f'"{node.kind if node.instance else node.name}" ({why})'] += 1
                else:
                    self.objects.append(self._object(node))
                if why != _NOWHERE or node.is_off_the_level:  # otherwise it may hold objects
                    seen.add(node.path)

    def within(self, box: Box) -> tuple[Object, ...]:
        """Those on a level's cells."""
        moved = (one.moved((one.x - box[0], one.y - box[1])) for one in self.objects)
        return tuple(one for one in moved if 0 <= one.x < box[2] and 0 <= one.y < box[3])

    def left_out(self, box: Box) -> Counter[str]:
        """How many instances are no objects of a level, by what they are and why."""
        inside = {node_of(one).path for one in self.within(box)}
        beyond = (one.name for one in self.objects if node_of(one).path not in inside)
        return self._left_out + Counter(f'"{name}" (beyond the tiles)' for name in beyond)

    def _why_not(self, node: Node) -> str | None:
        if not (node.instance or "type" in node.section.fields):
            return "inherited"
        is_placed = "position" in node.section.properties or node.kind in self._positioned
        if node.is_off_the_level or not (is_placed or node.type in (MARKER, "CharacterBody2D")):
            return _NOWHERE
        if any(map(_is_boundary, node.subtree)):
            return "a boundary of the world"
        if any(up.type not in _FOLDERS and up.path not in self._holders for up in node.lineage[1:]):
            return "part of another node"
        if any(key in node.section.properties for key in _OUTLINES):
            return "an outline drawn to fit its place"
        for track in (track for part in node.subtree for track in tracks_of(part)):
            is_moved = track.target == node.path and track.is_move
            if is_moved or not is_within(track.target or node.path, node.path):
                return "tied to its place by an animation"
        return None

    def _object(self, node: Node) -> Object:
        layers, properties = self._layers, _properties(node)
        point, size = layers.point_of(node), np.array(layers.geometry.size)
        if node.base and node.base.scene not in self._pictures:
            self._pictures[node.base.scene] = scene_picture(node.base.scene)
        shown = self._pictures[node.base.scene] if node.base else None
        art, corner, span = None, -size / 2, size
        if shown is not None:
            art, corner, span = _scaled(shown, (layers.from_world @ node.transform).diagonal()[:2])
        # What stands on the border of two cells is in the one that its picture is in.
        x, y = layers.place_at(point + np.clip(corner + span / 2, -1, 1)).tolist()
        offset = point - layers.centres(np.array([x, y]))
        left, top, width, height = (np.array([offset + corner, span]) / size).ravel().tolist()
        name = node.kind if node.instance else node.name.rstrip("0123456789") or node.name
        name = str(properties.pop(_NAME, "") or name)
        box = left, top, width, height
        return Object(name, x, y, None, properties, art, box, Instance(node, offset))


def node_of(one: Object) -> Node:
    assert isinstance(one.origin, Instance)
    return one.origin.node


def scenery(scene: Scene, spared: set[str]) -> list[Node]:
    """The topmost sprites, lights and bodies that were placed for the old layout."""
    found: dict[str, Node] = {}
    spared = spared | {
        up.path for node in scene.own.values() if _is_boundary(node) for up in node.lineage
    }
    for path, node in scene.own.items():
        is_own = node.instance or "type" in node.section.fields  # others cannot be removed
        if path in spared or not is_own or node.is_off_the_level:
            continue
        is_shape = not node.instance and node.type.endswith("2D") and node.type not in _EVERYWHERE
        keys = ("position",) if node.instance else ("position", "offset_left")  # a Control's
        is_placed = any(key in node.section.properties for key in keys)
        if (is_shape or is_placed) and not any(up.path in found for up in node.lineage):
            found[path] = node
    return list(found.values())


class Placer:
    """Writes objects into a scene, as copies of the nodes that they were or as markers."""

    def __init__(self, layers: Layers, corner: tuple[int, int], known: Sequence[Object]) -> None:
        """`known` has the objects of the examples and of the drawing."""
        self._layers, self._corner, self._known = layers, corner, known
        self._by_name = {one.name: one for one in reversed(known)}

    def model(self, one: Object) -> Instance | None:
        """What is copied for an object."""
        if not isinstance(one.origin, Instance):
            one = self._by_name.get(editor_name(one), one)
        return one.origin if isinstance(one.origin, Instance) else None

    def parent(self, one: Object) -> Node:
        """The node that the object's model lies in, or the nearest that the scene has."""
        model, scene = self.model(one), self._layers.scene
        if model is None:
            return scene.root
        above = model.node.lineage[1:]
        if model.node.scene is scene:
            return above[0]
        found = (scene.own.get(node.path) for node in above)
        return next(
            (node for node in found if node and node.type in _EVERYWHERE and not node.instance),
            scene.root,
        )

    def place(
        self, editor: SceneEditor, objects: Sequence[Object] | None, drawn: Sequence[Object]
    ) -> None:
        """Make the objects that are drawn in the scene those of a level."""
        staying, going, new = changes(drawn, objects)
        placed = [(one, node_of(old).path) for old, one in staying]
        for old, one in staying:
            if old.position != one.position:
                editor.set(node_of(old), "position", self._position(old.moved(one.position)))
        for old in going:
            editor.remove(node_of(old))
        for one in new:
            texts = {"position": self._position(one)}
            if (model := self.model(one)) is None:
                texts |= _texts({_NAME: editor_name(one), **one.properties}, None)
                placed.append((one, editor.add(MARKER, editor_name(one), ROOT, texts, None)))
            else:
                texts |= _texts(one.properties, model.node)
                placed.append((one, editor.copy(model.node, self.parent(one).path, texts)))
        self._relink(editor, placed, len(staying))

    def _relink(
        self, editor: SceneEditor, placed: list[tuple[Object, str]], first_new: int
    ) -> None:
        """Point each reference to an example's object at one of that name in the new level."""
        known = {node_of(one): one for one in self._known}
        paths = {editor_name(one): path for one, path in reversed(placed)}
        for node, one in known.items():
            if one.name in paths:
                editor.substitute(node, paths[one.name])

        @cache
        def targets(node: Node) -> list[Node]:
            found = (up for path in named_by(node) for up in node.scene.node(path).lineage)
            return [up for up in dict.fromkeys(found) if up in known and up != node]

        links, ends = [], []
        for at, (one, path) in list(enumerate(placed))[first_new:]:
            model = self.model(one)
            for end in targets(model.node) if model and model.node in known else ():
                assert model is not None
                apart, is_mutual = (
                    distance(known[model.node], known[end]),
                    model.node in targets(end),
                )
                links.append(Link(at, end.path, [known[end].name], apart, is_mutual))
                ends.append((path, end))
        for (path, end), target in zip(
            ends, relink([one for one, _ in placed], links), strict=True
        ):
            editor.redirect(path, end, None if target is None else placed[target][1])

    def _position(self, one: Object) -> str:
        model, parent = self.model(one), self.parent(one)
        point = self._layers.centres(np.add(self._corner, (one.x, one.y)))
        point = self._layers[0].node.transform @ [*point + (model.offset if model else 0), 1]
        if parent.passes_on and not (model and model.node.get("top_level", False)):
            point = parent.from_world @ point
        return text_of(vector("Vector2", point[:2]))


def _is_instance(node: Node) -> bool:
    if node.instance or node.section.field("type", "") == MARKER:
        return True
    return bool("position" in node.section.properties and node.base and node.base.instance)


def _is_boundary(node: Node) -> bool:
    """Whether it is a line without end, such as that of a kill zone, which fits any layout."""
    return bool((shape := node.link("shape")) and shape.type == "WorldBoundaryShape2D")


def _scaled(shown: Sprite, scale: Floats) -> tuple[Any, Floats, Floats]:
    """Its pixels, flipped as a scale flips them, and its corner and size in that scale."""
    ends = np.array([(shown.x, shown.y), np.add((shown.x, shown.y), shown.image.size)]) * scale
    pixels = np.asarray(shown.image)[:: -1 if scale[1] < 0 else 1, :: -1 if scale[0] < 0 else 1]
    return pixels, ends.min(axis=0), np.ptp(ends, axis=0).clip(1)


def _properties(node: Node) -> dict[str, Any]:
    """What it sets, and its metadata."""
    found = {
        key.removeprefix(_METADATA): node.plain(entry.value)
        for key, entry in node.section.properties.items()
        if key != "position" and not key.startswith(f"{_METADATA}_")  # those are the editor's
    }
    more = found.pop(_MORE, None)
    return found | (more if isinstance(more, dict) else {})


def _texts(properties: Mapping[str, Any], model: Node | None) -> dict[str, str]:
    """The lines for what differs from a model. All is metadata but its script's own variables."""
    old = _properties(model) if model else {}
    changed = {key: value for key, value in properties.items() if old.get(key, ...) != value}
    exported = _exported(model) if model and changed else ()
    texts, more = {}, {}
    for key, value in changed.items():
        if re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", key) and key != _MORE:
            texts[key if key in exported else _METADATA + key] = text_of(value)
        else:
            more[key] = value
    return texts | ({_METADATA + _MORE: text_of(more)} if more else {})


def _exported(node: Node) -> list[str]:
    script = node.link("script")
    with suppress(InputError), naming(None):
        if script and (path := script.document.file(script.section)):
            return re.findall(r"@export\w*(?:\(.*?\))?\s+var\s+(\w+)", read_text(path))
    return []
