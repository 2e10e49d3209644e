"""Yearly evolution rates, the outcome that the paper predicts."""

import pandas as pd

from helpers import InputError
from helpers.reports import attach_report, counted
from helpers.topics.checking import check_labelled


def check_by_year(frame: pd.DataFrame, table: str) -> pd.DataFrame:
    """Return a table of numbers that is indexed by year and then area, as floats."""
    frame = check_labelled(frame, table, codes=True)
    if set(frame.index.names) != {"year", "area"}:
        raise InputError(
            f"{table} must be indexed by year and area. Read a file with a 'year' column, or "
            f"use {table}.set_index(['year', 'area'])."
        )
    if not pd.api.types.is_integer_dtype(frame.index.get_level_values("year")):
        raise InputError(f"The years of {table} must be whole numbers, such as 2013.")
    return frame.reorder_levels(["year", "area"])


def evolution_rates(prevalence: pd.DataFrame) -> pd.DataFrame:
    """Each year's relative change: (this year − last year) / last year.

    A rate is missing where either year is, or where last year's prevalence is zero; the report
    counts both. A year that does not follow another in the table has no rates.

    Parameters
    ----------
    prevalence : DataFrame
        By year and area, one column for each disease, as :func:`read_outcomes` gives it.

    Returns
    -------
    DataFrame
        In the same form. ``rates.loc[2013]`` is an area-by-disease table.

    Examples
    --------
    >>> table = pd.DataFrame({"year": [2012, 2013], "area": "A", "asthma": [4.0, 5.0]})
    >>> float(evolution_rates(table.set_index(["year", "area"])).loc[(2013, "A"), "asthma"])
    0.25
    """
    prevalence = check_by_year(prevalence, "prevalence").sort_index()
    negative = (prevalence < 0).stack()
    if negative.any():
        year, area, disease = negative.idxmax()
        raise InputError(
            f"prevalence is negative for '{disease}' in area '{area}' in {year}. If that is a code "
            "for a missing value, name it with missing= when you read the file."
        )
    years = prevalence.index.get_level_values("year")
    present = years.unique()
    now = prevalence[years.isin(present + 1)]
    if now.empty:
        raise InputError(
            f"Evolution rates need two years in a row, but prevalence has {present.tolist()}."
        )
    before = prevalence.rename(lambda year: year + 1, level="year").reindex(now.index)
    rates = (now - before) / before.where(before > 0)
    rates.index = rates.index.remove_unused_levels()

    absent = (now.isna() | before.isna()).to_numpy()
    undefined = {
        "Left missing because one of the two years is missing": absent.sum(),
        "Left missing because last year's prevalence is zero": (
            before.to_numpy()[~absent] == 0
        ).sum(),
    }
    first = f"Evolution rates: {rates.count().sum():,}, for {rates.index.unique('year').tolist()}."
    return attach_report(rates, [first, *counted(undefined)])
