"""The shares to aim for, from `[shares]` and from the key `share` of tiles."""

from dataclasses import replace

from girih.errors import InputError
from girih.models.rules.rules import Rules
from girih.models.rules.shares import Share, percentage
from girih.problem_file.schema import ProblemTables, TileTable, convert
from girih.util.files import naming


def with_shares(rules: Rules, tables: ProblemTables) -> Rules:
    on_tiles = {name: convert(table, TileTable).share for name, table in tables.tiles.items()}
    given = {name: text for name, text in on_tiles.items() if text is not None} | tables.shares
    shares = []
    for name, text in given.items():
        with naming(f'the share of "{name}"'):
            rules.palette.select(name)
            if not isinstance(text, str) or (fraction := percentage(text)) is None:
                raise InputError(f'write a percentage in quotes, such as "60%"; not {text!r}')
        shares.append(Share(name, float(fraction)))
    return replace(rules, shares=tuple(shares))
