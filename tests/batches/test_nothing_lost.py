"""No run cuts a batch short, replaces a file or mixes the levels of two problems."""

import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import girih
from girih import solve_many
from girih.batches.digest import digest_of
from girih.batches.tasks import Recipe

FREE = {"tiles": {"A": {}, "B": {}}}
ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(girih.__file__).parents[1])}


@pytest.fixture(scope="module")
def free():
    return girih.load(FREE, size=6)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def edited(levels):
    levels[3, 0, 0] ^= 1
    return levels


CHANGES = {
    "edited": edited,
    "filtered": lambda levels: levels[::2],
    "shuffled": lambda levels: levels[::-1],
    "other levels": lambda levels: 1 - levels,
    "other type": lambda levels: levels.astype(float),
    "other shape": lambda levels: levels.reshape(-1, 4, 9),
    "empty": lambda levels: np.zeros(0),
}


@pytest.mark.parametrize("count", [10, 50])
@pytest.mark.parametrize("has_log", [True, False])
@pytest.mark.parametrize("change", [*CHANGES, "text"])
def test_an_array_that_was_changed_is_left_as_it_is(free, tmp_path, change, has_log, count):
    solve_many(free, 30, seed=1).save(path := tmp_path / "a.npy")
    if change == "text":
        path.write_text("mine")
    else:
        np.save(path, CHANGES[change](np.load(path)))
    if not has_log:
        (tmp_path / "a.log.csv").unlink()
    before = contents(tmp_path)
    with pytest.raises(girih.InputError, match=r"a\.npy: .*choose another output"):
        solve_many(free, count, seed=1).save(path)
    assert contents(tmp_path) == before if has_log else path.read_bytes() == before[path]


@pytest.mark.parametrize("distinct", [False, True])
@pytest.mark.parametrize("lines", [None, 0, 8])
def test_an_array_outlives_its_log(free, tmp_path, lines, distinct):
    batch = partial(solve_many, free, seed=1, distinct=distinct)
    batch(30).save(path := tmp_path / "a.npy")
    whole, log = path.read_bytes(), tmp_path / "a.log.csv"
    if lines is None:
        log.unlink()
    else:
        log.write_bytes(b"".join(log.read_bytes().splitlines(keepends=True)[:lines]))
    batch(10).save(path)
    assert path.read_bytes() == whole
    assert json.loads((tmp_path / "a.manifest.json").read_text())["levels"] == 30
    batch(40).save(path)
    assert np.array_equal(np.load(path), [result.tiles for result in batch(40)])


def test_a_folder_outlives_its_log(free, tmp_path):
    solve_many(free, 9, seed=1).save(tmp_path)
    (tmp_path / "level-000002.txt").write_text("mine")
    (tmp_path / "report/sheet.png").write_text("mine too")
    (log := tmp_path / "report/log.csv").unlink()
    before = contents(tmp_path)
    solve_many(free, 4, seed=1).save(tmp_path)
    for path in before.keys() - {log, tmp_path / "manifest.json"}:
        assert path.read_bytes() == before[path]


@pytest.mark.parametrize(
    "change", [lambda lines: ["my,data\n"], lambda lines: [lines[0], *lines[:0:-1]]]
)
def test_a_log_that_someone_has_worked_on_is_left_as_it_is(free, tmp_path, change):
    solve_many(free, 5, seed=1).save(tmp_path / "a.npy")
    log = tmp_path / "a.log.csv"
    log.write_text("".join(change(log.read_text().splitlines(keepends=True))))
    before = contents(tmp_path)
    with pytest.raises(girih.InputError, match=r"a\.log\.csv is not the log"):
        solve_many(free, 9, seed=1).save(tmp_path / "a.npy")
    assert contents(tmp_path) == before


