"""Readers for activity: check-ins, transitions and counts. None needs a user id."""

from collections.abc import Mapping, Sequence
from typing import Unpack

import pandas as pd

from helpers import checks
from helpers.tables import Layout, ReadOptions, Source, Table, open_table
from helpers.topics.data import layouts
from helpers.topics.data.checking import MAX_CATEGORIES, require_count_size

CATEGORY = {"category": ["venue category", "venue category name"]}
ENDS = ["source", "target"]
COUNT = {"count": ["counts", "n", "check-ins", "visits", "frequency", "freq"]}


def read_checkins(
    path: Source, columns: Mapping[str, str] | None = None, **options: Unpack[ReadOptions]
) -> pd.DataFrame:
    """Read one row for each visit.

    The file needs ``category``, and either ``area`` or ``latitude`` and ``longitude`` in degrees.
    ``user`` and ``time`` are read if they are there; only :func:`count_transitions` uses them.

    Parameters
    ----------
    path : str, Path or DataFrame
    columns : dict, optional
        Your name for any of our columns, as in ``{"category": "Venue type"}``.
    **options
        Those of :class:`helpers.tables.ReadOptions`, such as ``where=`` and ``missing=``.

    Returns
    -------
    DataFrame
        Those columns, one row for each visit.

    Examples
    --------
    >>> from helpers import datasets, topics
    >>> topics.read_checkins(datasets.example_path("3_mobility/checkins.csv")).columns.tolist()
    ['category', 'latitude', 'longitude', 'user', 'time']
    """
    aliases = {
        **layouts.AREA,
        **CATEGORY,
        "latitude": ["lat"],
        "longitude": ["lon", "lng", "long"],
        "user": ["user id"],
        "time": ["timestamp", "date time"],
    }
    shapes = [["category", "area"], ["category", "latitude", "longitude"]]
    if columns and "area" not in columns and {"latitude", "longitude"} & set(columns):
        shapes.reverse()
    table = open_table(path, shapes, columns, aliases=aliases, **options)
    table.drop(table.text("category").isna(), "have no category")
    checkins = layouts.read_names(table, "category").to_frame()
    if "area" in shapes[table.layout]:
        checkins["area"] = table.ids("area", blank_ok=True)
    else:
        for name, limit in (("latitude", 90), ("longitude", 180)):
            checkins[name] = degrees = table.numbers(name, codes=False)
            table.refuse(
                name,
                degrees.abs() > limit,
                f"this is not a {name}, which lies between -{limit} and {limit}. "
                "Are latitude and longitude swapped, or not in degrees?",
            )
    if "user" in table:
        checkins["user"] = table.ids("user", blank_ok=True)
    if "time" in table:
        checkins["time"] = table.times("time", local=False)
    return table.finish(checkins.reset_index(drop=True))


def read_transitions(
    path: Source, columns: Mapping[str, str] | None = None, **options: Unpack[ReadOptions]
) -> pd.DataFrame:
    """Read how often people went from one category of venue to another.

    The file has ``source`` and ``target``, with one row for each transition or with a ``count``;
    or it is a matrix with ``source`` down the side and the targets along the top.

    Parameters
    ----------
    path : str, Path or DataFrame
    columns : dict, optional
        Your name for any of our columns, as in ``{"count": "Trips"}``.
    **options
        Those of :class:`helpers.tables.ReadOptions`, such as ``where=`` and ``missing=``.

    Returns
    -------
    DataFrame
        ``source``, ``target`` and ``count``, one row for each pair that has a count above zero.

    Examples
    --------
    >>> from helpers import datasets, topics
    >>> topics.read_transitions(datasets.example_path("3_mobility/transitions.csv")).shape[1]
    3
    """
    aliases = {"source": ["from", "origin"], "target": ["to", "destination"], **COUNT}
    shapes: list[Layout] = [["source", "target"], ["source"], layouts.has_blank_corner]
    table = layouts.open_figures(path, shapes, columns, aliases, options)
    if table.layout == 0:
        pairs = _read_pairs(table)
    else:
        matrix = _read_matrix(table, "source", None).rename_axis(columns="target")
        if not matrix.index.str.casefold().isin(matrix.columns.str.casefold()).any():
            raise table.error(
                None,
                None,
                "it has no column 'target', and is no matrix of categories by categories. Say "
                'what yours is called, as in columns={"target": "..."}.',
            )
        pairs = matrix.stack().reset_index(name="count")
    pairs[ENDS] = layouts.join_spellings(table, pairs[ENDS])
    layouts.note_blanks(table, pairs["count"], "counts, whose pairs are left out")
    return table.finish(pairs[pairs["count"] > 0].groupby(ENDS, as_index=False).sum())


