"""Changes to a scene that leave no path, connection or resource dangling."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from girih.errors import InputError
from girih.formats.godot.layers import Layer, Layers, layers_of
from girih.formats.godot.resources import TAG_OF_LINK, Document, Resource, link_to
from girih.formats.godot.scenes import ROOT, Node, Scene, is_within, joined, step_between
from girih.formats.godot.syntax import Call, Section, text_of, texts_of, vector
from girih.formats.links import linked
from girih.util.arrays import Floats

_ENDS = {"connection": ("from", "to"), "editable": ("path",)}  # the fields that are paths
_IDS = ("id", "id_path")  # how the names of the fields end by which Godot follows what is renamed
_TRACK_KEY = re.compile(r"tracks/([0-9]{1,9})/(.*)")
_NOT_IN_A_NAME = re.compile(r'[.:@/"%\0-\x1f]')
_LAYER_SETTINGS = (
    *("visible", "enabled", "modulate", "self_modulate", "light_mask", "texture_filter"),
    *("z_index", "z_as_relative", "y_sort_enabled", "y_sort_origin", "x_draw_order_reversed"),
    *("use_parent_material", "rendering_quadrant_size", "occlusion_enabled"),
    *("collision_enabled", "use_kinematic_bodies", "navigation_enabled"),
)
_UNMOVED = {"position": "Vector2(0, 0)", "rotation": "0.0", "scale": "Vector2(1, 1)"}


class Track(NamedTuple):
    animation: Section
    number: str
    target: str | None  # the path of a node
    is_move: bool  # whether it sets that node's position


def tracks_of(player: Node) -> Iterator[Track]:
    """Those of the animations that the scene's own file holds for an AnimationPlayer."""
    if player.type != "AnimationPlayer":
        return
    scene = player.scene
    root = scene.target(player.path, player.plain(player.value("root_node")) or "..")
    for section in _needed(scene.document.resources, [player.section]) if root else ():
        for key, entry in section.properties.items():
            if (found := _TRACK_KEY.fullmatch(key)) and found[2] == "path":
                link = str(player.plain(entry.value))
                is_move = bool(re.search(r":(global_)?(position|transform)\b", link))
                yield Track(section, found[1], scene.target(root or ROOT, link), is_move)


def named_by(node: Node) -> Iterator[str]:
    """The targets of the NodePaths and signals of a node and of those below it."""
    for part in node.subtree:
        links = part.section.links("NodePath")
        yield from filter(None, (node.scene.target(part.path, link) for _, link in links))
    for start, end in map(_ends, node.document.tagged("connection")):
        yield from [end] * is_within(start, node.path)


def _ends(section: Section) -> list[str]:
    return [joined(ROOT, section.field(key, "")) for key in _ENDS[section.tag]]


@dataclass
class _Item:
    """A node's section in the edited scene."""

    path: str
    section: Section
    source: Node | None = None
    copy: tuple[str, str] | None = None  # the old and the new path of the copy that it is part of