def test_nothing_is_made_beside_another_programs_manifest(free, tmp_path):
    (tmp_path / "manifest.json").write_text('{"name": "my game"}')
    with pytest.raises(girih.InputError, match="not the manifest of a batch"):
        solve_many(free, 2, seed=1).save(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["manifest.json"]


@pytest.fixture
def slow(monkeypatch):
    """Levels 3, 13, ... need a limit of 100 s; at one of 200 s, level 13 is interrupted."""
    level = Recipe.level

    def slow_for_some(recipe, number, *more):
        if (number, recipe.time_limit) == (13, 200):
            raise KeyboardInterrupt
        if number % 10 == 3 and recipe.time_limit < 100:
            return girih.Result(recipe.problem, girih.Status.UNKNOWN, None, "auto", 0, {})
        return level(recipe, number, *more)

    monkeypatch.setattr(Recipe, "level", slow_for_some)


@pytest.mark.parametrize("distinct", [False, True])
@pytest.mark.parametrize("held", [1, 2**24])
def test_more_time_fills_the_gaps_and_drops_no_level(
    free, tmp_path, slow, monkeypatch, held, distinct
):
    monkeypatch.setattr("girih.batches._HELD_CELLS", held)
    batch, path = partial(solve_many, free, seed=1, distinct=distinct), tmp_path / "a.npy"
    wanted = np.array([result.tiles for result in batch(34, time_limit=100)])
    assert batch(34).save(path).failures == 4
    with pytest.raises(KeyboardInterrupt):
        batch(34, time_limit=200).save(path)
    assert np.array_equal(np.load(path), np.delete(wanted, [13, 23, 33], axis=0))
    assert batch(5, time_limit=100).save(path).resumed == 31
    assert np.array_equal(np.load(path), wanted[:33])
    assert batch(34, time_limit=100).save(path).status == "solved"
    assert np.array_equal(np.load(path), wanted)


def test_more_time_fills_the_gaps_of_a_folder(free, tmp_path, slow):
    solve_many(free, 15, seed=1).save(tmp_path)
    assert solve_many(free, 15, seed=1, time_limit=100).save(tmp_path).resumed == 13
    assert len(list(tmp_path.glob("level-*"))) == 15


@pytest.mark.skipif(os.name == "nt", reason="Windows ends a process without a signal")
@pytest.mark.parametrize("name", ["a.npy", "a"])
def test_sigterm_leaves_a_whole_batch_and_no_temporary_file(free, tmp_path, name):
    script = f"import girih; girih.solve_many(girih.load({FREE}, size=6), 10**9, 1).save('{name}')"
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, env=ENVIRONMENT) as run:
        while run.poll() is None and not list(tmp_path.rglob("*sheet.png")):
            time.sleep(0.02)
        run.terminate()
    assert run.returncode == -signal.SIGTERM
    assert not [path for path in tmp_path.rglob("*") if path.suffix in (".tmp", ".lock")]
    assert solve_many(free, 1, seed=1).save(tmp_path / name).resumed >= 36


def digest(problem, **settings):
    return digest_of(Recipe.of(problem, 1, settings))


def checked(source):
    """A problem whose check is the last that a script defines."""
    exec(source, names := {"np": np, "partial": partial, "__name__": "__main__"})
    return girih.load(FREE, size=2, constraints=[girih.Check(names["check"])])


CHECKS = [
    "check = lambda level: level.tiles.sum() < {}",
    "MOST = {}\ncheck = lambda level: level.tiles.sum() < MOST",
    "check = lambda level, most={}: level.tiles.sum() < most",
    "check = lambda level: all(tile < {} for tile in level.tiles.flat)",
    "check = (lambda most: lambda level: (level.tiles < most).all())(np.full(2, {}))",
    "check = partial(lambda most, level: level.tiles.sum() < most, {})",
    "def few(n): return n < {} and few\ncheck = lambda level: few(level.tiles.sum())",
    "check = lambda level: level.names[0, 0] in {{'A', 'B', 'C{}'}}",
    "class C:\n def __call__(self, level): return self.most\ncheck = C()\ncheck.most = {}",
    "class C:\n def test(self, level): return {}\ncheck = C().test",
    "class C:\n @staticmethod\n def n(): return {}\ncheck = lambda level: C.n()",
]


