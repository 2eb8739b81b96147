import gc
import threading
import tracemalloc
import weakref
from pathlib import Path

import numpy as np
import pytest

import girih
from girih import Count, InputError, Pin, Session
from girih.sessions import history
from girih.solvers.wfc.edits import Editor
from girih.solvers.wfc.prepared import Prepared
from tests.maps import VILLAGE, layered, require_alike

ROOT = Path(__file__).parents[2]
COAST = {
    "tiles": {"water": {}, "sand": {"tags": "dry"}, "land": {"tags": "dry", "weight": 2}},
    "adjacency": {"forbid": [["water", "land"]]},
    "grid": {"size": [20, 16]},
}
CHESTS = {"chest": {"on": "land", "count": [2, 4], "properties": {"gold": 5}}}


def coast(tables=None, **flags):
    return girih.load(COAST | (tables or {}), **flags)


def quest():
    return girih.load(ROOT / "samples/quest/quest.toml")


def require_valid(session):
    assert session.result.status == "solved"
    assert girih.verify(session.problem, session.result) == []


def test_the_first_level_and_a_new_seed_are_those_of_solve():
    session = Session(coast(connected="dry"), seed=1)
    assert (session.result.tiles == girih.solve(session.base, seed=1).tiles).all()
    session.paint("water", rect=(4, 4, 3, 3))
    result = session.new_seed(7)
    assert (result.seed, session.seed) == (7, 7)
    assert (result.tiles == girih.solve(session.problem, seed=7).tiles).all()
    assert result.level.holds("water")[4:7, 4:7].all()
    session.undo()
    assert session.seed == 1


def test_a_stroke_changes_only_what_it_must():
    session = Session(coast(), seed=1, level=np.full((16, 20), 2))
    result = session.paint("water", rect=(4, 4, 3, 3))
    assert (result.stats["changed"], result.stats["optimal"]) == (9 + 12, True)
    assert result is session.result
    assert session.pins == (Pin("water", rect=[4, 4, 3, 3]),)
    assert session.erase(at=(5, 5)).stats["changed"] == 0
    assert session.pinned.sum() == 8


