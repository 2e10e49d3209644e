"""Readers for figures by area: outcomes, their precision, and covariates."""

from collections.abc import Mapping, Sequence
from typing import Unpack

import pandas as pd
from scipy import special

from helpers import InputError, checks
from helpers.tables import Layout, ReadOptions, Source, Table, name_key
from helpers.topics.data import layouts
from helpers.topics.data.checking import MAX_DISEASES, refuse_cells

type Column = str | Mapping[str, str]

ALIASES = layouts.AREA | {
    "year": ["time period"],
    "disease": ["condition", "indicator", "indicator name", "measure"],
    "value": ["data value"],
}
LONG = 0
SHAPES: list[Layout] = [["area", "disease", "value"], ["area"], layouts.has_blank_corner]


def read_outcomes(
    path: Source,
    columns: Mapping[str, str] | None = None,
    *,
    diseases: Sequence[str] | None = None,
    **options: Unpack[ReadOptions],
) -> pd.DataFrame:
    """Read a measure of disease by area, such as a prevalence. Suppressed cells stay missing.

    The file is wide (``area``, then one column for each disease) or long (``area``, ``disease``,
    ``value``), either with an optional ``year``; or it has ``area``, an optional ``disease`` and
    one column for each year. If it also gives precision, use :func:`read_estimates`.

    Parameters
    ----------
    path : str, Path or DataFrame
    columns : dict, optional
        Your name for any of our columns, as in ``{"area": "Ward"}``.
    diseases : list of str, optional
        The diseases to keep. By default, every column of numbers.
    **options
        Those of :class:`helpers.tables.ReadOptions`, such as ``where=`` and ``missing=``.

    Returns
    -------
    DataFrame
        One column for each disease, indexed by area; or by year and area, if the file has years.

    Examples
    --------
    >>> from helpers import datasets, topics
    >>> topics.read_outcomes(datasets.example_path("3_mobility/prevalence.csv")).loc[2013].shape
    (567, 20)
    """
    return read_estimates(path, columns, diseases=diseases, **options)[0]


def read_estimates(
    path: Source,
    columns: Mapping[str, str] | None = None,
    *,
    diseases: Sequence[str] | None = None,
    standard_errors: Column | None = None,
    limits: tuple[Column, Column] | None = None,
    people: Column | None = None,
    expected: Column | None = None,
    level: float = 0.95,
    per: float | None = None,
    **options: Unpack[ReadOptions],
) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """Read outcomes, and the columns beside them that say how precise they are.

    Parameters
    ----------
    path, columns, diseases, **options
        As for :func:`read_outcomes`.
    standard_errors, people, expected : str or dict, optional
        The name of your column. Where a wide file has one for each disease, give them all, as in
        ``{"asthma": "asthma_se", "copd": "copd_se"}``.
    limits : pair, optional
        Your columns of lower and upper confidence limits, which become standard errors.
    level : float
        The confidence level of ``limits``.
    per : float, optional
        With ``people`` or ``expected``, outcomes must be cases. If yours are rates, say per how
        many (100 for percentages), and they are turned into cases.

    Returns
    -------
    outcomes : DataFrame
        As from :func:`read_outcomes`.
    precision : dict
        The table that goes with them, under its name in :meth:`AreaPredictor.fit`, ready to pass
        on as ``**precision``.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import topics
    >>> table = pd.DataFrame({"area": ["A", "B"], "asthma": [10.0, 12.5], "n": [50, 200]})
    >>> cases, precision = topics.read_estimates(table, people="n", per=100)
    >>> cases["asthma"].tolist(), precision["people"]["asthma"].tolist()
    ([5.0, 25.0], [50.0, 200.0])
    """
    named = {"standard_errors": standard_errors, "people": people, "expected": expected}
    if limits is not None and (isinstance(limits, str | Mapping) or len(limits) != 2):
        raise InputError('limits= takes two columns, as in limits=("Lower", "Upper").')
    named |= zip(("lower", "upper"), limits or (None, None), strict=True)
    given = {kind: column for kind, column in named.items() if column is not None}
    if len(given) - bool(limits) > 1:
        raise InputError("Give only one of standard_errors=, limits=, people= and expected=.")

    table = layouts.open_figures(path, SHAPES, columns, ALIASES, options)
    keys = _read_keys(table)
    taken = [c for x in given.values() for c in (x.values() if isinstance(x, Mapping) else [x])]
    # Among cases, 99 is as good a number as any.
    codes = per is not None or not (people or expected)
    outcomes = _read_figures(table, keys, diseases, {name_key(name) for name in taken}, codes)
    precision = {kind: _read_beside(table, keys, outcomes, name) for kind, name in given.items()}
    if limits:
        checks.require_between("level", level, 0.5, 0.9999)
        lower, upper = precision.pop("lower"), precision.pop("upper")
        refuse_cells((lower > outcomes) | (outcomes > upper), table.source, "outside their limits")
        precision["standard_errors"] = (upper - lower) / (2 * special.ndtri((1 + level) / 2))
    if per is not None:
        checks.require_between("per", per, 1e-9)
        if not (people or expected):
            raise InputError("per= turns rates into cases, so it needs people= or expected=.")
        outcomes = (outcomes / per * next(iter(precision.values()))).round()
    table.note(f"Diseases: {outcomes.shape[1]:,} ({checks.some(outcomes)}).")
    layouts.note_blanks(table, outcomes, "values, kept as missing")
    return table.finish(outcomes), precision


