"""A slow, obvious twin of girih that shares no code with it.

It reads a problem as the dictionary of its file. A level is a dictionary from (x, y) to a name.
"""

import math
from fractions import Fraction
from itertools import product
from types import MappingProxyType

STEPS = {"east": (1, 0), "south": (0, 1), "west": (-1, 0), "north": (0, -1)}
OPPOSITE = {"east": "west", "west": "east", "north": "south", "south": "north"}
COMPASS = ("north", "east", "south", "west")


def listed(names):
    return [names] if isinstance(names, str) else names


def poses(rows, symmetry):
    """Gumin's order: the sample, its reflection, a turn, its reflection, and so on."""
    found = []
    for _ in range(4):
        found += [rows, [row[::-1] for row in rows]]
        rows = ["".join(row[x] for row in rows) for x in reversed(range(len(rows[0])))]
    return found[:symmetry]


class Brute:
    """On a square grid. Those of `brute_spaces` change just where the cells are."""

    compass = COMPASS
    axes = MappingProxyType({"x": "east", "y": "south"})

    def __init__(self, spec):
        self.spec = spec
        self.size = spec["grid"]["size"]
        self.width, self.height = self.size[:2]
        wrap = spec["grid"].get("wrap", False)
        self.wrap = [wrap] * len(self.size) if isinstance(wrap, bool) else wrap
        mask = spec["grid"].get("mask")
        places = [place[::-1] for place in product(*map(range, self.size[::-1]))]
        self.cells = [cell for cell in places if not mask or self.drawn(mask)[cell] != "."]
        self.around = {cell: self.links(cell) for cell in self.cells}
        self.sample = spec.get("sample", {})
        self.tiles = spec.get("tiles", {})
        self.names = sorted(set("".join(self.sample["rows"])) if self.sample else self.tiles)
        self.constraints = spec.get("constraint", [])
        self.pairs = {
            sides: {
                (a, b) for a, b in product(self.names, repeat=2) if self.may_touch(a, *sides, b)
            }
            for sides in {(side, back) for cell in places for side, _, back in self.links(cell)}
        }
        self.windows = list(self.place_windows()) if self.sample else []

    def levels(self, drawn=None):
        """Every valid level. A cell not yet drawn constrains nothing, just like a hole."""
        drawn = drawn or {}
        if len(drawn) == len(self.cells):
            return [] if self.broken_constraints(drawn) else [drawn]
        longer = [drawn | {self.cells[len(drawn)]: name} for name in self.names]
        return [level for part in longer if self.promising(part) for level in self.levels(part)]

    def promising(self, drawn):
        pins = [rule for rule in self.constraints if rule["kind"] == "pin"]
        return self.keeps_rules(drawn) and all(self.pin(drawn, rule) for rule in pins)

    def broken_constraints(self, level):
        return [rule for rule in self.constraints if not getattr(self, rule["kind"])(level, rule)]

    def keeps_rules(self, level):
        for cell in level:
            for side, other, back in self.around[cell]:
                if other in level and (level[cell], level[other]) not in self.pairs[side, back]:
                    return False
        for cells, patterns in self.windows:
            drawn = [(i, level[cell]) for i, cell in enumerate(cells) if cell in level]
            if drawn and not any(all(p[i] == name for i, name in drawn) for p in patterns):
                return False
        return True

    # The grid

    def at(self, cell, dx, dy):
        x, y = cell[0] + dx, cell[1] + dy
        return (x % self.width if self.wrap[0] else x, y % self.height if self.wrap[1] else y)

    def links(self, cell):
        """Each side of a cell, the place beyond it, and the side of that one that faces back."""
        return [(side, self.at(cell, *step), OPPOSITE[side]) for side, step in STEPS.items()]

    def drawn(self, rows):
        """The character of some rows at each place. An empty row starts the next layer."""
        return {
            (x, y, z)[: len(self.size)]: name
            for z, layer in enumerate("/".join(rows).split("//"))
            for y, row in enumerate(layer.split("/"))
            for x, name in enumerate(row)
        }

    def position(self, place):
        return tuple(at % length for at, length in zip(place, self.size, strict=False))

    def region(self, rule):
        if "at" in rule:
            return [self.position(rule["at"])]
        if "rect" in rule:
            (left, top), (w, h) = self.position(rule["rect"]), rule["rect"][2:]
            return [(x, y) for x, y in self.cells if left <= x < left + w and top <= y < top + h]
        if "sides" in rule:
            return [cell for cell in self.cells if self.sides(cell) & set(listed(rule["sides"]))]
        if "mask" in rule:
            return [cell for cell in self.cells if self.drawn(rule["mask"])[cell] != "."]
        return self.cells

    def sides(self, cell):
        x, y = cell
        gaps = {"left": x, "top": y, "right": self.width - 1 - x, "bottom": self.height - 1 - y}
        touched = {side for side, gap in gaps.items() if gap == 0}
        return touched and touched | {"all"}

    # The rules

    def posed(self, rows):
        """Each pose of some rows. A tile turns with them; "!" stands for one that cannot."""
        for pose, moved in enumerate(poses(rows, self.sample.get("symmetry", 1))):
            sides = [COMPASS[k - pose // 2] for k in range(4)]
            sides = [COMPASS[-COMPASS.index(side)] for side in sides] if pose % 2 else sides
            images = {side: side for side in self.compass} | dict(zip(COMPASS, sides, strict=True))
            yield ["".join(self.turned(name, images) or "!" for name in row) for row in moved]

    def seen(self, w, h):
        """Each window of the examples: its tiles, its height if it has one, and if it is on top."""
        wraps = self.sample.get("wrap_input", False)
        for pose, rows in enumerate(self.posed(self.sample["rows"])):
            width, height = len(rows[0]), len(rows)
            for y in range(height if wraps else height - h + 1):
                for x in range(width if wraps else width - w + 1):
                    offsets = product(range(h), range(w))
                    block = tuple(rows[(y + j) % height][(x + i) % width] for j, i in offsets)
                    if "!" not in block:
                        yield block, height - h - y if pose < 2 else None, y == 0

    def seen_pair(self, a, side, b):
        size = (2, 1) if side in ("east", "west") else (1, 2)
        pair = (a, b) if side in ("east", "south") else (b, a)
        return any(block == pair for block, _, _ in self.seen(*size))

    def words(self, side):
        """How an entry says that a tile touches another with this side."""
        return [side, *{"east": ["left-of"], "south": ["above"]}.get(side, [])]

    def may_touch(self, a, side, back, b):
        legal = True
        if self.sample.get("model") == "adjacent":
            legal = self.seen_pair(a, side, b)
        elif "edges" in self.tiles.get(a, {}):
            legal = self.edges(a)[side] == self.edges(b)[back]
        table = self.spec.get("adjacency", {})
        forms = [[a, b], [b, a], *([a, word, b] for word in self.words(side))]
        forms += [[b, word, a] for word in self.words(back)]
        named = {key: any(form in entries for form in forms) for key, entries in table.items()}
        legal = legal and named.get("only", True)
        return (legal or named.get("allow")) and not named.get("forbid")

    def place_windows(self):
        """The cells of each window of the level, and the patterns that it may show."""
        n = 1 if self.sample.get("model") == "adjacent" else self.sample["n"]
        w, h = (n, n) if isinstance(n, int) else n
        seen = [found for found in self.seen(w, h) if self.keeps_pairs(found[0], w)]
        last = max(self.height - h, 0)
        for y in range(self.height if self.wrap[1] else last + 1):
            patterns = {block for block, _, _ in seen}
            upright = [found for found in seen if found[1] is not None and found[1] >= 0]
            if self.sample.get("ground") and y <= last:
                if y == 0:
                    patterns &= {block for block, _, on_top in upright if on_top}
                if y == last:
                    patterns &= {block for block, height, _ in upright if height == 0}
                else:
                    patterns &= {block for block, height, _ in upright if height > 0 or y == 0}
            if self.sample.get("by_row") and y <= last:
                patterns &= {block for block, height, _ in upright if height == last - y}
            for x in range(self.width if self.wrap[0] else max(self.width - w, 0) + 1):
                yield [self.at((x, y), i, j) for j, i in product(range(h), range(w))], patterns

    def keeps_pairs(self, block, w):
        across = {(block[i - 1], block[i]) for i in range(len(block)) if i % w}
        down = {(block[i - w], block[i]) for i in range(w, len(block))}
        return across <= self.pairs["east", "west"] and down <= self.pairs["south", "north"]

    def edges(self, name):
        return dict(zip(self.compass, self.tiles.get(name, {}).get("edges", ()), strict=False))

    def lanes(self, name):
        exits = self.tiles.get(name, {}).get("exits", self.compass)
        return exits if exits and isinstance(exits[0], list) else [exits]

    # The constraints, one method for each kind

    def pin(self, level, rule):
        if "rows" in rule:
            wanted = {
                self.at(self.position(rule.get("at", (0, 0, 0))), *place): [name]
                for place, name in self.drawn(rule["rows"]).items()
                if name != "?"
            }
        else:
            wanted = dict.fromkeys(self.region(rule), listed(rule["tiles"]))
        return all(level[cell] in names for cell, names in wanted.items() if cell in level)

    def ban(self, level, rule):
        return not any(level[cell] in listed(rule["tiles"]) for cell in self.region(rule))

    def count(self, level, rule):
        cells = self.region(rule)
        low, high = (
            Fraction(bound[:-1]) * len(cells) / 100 if isinstance(bound, str) else bound
            for bound in (rule.get("min", 0), rule.get("max", math.inf))
        )
        return low <= sum(level[cell] in listed(rule["tiles"]) for cell in cells) <= high

    def connected(self, level, rule):
        return len(components(self.walks(level, listed(rule["tiles"])))) == 1

    def acyclic(self, level, rule):
        graph = self.walks(level, listed(rule["tiles"]))
        return sum(map(len, graph.values())) // 2 == len(graph) - len(components(graph))

    def path(self, level, rule):
        moves = rule.get("moves")
        if "tiles" in rule:
            walkable = list(listed(rule["tiles"]))
        else:
            walkable = [name for name in self.names if name not in listed(moves["solid"])]
        ends = []
        for end in (rule["from"], rule["to"]):
            by_tile = isinstance(end, str)
            cells = [c for c in level if level[c] == end] if by_tile else [self.position(end)]
            if len(cells) != 1:
                return False
            walkable += [end] * by_tile
            ends += cells
        if moves:
            graph = self.platforms(level, walkable, moves)
            starts, goals = ([(end, ())] for end in ends)
        else:
            graph = self.walks(level, walkable)
            starts, goals = ([node for node in graph if node[0] == end] for end in ends)
        steps = distances(graph, [start for start in starts if start in graph])
        lengths = [steps[goal] for goal in goals if goal in steps]
        if not rule.get("reachable", True):
            return not lengths
        low, high = rule.get("min_length", 0), rule.get("max_length", math.inf)
        return bool(lengths) and low <= min(lengths) <= high

    def separation(self, level, rule):
        graph = {cell: [to for _, to, _ in self.around[cell] if to in level] for cell in level}
        return not any(
            0 < steps < rule["distance"] and level[b] in listed(rule.get("other", rule["tiles"]))
            for a in level
            if level[a] in listed(rule["tiles"])
            for b, steps in distances(graph, [a]).items()
        )

    def max_run(self, level, rule):
        for cell, axis in product(level, rule.get("axes", self.axes)):
            run = []
            while level.get(cell) in listed(rule["tiles"]) and cell not in run:
                run.append(cell)
                cell = next(to for side, to, _ in self.around[cell] if side == self.axes[axis])
            if len(run) > rule["length"]:
                return False
        return True

    def mirror(self, level, rule):
        for cell, name in level.items():
            other = self.opposite(cell, rule["axis"])
            if other in level and level[other] != self.mirrored(name, rule["axis"]):
                return False
        return True

    def forbid_block(self, level, rule):
        rows = rule["rows"]
        across = range(self.width if self.wrap[0] else self.width - len(rows[0]) + 1)
        down = range(self.height if self.wrap[1] else self.height - len(rows) + 1)
        return not any(
            all(
                name in ("?", level.get(self.at(corner, x, y)))
                for y, row in enumerate(rows)
                for x, name in enumerate(row)
            )
            for corner in product(across, down)
        )

    def opposite(self, cell, axis):
        x, y, *z = cell
        return (self.width - 1 - x, y, *z) if axis == "x" else (x, self.height - 1 - y, *z)

    def mirrored(self, name, axis):
        one, two = {"x": ("east", "west"), "y": ("north", "south")}[axis]
        images = {s: s.replace(one, two) if one in s else s.replace(two, one) for s in self.compass}
        return self.turned(name, images)

    def turned(self, name, images):
        """The tile whose edges and exits are this one's on other sides: itself, or the only one."""

        def joints(tile, flip):
            to = images if flip else {side: side for side in self.compass}
            lanes = {frozenset(to[side] for side in lane) for lane in self.lanes(tile)}
            return {to[side]: edge for side, edge in self.edges(tile).items()}, lanes

        fitting = [other for other in self.names if joints(other, False) == joints(name, True)]
        return name if name in fitting else fitting[0] if len(fitting) == 1 else None

    def walks(self, level, walkable):
        """The graph of (cell, lane) nodes."""
        nodes = {
            (cell, number): lane
            for cell, name in level.items()
            if name in walkable
            for number, lane in enumerate(self.lanes(name))
        }
        return {
            node: [
                other
                for side, to, back in self.around[node[0]]
                for other in nodes
                if other[0] == to and side in lane and back in nodes[other]
            ]
            for node, lane in nodes.items()
        }

    def platforms(self, level, walkable, moves):
        """The graph of (cell, steps left of a jump) nodes."""
        jumps = []
        for jump, facing in product(moves.get("jumps", []), (1, -1)):
            offsets = zip([(0, 0), *jump], jump, strict=False)
            jumps.append(tuple((facing * (b[0] - a[0]), b[1] - a[1]) for a, b in offsets))
        graph = {}
        for cell in (cell for cell in level if level[cell] in walkable):
            if level.get(self.at(cell, 0, 1)) in listed(moves["solid"]):
                plans = {(): [((-1, 0),), ((1, 0),), *jumps]}
            else:
                plans = {(): [((-1, 1),), ((0, 1),), ((1, 1),)]}
            plans |= {jump[i:]: [jump[i:]] for jump in jumps for i in range(1, len(jump))}
            for state, options in plans.items():
                graph[cell, state] = [
                    (self.at(cell, *plan[0]), rest)
                    for plan in options
                    if level.get(self.at(cell, *plan[0])) in walkable
                    for rest in (plan[1:], ())
                ]
        return graph


def distances(graph, starts):
    steps = dict.fromkeys(starts, 0)
    queue = list(starts)
    for node in queue:
        for other in graph[node]:
            if other not in steps:
                steps[other] = steps[node] + 1
                queue.append(other)
    return steps


def components(graph):
    return {frozenset(distances(graph, [node])) for node in graph}
