"""The examples in docs/constraints.md load, and do what the page says."""

import pytest

import girih
from docs.constraint_pictures import PAGE, examples

EXAMPLES = dict(examples())


@pytest.mark.parametrize("picture", EXAMPLES, ids=lambda path: path.stem)
def test_an_example(picture):
    result = girih.solve(EXAMPLES[picture], backend="asp", seed=1)
    assert picture.exists()
    if picture.stem == "conflict":
        assert str(result.conflict) in PAGE.read_text("utf-8")
    else:
        assert result.status == "solved"
