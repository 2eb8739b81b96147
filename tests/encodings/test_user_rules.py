import pytest

import girih

TILES = {"A": {}, "B": {"tags": ["wet"]}}


@pytest.fixture
def count(tmp_path):
    def count(rules, size=(2, 2), encoding="utf-8"):
        (tmp_path / "mine.lp").write_bytes(rules.encode(encoding))
        problem = girih.load({"tiles": TILES}, size=size)
        return girih.count(problem, "asp", rules=tmp_path / "mine.lp")

    return count


@pytest.mark.parametrize(
    ("rules", "levels"),
    [
        ("", 16),
        (':- at(X,Y,"B"), next(X,Y,X2,Y2,_), at(X2,Y2,"B").', 7),
        (':- at(X,Y,T), tag(T,"wet"), next(X,Y,_,_,"east").', 4),
        (':- cell(X,X), not at(X,X,"A").', 4),
        ('at(0,0,"B").', 8),
        ("{ spare(1..3) }. #show spare/1.", 16),
        ('% #include "other.lp". é\r\n%* #script *%\r\nnote("#include é").', 16),
        (":- cell(0,0).", 0),
    ],
)
def test_rules_narrow_the_levels(count, rules, levels):
    assert count(rules) == count(rules, encoding="utf-8-sig") == levels


def test_positions_have_three_numbers_in_3d(count):
    assert count(':- at(X,Y,1,"A").', size=(2, 1, 2)) == 4


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ('\n#include "other.lp".', "line 2: #include and #script are not allowed"),
        ("#script (python)\npass\n#end.", "line 1: #include and #script are not allowed"),
        ("a(@f(1)).", "scripts are not run"),
        ("a :- b c.", "line 1: syntax error"),
        ("\n\na(X) :- not cell(X,X).", "line 3: unsafe variables"),
        (":- att(0,0,_).", "does not occur in any rule head"),
        (':- at(0,0,"AA").', 'unknown tile "AA"'),
        (':- at(0,0,"wet").', 'unknown tile "wet"'),
        (":- at(0,0,9).", "goes in quotes"),
        (":- at(0,0,“A”).", "only in strings and comments"),
        ("#program later. :- cell(0,0).", "never be used"),
        (':~ at(X,Y,"A"). [1,X,Y]', "optimisation"),
    ],
)
def test_bad_rules_get_one_line_that_names_the_file(count, rules, message):
    with pytest.raises(girih.InputError, match=rf"^[^\n]*mine\.lp.*{message}[^\n]*$"):
        count(rules)


def test_the_time_limit_covers_grounding(tmp_path):
    (tmp_path / "slow.lp").write_text("n(1..2000). :- n(A), n(B), n(C), A + B + C < 0.")
    problem = girih.load({"tiles": TILES}, size=(2, 2))
    result = girih.solve(problem, "asp", time_limit=0.5, rules=tmp_path / "slow.lp")
    assert result.status == "unknown"
