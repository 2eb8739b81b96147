"""The references of a new level and its entities, made to lead somewhere."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from girih.formats.ldtk.entities import Origin, name_of
from girih.formats.ldtk.fields import fields_of, items_of, set_values
from girih.formats.ldtk.projects import Json, Project, entities_of
from girih.formats.ldtk.schema import FieldDefinition
from girih.formats.references import FAR, Link, distance, relink
from girih.models.level import Level
from girih.models.objects import Object


@dataclass(eq=False)
class Placed:
    """An object as an entity of the level that is being written."""

    one: Object
    layer: Json
    entity: Json
    copy_of: Origin | None = None  # an example's entity


class _Mended(NamedTuple):
    """A field, and the values that it is to get."""

    holder: Placed | None
    instance: Json
    field: FieldDefinition
    values: list[Json | None]

    @property
    def is_short(self) -> bool:
        field = self.field
        least = (field.array_min_length or 0) if field.is_array else not field.can_be_null
        return len(self.values) < least


class Linker:
    def __init__(self, project: Project) -> None:
        self.left_out, self.cleared = Counter[str](), Counter[str]()
        self._project = project
        entities = [entity for level in project.levels for _, entity in entities_of(level)]
        self._entities = {entity.get("iid"): entity for entity in entities}
        self._referred: dict[int, list[str]] = defaultdict(list)  # by field: to which entities
        for entity in entities:
            for instance, field in fields_of(project, entity, "EntityRef"):
                for item in filter(None, items_of(instance)):
                    target, names = self._entities.get(item["entityIid"]), self._referred[field.uid]
                    if target and (name := name_of(project.entity(target))) not in names:
                        names.append(name)

    def link(
        self, level: Json, tiles: Level, placed: list[Placed], gone: Mapping[str, str]
    ) -> None:
        """Mend the references of copies, and those to the entities (names by iid) that are gone.

        A copy that must refer to something and cannot is taken out.
        """
        while True:
            mended = list(self._mended(level, tiles, placed, gone))
            short = [of.holder for of in mended if of.is_short and of.holder and of.holder.copy_of]
            if not short:
                break
            placed.remove(last := short[-1])  # which may take another's target away
            last.layer["entityInstances"].remove(last.entity)
            self.left_out[f'"{last.one.name}" (nothing for it to refer to)'] += 1
        for field in mended:
            is_elsewhere = all(
                one and one["levelIid"] != level["iid"] for one in items_of(field.instance)
            )
            if field.is_short and is_elsewhere:
                continue  # a field of the level, which had better still refer to the example
            set_values(field.instance, field.field, field.values)
            if not field.values:
                of = f' of "{field.holder.one.name}"' if field.holder else ""
                self.cleared[f'"{field.field.identifier}"{of}'] += 1

    def _mended(
        self, level: Json, tiles: Level, placed: Sequence[Placed], gone: Mapping[str, str]
    ) -> Iterator[_Mended]:
        numbers = {id(one.entity): number for number, one in enumerate(placed)}
        fields = []
        for holder in (level, *(entity for _, entity in entities_of(level))):
            number = numbers.get(id(holder))
            one = None if number is None else placed[number]
            origin = one.copy_of if one else None
            for instance, field in fields_of(self._project, holder, "EntityRef"):
                links = [
                    item and self._link(item["entityIid"], field, number, origin, gone)
                    for item in items_of(instance)
                ]
                fields += [(one, instance, field, links)] if any(links) else []
        wanted = [link for *_, links in fields for link in links if link]
        targets = iter(relink([one.one for one in placed], wanted, tiles))
        for one, instance, field, links in fields:
            values = []
            for item, link in zip(items_of(instance), links, strict=True):
                if not link:
                    values.append(item)
                elif (at := next(targets)) is not None:
                    values.append(
                        self._project.reference(level, placed[at].layer, placed[at].entity)
                    )
            yield _Mended(one, instance, field, values)

    def _link(
        self,
        iid: str,
        field: FieldDefinition,
        holder: int | None,
        origin: Origin | None,
        gone: Mapping[str, str],
    ) -> Link | None:
        """What kind of target a reference needs, or None if it can stay as it is."""
        others = self._referred[field.uid]
        if origin is None:
            return Link(holder, field.identifier, [gone[iid], *others]) if iid in gone else None
        source = origin.entities
        at = source.numbers.get(iid)
        project, target = (
            (self._project, self._entities.get(iid))
            if at is None
            else (source.project, source.all[at][1])
        )
        if target is None:
            return Link(holder, field.identifier, others)
        back = (item for of, _ in fields_of(project, target, "EntityRef") for item in items_of(of))
        is_mutual = at != origin.number and any(
            item and item["entityIid"] == origin.entity["iid"] for item in back
        )
        if at is None and not is_mutual:
            return None  # a way to another level still leads there
        apart = distance(origin.model, source.read[at]) if at in source.read else FAR
        names = [name_of(project.entity(target)), *others]
        return Link(holder, field.identifier, names, apart, is_mutual)
