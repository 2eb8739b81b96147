import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

import numpy as np
import psutil
import pytest

import girih
from girih import solve_many
from girih.batches.processes import Processes
from girih.batches.tasks import Recipe
from girih.solvers.backend import Status

COAST = {"tiles": {"W": {}, "S": {}, "L": {}}, "adjacency": {"forbid": [["W", "L"]]}}
ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(girih.__file__).parents[1])}


@pytest.fixture(scope="module")
def coast():
    return girih.load(COAST, size=(8, 6))


def stacked(results):
    return np.array([result.tiles for result in results])


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_slice_made_alone_equals_that_slice_of_the_whole(coast):
    batch = solve_many(coast, 1000, seed=7)
    whole = stacked(batch)
    assert (stacked(solve_many(coast, 100, seed=7, first=500)) == whole[500:600]).all()
    assert (stacked(batch[500:600:7]) == whole[500:600:7]).all()
    assert (girih.solve(coast, seed=batch[-1].seed).tiles == whole[999]).all()
    assert len(batch) == len(np.unique(whole, axis=0)) == 1000


def test_neighbouring_seeds_share_no_level(coast):
    both = np.concatenate([stacked(solve_many(coast, 50, seed)) for seed in (1, 2)])
    assert len(np.unique(both, axis=0)) == 100


def test_results_stream(coast):
    assert len(list(islice(solve_many(coast, 10**12), 3))) == 3


def test_any_executor_and_any_number_of_jobs_give_the_same_bytes(coast, tmp_path):
    with ThreadPoolExecutor(3) as threads:
        ways = {"one": {}, "two": {"jobs": 2}, "threads": {"executor": threads}}
        for name, way in ways.items():
            solve_many(coast, 200, seed=7, **way).save(tmp_path / f"{name}.npy")
    for ending in (".npy", ".manifest.json", ".sheet.png"):
        assert len({(tmp_path / f"{name}{ending}").read_bytes() for name in ways}) == 1
    assert (np.load(tmp_path / "two.npy") == stacked(solve_many(coast, 200, seed=7))).all()


def test_a_script_needs_no_guard_and_a_dead_worker_loses_nothing(tmp_path):
    script = f"""
import os, pathlib, girih
from girih import solve_many
print("ran")
def check(level):
    if not pathlib.Path("died").exists():
        pathlib.Path("died").touch()
        os._exit(1)
    return level.tiles[0, 0] == 2
problem = girih.load({COAST}, size=(4, 4), constraints=[girih.Check(check)])
print([int(result.tiles[0, 0]) for result in solve_many(problem, 5, jobs=2)])
"""
    (tmp_path / "script.py").write_text(script)
    command = [sys.executable, "script.py"]
    printed = subprocess.check_output(command, cwd=tmp_path, env=ENVIRONMENT, text=True)
    assert printed.splitlines() == ["ran", "[2, 2, 2, 2, 2]"]


def test_asking_for_40_distinct_levels_of_36_gives_36_and_says_so(tmp_path):
    tiles = {
        name: {"weight": weight} for name, weight in zip("ABCDEF", (9, 9, 9, 9, 1, 0), strict=True)
    }
    problem = girih.load({"tiles": tiles}, size=(2, 1))
    with pytest.warns(UserWarning, match="only 36 distinct levels exist"):
        levels = stacked(solve_many(problem, 40, seed=1, distinct=True))
    assert len(levels) == len(np.unique(levels, axis=0)) == 36
    for count in (10, 30, 40):  # it stops while drawing, and while listing
        summary = solve_many(problem, count, seed=1, distinct=True).save(tmp_path / "a.npy")
        assert (summary.solved, summary.exhausted) == (min(count, 36), count == 40)
    assert (np.load(tmp_path / "a.npy") == levels).all()


def test_a_sampler_that_cannot_list_levels_still_finds_them_all():
    problem = girih.load(COAST | {"potentials": {"same": 9}}, size=(2, 1))
    batch = solve_many(problem, 8, seed=1, distinct=True, backend="gibbs", sweeps=3)
    with pytest.warns(UserWarning, match="only 7"):
        assert len(batch) == 7