@pytest.mark.parametrize(
    "region",
    [
        {"at": np.array([-1, 2])},
        {"sides": "top"},
        {"mask": np.eye(16, 20, dtype=bool)},
        {"within": {"level": ["ab", "ba"], "tiles": "a"}},
        {"cells": [(1, 1), (3, 2), (1, 1)]},
        {},
    ],
)
@pytest.mark.parametrize("tiles", ["water", "dry", ["water", "sand"], {"not": "sand"}])
def test_every_region_and_selector_gives_pins_that_start_another_session(region, tiles):
    session = Session(coast(), seed=1)
    assert session.paint(tiles, **region).level.holds(tiles)[session.pinned].all()
    require_valid(session)
    other = Session(session.base, seed=2, pins=session.pins)
    assert (other.pinned == session.pinned).all()
    assert other.result.level.holds(tiles)[other.pinned].all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: s.paint("watr", at=(1, 1)), 'did you mean "water"'),
        (lambda s: s.paint("water", rec=(1, 1, 2, 2)), 'did you mean "rect"'),
        (lambda s: s.paint("water", rect=(19, 1, 2, 2)), "do not fit"),
        (lambda s: s.paint("water", at=(1.5, 1)), "whole numbers"),
        (lambda s: s.paint("water", cells=[]), "no cell"),
        (lambda s: s.paint("water", cells=5), "list of positions"),
        (lambda s: s.paint("water", sides=5), "sides must be"),
        (lambda s: s.paint("water", within=3), "within needs"),
        (lambda s: s.paint(np.array(["water", "sand"]), rect=(1, 1, 2, 2)), "4 names"),
        (lambda s: s.take(None), "no level"),
        (lambda s: s.redo(at=(1, 1), cells=[(2, 2)]), "one region"),
        (lambda s: s.clear(at=(1, 1)), "no objects"),
        (lambda s: s.new_seed(-1), "the seed must"),
        (lambda s: s.change("coast.toml"), "needs a problem"),
        (lambda s: s.change(backend="clingo"), "unknown backend"),
        (lambda s: s.take(np.zeros((3, 3), int)), "3x3"),
        (lambda s: s.retry(s.result, None), "not the result"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(call, message):
    session = Session(coast(), seed=1)
    before = session.result
    with pytest.raises(InputError, match=message):
        call(session)
    assert session.result is before
    assert session.paint("water", at=(1, 1)).status == "solved"


def test_undo_and_restore_go_through_every_kind_of_edit():
    session, larger = Session(coast({"objects": CHESTS}), seed=1), coast(size=(24, 18))

    def state():
        result = session.result
        return result.tiles.tolist(), result.objects, session.pinned.tolist(), session.base

    states = [state()]
    for edit in (
        lambda: session.paint("water", rect=(2, 2, 8, 8)),
        lambda: session.paint("chest", at=(15, 3)),
        lambda: session.lock(rect=(0, 12, 4, 4)),
        lambda: session.redo(rect=(8, 0, 12, 16)),
        lambda: session.erase(rect=(0, 0, 5, 5)),
        lambda: session.new_seed(),
        lambda: session.change(larger),
    ):
        assert edit().status == "solved"
        states.append(state())
    for travel, wanted in ((session.undo, states[-2::-1]), (session.restore, states[1:])):
        for one in [*wanted, wanted[-1]]:  # one too many does nothing
            assert travel().status == "solved"
            assert state() == one
    assert session.can_undo and not session.can_restore


def test_a_drag_is_one_step_and_the_oldest_steps_are_forgotten(monkeypatch):
    monkeypatch.setattr(history, "MOST_STEPS", 2)
    session = Session(coast(), seed=1)
    session.paint("land", at=(0, 0))
    first = session.result.tiles
    for y in (4, 8):
        for x in range(5):
            session.paint("water", at=(x, y), merge=x > 0)
    session.undo()
    assert (session.undo().tiles == first).all()
    assert session.pinned.sum() == 1 and not session.can_undo


def test_large_pins_shorten_the_history(monkeypatch):
    monkeypatch.setattr(history, "_MOST_BYTES", 100_000)
    session = Session(coast(), seed=1)
    session.lock()
    for x in range(10):  # each leaves an almost whole copy of the lock behind
        session.erase(at=(x, 0))
    for _ in range(10):
        session.undo()
    assert 1 <= 10 - np.count_nonzero(~session.locked) <= 4


def test_a_result_that_is_tampered_with_does_not_reach_the_session():
    session = Session(coast(), seed=1)
    session.result.tiles[:, ::2], session.result.tiles[:, 1::2] = 0, 2
    session.paint("sand", at=(3, 3))
    require_valid(session)


def test_a_clash_names_its_causes_and_each_can_be_dropped():
    few = Count("water", max=10, name="little water")
    session = Session(coast().with_constraints([few]), seed=1)
    session.paint("water", rect=(0, 0, 3, 2))
    before = session.result
    failed = session.paint("water", rect=(9, 9, 3, 2))
    assert failed.status == "unsatisfiable" and session.result is before
    causes = {cause.origin: cause for cause in session.causes(failed)}
    assert causes["problem"].constraint is few
    assert causes["pin"].cells[0][0] < 3 < causes["stroke"].cells[0][0]
    assert session.retry(failed, causes["pin"]).status == "solved"
    assert session.pins == (Pin("water", rect=[9, 9, 3, 2]),)
    session.undo()
    assert session.retry(failed, causes["problem"]).status == "solved"
    assert len(session.pins) == 2 and not session.base.constraints
    assert session.undo().problem.constraints[0] is few


def test_a_lock_holds_against_strokes_beside_it_and_on_it():
    session = Session(coast(), seed=1, level=np.full((16, 20), 2))
    session.lock(rect=(0, 0, 5, 5))
    for at in ((5, 2), (2, 2)):
        failed = session.paint("water", at=at)
        (lock,) = (cause for cause in session.causes(failed) if cause.origin == "pin")
        assert lock.message.startswith("lock")
    assert session.new_seed(5).level.holds("land")[:5, :5].all()
    assert session.retry(failed, lock).level.holds("water")[2, 2]
    assert not session.locked.any()


def test_a_tile_called_as_the_free_marker_can_be_locked():
    session = Session(girih.load({"tiles": {"?": {}, "x": {}}}, size=6), seed=1)
    before = session.lock(rect=(0, 0, 6, 3)).tiles
    assert (session.new_seed(2).tiles[:3] == before[:3]).all()
    assert Session(session.base, pins=session.pins).locked.sum() == 18


def test_a_problem_without_a_level_is_mended_cause_by_cause():
    clashes = [Pin(tile, at=[x, 0]) for x in (0, 5) for tile in ("water", "land")]
    session = Session(coast(constraints=clashes), seed=1)
    with pytest.raises(InputError, match="no level"):
        session.lock()
    for _ in range(2):
        assert session.undo().status == "unsatisfiable"
        session.retry(session.result, session.causes(session.result)[0])
    require_valid(session)
    assert len(session.base.constraints) == 2


def test_going_on_under_another_problem_keeps_what_it_can():
    session = Session(coast(), seed=1)
    session.paint("water", rect=(10, 2, 4, 1))
    session.paint("dry", at=(2, 2))
    before = session.result.level.names
    reordered = {"tiles": {name: {} for name in ("land", "reef", "sand", "water")}}
    result = session.change(coast(reordered, size=(12, 20)))
    assert (result.level.names[:16] == before[:, :12]).all()
    assert result.stats["dropped"] == [[2, 2], [12, 2], [13, 2]]
    assert session.pins == (Pin("water", rect=[10, 2, 2, 1]),)
    water = int(result.level.holds("water").sum())
    fewer = session.base.with_constraints([Count("water", max=water - 3)])
    assert session.change(fewer).stats["changed"] == 3
    assert session.change(fewer.with_constraints([Count("water", max=1)])).status != "solved"
    assert session.base is fewer


@pytest.mark.parametrize("backend", ["gibbs", "csp"])
def test_another_backend_redoes_and_strokes_go_on(backend):
    session = Session(coast(size=8), seed=1)
    assert session.change(backend=backend).stats["changed"] == 0
    assert session.redo(rect=(0, 0, 4, 4)).backend == backend
    assert len(session.changed) > 0 and np.max(session.changed) < 4
    session.paint("water", rect=(3, 3, 2, 2))
    require_valid(session)


def test_a_check_and_asp_rules_hold_after_a_stroke():
    is_even = girih.Check(lambda level: level.holds("water").sum() % 2 == 0)
    no_corner = girih.AspRules(':- at(0, 0, "water"), at(1, 1, "sand").')
    for constraint in (is_even, no_corner):
        session = Session(coast(size=4, constraints=[constraint]), seed=1, level=np.full((4, 4), 1))
        assert session.paint("water", at=(0, 0)).stats["changed"] > 1
        require_valid(session)


def test_a_piece_is_painted_whole():
    tiles = {"grass": {}, "house": {"size": [3, 2], "weight": 0}}
    session = Session(girih.load({"tiles": tiles}, size=10), seed=1)
    assert session.paint("house", at=(9, 9)).level.holds("house")[8:, 7:].all()
    assert session.paint("house", rect=(1, 1, 3, 2)).stats["changed"] == 6
    assert session.paint("grass", rect=(1, 1, 3, 2)).level.holds("house").sum() == 6


def test_a_stroke_is_mirrored():
    session = Session(coast(constraints=[girih.Mirror("x")]), seed=1)
    assert session.paint("water", rect=(2, 2, 3, 3)).level.holds("water")[2:5, 15:18].all()


def test_objects_are_added_moved_cleared_and_locked():
    chests = [girih.Object("chest", x, 3, properties={"gold": x}) for x in (3, 9)]
    problem = coast({"objects": CHESTS})
    level = girih.Level(np.full((16, 20), 2), problem.palette, objects=tuple(chests))
    session = Session(problem, seed=1, level=level)

    def gold():
        return {(one.x, one.y): one.properties["gold"] for one in session.result.objects}

    session.paint("chest", at=(15, 12))
    assert gold() == {(3, 3): 3, (9, 3): 9, (15, 12): 5}
    session.paint("sand", at=(3, 3))
    (moved,) = (at for at, amount in gold().items() if amount == 3)
    assert abs(moved[0] - 3) + abs(moved[1] - 3) == 1
    session.paint("water", at=(15, 12))  # the later stroke wins
    assert len(session.pins) == 2
    session.clear(rect=(12, 9, 7, 7))
    assert sorted(gold().values()) == [3, 9]
    before = gold()
    session.lock(rect=(0, 0, 12, 8))
    assert session.new_seed(3).status == "solved"
    assert {at: amount for at, amount in gold().items() if at[0] < 12 and at[1] < 8} == before


def test_a_redo_keeps_the_objects_outside_and_a_change_follows_their_table():
    session = Session(coast({"objects": CHESTS}), seed=1)
    outside = {one for one in session.result.objects if one.x >= 10}
    assert {one for one in session.redo(rect=(0, 0, 10, 16)).objects if one.x >= 10} == outside
    places, richer = (
        session.result.objects,
        {"chest": CHESTS["chest"] | {"properties": {"gold": 9}}},
    )
    result = session.change(coast({"objects": richer}))
    assert set(result.objects) == set(places)
    assert {one.properties["gold"] for one in result.objects} == {9}
    assert session.take(result.tiles).objects == result.objects
    assert session.change(coast()).objects == []


def test_a_second_key_takes_the_place_of_the_first():
    session = Session(quest(), seed=1)
    start, *_, key = session.result.routes[0]
    floors = np.argwhere(session.result.level.holds("floor")[4:-4, 4:-4])[:, ::-1] + 4
    far = floors[np.abs(floors - start).sum(axis=1) > 20]
    for at in far[:: len(far) // 4]:
        result = session.paint("key", at=at)
        assert result.stats["changed"] < 400 and not result.level.holds("key")[key[1], key[0]]
        session.undo()


def test_ground_takes_the_place_of_what_goes_from_a_map():
    things = [" " * 14, " ABC  a b c d ", " DEF  e f g h ", " GHI  i j k l ", " " * 14]
    example = layered(["." * 14] * 5, things)
    for seed in range(5):
        session = Session(girih.load(example, model="map"), seed=seed, level=example)
        assert (session.paint(".", at=(2, 2)).level.names[1:4, 1:4] == ".").all()


def test_a_map_keeps_its_look():
    session = Session(girih.load(VILLAGE), seed=1)
    names, counts = np.unique(session.result.level.names, return_counts=True)
    require_alike(session.paint(names[counts.argmax()], rect=(8, 8, 3, 3)))
    require_alike(session.redo(rect=(4, 4, 14, 12)))


def test_things_that_touch_only_at_corners_stay_whole():
    things = [[" "] * 17 for _ in range(9)]
    for number, (first, second) in enumerate(zip("abcdefgh", "ijklmnop", strict=True)):
        x, y = 1 + number % 4 * 4, 1 + number // 4 * 4
        things[y][x], things[y + 1][x + 1] = first, second
    example = layered(["." * 17] * 9, ["".join(row) for row in things])
    session = Session(girih.load(example, model="map"), seed=1, level=example)
    session.paint(".", at=(1, 1))
    assert session.changed == [[1, 1], [2, 2]]
    assert session.paint(".+a", at=(3, 6)).level.names[7, 4] == ".+i"
    assert session.paint(".+b", at=(4, 7)).status == "solved"  # the rules allow it, so it is done


def test_a_call_is_cancelled_from_another_thread():
    is_running, is_cancelled = threading.Event(), threading.Event()

    def check(level):
        if level.holds("water").all():
            is_running.set()
            is_cancelled.wait()
        return True

    def cancel():
        is_running.wait()
        session.cancel()
        is_cancelled.set()

    session = Session(coast(constraints=[girih.Check(check)]), seed=1)
    before = session.result
    threading.Thread(target=cancel, daemon=True).start()
    result = session.paint("water")
    assert (result.status, result.stats["cancelled"]) == ("unknown", True)
    assert session.result is before and not session.pins and not session.causes(result)
    assert session.paint("water").status == "solved"


def test_an_edit_from_within_an_edit_is_refused():
    session = Session(coast(connected="dry"), seed=1, start=False)
    session.on_progress = lambda *_: session.undo()
    with pytest.raises(InputError, match="from within"):
        session.take(np.indices((16, 20)).sum(axis=0) % 2)


def test_edits_that_failed_leave_no_trace_in_later_ones(monkeypatch):
    levels, check_time = [], girih.solvers.backend.Run.check_time
    for is_disturbed in (False, True):
        session, random = Session(quest(), seed=1), np.random.default_rng(1)
        for number in range(6):
            x, y = random.integers(4, 24, 2)
            if is_disturbed:
                looks = iter(range(number + 2, -999, -1))
                with monkeypatch.context() as patch:
                    patch.setattr("girih.solvers.wfc.edits.TURN", 500)  # no stroke is too quick
                    patch.setattr(
                        "girih.solvers.backend.Run.check_time",
                        lambda run, looks=looks: (next(looks) or run.cancel(), check_time(run)),
                    )
                    assert session.paint("rock", rect=(y, x, 5, 5)).status != "solved"
                assert session.paint("floor", at=(0, y)).status == "unsatisfiable"
                session.prepare()
            session.paint(["rock", "open"][number % 2], rect=(x, y, 2, 2))
        levels.append(session.result.tiles)
    assert (levels[0] == levels[1]).all()


def test_a_thousand_edits_stay_valid_in_flat_memory():
    problem = coast({"objects": CHESTS}, size=(32, 24), connected="dry")
    session, random, sizes = Session(problem, seed=1), np.random.default_rng(1), []
    for number in range(1000):
        choice, rect = random.integers(20), (*random.integers(20, size=2), 3, 3)
        session.on_progress = (lambda *_: session.cancel()) if choice % 5 == 0 else None
        if choice < 8:
            session.paint(random.choice(["water", "land", "dry"]), rect=rect)
        elif choice < 14:
            [session.redo, session.lock, session.erase][min(choice - 8, 2)](rect=rect)
        elif choice < 15:
            session.erase()
        else:
            (session.undo if choice < 19 else session.restore)()
        require_valid(session)
        if number in (900, 999):
            gc.collect()
            sizes.append(tracemalloc.get_traced_memory()[0])
            (tracemalloc.start if number == 900 else tracemalloc.stop)()
    assert sizes[1] - sizes[0] < 1_000_000  # which is the history, until that is full


@pytest.mark.parametrize("tables", [None, {"objects": CHESTS}])
def test_earlier_strokes_give_way_to_one_that_overrules_them(tables):
    session = Session(coast(tables), seed=1)
    session.paint("water", rect=(2, 2, 9, 9))
    failed = session.paint("land", rect=(5, 5, 3, 3))
    assert failed.status == "unsatisfiable"
    result = session.overrule(failed)
    require_valid(session)
    shore = result.level.holds("sand")[2:11, 2:11]
    assert shore.sum() == 12 and (session.pinned[2:11, 2:11] == ~shore).all()
    assert len(result.problem.constraints) == len(session.pins) == 2
    assert session.undo().level.holds("water")[2:11, 2:11].all() and session.pinned.sum() == 81

    session.lock(at=(4, 5))
    before, failed = session.result, session.overrule(failed)
    assert session.result is before and session.pinned.sum() == 81
    assert {cause.constraint.name for cause in session.causes(failed)} == {"lock", None}


def test_strokes_that_need_not_give_way_stay():
    session = Session(quest(), seed=1)
    session.paint("floor", rect=(9, 9, 9, 3))
    session.overrule(session.paint("rock", rect=(12, 6, 3, 8)))
    require_valid(session)
    assert session.pinned[9:12, [9, 17]].all()


def test_without_a_level_no_stroke_gives_way():
    session = Session(coast(), pins=[Pin("water", at=[1, 1]), Pin("land", at=[2, 1])])
    with pytest.raises(InputError, match="only in a level"):
        session.overrule(session.result)


def test_strokes_give_way_to_a_new_constraint_or_to_an_objects_ground():
    session = Session(coast({"objects": CHESTS}), seed=1)
    session.paint("chest", at=(9, 9))
    session.paint("land", rect=(0, 0, 4, 4))
    border = session.base.with_constraints([Pin("water", sides="all")])
    assert session.overrule(session.change(border)).status == "solved"
    assert session.pinned.sum() == 1 + 4
    assert session.overrule(session.paint("water", at=(10, 9))).status == "solved"
    require_valid(session)
    assert not session.pinned[9, 9]


def test_the_parts_of_a_drag_share_a_pin_that_is_not_too_large():
    session = Session(coast({"objects": CHESTS}, size=(60, 40)), seed=1)
    session.paint("water", at=(0, 0))
    for x in range(5):
        session.paint("water", rect=(2 + x, 4, 3, 3), merge=x > 0)
    assert session.pins == (Pin("water", at=[0, 0]), Pin("water", rect=[2, 4, 7, 3]))
    session.paint("water", at=(59, 39), merge=True)
    assert len(session.pins) == 3
    chest, before = session.result.objects[0], session.result
    for y in range(40):
        session.lock(rect=(min(chest.x, 58), y, 2, 1), merge=y > 0)
    assert len(session.pins) == 3 + 3  # tiles, objects, and cells without one
    assert session.locked.sum() == 80 and not girih.verify(session.problem, before)
    assert chest in session.new_seed(2).objects
    assert (session.result.tiles == before.tiles)[session.locked].all()


def test_a_clash_names_the_tag_that_was_painted():
    session = Session(coast(), seed=1)
    session.paint("dry", cells=[(3, 3), (4, 4)])
    failed = session.change(session.base.with_constraints([Pin("water", at=[3, 3])]))
    assert '"dry" is drawn at [3, 3]' in [cause.message for cause in session.causes(failed)]


def test_a_result_may_be_a_region_and_the_time_limit_may_be_lifted():
    session = Session(coast(), seed=1, pins=Pin("water", at=[1, 1]))
    session.time_limit, wet = None, session.result.level.holds("water")
    session.lock(within={"level": session.result, "tiles": "water"})
    assert (session.locked == wet).all() and wet[1, 1]
    assert session.redo().level.holds("water")[wet].all()


def test_a_search_that_gives_up_is_restarted_before_a_repair(monkeypatch):
    session = Session(coast(), seed=1, level=np.full((16, 20), 2))
    seeds, edit = [], Editor.edit

    def unlucky(editor, level, pins, run):
        seeds.append(run.seed)
        return edit(editor, level, pins, run) if len(seeds) == 3 else (None, False)

    monkeypatch.setattr(Editor, "edit", unlucky)
    result = session.paint("water", at=(5, 5))
    assert len(set(seeds)) == 3 and result.stats["changed"] == 5 and result.stats["drafts"]


def test_a_small_level_is_made_anew_and_drawn_back_if_no_draft_is_found(monkeypatch):
    land = girih.Count("land", min=200)
    problem = coast().with_constraints([land])
    session = Session(problem, seed=1, level=np.full((16, 20), 2))
    monkeypatch.setattr(Editor, "_makes_draft", lambda *_: False)
    monkeypatch.setattr("girih.solvers.repair.repair_level", None)
    result = session.paint("water", at=(5, 5))
    assert result.stats["changed"] == 5 and not girih.verify(session.problem, result)


def test_a_level_that_differs_too_much_to_follow_keeps_its_loops_when_drawn_back(monkeypatch):
    bridge = {"tags": "way", "exits": [["east", "west"], ["north", "south"]], "weight": 0.3}
    tiles = {"#": {}, ".": {"tags": "way", "weight": 2}, "+": bridge}
    loops = {"kind": "loops", "tiles": "way", "min": 30, "max": 30}
    session = Session(girih.load({"tiles": tiles, "constraint": [loops]}, size=(64, 64)), seed=0)
    monkeypatch.setattr(Editor, "_makes_draft", lambda *_: False)
    monkeypatch.setattr("girih.solvers.repair.repair_level", None)
    session.paint("#", at=np.argwhere(session.result.tiles == 1)[200, ::-1].tolist())
    require_valid(session)


def test_a_problem_that_only_undo_remembers_keeps_no_tables():
    first = coast()
    session = Session(first, seed=1)
    prepared = weakref.ref(first.derived(Prepared))
    session.change(coast())
    gc.collect()
    assert prepared() is None
    assert session.undo().status == session.paint("water", at=(5, 5)).status == "solved"
