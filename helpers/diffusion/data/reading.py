"""Readers for a school study's files.

Each takes a DataFrame or a file (CSV, TSV, Excel, SPSS, Stata, R or Parquet), and the options of
:class:`helpers.tables.ReadOptions`. ``helpers.report`` says what was read and left out.
"""

from collections.abc import Mapping, Sequence
from typing import Unpack

import numpy as np
import pandas as pd

from helpers import checks
from helpers.diffusion.data.ids import keys, require_distinct
from helpers.diffusion.data.shapes import long, matrix, wide
from helpers.diffusion.data.shapes.cells import note_unused, owners
from helpers.diffusion.data.survey import AFFLUENCE_ITEMS
from helpers.tables import ReadOptions, Source, Table, open_table

_HEADINGS = {
    "pupil": ["id", "pupil id", "student", "student id", "child", "child id", "person"],
    "group": ["class", "classroom", "class id"],
}


def read_pupils(
    path: Source,
    columns: Mapping[str, str] | None = None,
    *,
    keep: Sequence[str] = (),
    **options: Unpack[ReadOptions],
) -> pd.DataFrame:
    """Read the class list, one row per pupil.

    Parameters
    ----------
    path : str, pathlib.Path or pandas.DataFrame
    columns : dict, optional
        Our names to yours, such as ``{"group": "Klas", "activity": "Steps"}``.
    keep : list of str
        Further columns to keep under your own names, such as one to balance a list by.
    **options
        ``where``, ``sheet``, ``missing`` and the rest of :class:`helpers.tables.ReadOptions`.

    Returns
    -------
    pandas.DataFrame
        ``pupil`` and ``group``, and whichever the file has of ``sex``, ``activity``,
        ``environment``, ``bmi``, and the four questions of :func:`environment_from_affluence`.
        Numbers may start again in each class.

    Examples
    --------
    >>> from helpers import datasets, diffusion
    >>> pupils = diffusion.read_pupils(datasets.example_path("2_interventions/pupils.csv"))
    >>> list(pupils.columns)
    ['pupil', 'group', 'sex', 'activity', 'environment', 'bmi']
    """
    measures = ["activity", "environment", "bmi", *AFFLUENCE_ITEMS]
    table = open_table(
        path,
        [["pupil", "group"]],
        columns,
        optional=["sex", *measures],
        aliases=_HEADINGS | {"activity": ["steps"]},
        **options,
    )
    pupils = owners(table).assign(
        **({"sex": table.text("sex")} if "sex" in table else {}),
        **{name: _amounts(table, name) for name in measures if name in table},
    )
    _require_one_spelling(table, pupils["group"])
    require_distinct(pupils, table.source)
    further = [name for name in np.atleast_1d(keep).tolist() if name not in pupils]
    note_unused(table, further)
    return table.finish(pupils.join(table.value_columns(further)).reset_index(drop=True))


def read_followup(
    path: Source, columns: Mapping[str, str] | None = None, **options: Unpack[ReadOptions]
) -> pd.Series:
    """Read activity at a later date, from the columns ``pupil`` and ``activity``.

    Parameters
    ----------
    path : str, pathlib.Path or pandas.DataFrame
        Where numbers start again in each class, it also needs ``group``.
    columns : dict, optional
        Our names to yours. If the follow-up is a column of the class list, give that file and
        ``{"activity": "its name"}``.
    **options
        ``where``, ``sheet``, ``missing`` and the rest of :class:`helpers.tables.ReadOptions`.

    Returns
    -------
    pandas.Series
        Activity by pupil, or by class and pupil, for :func:`peer_effect`, :func:`calibrate` and
        :func:`recommend`.

    Examples
    --------
    >>> from helpers import datasets, diffusion
    >>> len(diffusion.read_followup(datasets.example_path("2_interventions/followup.csv")))
    451
    """
    aliases = _HEADINGS | {"activity": ["steps", "followup"]}
    table = open_table(path, [["pupil", "activity"]], columns, aliases=aliases, **options)
    who = ids.to_frame() if (ids := table.ids("pupil")).is_unique else owners(table)
    note_unused(table)
    return table.finish(_amounts(table, "activity").set_axis(keys(who)))


