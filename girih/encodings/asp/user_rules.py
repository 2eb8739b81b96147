"""A user's own `.lp` files. They are data: they run no script and read no other file."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import clingo
from clingo import ast

from girih.errors import InputError, unknown
from girih.models.tiles.palette import Palette

_REFUSED = {
    ast.ASTType.Minimize: "optimisation statements",
    ast.ASTType.ProjectAtom: "#project",
    ast.ASTType.ProjectSignature: "#project",
    ast.ASTType.TheoryDefinition: "#theory",
}
_DIRECTIVE = re.compile("#(?=include|script)")
_PLACE = re.compile(r"<(?:string|block)>:(\d+):[\d:-]+ (?:error|info|warning|note): ")


class UserRules(NamedTuple):
    name: str
    text: str


def read_rules(paths: object, palette: Palette) -> list[UserRules]:
    """The checked files of the option `rules`."""
    found = []
    for path in paths if isinstance(paths, list | tuple) else [paths]:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"option rules: give the path of a .lp file or a list, not {path!r}")
        try:
            found.append(UserRules(str(path), Path(path).read_text("utf-8-sig")))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except UnicodeError:
            raise InputError(f"{path}: not UTF-8 text") from None
        for statement in _statements(found[-1]):
            try:
                _check(statement, palette)
            except InputError as error:
                raise InputError(f"{path}, line {statement.location.begin.line}: {error}") from None
    return found


def complaint(name: str, message: str) -> InputError:
    """One of clingo's messages about a user's file, in one line."""
    place = _PLACE.match(message)
    line = f", line {place[1]}" if place else ""
    return InputError(f"{name}{line}: {' '.join(_PLACE.sub('', message).split())}")


def _statements(rules: UserRules) -> list[ast.AST]:
    if "\0" in rules.text:
        raise InputError(f"{rules.name}: not UTF-8 text")
    # clingo opens an included file while it parses. With the directives defaced, it can only
    # parse the text if they all stand in comments and strings.
    defaced = _DIRECTIVE.sub("#_", rules.text)
    # It also crashes when it quotes half of a character in a message.
    stray = re.search(r"[^\0-\x7f]", re.sub(r'"(\\.|[^"\\\n])*"|(?s:%\*.*?\*%)|%.*', "", defaced))
    if stray:
        raise InputError(f"{rules.name}: {stray[0]!r} may stand only in strings and comments")
    messages: list[str] = []
    statements: list[ast.AST] = []
    try:
        ast.parse_string(defaced, statements.append, logger=lambda _, text: messages.append(text))
    except RuntimeError:
        refusal = "#include and #script are not allowed; list every file in `rules`"
        message = re.sub(r"(?s)lexer error, unexpected #_(include|script).*", refusal, messages[0])
        raise complaint(rules.name, message) from None
    return statements


def _check(statement: ast.AST, palette: Palette) -> None:
    if statement.ast_type in _REFUSED:
        raise InputError(f"girih does not take {_REFUSED[statement.ast_type]} in rules")
    if statement.ast_type == ast.ASTType.Program and statement.name != "base":
        raise InputError(f"the rules after #program {statement.name} would never be used")
    tags = [tag for tile in palette for tag in sorted(tile.tags | {tile.family or tile.name})]
    for function in _functions(statement):
        if function.external:
            raise InputError(f"@{function.name} needs a script, and scripts are not run")
        if function.name in ("at", "tag") and function.arguments:
            last = function.arguments[-1]
            if last.ast_type != ast.ASTType.SymbolicTerm:
                continue
            if last.symbol.type != clingo.SymbolType.String:
                raise InputError(f'a name goes in quotes: write "{last}" in {function}')
            what, known = ("tile", []) if function.name == "at" else ("tag", tags)
            if last.symbol.string not in (names := [*palette.names, *known]):
                raise unknown(what, last.symbol.string, names)


def _functions(node: ast.AST) -> Iterator[ast.AST]:
    if node.ast_type == ast.ASTType.Function:
        yield node
    for key in node.child_keys:
        child = getattr(node, key)
        for part in [child] if isinstance(child, ast.AST) else child or ():
            yield from _functions(part)
