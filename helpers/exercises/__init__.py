"""Check answers to the book's exercises."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from helpers import checks
from helpers.exercises.key import Key
from helpers.paths import CHAPTERS

PACKAGES = {stem.partition("_")[0]: package for stem, package in CHAPTERS.items()}
PACKAGES["5"] = "closing"


def keys_of(chapter: str) -> dict[str, Callable[[], Key]]:
    """The functions that work out a chapter's answers, by exercise."""
    checks.require_choice("The chapter of an exercise", chapter, PACKAGES)
    return import_module(f"{__name__}.{PACKAGES[chapter]}").KEYS


def key_of(exercise: str) -> Key:
    """Work out the answer to one exercise."""
    keys = keys_of(exercise.partition(".")[0])
    checks.require_choice("The exercise", exercise, keys)
    return keys[exercise]()


def check(exercise: str, answer: Any) -> None:
    """Say whether an answer is right and, if it is not, give a hint.

    Parameters
    ----------
    exercise
        Its number in the book, such as ``"4.1"``.
    answer
        A number, a word, a set or a list, as the exercise asks. ``...`` or ``None`` is no answer.

    Returns
    -------
    None
        The verdict is printed.

    Examples
    --------
    >>> from helpers.exercises import check
    >>> check("1.2", 0.15)
    Not yet. A message can show only on days that would have failed.
    >>> check("1.2", ...)
    Not answered yet: put your answer in place of the three dots, and run both cells.
    """
    print(key_of(str(exercise)).judge(answer))
