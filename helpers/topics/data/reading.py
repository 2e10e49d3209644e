"""Readers for check-ins, transitions, counts, outcomes and boundaries. None needs a user id.

Each takes ``columns={"our name": "your name"}``. The readers of tables take CSV, Excel, SPSS,
Stata and Parquet, and the options of :class:`helpers.tables.ReadOptions`. Pass a result to
:func:`helpers.report` to see what was read and left out.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import pandas as pd

from helpers import checks
from helpers.tables import Layout, ReadOptions, Table, open_table
from helpers.topics.data import layouts as _shapes
from helpers.topics.data.checking import MAX_CATEGORIES, MAX_DISEASES, require_count_size

if TYPE_CHECKING:
    import geopandas as gpd

AREA = {"area": ["area code", "area id", "ward code", "gss code", "geoid", "ward", "tract"]}
CATEGORY = {"category": ["venue category", "venue category name"]}
COUNT = {"count": ["counts", "n", "check-ins", "visits", "frequency", "freq"]}


def read_checkins(
    path: str | Path, columns: Mapping[str, str] | None = None, **options: Unpack[ReadOptions]
) -> pd.DataFrame:
    """Read one row for each visit.

    The file needs ``category``, and either ``area`` or ``latitude`` and ``longitude`` in degrees.
    ``user`` and ``time`` are read if they are there; only :func:`count_transitions` uses them.

    Examples
    --------
    >>> from helpers import datasets
    >>> read_checkins(datasets.example_path("3_mobility/checkins.csv")).columns.tolist()
    ['category', 'latitude', 'longitude', 'user', 'time']
    """
    aliases = {
        **AREA,
        **CATEGORY,
        "latitude": ["lat"],
        "longitude": ["lon", "lng", "long"],
        "user": ["user id"],
        "time": ["timestamp", "date time"],
    }
    layouts = [["category", "area"], ["category", "latitude", "longitude"]]
    if columns and "area" not in columns and {"latitude", "longitude"} & set(columns):
        layouts.reverse()
    table = open_table(path, layouts, columns, aliases=aliases, **options)
    table.drop(table.text("category").isna(), "have no category")
    checkins = _shapes.read_names(table, "category")
    if "area" in layouts[table.layout]:
        checkins["area"] = table.ids("area", blank_ok=True)
    else:
        for name, limit in (("latitude", 90), ("longitude", 180)):
            checkins[name] = degrees = table.numbers(name, codes=False)
            if (degrees.abs() > limit).any():
                row = (degrees.abs() > limit).idxmax()
                raise table.error(
                    name,
                    row,
                    f"{degrees[row]:g} is not a {name}, which lies between -{limit} and {limit}. "
                    "Are latitude and longitude swapped, or not in degrees?",
                )
    if "user" in table:
        checkins["user"] = table.ids("user", blank_ok=True)
    if "time" in table:
        checkins["time"] = table.times("time")
    return table.finish(checkins.reset_index(drop=True))


def read_transitions(
    path: str | Path, columns: Mapping[str, str] | None = None, **options: Unpack[ReadOptions]
) -> pd.DataFrame:
    """Read how often people went from one category of venue to another.

    The file has ``source`` and ``target``, with one row for each transition or with a ``count``;
    or it is a matrix with ``source`` down the side and the targets along the top.

    Returns
    -------
    DataFrame
        ``source``, ``target`` and ``count``, one row for each pair that has a count above zero.
    """
    aliases = {"source": ["from", "origin"], "target": ["to", "destination"], **COUNT}
    layouts: list[Layout] = [["source", "target"], ["source"], _shapes.has_blank_corner]
    table = _shapes.open_figures(path, layouts, columns, aliases, options)
    if table.layout == 0:
        table.drop(table.text("source").isna() | table.text("target").isna(), "lack a category")
        pairs = _shapes.read_names(table, "source", "target")
        pairs["count"] = _shapes.read_count_column(table) if "count" in table else 1.0
        if "count" not in table and table.others:
            table.note(f"Each row counts once; not used: {checks.some(table.others)}.")
            if not pairs.duplicated().any():
                raise table.error(
                    None,
                    None,
                    f"no pair occurs twice, so one of {checks.some(table.others)} may hold the "
                    'counts. Name it, as in columns={"count": "..."}, or else delete it.',
                )
    else:
        checks.require_size("categories", len(table.others), MAX_CATEGORIES)
        matrix = _read_matrix(table, "source", None)
        if matrix.index.intersection(matrix.columns).empty:
            raise table.error(
                None,
                None,
                "it has no column 'target', and is no matrix of categories by categories. Say "
                'what yours is called, as in columns={"target": "..."}.',
            )
        pairs = matrix.rename_axis(columns="target").stack().rename("count").reset_index()
    if blank := int(pairs["count"].isna().sum()):
        table.note(f"Left out {blank:,} pairs whose count is blank or suppressed.")
    pairs = pairs[pairs["count"] > 0].groupby(["source", "target"], as_index=False).sum()
    return table.finish(pairs)


def read_counts(
    path: str | Path,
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
    categories : list of str, optional
        The categories to keep. By default, every column of numbers but a total.

    Examples
    --------
    >>> from helpers import datasets
    >>> read_counts(datasets.example_path("3_mobility/counts.csv")).shape
    (567, 426)
    """
    layouts: list[Layout] = [["area", "category", "count"], ["area"], _shapes.has_blank_corner]
    aliases = AREA | CATEGORY | COUNT
    table = _shapes.open_figures(path, layouts, columns, aliases, options)
    if table.layout == 0:
        keys = [table.ids("area"), _shapes.read_names(table, "category")["category"]]
        require_count_size(keys[0].nunique(), keys[1].nunique())
        tally = _shapes.read_count_column(table)
        summed = tally.groupby(keys).sum().mask(tally.isna().groupby(keys).any())
        if len(summed) < len(tally):
            table.note(f"Added {len(tally) - len(summed):,} rows to others of the same pair.")
        counts = _shapes.without_totals(table, summed.unstack(fill_value=0.0))
        counts = _keep(table, counts, categories)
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
        checks.require_size("categories", len(categories or table.others), MAX_CATEGORIES)
        counts = _read_matrix(table, "area", categories)
    table.note(f"Areas: {len(counts):,}. Categories: {counts.shape[1]:,} ({checks.some(counts)}).")
    if blank := int(counts.isna().to_numpy().sum()):
        table.note(f"Blank or suppressed cells, kept as missing: {blank:,}.")
    return table.finish(counts.rename_axis(columns="category"))


