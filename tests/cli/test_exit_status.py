"""Exit status 1 means "no", and nothing else."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from girih.solvers.backend import OutOfTime
from girih.solvers.worker import WorkerDied

GIRIH = [sys.executable, "-m", "girih"]
DROPPED = """
import signal, time, girih.cli
from girih.cli import flags
from girih.util import signals

class Finalised:
    def __del__(self):
        signal.raise_signal(signal.{})

signal.signal(signal.SIGINT, signal.default_int_handler)
flags.Source.load = lambda *_: (Finalised() and None, [time.sleep(0.01) for _ in range(3000)])
with signals.unwinding():
    girih.cli.main()
"""
posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals or devices")


def raising(error):
    def fail(*arguments, **keywords):
        raise error

    return fail


@pytest.mark.parametrize(
    ("error", "status", "said"),
    [
        (MemoryError(), 2, "out of memory"),
        (OSError(28, "No space left on device"), 2, "No space"),
        (WorkerDied("ended with status -9"), 4, "status -9"),
    ],
)
def test_a_failure_is_one_line(run, monkeypatch, error, status, said):
    monkeypatch.setattr("girih.api.load", raising(error))
    done = run("generate coast.toml --json")
    assert (done.exit_code, done.stderr.count("\n")) == (status, 1)
    assert said in json.loads(done.stdout)["message"]


@pytest.mark.parametrize("error", [RuntimeError("a bug"), EOFError(), ImportError()])
def test_a_crash_has_its_own_status(run, monkeypatch, error):
    monkeypatch.setattr("girih.api.load", raising(error))
    done = run("verify coast.toml level.txt --json")
    assert (done.exit_code, json.loads(done.stdout)["status"]) == (4, "error")
    assert "Traceback" in done.stderr


@pytest.mark.parametrize(
    ("line", "more"),
    [
        ("count coast.toml", {"count": None}),
        ("marginals coast.toml", {"shares": None}),
        ("export coast.toml -o a.lp", {"message": "the time limit was reached"}),
        ("world coast.toml --rect 0,0,4,4 -o a.txt", {"message": "the time limit was reached"}),
    ],
)
def test_every_command_reports_a_time_out_alike(run, monkeypatch, line, more):
    monkeypatch.setattr("girih.api.load", raising(OutOfTime()))
    done = run(f"{line} --json")
    assert (done.exit_code, json.loads(done.stdout)) == (3, {"status": "unknown"} | more)
    assert done.stderr == "girih: the time limit was reached\n"


@pytest.mark.parametrize("words", ["--help", "--version", "inspect coast.toml"])
def test_a_broken_pipe_is_quiet(run, words):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(GIRIH + words.split(), stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("inspect coast.toml --json > /dev/full", 2),
        ("inspect missing.toml 2> /dev/full", 2),
        ("inspect coast.toml >&- 2>&-", 0),
    ],
)
def test_a_stream_that_cannot_be_written(run, words, status):
    done = subprocess.run(f'"{sys.executable}" -m girih {words}', shell=True, capture_output=True)
    assert done.returncode == status and b"Traceback" not in done.stderr


def test_redirected_output_is_utf8_and_no_is_1(run):
    Path("█.txt").write_text("WL\n")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    command = [*GIRIH, "verify", "coast.toml", "█.txt"]
    done = subprocess.run(command, env=environment, capture_output=True)
    assert done.returncode == 1 and "█".encode() in done.stdout


@posix
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", -signal.SIGTERM)])
def test_a_signal_that_lands_in_a_finaliser_still_stops_the_command(name, status):
    command = [sys.executable, "-c", DROPPED.format(name), "inspect", "any.toml"]
    done = subprocess.run(command, capture_output=True)
    assert done.returncode == status and b"Traceback" not in done.stderr


@posix
def test_sigterm_leaves_no_temporary_file(run):
    Path("world.npy").write_text("old")
    words = "world coast.toml --rect 0,0,4096,100000 -o world.npy"
    with subprocess.Popen(GIRIH + words.split()) as process:
        while process.poll() is None and not list(Path().glob(".girih-*")):
            time.sleep(0.01)
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert {path.name for path in Path().iterdir()} == {"coast.toml", "world.npy"}
    assert Path("world.npy").read_text() == "old"
