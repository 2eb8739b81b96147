import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def corpus():
    """The folder of other people's files. Tests that need it skip without it."""
    if not os.environ.get("GIRIH_CORPUS"):
        pytest.skip("GIRIH_CORPUS is not set")
    return Path(os.environ["GIRIH_CORPUS"]).resolve()


@pytest.fixture(scope="session")
def cases():
    """The folder of small problem files; its `counts.json` has each one's number of levels."""
    return Path(__file__).parent / "cases"