def read_outcomes(
    path: str | Path,
    columns: Mapping[str, str] | None = None,
    *,
    diseases: Sequence[str] | None = None,
    **options: Unpack[ReadOptions],
) -> pd.DataFrame:
    """Read a measure of disease by area, such as a prevalence. Suppressed cells stay missing.

    The file is wide (``area``, then one column for each disease) or long (``area``, ``disease``,
    ``value``), either with an optional ``year``; or it has ``area``, an optional ``disease`` and
    one column for each year.

    Parameters
    ----------
    diseases : list of str, optional
        The diseases to keep. By default, every column of numbers.

    Returns
    -------
    DataFrame
        One column for each disease, indexed by area; or by year and area, if the file has years.

    Examples
    --------
    >>> from helpers import datasets
    >>> read_outcomes(datasets.example_path("3_mobility/prevalence.csv")).loc[2013].shape
    (567, 20)
    """
    aliases = {
        **AREA,
        "year": ["time period"],
        "disease": ["condition", "indicator", "indicator name"],
    }
    layouts: list[Layout] = [["area", "disease", "value"], ["area"], _shapes.has_blank_corner]
    table = _shapes.open_figures(path, layouts, columns, aliases, options)
    label = "area" if "area" in table else _shapes.UNNAMED_FIRST
    keys = pd.DataFrame({"area": table.ids(label)})
    if "year" in table:
        keys.insert(0, "year", _shapes.read_years(table))
    if "disease" in table:
        keys["disease"] = _shapes.read_names(table, "disease")["disease"]
    mend = "Keep one, or name the columns that tell them apart ('year', 'disease') with columns=."
    _shapes.require_distinct(table, keys, mend)

    years = [name for name in table.others if _shapes.is_year(name)]
    if table.layout == 0:
        checks.require_size("diseases", keys["disease"].nunique(), MAX_DISEASES)
        outcomes = keys.assign(value=table.numbers("value")).set_index(list(keys))["value"]
        outcomes = _keep(table, outcomes.unstack("disease"), diseases)
    elif years and "year" not in table:
        outcomes = _keep(table, _read_year_columns(table, keys, years), diseases)
    elif "disease" in table:
        raise table.error(
            None, None, 'it has no column \'value\'. Say which, as in columns={"value": "..."}.'
        )
    else:
        names = [name for name in [*table.others, "value"] if name != label and name in table]
        checks.require_size("diseases", len(diseases or names), MAX_DISEASES)
        outcomes = _shapes.measured_columns(table, names, diseases, codes=True)
        outcomes.index = keys.set_index(list(keys)).index
    table.note(f"Diseases: {outcomes.shape[1]:,} ({checks.some(outcomes)}).")
    if blank := int(outcomes.isna().to_numpy().sum()):
        table.note(f"Blank or suppressed values, kept as missing: {blank:,}.")
    return table.finish(outcomes.sort_index().rename_axis(columns="disease"))


