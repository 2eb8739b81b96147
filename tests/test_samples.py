"""Each sample has its command at its head, and gives a level worth looking at."""

import shlex
from pathlib import Path

import numpy as np
import pytest

import girih

ROOT = Path(__file__).parent.parent
SAMPLES = sorted(ROOT.glob("samples/**/*.toml"))
each_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)


def command_of(sample):
    return sample.read_text(encoding="utf-8").splitlines()[0].removeprefix("# ")


@each_sample
def test_a_sample_solves_and_is_not_blank(sample):
    words = shlex.split(command_of(sample))
    assert ROOT / words[2] == sample
    problem = girih.load(sample)
    shown = int(words[words.index("--seed") + 1])
    result = girih.solve(problem, seed=shown + 1)  # the manual's test runs the seed that is shown
    assert result.status == "solved"
    counts = np.bincount(result.tiles.ravel())
    assert counts.max() < 0.85 * result.tiles.size
    assert np.count_nonzero(counts) > len(result.tile_names) / 2


@each_sample
def test_the_manual_shows_its_command(sample):
    page = "fields.md" if "fields" in sample.relative_to(ROOT).parts else "gallery.md"
    assert command_of(sample) in (ROOT / "docs" / page).read_text(encoding="utf-8")
