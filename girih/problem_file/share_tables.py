"""The shares to aim for, from `[shares]` and from the key `share` of tiles."""

from dataclasses import replace

import numpy as np

from girih.errors import InputError
from girih.models.rules.rules import Rules
from girih.models.rules.shares import Share, percentage
from girih.models.tiles.palette import Palette
from girih.problem_file.schema import ProblemTables, TileTable, convert
from girih.util.files import naming

_ROUNDING = 0.025  # three times 33% is the whole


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
    _check_sums(shares, rules.palette)
    return replace(rules, shares=tuple(shares))


def _check_sums(shares: list[Share], palette: Palette) -> None:
    """Shares with no tile in common must fit into the whole level, and into one that holds them."""
    parts = [(share, palette.select(share.tiles)) for share in shares]
    parts.sort(key=lambda part: -part[0].fraction)
    for outer, within in [(None, np.ones(len(palette), bool)), *parts]:
        left, inside = within.copy(), []
        for share, tiles in parts:
            if share is not outer and left[tiles].all():
                left &= ~tiles
                inside.append(share)
        total, room = sum(share.fraction for share in inside), outer.fraction if outer else 1
        listed = " + ".join(map(_text, inside))
        whole = f"{_text(outer)}, which holds their tiles" if outer else "100%"
        if total > room + 1e-9:
            raise InputError(f"the shares {listed} are more than {whole}")
        if not left.any() and total < room - _ROUNDING:
            raise InputError(f"the shares {listed} are less than {whole}, and no tile is left")


def _text(share: Share) -> str:
    return f'"{share.tiles}" {100 * share.fraction:g}%'
