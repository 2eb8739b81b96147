"""Ways to damage a file: blindly, word by word, and in the tree of its JSON."""

import json
import re

NUMBERS = (
    b"0 1 2 3 7 -1 -3 0.5 1e30 1e999 nan 255 256 65536 2147483648 18446744073709551616".split()
)
NUMBERS += [b"9" * 400, "²".encode()]
TEXTS = [b"", b" ", b".", b"..", b"*", b"?", b"#12", b"\\u0000", b"\\ud800", "é²".encode(), b"--1"]
VALUES = [None, True, 0, -1, 2.5, 2**31, 2**70, "", "x", "\0", [], [[]], [0], ["x"], {}, {"x": 1}]
TOML_VALUES = [b"true", b"1", b"-1", b"2.5", b"inf", b'"x"', b'""', b"[]", b"[[]]", b"[1]", b"{}"]
TOML_VALUES += [b'["x"]', b'[[1, "x"]]', b"{ x = 1 }", b"1979-05-27", b"[1, 2, 3, 4, 5]"]

_NUMBER = rb"(?<![\w#])-?[0-9]+(\.[0-9]+)?"
_TEXT = rb'(?<=")[^"\n=,:<>]*(?=")'
_PART = rb'.*\n| \w+="[^"]*"|<[^<>]*/>'
_TOML_VALUE = rb"(?<= = ).*|\[[^][]*\]"


def mutated(content, ending, random):
    ways = [_cut, _byte, _word, _number, _number, _text, _part]
    ways += {".toml": [_toml_value] * 3, ".vox": [_word] * 3}.get(ending, [])
    if content.startswith(b"{"):
        ways += [_json_node] * 7
    return random.choice(ways)(content, random)


def _cut(content, random):
    return content[: random.randrange(len(content))]


def _byte(content, random):
    at = random.randrange(len(content))
    return content[:at] + random.randbytes(random.randrange(3)) + content[at + 1 :]


def _word(content, random):
    at, number = random.randrange(len(content)) & ~3, random.choice([0, 1, 2, 300, -1, 2**31 - 1])
    return content[:at] + number.to_bytes(4, "little", signed=True) + content[at + 4 :]


def _swap(pattern, content, random, choices):
    """One match becomes one of the choices, another match, or two of itself."""
    if not (found := list(re.finditer(pattern, content))):
        return _byte(content, random)
    match = random.choice(found)
    new = random.choice(
        [*choices, match[0] * 2, *(other[0] for other in random.choices(found, k=4))]
    )
    return content[: match.start()] + new + content[match.end() :]


def _number(content, random):
    return _swap(_NUMBER, content, random, NUMBERS)


def _text(content, random):
    return _swap(_TEXT, content, random, TEXTS)


def _part(content, random):
    return _swap(_PART, content, random, [b""] * 5)


def _toml_value(content, random):
    return _swap(_TOML_VALUE, content, random, TOML_VALUES)


def _json_node(content, random):
    root = json.loads(content)
    places, nodes = [], [root]
    for node in nodes:
        for key in list(node) if isinstance(node, dict) else range(min(len(node), 3)):
            places.append((node, key))
            if isinstance(node[key], dict | list):
                nodes.append(node[key])
    node, key = random.choice(places)
    if random.random() < 0.2:
        del node[key]
    else:
        node[key] = random.choice(VALUES)
    return json.dumps(root).encode()