def read_boundaries(
    path: str | Path,
    columns: Mapping[str, str] | None = None,
    *,
    crs: str | None = None,
    layer: str | None = None,
) -> "gpd.GeoDataFrame":
    """Read the areas' shapes from a shapefile, GeoJSON, TopoJSON, GeoPackage or GeoParquet file.

    A shapefile may be zipped. The file needs a field ``area``, and may have a ``district``. Rows
    with the same code are joined into one shape, and shapes that cross themselves are repaired.

    Parameters
    ----------
    crs : str, optional
        The projection, such as ``"EPSG:4326"``, if the file gives none or a wrong one.
    layer : str, optional
        The layer of a file that has several, or the shapefile in a zip that has several.

    Returns
    -------
    GeoDataFrame
        Indexed by area, in the file's own projection.
    """
    from helpers.topics.data.boundaries import load_boundaries

    return load_boundaries(Path(path).expanduser(), columns or {}, AREA["area"], crs, layer)


def _read_matrix(table: Table, side: str, chosen: Sequence[str] | None) -> pd.DataFrame:
    label = side if side in table else _shapes.UNNAMED_FIRST
    labels = table.ids(label).rename(side)
    mend = "Keep one, or, if this is a long table, name its other columns with columns=."
    _shapes.require_distinct(table, labels.to_frame(), mend)
    names = [name for name in table.others if name != label]
    matrix = _shapes.measured_columns(table, names, chosen, codes=False)
    _shapes.require_tallies(table, matrix)
    matrix = matrix.set_axis(pd.Index(labels)).set_axis(table.header_ids(matrix.columns), axis=1)
    return _shapes.without_totals(table, matrix).sort_index()


def _read_year_columns(table: Table, keys: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    years = pd.Index(_shapes.year_numbers(pd.Series(names)), name="year")
    if years.has_duplicates:
        raise table.error(None, None, f"two columns are for {years[years.duplicated()][0]}.")
    if "disease" not in keys:
        keys = keys.assign(disease="value")
    values = table.number_columns(names)
    values = values.set_axis(pd.MultiIndex.from_frame(keys)).set_axis(years, axis=1)
    return values.stack().unstack("disease").swaplevel()


def _keep(table: Table, frame: pd.DataFrame, names: Sequence[str] | None) -> pd.DataFrame:
    if names is None:
        return frame
    checks.require_columns(frame, _shapes.listed(names), table.source)
    return frame[_shapes.listed(names)]