def read_nominations(
    path: Source,
    columns: Mapping[str, str] | None = None,
    *,
    questions: Sequence[str] | None = None,
    **options: Unpack[ReadOptions],
) -> pd.DataFrame:
    """Read who named whom, in any of four shapes.

    Long
        ``pupil``, ``nominee`` and, optionally, ``question``. A cell may list several nominees,
        separated by semicolons.
    All pairs
        The same, with a column ``named`` of 1 and 0.
    Wide
        ``pupil``, then numbered columns such as ``friend1``, ``friend2``, ``advice1``, with blanks.
        ``net11`` to ``net15`` and ``net21`` to ``net25`` are two sets, ``net1`` and ``net2``.
    Matrix
        Ids across the top and cells of 1 and 0; each row names the columns. Without ids in the
        first column, the rows are taken to be in the order of the columns. R's ``V1``, ``V2``,
        ... stand for the rows in order.

    Where numbers start again in each class, the file needs a column ``group``.

    Parameters
    ----------
    path : str, pathlib.Path or pandas.DataFrame
    columns : dict, optional
        Our names to yours, such as ``{"pupil": "Ego", "nominee": "Alter"}``.
    questions : list of str, optional
        In a wide file, the sets of columns, such as ``["friend", "advice"]``; needed if several
        could hold nominees. In a table of all pairs, the 1/0 columns, one per question. In a
        file with a column ``question``, the values to keep.
    **options
        ``where``, ``sheet``, ``missing`` and the rest of :class:`helpers.tables.ReadOptions`.

    Returns
    -------
    pandas.DataFrame
        ``pupil``, ``nominee`` and, where the file has them, ``question`` and ``group``.

    Examples
    --------
    >>> from helpers import datasets, diffusion
    >>> path = datasets.example_path("2_interventions/friends_wide.csv")
    >>> list(diffusion.read_nominations(path).columns)
    ['pupil', 'nominee', 'question', 'group']
    """
    aliases = {
        "pupil": ["ego", "ego id", "nominator", *_HEADINGS["pupil"]],
        "nominee": ["alter", "alter id", "nominees"],
        "group": _HEADINGS["group"],
        "named": ["tie", "nominated"],
    }
    table = open_table(
        path,
        # Long; wide, or a matrix with ids down the side; any other header of a matrix.
        [["pupil", "nominee"], ["pupil"], lambda header: len(set(header) - {""}) >= 3],
        columns,
        optional=["question"],
        aliases=aliases,
        **options,
    )
    named = _unfold(table, [questions] if isinstance(questions, str) else list(questions or ()))
    for name in ("question", "group"):
        if name in table and name not in named:
            named[name] = table.ids(name, blank_ok=True).reindex(named.index)
            table.refuse(name, named[name].isna(), "is blank. Fill it in.")
            _require_one_spelling(table, named[name])
    if named.empty:
        raise table.error(None, None, "it holds no nominations.")
    n_pupils = len(named.filter(["pupil", "group"]).drop_duplicates())
    table.note(f"Found {len(named):,} nominations by {n_pupils:,} pupils.")
    return table.finish(named.sort_index(kind="stable").reset_index(drop=True))


def _unfold(table: Table, questions: list[str]) -> pd.DataFrame:
    if table.layout == 0:
        return long.unfold(table, questions)
    if (named := matrix.unfold(table)) is not None:
        return named
    if "pupil" in table:
        return wide.unfold(table, questions)
    raise table.error(
        None,
        None,
        f"no column is called 'pupil', and it is not a square matrix with ids across the top. "
        f"It has {checks.some(table.others, 6)}. "
        'Say which is which, as in columns={"pupil": "...", "nominee": "..."}.',
    )


def _require_one_spelling(table: Table, labels: pd.Series) -> None:
    """'7a' beside '7A' would silently split a class in two, or count a question twice."""
    distinct = labels.drop_duplicates()
    plain = distinct.str.normalize("NFKC").str.casefold().str.rstrip(".").str.replace(" ", "")
    if plain.duplicated().any():
        first, second = distinct[plain == plain[plain.duplicated()].iloc[0]].iloc[:2].items()
        raise table.error(
            str(labels.name),
            second[0],
            f"{second[1]!r} is spelt {first[1]!r} in row {first[0]}. Use one spelling.",
        )


def _amounts(table: Table, name: str) -> pd.Series:
    values = table.numbers(name)
    table.refuse(name, values < 0, "is negative. If it is a code for a gap, pass missing=.")
    if values.isna().any():
        table.note(f"{name}: missing for {values.isna().sum():,} pupils.")
    return values
