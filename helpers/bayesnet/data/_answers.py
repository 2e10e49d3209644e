"""A survey's columns as amounts, as categories, or as the scores of answers in words."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from helpers import checks
from helpers.bayesnet.data.checking import MAX_LEVELS
from helpers.bayesnet.data.layout import CONTROL_NAMES
from helpers.errors import InputError
from helpers.tables import MISSING_WORDS, Table, as_text


def read_answers(
    table: Table, names: list[str], categories: Sequence[str], codes: Mapping[str, Any]
) -> pd.DataFrame:
    """Each column as scores, as declared categories, or as the numbers or text that it holds."""
    scores = _scores(table, names, codes)
    rest = [name for name in names if name not in scores]
    nominal = {
        name: _as_category(table, name)
        for name in rest
        if name in categories or table.dtype(name) == "category" or _has_a_control(table, name)
    }
    answers = table.value_columns([name for name in rest if name not in nominal])
    if scales := [name for name in answers if _is_fully_labelled(table, answers[name])]:
        table.note(
            f"Labelled codes, read as amounts: {checks.some(scales)}. "
            "List any that are only labels in categories=."
        )
    answers = pd.concat([answers, pd.DataFrame(nominal | scores)], axis=1)[names]
    for name in answers.select_dtypes(exclude="number"):
        labels = pd.Series(answers[name].dropna().unique()).astype(str)
        twins = labels[_plain(labels).duplicated(keep=False)]
        if len(labels) <= MAX_LEVELS and len(twins):
            problem = f"{checks.some(twins)} look like one label. Spell it one way."
            table.refuse(name, answers[name] == twins.iloc[-1], problem)
    return answers


def _scores(table: Table, names: list[str], codes: Mapping[str, Any]) -> dict[str, pd.Series]:
    """The columns of words that ``codes`` turns into numbers."""
    if not isinstance(codes, Mapping):
        raise InputError('codes= gives each answer its score, as in codes={"No": 0, "Yes": 1}.')
    by_column = all(isinstance(scale, Mapping) for scale in codes.values())
    scores = {}
    for name, scale in (codes if by_column else dict.fromkeys(names, codes)).items():
        checks.require_choice("Each column in codes=", name, names)
        score_of = checks.numbers(pd.Series(scale, dtype=object), "codes=", codes=False)
        score_of = dict(zip(_plain(score_of.index.to_series()), score_of, strict=True))
        # "N/A" is a gap, unless the codes give it a score.
        words = table.text(name, [word for word in MISSING_WORDS if word not in score_of])
        known = _plain(words).isin(score_of)
        if by_column or known.any():
            # Many scales put words only on their ends, and numbers in between.
            scores[name] = _plain(words).map(score_of).where(known, pd.to_numeric(words, "coerce"))
            unknown = words.notna() & ~known & scores[name].isna()
            problem = f"{words[unknown.idxmax()]!r} is not in codes=. Give it a score, or None."
            table.refuse(name, unknown, problem)
    if scores:
        table.note(f"Scored by codes=: {checks.some(scores, 8)}.")
    elif codes:
        raise table.error(None, None, f"no answer is one of codes=, {checks.some(codes)}.")
    return scores


def _plain(words: pd.Series) -> pd.Series:
    """Words without the differences that typing makes."""
    text = words.astype(str).str.normalize("NFKC").str.lower().str.replace("’", "'")
    return text.str.replace(r"\s+", " ", regex=True).str.strip().str.rstrip(".")


def _as_category(table: Table, name: str) -> pd.Series:
    """The column's labels, in their order if a DataFrame or R declares one."""
    labels, stored = table.text(name, MISSING_WORDS), table.dtype(name)
    if getattr(stored, "ordered", False):
        return labels.astype(pd.CategoricalDtype(as_text(pd.Series(stored.categories)), True))
    return labels.astype("category")


def _has_a_control(table: Table, name: str) -> bool:
    return any(str(label).lower() in CONTROL_NAMES for label in table.value_labels(name).values())


def _is_fully_labelled(table: Table, column: pd.Series) -> bool:
    codes = list(table.value_labels(column.name))
    return len(codes) > 1 and column.dropna().isin(codes).all()