def read_covariates(
    path: Source,
    columns: Mapping[str, str] | None = None,
    *,
    variables: Sequence[str] | None = None,
    **options: Unpack[ReadOptions],
) -> pd.DataFrame:
    """Read what is known of every area without a survey, such as deprivation or age.

    Parameters
    ----------
    path : str, Path or DataFrame
    columns : dict, optional
        Your name for any of our columns, as in ``{"area": "Ward"}``.
    variables : list of str, optional
        The columns to keep; one of text is a set of categories. By default, all of numbers.
    **options
        Those of :class:`helpers.tables.ReadOptions`, such as ``where=`` and ``missing=``.

    Returns
    -------
    DataFrame
        Area by variable.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import topics
    >>> table = pd.DataFrame({"area": ["A", "B"], "name": ["Ash", "Elm"], "poverty": [12, 30]})
    >>> topics.read_covariates(table).to_dict()
    {'poverty': {'A': 12.0, 'B': 30.0}}
    """
    table = layouts.open_figures(path, SHAPES[1:], columns, layouts.AREA, options)
    index = pd.Index(_read_keys(table)["area"])
    if variables is None:
        covariates = layouts.measured_columns(table, table.others, None, codes=True)
    else:
        found = table.value_columns(layouts.as_spelt(variables, table.others))
        covariates = found.set_axis(layouts.listed(variables), axis=1)
    table.note(f"Covariates: {covariates.shape[1]:,} ({checks.some(covariates)}).")
    return table.finish(covariates.set_axis(index).sort_index())


def _read_keys(table: Table) -> pd.DataFrame:
    """What each row is about: its area, and its year and disease if the file has them."""
    label = "area" if "area" in table else table.others.pop(0)
    keys = pd.DataFrame({"area": table.ids(label)})
    if "year" in table:
        years = layouts.year_numbers(table.ids("year"))
        table.refuse("year", years.isna(), "this is not a year such as 2013 or 2013/14.")
        keys.insert(0, "year", years.astype(int))
    if "disease" in table:
        keys["disease"] = layouts.read_names(table, "disease")
        checks.require_size("diseases", keys["disease"].nunique(), MAX_DISEASES)
    mend = "Keep one, or name the columns that tell them apart ('year', 'disease') with columns=."
    layouts.require_distinct(table, keys, mend)
    return keys


def _read_figures(
    table: Table, keys: pd.DataFrame, diseases: Sequence[str] | None, taken: set[str], codes: bool
) -> pd.DataFrame:
    years = layouts.year_numbers(pd.Series(table.others, table.others, dtype=str)).dropna()
    if table.layout == LONG:
        values = table.numbers("value", codes)
    elif len(years) and "year" not in table:
        checks.refuse_any(
            years[years.duplicated()].astype(int), f"{table.source} has two columns for"
        )
        by_year = table.number_columns(years.index, codes).set_axis(years.astype(int), axis=1)
        values = by_year.rename_axis(columns="year").stack()
        keys = keys.loc[values.index.get_level_values(0)].assign(
            disease=lambda k: k.get("disease", "value")
        )
        keys.insert(0, "year", values.index.get_level_values("year"))
    elif "disease" in table:
        raise table.error(
            None, None, 'it has no column \'value\'. Say which, as in columns={"value": "..."}.'
        )
    else:
        names = [n for n in [*table.others, "value"] if n in table and name_key(n) not in taken]
        checks.require_size("diseases", len(diseases or names), MAX_DISEASES)
        return _by_area(layouts.measured_columns(table, names, diseases, codes), keys)
    return layouts.keep_columns(table, _by_area(values, keys), diseases)


def _read_beside(
    table: Table, keys: pd.DataFrame, outcomes: pd.DataFrame, column: Column
) -> pd.DataFrame:
    """A column of precision, or one for each disease, shaped like the outcomes."""
    if "year" in outcomes.index.names and "year" not in keys:
        raise table.error(None, None, "precision needs a row for each year, not a column.")
    names = column if isinstance(column, Mapping) else dict.fromkeys(outcomes, column)
    checks.refuse_any(
        outcomes.columns.difference(list(names)),
        f"{table.source}: no precision is named for",
        "Choose with diseases=.",
    )
    cells = layouts.measured_columns(table, table.others, sorted(set(names.values())), codes=False)
    if table.layout == LONG:
        found = {name: _by_area(cells[name], keys) for name in cells}
        return outcomes.apply(lambda figures: found[names[figures.name]][figures.name])
    return _by_area(pd.DataFrame({disease: cells[names[disease]] for disease in outcomes}), keys)


def _by_area(values: pd.DataFrame | pd.Series, keys: pd.DataFrame) -> pd.DataFrame:
    """Index wide or long values by their keys, with one column for each disease."""
    values = values.set_axis(keys.set_index(list(keys)).index)
    wide = values.unstack("disease") if "disease" in keys else values
    return wide.sort_index().rename_axis(columns="disease")
