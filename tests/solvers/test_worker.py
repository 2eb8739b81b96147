import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import psutil
import pytest

import girih
from girih.solvers.backend import OutOfTime, Run
from girih.solvers.worker import Worker, WorkerDied, end_idle_workers, offered

ROOMY = {"deadline": float("inf"), "most_bytes": 2**40}
SCRIPT = """
import girih
problem = girih.load({"tiles": {"A": {}, "B": {}}}, size=(2, 2))
print(girih.count(problem, "csp"))
"""
ENDLESS = """
from tests.solvers.test_worker import ROOMY, offered, stall
try:
    for pid in offered(stall, 0, **ROOMY):
        print(pid, flush=True)
except KeyboardInterrupt:
    print("interrupted")
"""


def repeat_pid(offer):
    print("noise", flush=True)
    while offer(os.getpid()):
        pass


def stall(offer, size):
    held = b"x" * size
    offer(os.getpid())
    time.sleep(600 + len(held))


def fail(offer):
    raise ValueError("as asked")


def crash(offer):
    os._exit(9)


def a_pid():
    return next(offered(repeat_pid, **ROOMY))


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def ends_soon(pid):
    for _ in range(100):
        if not has_ended(pid):
            time.sleep(0.05)
    return has_ended(pid)


def test_a_worker_is_kept_after_a_task_is_left_or_fails():
    first = a_pid()
    with pytest.raises(ValueError, match="as asked"):
        list(offered(fail, **ROOMY))
    assert a_pid() == first != os.getpid()


def test_two_tasks_at_once_have_a_worker_each():
    running = offered(repeat_pid, **ROOMY)
    assert next(running) != a_pid()
    running.close()


def test_a_crash_is_reported():
    with pytest.raises(WorkerDied, match="status 9"):
        list(offered(crash, **ROOMY))


def test_the_deadline_ends_the_worker():
    worker = Worker()
    with pytest.raises(OutOfTime):
        list(worker.run(stall, 0, deadline=time.monotonic() + 0.2, most_bytes=2**40))
    assert not worker.alive


def test_a_cancelled_run_ends_the_worker():
    run = Run(0)
    running = offered(stall, 0, check=run.check_time, **ROOMY)
    pid = next(running)
    run.cancel()
    with pytest.raises(OutOfTime):
        next(running)
    assert has_ended(pid)


def test_taking_too_much_memory_ends_the_worker():
    worker = Worker()
    with pytest.raises(MemoryError):
        list(worker.run(stall, 2**28, deadline=float("inf"), most_bytes=2**27))
    assert not worker.alive


def test_a_script_needs_no_main_guard(tmp_path, pytestconfig):
    (tmp_path / "script.py").write_text(SCRIPT)
    env = os.environ | {"PYTHONPATH": str(pytestconfig.rootpath)}
    done = subprocess.run([sys.executable, tmp_path / "script.py"], env=env, capture_output=True)
    assert (done.stdout.strip(), done.stderr) == (b"16", b"")


@pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")
@pytest.mark.parametrize(("name", "said"), [("SIGINT", b"interrupted\n"), ("SIGKILL", b"")])
def test_the_worker_goes_with_its_parent(name, said, pytestconfig, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    prelude = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    command = [sys.executable, "-c", prelude + ENDLESS]
    with subprocess.Popen(command, cwd=pytestconfig.rootpath, **pipes) as parent:
        worker = int(parent.stdout.readline())
        parent.send_signal(getattr(signal, name))
        assert parent.communicate(timeout=30) == (said, b"")  # the worker shares standard error
    assert ends_soon(worker)
    assert not list(tmp_path.iterdir())


def nest(offer, size):
    for pid in offered(stall, size, **ROOMY):
        offer(pid)


def test_a_nested_worker_is_measured_and_ended_with_its_own_workers():
    worker = Worker(nested=True)
    running = worker.run(nest, 2**28, **ROOMY)
    inner = next(running)
    assert 2**28 < worker.memory <= worker.peak_memory
    worker.deadline = 0
    with pytest.raises(OutOfTime):
        next(running)
    assert ends_soon(inner)


def test_a_task_that_goes_on_after_its_caller_has_left_is_ended():
    running = offered(stall, 0, **ROOMY)
    pid = next(running)
    running.close()
    assert ends_soon(pid)


def litter(offer):
    offer(tempfile.mkstemp()[1])


def nest_litter(offer):
    for path in offered(litter, **ROOMY):
        offer(path)


def test_the_temporary_files_of_a_killed_worker_are_removed():
    worker = Worker(nested=True)
    running = worker.run(nest_litter, **ROOMY)
    path = Path(next(running))
    assert path.exists()
    worker.end()
    assert not path.parents[1].exists()


def test_a_kept_worker_outlives_the_folder_of_its_first_caller(tmp_path):
    end_idle_workers()
    problem = girih.load({"tiles": {"A": {}, "B": {}}}, size=(2, 2))
    (folder := tmp_path / "gone").mkdir()
    with chdir(folder):
        assert girih.count(problem, "asp") == 16
    folder.rmdir()
    assert girih.count(problem, "asp") == 16
