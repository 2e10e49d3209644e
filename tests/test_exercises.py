import nbformat
import numpy as np
import pandas as pd
import pytest

from helpers.exercises import PACKAGES, keys_of
from helpers.exercises.key import BLANK, CORRECT, Key
from helpers.paths import BOOK_ROOT, CHAPTERS
from helpers.publishing.downloads import CLOSING


@pytest.mark.parametrize("chapter", PACKAGES)
def test_blank_and_plausible_wrong_answers_fail_with_their_own_hint(chapter):
    for name, work_out in keys_of(chapter).items():
        key = work_out()
        assert key.judge(...) == BLANK
        assert key.judge("no idea") == f"Not yet. {key.hint}"
        assert key.mistakes, name
        for wrong, hint in key.mistakes:
            assert key.judge(wrong) == f"Not yet. {hint}", name


@pytest.mark.parametrize("stem", [*CHAPTERS, CLOSING])
def test_every_solution_in_the_book_passed_its_check(stem):
    """nbval shows that these stored verdicts are the ones the solutions get today."""
    cells = nbformat.read(BOOK_ROOT / "notebooks" / f"{stem}.ipynb", as_version=4).cells
    verdicts = {
        cell.source.split('"')[1]: cell.outputs[0].text.strip()
        for cell in cells
        if cell.source.startswith('check("')
    }
    assert verdicts == dict.fromkeys(keys_of(stem[0]), CORRECT)
    assert len(verdicts) >= (1 if stem == CLOSING else 4)


@pytest.mark.parametrize(
    ("right", "accepted", "refused"),
    [
        (0.5, [0.504, [0.5]], [0.52, [0.5, 0.5], "half", float("nan")]),
        ("Degree", [" degree"], ["random", 1]),
        ({"a", "b"}, [["b", "a"]], [["a"], 3]),
        (pd.Series({"a": 1, "b": 2}), [{"b": 2, "a": 1}, [1, 2]], [{"a": 2, "b": 1}, {"a": 1}]),
    ],
)
def test_answers_of_each_kind(right, accepted, refused):
    key = Key(right, "hint")
    assert {key.judge(answer) for answer in accepted} == {CORRECT}
    assert {key.judge(answer) for answer in refused} == {"Not yet. hint"}


@pytest.mark.parametrize(
    ("key", "shown"),
    [
        (Key(5 / 6, ""), "0.833"),
        (Key(0.0751234, "", tolerance=0.001), "0.0751"),
        (Key(12345.678, "", tolerance=1), "12345.7"),
        (Key(1900.0000001, "", tolerance=80), "1900"),
        (Key(np.int64(71), ""), "71"),
        (Key({"b", "a"}, ""), "{a, b}"),
        (Key(pd.Series({"a": 0.25, "b": 2}), ""), "0.25, 2"),
    ],
)
def test_a_solution_shows_its_answer_as_finely_as_it_is_judged(key, shown):
    assert key.shown() == shown