def _read_pairs(table: Table) -> pd.DataFrame:
    table.drop(table.text("source").isna() | table.text("target").isna(), "lack a category")
    pairs = table.id_columns(ENDS, codes=False, blank_ok=False)
    if "count" not in table and table.others:
        table.note(f"Each row counts once; not used: {checks.some(table.others)}.")
        if not pairs.duplicated().any():
            raise table.error(
                None,
                None,
                f"no pair occurs twice, so one of {checks.some(table.others)} may hold the "
                'counts. Name it, as in columns={"count": "..."}, or else delete it.',
            )
    return pairs.assign(count=layouts.read_count_column(table) if "count" in table else 1.0)


def read_counts(
    path: Source,
    columns: Mapping[str, str] | None = None,
    *,
    categories: Sequence[str] | None = None,
    **options: Unpack[ReadOptions],
) -> pd.DataFrame:
    """Read check-ins, visits or purchases that are already counted by area and category.

    The file is wide (``area``, then one column for each category) or long (``area``,
    ``category``, ``count``). In a long file an absent pair is zero and repeated pairs add up.
    A blank or suppressed cell stays missing: the models ask you to say what it stands for.

    Parameters
    ----------
    path : str, Path or DataFrame
    columns : dict, optional
        Your name for any of our columns, as in ``{"area": "Ward"}``.
    categories : list of str, optional
        The categories to keep. By default, every column of numbers but a total.
    **options
        Those of :class:`helpers.tables.ReadOptions`, such as ``where=`` and ``missing=``.

    Returns
    -------
    DataFrame
        Area by category.

    Examples
    --------
    >>> from helpers import datasets, topics
    >>> topics.read_counts(datasets.example_path("3_mobility/counts.csv")).shape
    (567, 426)
    """
    shapes: list[Layout] = [["area", "category", "count"], ["area"], layouts.has_blank_corner]
    aliases = layouts.AREA | CATEGORY | COUNT
    table = layouts.open_figures(path, shapes, columns, aliases, options)
    if table.layout == 0:
        keys = [table.ids("area"), layouts.read_names(table, "category")]
        require_count_size(keys[0].nunique(), keys[1].nunique())
        tally = layouts.read_count_column(table)
        summed = tally.groupby(keys).sum().mask(tally.isna().groupby(keys).any())
        if len(summed) < len(tally):
            table.note(f"Added {len(tally) - len(summed):,} rows to others of the same pair.")
        counts = layouts.without_totals(table, summed.unstack(fill_value=0.0))
        counts = layouts.keep_columns(table, counts, categories)
    elif "category" in table:
        raise table.error(
            None,
            None,
            'it has no column \'count\'. Say which, as in columns={"count": "..."}; or, if each '
            "row is one visit, use read_checkins.",
        )
    else:
        if "count" in table:
            table.note("Left out a column of counts that belongs to no category.")
        counts = _read_matrix(table, "area", categories)
    table.note(f"Areas: {len(counts):,}. Categories: {counts.shape[1]:,} ({checks.some(counts)}).")
    layouts.note_blanks(table, counts, "cells, kept as missing")
    return table.finish(counts.rename_axis(columns="category"))


def _read_matrix(table: Table, side: str, chosen: Sequence[str] | None) -> pd.DataFrame:
    label = side if side in table else table.others.pop(0)
    labels = table.ids(label).rename(side)
    mend = "Keep one, or, if this is a long table, name its other columns with columns=."
    layouts.require_distinct(table, labels.to_frame(), mend)
    checks.require_size("categories", len(chosen or table.others), MAX_CATEGORIES)
    matrix = layouts.measured_columns(table, table.others, chosen, codes=False)
    layouts.require_tallies(table, matrix)
    matrix = matrix.set_axis(pd.Index(labels)).set_axis(table.header_ids(matrix.columns), axis=1)
    return layouts.without_totals(table, matrix).sort_index()
