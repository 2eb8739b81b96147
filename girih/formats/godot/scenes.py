"""A scene's tree of nodes, with what they inherit from the scenes that they instance."""

import math
import posixpath
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from girih.errors import InputError
from girih.formats.godot.resources import Document, Project, Resource
from girih.formats.godot.syntax import Call, Section, texts_of
from girih.util import limits
from girih.util.arrays import Floats
from girih.util.files import naming

ROOT = "."
# What lies in these moves with the screen, not with the level.
_OFF_THE_LEVEL = ("CanvasLayer", "ParallaxBackground", "Parallax2D", "SubViewport", "Camera2D")
_NO_TRANSFORM = ("Node", *_OFF_THE_LEVEL[:2])


def joined(path: str, step: str) -> str:
    """Paths of nodes count from the root."""
    return posixpath.normpath(posixpath.join(path, step))


def step_between(start: str, end: str) -> str:
    return posixpath.relpath(f"/{end}", f"/{start}")


def is_within(path: str, top: str) -> bool:
    return top in (ROOT, path) or path.startswith(top + "/")


def path_of(node: Section) -> str:
    if "parent" not in node.fields:
        return ROOT
    return joined(node.field("parent", ""), node.field("name", ""))


class Scene:
    def __init__(self, document: Document, outer: tuple[Path, ...] = ()) -> None:
        """`outer` has the files of the scenes that instance it."""
        self.document, self._outer = document, (*outer, document.path)
        limits.NESTING.check(len(self._outer), "the scene")
        self._nodes: dict[str, Node] = {}
        self._instanced: dict[Section, Scene | None] = {}
        if document.sections[0].tag != "gd_scene":
            raise InputError("this is a Godot resource, not a scene")
        for section in document.tagged("node"):
            path = path_of(section)
            if (path == ROOT) == bool(self._nodes) or path.startswith(("/", "../")) or path == "..":
                raise InputError("the file is damaged: a scene has one root, which comes first")
            self._nodes[path] = Node(document, section, self, path)
        if not self._nodes:
            raise InputError("the file is damaged: it has no node")
        self.own = dict(self._nodes)  # those that the file lists

    @classmethod
    def read(cls, path: Path, fallback: Project | None = None) -> "Scene":
        with naming(path):
            return cls(Document.read(path, Project(path, fallback)))

    @classmethod
    def linked(cls, link: Resource, outer: tuple[Path, ...] = ()) -> "Scene | None":
        """That of an `ext_resource`, unless it is absent or cannot be read."""
        with suppress(InputError):
            if (path := link.document.file(link.section)) and path not in outer:
                return cls(link.document.project.document(path), outer)
        return None

    @classmethod
    def blank(cls, path: Path, project: Project) -> "Scene":
        heading = Section.new("gd_scene", texts_of(format=4), {}, "")
        root = Section.new("node", texts_of(name="Level", type="Node2D"), {}, "\n")
        return cls(Document(path, project, [heading, root]))

    @property
    def root(self) -> "Node":
        return self._nodes[ROOT]

    @cached_property
    def nodes(self) -> list["Node"]:
        """Those of the scene that it inherits from, and its own."""
        inherited = [node.path for node in self.root.base.scene.nodes] if self.root.base else []
        return [self.node(path) for path in dict.fromkeys([*inherited, *self.own])]

    @cached_property
    def subtrees(self) -> dict[str, list["Node"]]:
        subtrees = defaultdict(list)
        for node in self.own.values():
            for top in node.lineage:
                subtrees[top.path].append(node)
        return subtrees

    def node(self, path: str) -> "Node":
        """One that the file does not list is blank, but for what it inherits."""
        if path not in self._nodes:
            parent, name = posixpath.split(path)
            fields = texts_of(name=name, parent=parent or ROOT)
            section = Section.new("node", fields, {}, self.document.newline)
            self._nodes[path] = Node(self.document, section, self, path)
        return self._nodes[path]

    def target(self, start: str, link: str) -> str | None:
        """The path that a `NodePath` leads to from a node, unless that is beyond the scene."""
        step = link.partition(":")[0]
        if step.startswith("%"):
            name, _, step = step[1:].partition("/")
            start = self._unique.get(name, "..")
        path = joined(start, step)
        return None if not link or path.partition("/")[0] in ("", "..") else path

    def instanced(self, link: Resource) -> "Scene | None":
        if link.section not in self._instanced:
            self._instanced[link.section] = Scene.linked(link, self._outer)
        return self._instanced[link.section]

    @cached_property
    def _unique(self) -> dict[str, str]:
        found = (node for node in self.own.values() if node.get("unique_name_in_owner", False))
        return {node.name: node.path for node in found}


