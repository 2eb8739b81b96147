"""A user's own ASP rules. They are data: they run no script and read no other file."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import accumulate
from typing import NamedTuple

import clingo
import numpy as np
from clingo import ast
from numpy.typing import NDArray

from girih.errors import InputError, unknown
from girih.models.constraints.primitives import Fault, SolverProgram
from girih.models.tiles.palette import Palette
from girih.models.topology.grid import Grid
from girih.util import limits
from girih.util.arrays import Ints
from girih.util.files import naming

LEVEL_RULES = """
% The level in tiles and cells, for the user's own rules and for display.
% Input:  _has(Cell,Name): the cell, (X,Y) or (X,Y,Z), holds that tile
%         _cell(Cell), _beside(Cell,Other,Side), _tag(Name,Tag)
% Output: cell(X,Y), at(X,Y,Name), next(X,Y,X2,Y2,Side), tag(Name,Tag); in 3D each has a Z too
#defined _beside/3.

% Define
cell(X,Y) :- _cell((X,Y)).
cell(X,Y,Z) :- _cell((X,Y,Z)).
at(X,Y,Name) :- _has((X,Y),Name).
at(X,Y,Z,Name) :- _has((X,Y,Z),Name).
next(X,Y,X2,Y2,Side) :- _beside((X,Y),(X2,Y2),Side).
next(X,Y,Z,X2,Y2,Z2,Side) :- _beside((X,Y,Z),(X2,Y2,Z2),Side).
tag(Name,Tag) :- _tag(Name,Tag).

% Test: a rule that derives `at` demands that tile.
:- at(X,Y,Name), not _has((X,Y),Name).
:- at(X,Y,Z,Name), not _has((X,Y,Z),Name).
"""

_REFUSED = {
    ast.ASTType.Minimize: "optimisation statements",
    ast.ASTType.ProjectAtom: "#project",
    ast.ASTType.ProjectSignature: "#project",
    ast.ASTType.TheoryDefinition: "#theory",
}
_ERRORS = (clingo.MessageCode.RuntimeError, clingo.MessageCode.AtomUndefined)
_OPERATORS = limits.Limit(2000, "operators")
_DIRECTIVE = re.compile("#(?=include|script)")
_PLACE = re.compile(r"<(?:string|block)>:(\d+):(\d+)[\d:-]* (?:error|info|warning|note): ")
_TOKEN = re.compile(r'"(?:\\.|[^"\\\n])*"|(?s:%\*.*?\*%)|%.*|#?[\w\']+')


@dataclass(frozen=True, eq=False)
class AspProgram(SolverProgram):
    """The rules have an answer set, given a level's tiles."""

    name: str
    texts: tuple[str, ...]
    grid: Grid
    palette: Palette

    def faults(self, level: Ints) -> Iterator[Fault]:
        names, cells = [quoted(name) for name in self.palette.names], self.grid.existing
        tiles = zip(cell_terms(self.grid)[cells].tolist(), level[cells].tolist(), strict=True)
        facts = "".join(f"_has({cell},{names[tile]})." for cell, tile in tiles)
        facts += grid_facts(self.grid, self.palette, sides=self.reads_sides)
        control = grounded(self.name, [], lambda it: it.add(LEVEL_RULES + facts), self.texts)
        if not control.solve().satisfiable:
            yield Fault(cells[:0], "they reject the level")

    @property
    def reads_sides(self) -> bool:
        return any("next" in _parsed(text).names for text in self.texts)

    def renamed(self, primes: int) -> list[str]:
        """The texts with predicates of their own, so that they can stand beside other programs."""
        if not primes:
            return list(self.texts)
        own = {"cell", "at", "next", "tag"}.union(*(_parsed(text).names for text in self.texts))
        return [
            _TOKEN.sub(lambda token: token[0] + "'" * primes * (token[0] in own), text)
            for text in (LEVEL_RULES, *self.texts)
        ]


def grounded(
    name: str, arguments: list[str], load: Callable[[clingo.Control], None], texts: Sequence[str]
) -> clingo.Control:
    """What `load` adds, with a user's texts. What is wrong with those is an error of `name`."""
    errors: list[str] = []

    def log(code: clingo.MessageCode, message: str) -> None:
        if code in _ERRORS:
            errors.append(message)

    control = clingo.Control(arguments, logger=log)
    load(control)
    try:
        for text in texts:
            control.add(_as_source(text))
        control.ground()
    except RuntimeError:
        if not texts or not errors:
            raise
    if errors and texts:
        raise InputError(f"{name}: {_one_line(errors[0])}")
    return control


def cell_terms(grid: Grid) -> NDArray[np.str_]:
    """Each cell's position, as a tuple."""
    return np.array([f"({','.join(map(str, at))})" for at in grid.positions(range(grid.cells))])


def grid_facts(grid: Grid, palette: Palette, sides: bool) -> str:
    """What `LEVEL_RULES` read, except for `_has`."""
    terms = cell_terms(grid)
    facts = [f"_cell({cell}).\n" for cell in terms[grid.existing].tolist()]
    for tile in palette:
        tags = sorted(tile.tags | {tile.name, tile.stem})
        facts += [f"_tag({quoted(tile.name)},{quoted(tag)}).\n" for tag in tags]
    for side, others in zip(grid.sides, grid.neighbours.T, strict=True) if sides else ():
        pairs = zip(terms[others >= 0].tolist(), terms[others[others >= 0]].tolist(), strict=True)
        facts += [f"_beside({cell},{other},{quoted(side)}).\n" for cell, other in pairs]
    return "".join(facts)


