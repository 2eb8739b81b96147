"""Writing is all or nothing."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from girih.errors import InputError
from girih.util.files import write_files

TERMINATED = """
import signal
from pathlib import Path
from girih.util.files import replacing
with replacing([Path("a")]) as temporaries:
    temporaries[Path("a")].write_text("new")
    signal.raise_signal(signal.SIGTERM)
"""
NEW = {Path(name): b"new" for name in ("a", "b", "c.ldtk", "c/level")}


@pytest.fixture(autouse=True)
def before(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a").write_text("old")
    Path("b").write_text("older")
    return contents()


def contents():
    return {path: path.is_dir() or path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize("held", NEW, ids=str)
def test_a_file_that_cannot_be_replaced_leaves_all_as_they_were(held, before, monkeypatch):
    def replace(temporary, target):
        if target.resolve() == held.resolve():
            raise PermissionError(errno.EACCES, "Access is denied")
        original(temporary, target)

    original = Path.replace
    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(InputError, match="Access is denied"):
        write_files(NEW)
    assert contents() == before


def test_ctrl_c_waits_until_all_files_are_in_place(monkeypatch):
    def replace(temporary, target):
        original(temporary, target)
        signal.raise_signal(signal.SIGINT)

    original, handler = Path.replace, signal.signal(signal.SIGINT, signal.default_int_handler)
    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(KeyboardInterrupt):
        write_files(NEW)
    signal.signal(signal.SIGINT, handler)
    assert contents() == NEW | {Path("c"): True}


@pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")
def test_a_script_that_is_terminated_clears_up_and_dies_by_the_signal(before):
    done = subprocess.run([sys.executable, "-c", TERMINATED], capture_output=True)
    assert (done.returncode, done.stderr, contents()) == (-signal.SIGTERM, b"", before)


def test_one_file_cannot_get_two_contents(before):
    with pytest.raises(InputError, match="another output"):
        write_files({Path("a"): b"1", Path("A").absolute(): b"2"})
    assert contents() == before
    write_files({Path("a"): b"1", Path("a").absolute(): b"1"})
    assert Path("a").read_bytes() == b"1"