class SceneEditor:
    """Collects changes to a scene. `finished` applies them to a copy of its document."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._newline = scene, scene.document.newline
        self._resources = dict(scene.document.resources)
        self._own = {path: _Item(path, node.section, node) for path, node in scene.own.items()}
        self._added: dict[str | None, list[_Item]] = {}  # by the path that they come before
        self._removed: set[str] = set()
        self._taken = {node.path for node in scene.nodes}
        self._numbers: dict[str, Iterator[int]] = {}
        self._copies: list[tuple[Node, str]] = []
        self._successors: dict[tuple[Scene, str], str] = {}  # what a path to a node now leads to
        self._redirects: dict[tuple[str, str], str | None] = {}  # the same, from within a copy
        self._imported: dict[Section, str] = {}

    def set(self, node: Node, key: str, text: str | None) -> None:
        item = self._own.setdefault(node.path, _Item(node.path, node.section, node))
        item.section = item.section.with_property(key, text, self._newline)

    def remove(self, node: Node) -> None:
        """With all that lies below it."""
        self._removed.add(node.path)

    def has(self, path: str) -> bool:
        return not any(node.path in self._removed for node in self._scene.node(path).lineage)

    def add(
        self, kind: str, name: str, parent: str, properties: Mapping[str, str], before: str | None
    ) -> str:
        """A new node, before that of a path or else last. Give its own path."""
        name = self._free_name(parent, _NOT_IN_A_NAME.sub("_", name))
        fields = texts_of(name=name, type=kind, parent=parent)
        section = Section.new("node", fields, properties, self._newline)
        self._added.setdefault(before, []).append(_Item(joined(parent, name), section))
        return joined(parent, name)

    def copy(self, node: Node, parent: str, properties: Mapping[str, str]) -> str:
        """Add a node of any scene, with all below it and with some properties set; give its path.

        The first copy of a node that was removed takes its name and its place in the order.
        """
        is_own, is_first = (
            node.scene is self._scene,
            (node.scene, node.path) not in self._successors,
        )
        takes_its_place = is_own and is_first and not self.has(node.path)
        name = node.name if takes_its_place else self._free_name(parent, node.name)
        path = joined(parent, name)
        self._successors.setdefault((node.scene, node.path), path)
        self._copies.append((node, path))
        for part in node.subtree:
            new = joined(path, step_between(node.path, part.path))
            section = self._copied(part.section, part.document)
            section = section.with_field("parent", text_of(joined(new, "..")))
            changes: dict[str, str | None] = {}
            if part is node:
                section = section.with_field("name", text_of(name)).with_field("index", None)
                changes |= properties
            if not is_first or self._scene.target(ROOT, f"%{part.name}") not in (None, new):
                changes["unique_name_in_owner"] = None
            for key, text in changes.items():
                section = section.with_property(key, text, self._newline)
            item = _Item(new, section, part, (node.path, path))
            self._added.setdefault(node.path if is_own else None, []).append(item)
        return path

    def substitute(self, node: Node, path: str) -> None:
        """Paths and signals to `node` go to `path` instead, unless the node gets a copy."""
        self._successors.setdefault((node.scene, node.path), path)

    def redirect(self, copy: str, node: Node, path: str | None) -> None:
        """Within the copy at `copy`, paths and signals to `node` go to `path`, or are cleared."""
        self._redirects[copy, node.path] = path

    def link(self, resource: Resource) -> Call:
        """A link to a resource of any file. The scene gains what it lacks for that."""
        section, document = resource.section, resource.document
        kind = "SubResource" if section.tag == "sub_resource" else "ExtResource"
        if section not in self._imported:
            self._imported[section] = self._import(section, document)
        return Call(kind, (self._imported[section],))

    def imported(self, section: Section, document: Document) -> Section:
        """A section of any file, with this scene's ids for the resources that it names."""

        def ours(kind: str, name: str) -> str:
            if kind not in TAG_OF_LINK or document is self._scene.document:
                return name
            theirs = document.resources[TAG_OF_LINK[kind], name]
            return str(self.link(Resource(document, theirs)).arguments[0])

        return section.relinked(ours)

    def finished(self) -> Document:
        old = self._scene.document
        items = []
        for path, item in self._own.items():
            items += [*self._added.get(path, ()), *[item] * self.has(path)]
        nodes = [self._with_paths_mended(item) for item in (*items, *self._added.get(None, ()))]
        body = [*nodes, *self._references("connection"), *self._references("editable")]
        self._mend_animations()
        was_needed = _needed(old.resources, old.tagged("node", "connection"))
        spare = {key for key, section in old.resources.items() if section not in was_needed}
        needed = _needed(self._resources, [*body, *(self._resources[key] for key in spare)])
        kept = [one for key, one in self._resources.items() if one in needed or key in spare]
        kept.sort(key=lambda section: section.tag)  # external ones come first
        heading = old.sections[0]
        if "load_steps" in heading.fields and len(kept) != len(old.resources):
            heading = heading.with_field("load_steps", str(len(kept) + 1))
        return Document(old.path, old.project, [heading, *kept, *body], old.tail)

    def _free_name(self, parent: str, name: str) -> str:
        stem = name.rstrip("0123456789")
        numbers = self._numbers.setdefault(joined(parent, stem), count(2))
        while not name or joined(parent, name) in self._taken:
            name = f"{stem}{next(numbers)}"
        self._taken.add(joined(parent, name))
        return name

    def _copied(self, section: Section, document: Document) -> Section:
        """A node or connection for this scene, without its ids. Godot makes new ones."""
        for key in [key for key in section.fields if key.endswith(_IDS)]:
            section = section.with_field(key, None)
        return self.imported(section, document).with_newline(self._newline)

    def _import(self, section: Section, document: Document) -> str:
        """The id of the scene's resource that is the same, which is added if there is none."""
        if section.tag == "sub_resource":
            self._imported[section] = ""  # a damaged one may name itself
            new = self.imported(section, document).with_newline(self._newline)
        else:
            new = Section.new("ext_resource", self._external(section, document), {}, self._newline)
        meaning = _without_ids(new)
        for (tag, name), ours in self._resources.items():
            if tag == new.tag and _without_ids(ours) == meaning:
                return name
        names = (f"girih_{number}" for number in count(1))
        name = next(name for name in names if (new.tag, name) not in self._resources)
        self._resources[new.tag, name] = new.with_field("id", text_of(name))
        return name

    def _external(self, section: Section, document: Document) -> dict[str, str]:
        """The fields of an `ext_resource` for one of another file, or for that file itself."""
        here, root = self._scene.document.path, self._scene.document.project.root
        if section.tag == "ext_resource":
            fields, link = section.field_texts, section.field("path", "")
            if "://" in link:
                return fields
            return fields | texts_of(path=link_to(linked(link, document.path.parent), here, root))
        heading = document.sections[0].field_texts
        fields = {key: heading[key] for key in ("type", "uid") if key in heading}
        return fields | texts_of(path=link_to(document.path, here, root))

    def _now(self, scene: Scene, path: str, copy: tuple[str, str] | None) -> str | None:
        """The new path of a node, as seen from within `copy` or from outside; None if gone."""
        if copy and is_within(path, copy[0]):
            return joined(copy[1], step_between(copy[0], path))
        for node in scene.node(path).lineage if copy else ():
            if copy and (copy[1], node.path) in self._redirects:
                now = self._redirects[copy[1], node.path]
                return now and joined(now, step_between(node.path, path))
        if scene is self._scene and self.has(path):
            return path
        for node in scene.node(path).lineage:
            if successor := self._successors.get((scene, node.path)):
                return joined(successor, step_between(node.path, path))
        listed = next(node for node in scene.node(path).lineage if node.path in scene.own)
        ours = self._scene.own.get(listed.path)
        return path if ours and self.has(path) and ours.kind == listed.kind else None

    def _with_paths_mended(self, item: _Item) -> Section:
        def mended(kind: str, link: str) -> str:
            assert item.source is not None
            scene = item.source.scene
            if kind != "NodePath" or (target := scene.target(item.source.path, link)) is None:
                return link
            if (now := self._now(scene, target, item.copy)) is None:
                return ""
            if now == target and item.path == item.source.path:
                return link
            return step_between(item.path, now) + "".join(link.partition(":")[1:])

        has_paths = item.source is not None and "NodePath" in item.section.text
        return item.section.relinked(mended) if has_paths else item.section

    def _references(self, tag: str) -> list[Section]:
        """The connections or editable instances: those that stay, and those of each copy."""

        kept = [one for one in self._scene.document.tagged(tag) if all(map(self.has, _ends(one)))]
        known = set(map(_without_ids, kept))
        for node, path in self._copies:
            for section in node.document.tagged(tag):
                first, *_ = ends = _ends(section)
                is_objects = any(
                    (node.scene, up.path) in self._successors
                    for up in node.scene.node(first).lineage
                )
                # A signal from one copy to another is the sender's to make.
                if is_within(first if is_objects else ends[-1], node.path):
                    now = [self._now(node.scene, end, (node.path, path)) for end in ends]
                    section = self._copied(section, node.document)
                    for key, end in zip(_ENDS[tag], now, strict=True):
                        section = section.with_field(key, text_of(end or ""))
                    if None not in now and _without_ids(section) not in known:
                        known.add(_without_ids(section))
                        kept.append(section)
        return kept

    def _mend_animations(self) -> None:
        """Take out the tracks of nodes that are gone, and those that would move one back."""
        stale: dict[Section, set[str]] = {}
        for player in self._scene.own.values():
            for animation, number, target, is_move in tracks_of(player):
                if not target or not self.has(player.path) or self.has(target):
                    continue
                if is_move or self._now(self._scene, target, None) != target:
                    stale.setdefault(animation, set()).add(number)
        for key, section in self._resources.items():
            if section in stale:
                properties = dict(_without_tracks(section.texts, stale[section]))
                fields = section.field_texts
                self._resources[key] = Section.new(section.tag, fields, properties, self._newline)