def test_failures_are_counted_and_a_higher_limit_fills_the_gaps(coast, tmp_path, monkeypatch):
    level = Recipe.level

    def slow_for_some(recipe, number, *more):
        if number % 10 == 3 and recipe.time_limit < 100:
            return girih.Result(
                coast, Status.UNKNOWN, None, "auto", 0, {"seconds": recipe.time_limit}
            )
        return level(recipe, number, *more)

    monkeypatch.setattr(Recipe, "level", slow_for_some)
    summary = solve_many(coast, 100, seed=1).save(tmp_path / "a.npy")
    assert (summary.status, summary.attempts, summary.failures) == ("unknown", 100, 10)
    assert summary.seconds_per_level["p50"] < summary.seconds_per_level["p99"] == 60
    assert len(np.load(tmp_path / "a.npy")) == 90
    batch = solve_many(coast, 100, seed=1, time_limit=100)
    assert batch.save(tmp_path / "a.npy").status == "solved"
    assert (np.load(tmp_path / "a.npy") == stacked(batch)).all()


@pytest.mark.parametrize("name", ["out", "out.npy"])
def test_an_impossible_problem_is_explained_and_leaves_nothing(cases, tmp_path, name):
    batch = solve_many(girih.load(cases / "local/checker_odd_torus.toml"), 5)
    assert [result.status for result in batch] == ["unsatisfiable"] * 5
    assert batch.save(tmp_path / name).failure.conflict
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("ending", [".npy", ".log.csv"])
@pytest.mark.parametrize("kept", [0, 20, 700, -1])
def test_a_file_cut_short_is_made_whole(coast, tmp_path, ending, kept):
    path = tmp_path / "a.npy"
    solve_many(coast, 40).save(path)
    whole, cut = path.read_bytes(), path.with_suffix(ending)
    cut.write_bytes(cut.read_bytes()[:kept])
    assert solve_many(coast, 40).save(path).resumed < 40  # and it takes the stored seed
    assert path.read_bytes() == whole


def test_a_log_saved_on_windows_still_counts(coast, tmp_path):
    solve_many(coast, 5).save(tmp_path / "a.npy")
    log = tmp_path / "a.log.csv"
    log.write_bytes(b"\xef\xbb\xbf" + log.read_bytes().replace(b"\n", b"\r\n"))
    assert solve_many(coast, 8).save(tmp_path / "a.npy").resumed == 5


def test_a_folder_gets_back_a_lost_file_and_keeps_an_edited_one(coast, tmp_path):
    batch = solve_many(coast, 6, seed=1)
    batch.save(tmp_path, "txt,json")
    assert girih.verify(coast, tmp_path / "level-000005.json") == []
    lost = (tmp_path / "level-000001.txt").read_bytes()
    (tmp_path / "level-000001.txt").unlink()
    (tmp_path / "level-000003.txt").write_text("mine")
    assert batch.save(tmp_path, "txt,json").solved == 6
    assert (tmp_path / "level-000001.txt").read_bytes() == lost
    assert (tmp_path / "level-000003.txt").read_text() == "mine"


def test_an_array_holds_the_examples_own_numbers(tmp_path):
    problem = girih.load(np.array([[-5, 40000], [40000, -5]]), n=2, size=(2, 2))
    solve_many(problem, 3).save(tmp_path / "a.npy")
    assert set(np.load(tmp_path / "a.npy").flat) == {-5, 40000}


def test_nothing_else_is_written_over(coast, tmp_path):
    path, manifest = tmp_path / "a.npy", tmp_path / "a.manifest.json"
    solve_many(coast, 9, seed=1).save(path)
    whole = path.read_bytes()
    other = coast.with_constraints([girih.Ban("W", at=[0, 0])])
    for batch, message in [
        (solve_many(coast, 9, seed=2), "seed 1, not 2"),
        (solve_many(other, 9, seed=1), "another problem"),
        (solve_many(coast, 9, seed=1, order="scanline"), "other options"),
    ]:
        with pytest.raises(girih.InputError, match=message):
            batch.save(path)
    assert solve_many(coast, 2, seed=1).save(path).solved == 9
    manifest.write_text(json.dumps({"format_version": 2}))
    with pytest.raises(girih.InputError, match="newer girih"):
        solve_many(coast, 9, seed=1).save(path)
    manifest.unlink()
    with pytest.raises(girih.InputError, match="in use"):
        solve_many(coast, 9, seed=1).save(path)
    assert path.read_bytes() == whole