def variations(folder):
    """Problems and settings, of which no two are sure to have the same levels."""
    load = partial(girih.load, size=4)
    hexes = partial(load, kind="hex", n=2)
    yield from [(checked(source.format(n)), {}) for source in CHECKS for n in (2, 3)]
    for tables in [
        {},
        {"tiles": {"A": {"weight": 2}, "B": {}}},
        {"tiles": {"A": {"exits": ["east", "west"]}, "B": {}}},
        {"adjacency": {"forbid": [["A", "A"]]}},
        {"shares": {"A": "30%"}},
        {"shares": {"A": "40%"}},
        {"potentials": {"same": 2}},
        {"score": [{"tiles": "A", "value": 2}]},
        {"score": [{"tiles": "A", "map": np.eye(4)}]},
        {"grid": {"wrap": True}},
        {"grid": {"mask": ["###.", *["####"] * 3]}},
        {"solve": {"order": "scanline"}},
        {"constraint": [{"kind": "count", "tiles": "A", "max": 10**30}]},
        {"constraint": [{"kind": "pin", "rows": ["AB"]}]},
        {"constraint": [{"kind": "pin", "rows": ["BA"]}]},
    ]:
        yield load(FREE | tables), {}
    for rows in (["AAB", "ABB", "BBA"], ["AAB", "AAB", "BBA"]):
        yield from [(hexes(rows), {}), (load(rows, n=2), {}), (load(rows, model="adjacent"), {})]
    yield (
        replace(hexes(rows), rules=replace(hexes(rows).rules, counts=hexes(rows).rules.counts + 1)),
        {},
    )
    for tile in "AB":
        (folder / "start.txt").write_text(f"{tile * 4}\n" * 4)
        yield load(FREE), {"backend": "gibbs", "start": str(folder / "start.txt")}
        (folder / "rules.lp").write_text(f':- at(0,0,"{tile}").')
        yield load(FREE), {"rules": str(folder / "rules.lp")}


def digests(folder):
    return [digest(problem, **settings) for problem, settings in variations(Path(folder))]


def test_the_digest_sees_every_rule_and_is_the_same_in_another_process(tmp_path):
    ours = digests(tmp_path)
    assert [number for number, found in enumerate(ours) if ours.count(found) > 1] == []
    script = f"import runpy; print(*runpy.run_path({__file__!r})['digests']({str(tmp_path)!r}))"
    environment = ENVIRONMENT | {"PYTHONHASHSEED": "7"}
    assert (
        subprocess.check_output([sys.executable, "-c", script], env=environment).decode().split()
        == ours
    )


@pytest.mark.parametrize(
    "sample", ["pipes/pipes.toml", "meadow/meadow.tsx", "provinces/provinces.toml"]
)
def test_solving_does_not_change_the_digest(sample):
    problem = girih.load(Path(__file__).parents[2] / "samples" / sample)
    before = digest(problem)
    girih.solve(problem, seed=1, time_limit=0.5)
    assert digest(problem) == before


def test_art_and_the_names_of_constraints_are_no_rules():
    plain = girih.load(FREE, constraints=[girih.Ban("A", at=[0, 0])])
    tables = {"tiles": {"A": {"color": "#123456"}, "B": {}}}
    assert digest(girih.load(tables, constraints=[girih.Ban("A", at=[0, 0], name="x")])) == digest(
        plain
    )


def test_a_batch_is_not_resumed_under_other_asp_rules(tmp_path):
    (tmp_path / "p.toml").write_text('tiles = { A = {}, B = {} }\nsolve.rules = "r.lp"\n')
    (tmp_path / "r.lp").write_text(':- at(0,0,"B").')
    solve_many(girih.load(tmp_path / "p.toml", size=2), 1, seed=1).save(tmp_path / "a.npy")
    (tmp_path / "r.lp").write_text(':- at(0,0,"A").')
    with pytest.raises(girih.InputError, match="another problem"):
        solve_many(girih.load(tmp_path / "p.toml", size=2), 2, seed=1).save(tmp_path / "a.npy")


@pytest.mark.parametrize("name", ["a.npy", "a"])
def test_a_batch_is_not_resumed_if_a_file_makes_its_check_refuse_stored_levels(tmp_path, name):
    (corner := tmp_path / "corner").write_text("A")
    check = girih.Check(lambda level: level.names[0, 0] == corner.read_text())
    batch = partial(solve_many, girih.load(FREE, size=2, constraints=[check]), seed=1)
    batch(2).save(tmp_path / name)
    assert batch(3).save(tmp_path / name).resumed == 2
    corner.write_text("B")
    with pytest.raises(girih.InputError, match="not a level of this problem"):
        batch(4).save(tmp_path / name)


def test_a_finished_batch_keeps_its_manifest_untouched(free, tmp_path):
    solve_many(free, 3, seed=1).save(tmp_path)
    os.utime(manifest := tmp_path / "manifest.json", (0, 0))
    assert solve_many(free, 3, seed=1).save(tmp_path).resumed == 3
    assert manifest.stat().st_mtime == 0
