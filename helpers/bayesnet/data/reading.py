"""A researcher's survey file, long or wide, as one row per person."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Unpack

import pandas as pd

from helpers import checks
from helpers.bayesnet.data.checking import MAX_LEVELS, MAX_VARIABLES
from helpers.bayesnet.data.layout import CONTROL_NAMES, NOMINAL_NAMES
from helpers.bayesnet.data.waves import to_wide
from helpers.errors import InputError
from helpers.tables import ReadOptions, Table, open_table


def read_survey(
    path: str | Path,
    id: str = "id",
    wave: str | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    variables: Sequence[str] | None = None,
    categories: Sequence[str] = (),
    waves: Sequence | None = None,
    **options: Unpack[ReadOptions],
) -> pd.DataFrame:
    """Read a survey as one row per person, indexed by id, with NaN where an answer is missing.

    Parameters
    ----------
    path
        A CSV, TSV, Excel, SPSS, Stata or Parquet file.
    id
        The column that says who answered.
    wave
        For a file with one row per visit, the column that says when. See :func:`to_wide`.
    columns
        New names for the file's columns, as ``{"our name": "their name"}``.
    variables
        The columns to read, if not all. For a long file, name them without a wave.
    categories
        Columns whose numbers are only labels, such as marital status. They take their SPSS or
        Stata labels, as a labelled arm does unasked.
    waves
        The waves, earliest first, where their labels do not show the order.
    **options
        ``sheet``, ``missing``, ``decimal`` and ``encoding``, as for every reader.

    Examples
    --------
    >>> from helpers import datasets
    >>> read_survey(datasets.example_path("4_determinants/survey_long.csv"), wave="wave").shape
    (1976, 38)
    """
    for setting, names in {"variables": variables, "categories": categories}.items():
        if isinstance(names, str):
            raise InputError(f"{setting} must be a list of column names, such as [{names!r}].")
    keys = [id] if wave is None else [id, wave]
    named = list(dict.fromkeys([*(variables or ()), *(columns or ()), *categories]))
    named = [name for name in named if name not in keys]
    table = open_table(path, [[*keys, *named]], columns, **options)
    wanted = named if variables is not None else [*named, *table.others]
    checks.require_size("columns", len(wanted), 4 * MAX_VARIABLES)
    if variables is not None and table.others:
        table.note(f"Left out, because not in variables=: {checks.some(table.others)}.")
    people = table.ids(id)
    answers = _answers(table, wanted, categories)
    if wave is None:
        if (again := people.duplicated()).any():
            raise table.error(
                id,
                again.idxmax(),
                f"{people[again.idxmax()]!r} appears again. If the file has one row per visit, "
                "name the column of waves with wave=; otherwise keep one row.",
            )
        survey = answers.set_axis(pd.Index(people, name=id))
    else:
        long = pd.concat([people.rename(id), _waves(table, wave), answers], axis=1)
        checks.require_unique(long, keys, table.source)
        survey = to_wide(long, id, wave, waves)
        for line in survey.attrs["report"]:
            table.note(line)
    n_missing = int(survey.isna().to_numpy().sum())
    table.note(f"{len(survey):,} people, {survey.shape[1]} variables, {n_missing:,} missing cells.")
    return table.finish(survey)


def _answers(table: Table, names: list[str], categories: Sequence[str]) -> pd.DataFrame:
    if not names:
        raise table.error(None, None, "there is no column of answers besides the id.")
    labelled = [name for name in names if name in categories or _is_labelled_arm(table, name)]
    answers = table.value_columns([name for name in names if name not in labelled])
    scales = [name for name in answers if _is_fully_labelled(table, answers[name])]
    if scales:
        table.note(
            f"Labelled codes, read as amounts: {checks.some(scales)}. "
            "List any that are only labels in categories=."
        )
    for name in labelled:
        answers[name] = table.text(name).astype("category")
    for name in answers.select_dtypes(exclude="number"):
        labels = pd.Series(answers[name].dropna().unique()).astype(str)
        twins = labels[
            labels.str.normalize("NFKC").str.lower().str.rstrip(".").duplicated(keep=False)
        ]
        if len(labels) <= MAX_LEVELS and len(twins):
            problem = f"{checks.some(twins)} look like one label. Spell it one way."
            raise table.error(name, (answers[name] == twins.iloc[-1]).idxmax(), problem)
    return answers[names]


def _is_labelled_arm(table: Table, name: str) -> bool:
    labels = {str(label).lower() for label in table.value_labels(name).values()}
    return bool(labels) and (name.lower() in NOMINAL_NAMES or not labels.isdisjoint(CONTROL_NAMES))


def _is_fully_labelled(table: Table, column: pd.Series) -> bool:
    codes = list(table.value_labels(column.name))
    return len(codes) > 2 and column.dropna().isin(codes).all()


def _waves(table: Table, wave: str) -> pd.Series:
    """Labelled codes in SPSS and Stata files give both the waves' names and their order."""
    labels, known = table.ids(wave).rename(wave), table.value_labels(wave)
    in_order = list(dict.fromkeys(known[code] for code in sorted(known)))
    if labels.isin(in_order).all():
        return labels.astype(pd.CategoricalDtype(in_order, ordered=True))
    return labels