def _without_ids(section: Section) -> object:
    """Equal for resources, or connections, that are the same but for their ids."""
    fields = (field for field in section.field_texts.items() if not field[0].endswith(_IDS))
    return frozenset(fields), frozenset(section.texts.items())


def _without_tracks(properties: dict[str, str], gone: set[str]) -> Iterator[tuple[str, str]]:
    numbers: dict[str, int] = {}
    for key, text in properties.items():
        if not (found := _TRACK_KEY.fullmatch(key)):
            yield key, text
        elif found[1] not in gone:
            yield f"tracks/{numbers.setdefault(found[1], len(numbers))}/{found[2]}", text


def _needed(resources: Mapping[tuple[str, str], Section], users: Iterable[Section]) -> set[Section]:
    """The resources that some sections name, directly or not."""
    needed, waiting = set(), list(users)
    while waiting:
        for kind, name in waiting.pop().links(*TAG_OF_LINK):
            if (section := resources.get((TAG_OF_LINK[kind], name))) and section not in needed:
                needed.add(section)
                waiting.append(section)
    return needed


def including(scene: Scene, known: Sequence[Layer], matches: Sequence[Layer | None]) -> Layers:
    """The scene's match for each known layer. Where it has none, an empty copy is added."""
    present = [(ours, theirs) for ours, theirs in zip(matches, known, strict=True) if ours]
    if len({ours.grid for ours, _ in present}) > 1:
        raise InputError("the layers differ in the size or shape of their cells")
    if len(present) == len(known):
        return Layers(ours for ours, _ in present)
    editor, paths = SceneEditor(scene), []
    for depth, (ours, theirs) in enumerate(zip(matches, known, strict=True)):
        if ours:
            paths.append(ours.path)
            continue
        above = [one for one in matches[depth:] if one]
        near = above[0].node if above else present[-1][0].node if present else None
        parent = (near.parent or near) if near else scene.root
        transform = np.eye(3)
        if present:  # it lies on the others as it does in its own scene
            transform = parent.from_world @ present[0][0].node.transform
            if present[0][1].node.scene is theirs.node.scene:
                transform = transform @ present[0][1].node.from_world @ theirs.node.transform
        before = near.path if above and near and near.parent else None
        if not present:
            before = next((path for path in scene.own if path != ROOT), None)
        texts = _settings(editor, theirs) | _placing(transform)
        paths.append(editor.add("TileMapLayer", theirs.name, parent.path, texts, before))
    by_path = {layer.path: layer for layer in layers_of(Scene(editor.finished()))}
    return Layers(by_path[path] for path in paths)


def _settings(editor: SceneEditor, layer: Layer) -> dict[str, str]:
    """A layer's tile set, and how it is drawn and collides."""
    texts = {}
    for key in _LAYER_SETTINGS:
        if layer.node.has(layer.prefix + key):
            texts[key] = layer.node.holder(layer.prefix + key).section.texts[layer.prefix + key]
    for key in ("material", "tile_set"):
        if link := layer.node.link(key):
            texts[key] = text_of(editor.link(link))
    return texts


def _placing(transform: Floats) -> dict[str, str]:
    (a, c, x), (b, d, y), _ = transform.tolist()
    scale = math.hypot(a, b), math.copysign(math.hypot(c, d), a * d - b * c)
    texts = texts_of(
        position=vector("Vector2", (x, y)),
        rotation=round(math.atan2(b, a), 6),
        scale=vector("Vector2", scale),
    )
    return {key: text for key, text in texts.items() if text != _UNMOVED[key]}