def quoted(text: str) -> str:
    """Any text as an ASP string."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def require_usable(text: str, palette: Palette) -> None:
    """Refuse what can be seen to be wrong without grounding."""
    tags = [tag for tile in palette for tag in sorted(tile.tags | {tile.stem})]
    known = {"at": dict.fromkeys(palette.names), "tag": dict.fromkeys([*palette.names, *tags])}
    for line, predicate, name in _parsed(text).strings:
        if name not in known[predicate]:
            what = "tile" if predicate == "at" else "tag"
            raise InputError(f"line {line}: {unknown(what, name, known[predicate])}")


class _Parsed(NamedTuple):
    names: set[str]  # of predicates, and of constants that it defines
    strings: list[tuple[int, str, str]]  # each tile or tag that it names, after line and predicate


@lru_cache(maxsize=16)
def _parsed(text: str) -> _Parsed:
    found = _Parsed(set(), [])
    for statement in _statements(text):
        line = statement.location.begin.line
        with naming(f"line {line}"):
            if statement.ast_type in _REFUSED:
                raise InputError(f"girih does not take {_REFUSED[statement.ast_type]} in rules")
            if statement.ast_type == ast.ASTType.Program and str(statement) != "#program base.":
                raise InputError(f"the rules after {str(statement)[:-1]} would never be used")
            if statement.ast_type == ast.ASTType.Definition:
                found.names.add(statement.name)
            for function, is_predicate in _functions(statement):
                _note(function, is_predicate, line, found)
    return found


def _note(function: ast.AST, is_predicate: bool, line: int, found: _Parsed) -> None:
    if function.external:
        raise InputError(f"@{function.name} needs a script, and scripts are not run")
    if not is_predicate:
        return
    if function.name.startswith("_"):
        raise InputError(f"rename {function.name}: predicates that start with _ are girih's own")
    found.names.add(function.name)
    if function.name in ("at", "tag") and function.arguments:
        last = function.arguments[-1]
        if last.ast_type == ast.ASTType.SymbolicTerm:
            if last.symbol.type != clingo.SymbolType.String:
                raise InputError(f'a name goes in quotes: write "{last}" in {function}')
            found.strings.append((line, function.name, last.symbol.string))


def _functions(statement: ast.AST) -> Iterator[tuple[ast.AST, bool]]:
    """Each function in a statement, and whether it stands as a predicate."""
    nodes = [(statement, False)]
    while nodes:
        node, in_atom = nodes.pop()
        if (kind := node.ast_type) == ast.ASTType.Function:
            yield node, in_atom
        in_atom = kind == ast.ASTType.SymbolicAtom or (in_atom and kind != ast.ASTType.Function)
        for key in node.child_keys:
            child = getattr(node, key)
            children = [child] if isinstance(child, ast.AST) else child or ()
            nodes += [(part, in_atom) for part in children]


def _statements(text: str) -> list[ast.AST]:
    if "\0" in text:
        raise InputError("this is not UTF-8 text; save it as that")
    # clingo walks a term by recursion, and crashes on one that is deep enough.
    marks = "".join(_TOKEN.sub("", text.replace("..", "+")).split())
    depths = accumulate(1 if mark == "(" else -1 for mark in re.findall("[()]", marks))
    limits.NESTING.check(max(depths, default=0), "a term")
    _OPERATORS.check(max(map(len, re.split("[,;.]", marks))), "a term")
    # clingo opens an included file while it parses, and crashes when it quotes half a character
    # in a message. Defaced, the text parses only if all those stand in comments and strings.
    defaced = _DIRECTIVE.sub("#_", text)
    for source in dict.fromkeys([re.sub(r"[^\0-\x7f]", "`", defaced), defaced]):
        messages: list[str] = []
        statements: list[ast.AST] = []
        try:
            ast.parse_string(_as_source(source), statements.append, logger=partial(_keep, messages))
        except RuntimeError:
            raise InputError(_one_line(_reworded(messages[0], defaced))) from None
    return statements


def _keep(messages: list[str], _: object, message: str) -> None:
    messages.append(message)


def _reworded(message: str, text: str) -> str:
    place, cause = message.partition("lexer error, unexpected ")[::2]
    if cause.startswith(("#_include", "#_script")):
        return f"{place}#include and #script are not allowed; list every file in `rules`"
    if cause.startswith('"'):
        return f'{place}a string must end on its line, and in it \\ comes only before \\, " or n'
    if cause.startswith("`") and (at := _PLACE.match(place)):
        stray = _as_source(text).split("\n")[int(at[1]) - 1][int(at[2]) - 1]
        return f"{place}{stray!r} may stand only in strings and comments"
    return message


def _as_source(text: str) -> str:
    """clingo would take a text that starts with "asp" for its ground format."""
    return f"#program base. {text}"


def _one_line(message: str) -> str:
    place = _PLACE.match(message)
    return (f"line {place[1]}: " if place else "") + " ".join(_PLACE.sub("", message).split())