def test_two_runs_cannot_write_one_batch(coast, tmp_path):
    def second_run(*_):
        with pytest.raises(girih.InputError, match="another run"):
            solve_many(coast, 2, seed=1).save(tmp_path)

    assert solve_many(coast, 2, seed=1).save(tmp_path, on_progress=second_run).solved == 2


def test_a_killed_run_leaves_no_worker_and_resumes(coast, tmp_path):
    script = (
        "import girih; from girih import solve_many;"
        f"solve_many(girih.load({COAST}, size=(8, 6)), 10**9, 7, 2, distinct=True).save('a.npy')"
    )
    log = tmp_path / "a.log.csv"
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, env=ENVIRONMENT) as run:
        try:
            wait_for(lambda: log.exists() and log.stat().st_size > 2000)
            workers = psutil.Process(run.pid).children()
        finally:
            run.kill()
    assert len(workers) == 2
    wait_for(lambda: not any(map(is_working, workers)))
    count = len(np.load(tmp_path / "a.npy")) + 50
    assert solve_many(coast, count, distinct=True).save(tmp_path / "a.npy").resumed > 10
    solve_many(coast, count, 7).save(tmp_path / "b.npy")
    assert (tmp_path / "a.npy").read_bytes() == (tmp_path / "b.npy").read_bytes()


def is_working(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_dask_gives_the_same_bytes_though_a_worker_is_killed(coast, tmp_path):
    pytest.importorskip("distributed")
    from girih.batches.cluster import connected

    contact = tmp_path / "scheduler.json"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def dask(*words):
            command = [sys.executable, "-m", "dask", *map(str, words), *local]
            process = subprocess.Popen(command, env=ENVIRONMENT, cwd=tmp_path)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        dask("scheduler", "--port", 0, "--scheduler-file", contact)
        wait_for(lambda: contact.exists() and contact.read_text().strip().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        alone = "--no-nanny", "--nthreads", 1, "--local-directory", tmp_path
        workers = [dask("worker", address, *alone) for _ in range(2)]

        def kill_midway(stage, done):
            if done >= 0.3:
                workers[0].kill()

        def both_have_come():
            with connected(address) as (_, jobs):
                return jobs == 2

        wait_for(both_have_come)
        with connected(address) as (executor, jobs):
            batch = solve_many(coast, 2000, 7, jobs, executor=executor)
            batch.save(tmp_path / "a.npy", on_progress=kill_midway)
        assert workers[0].wait(10) and workers[1].poll() is None
    solve_many(coast, 2000, 7).save(tmp_path / "b.npy")
    assert (tmp_path / "a.npy").read_bytes() == (tmp_path / "b.npy").read_bytes()


def _compile(on_progress):
    on_progress("compiling", None)
    return "done"


def test_workers_that_compile_say_so_once():
    stages = []
    with Processes(2, lambda stage, _: stages.append(stage)) as processes:
        tasks = [processes.submit(_compile) for _ in range(3)]
        assert [task.result() for task in tasks] == ["done"] * 3
    assert stages == ["compiling"]


def test_a_batch_leaves_out_options_that_steer_another_backend():
    problem = girih.load(COAST | {"solve": {"order": "scanline"}}, size=4)
    [result] = solve_many(problem, 1, seed=1, backend="gibbs")
    assert (result.tiles == girih.solve(problem, "gibbs", result.seed).tiles).all()


def test_a_picture_with_the_contact_sheets_name_is_not_replaced(tmp_path):
    (tmp_path / "x.sheet.png").write_bytes(b"mine")
    problem = girih.load({"tiles": {"A": {}, "B": {}}}, size=(4, 4))
    with pytest.raises(girih.InputError, match="in use"):
        girih.solve_many(problem, 2, seed=1).save(tmp_path / "x.npy")
    assert (tmp_path / "x.sheet.png").read_bytes() == b"mine"