@dataclass(frozen=True)
class Node(Resource):
    scene: Scene = field(repr=False)
    path: str

    @property
    def name(self) -> str:
        return self.section.field("name", "")

    @property
    def parent(self) -> "Node | None":
        return None if self.path == ROOT else self.scene.node(posixpath.dirname(self.path) or ROOT)

    @cached_property
    def lineage(self) -> list["Node"]:
        """Itself, and its ancestors up to the root."""
        limits.NESTING.check(self.path.count("/"), "the scene")
        return [self, *(self.parent.lineage if self.parent else ())]

    @property
    def subtree(self) -> list["Node"]:
        """Itself, and what the file lists below it."""
        return self.scene.subtrees[self.path]

    @property
    def instance(self) -> Resource | None:
        """The `ext_resource` of the scene that it is an instance of."""
        entry = self.section.fields.get("instance")
        section = entry and self.document.linked(entry.value)
        return Resource(self.document, section) if section else None

    @cached_property
    def base(self) -> "Node | None":
        """The node of another scene whose properties it overrides."""
        for node in self.lineage:
            if "type" in node.section.fields:
                break
            if node.instance:
                scene = self.scene.instanced(node.instance)
                return scene.node(step_between(node.path, self.path)) if scene else None
        return None

    @property
    def type(self) -> str:
        """Empty if it comes from a scene that is absent."""
        return self.section.field("type", "") or (self.base.type if self.base else "")

    @property
    def kind(self) -> str:
        """The name of the script that it sets, or else of the scene that it is, or its type."""
        script = self.link("script") if "script" in self.section.properties else None
        link = script if script and script.stem else self.instance
        return link.stem if link else self.type

    @property
    def groups(self) -> Iterator[str]:
        entry = self.section.fields.get("groups")
        yield from map(str, entry.value if entry and type(entry.value) is tuple else ())

    @property
    def is_off_the_level(self) -> bool:
        return any(node.type in _OFF_THE_LEVEL for node in self.lineage)

    def holder(self, key: str) -> Resource:
        return self if key in self.section.properties or not self.base else self.base.holder(key)

    @property
    def passes_on(self) -> bool:
        """Whether its children take on its transform, colour and z index."""
        return self.type not in _NO_TRANSFORM

    @cached_property
    def canvas_lineage(self) -> list["Node"]:
        """Itself, and the ancestors that pass those on to it."""
        parent = self.parent
        if not parent or not parent.passes_on or self.get("top_level", False):
            return [self]
        return [self, *parent.canvas_lineage]

    @cached_property
    def transform(self) -> Floats:
        """The 3×3 matrix from its own pixels to those of the world."""
        (x, y), (wide, high) = self.get("position", (0.0, 0.0)), self.get("scale", (1.0, 1.0))
        turn = self.get("rotation", 0.0)
        slant = turn + self.get("skew", 0.0)
        own = [
            [math.cos(turn) * wide, -math.sin(slant) * high, x],
            [math.sin(turn) * wide, math.cos(slant) * high, y],
            [0, 0, 1],
        ]
        above = self.canvas_lineage[1].transform if len(self.canvas_lineage) > 1 else np.eye(3)
        return np.asarray(above @ np.array(own))

    @cached_property
    def from_world(self) -> Floats:
        if not abs(np.linalg.det(self.transform)) > 0:
            raise InputError(f'"{self.path}" has a scale of 0')
        return np.asarray(np.linalg.inv(self.transform), float)

    @property
    def tint(self) -> Floats:
        """A factor for each of red, green, blue and alpha; the last is 0 if it is hidden."""
        white = (1.0,) * 4
        colours = [node.get("modulate", white) for node in self.canvas_lineage]
        is_shown = all(node.get("visible", True) for node in self.canvas_lineage)
        factors = [*colours, self.get("self_modulate", white), (1, 1, 1, is_shown)]
        return np.asarray(np.prod(factors, axis=0))

    def plain(self, value: object) -> Any:
        """One of its values as JSON has it. A resource is its path or type."""
        if isinstance(value, Call):
            if section := self.document.linked(value):
                return section.field("path", "") or section.field("type", "")
            is_wrapper = value.name in ("NodePath", "Array", "Dictionary")
            value = value.arguments[0] if is_wrapper and value.arguments else value.arguments
        if isinstance(value, dict):
            return {key: self.plain(item) for key, item in value.items()}
        if isinstance(value, float) and not math.isfinite(value):
            return str(value)
        return [self.plain(item) for item in value] if isinstance(value, tuple) else value
