"""Yearly evolution rates, the outcome that the paper predicts."""

import pandas as pd

from helpers import InputError
from helpers.reports import attach_report, counted
from helpers.topics.data.checking import check_by_year, refuse_cells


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
    >>> import pandas as pd
    >>> from helpers import topics
    >>> table = pd.DataFrame({"year": [2012, 2013], "area": "A", "asthma": [4.0, 5.0]})
    >>> topics.evolution_rates(table.set_index(["year", "area"])).loc[2013].to_dict()
    {'asthma': {'A': 0.25}}
    """
    prevalence = check_by_year(prevalence, "prevalence").sort_index()
    refuse_cells(
        prevalence < 0,
        "prevalence",
        "negative. If that is a code for a missing value, read the file with missing=",
    )
    years = prevalence.index.get_level_values("year")
    now = prevalence[years.isin(years + 1)]
    if now.empty:
        raise InputError(f"Evolution rates need two years in a row, not {years.unique().tolist()}.")
    before = prevalence.rename(lambda year: year + 1, level="year").reindex(now.index)
    rates = ((now - before) / before.where(before > 0)).set_axis(now.index.remove_unused_levels())
    undefined = {
        "Left missing because one of the two years is missing": (now + before).isna().sum().sum(),
        "Left missing because last year's prevalence is zero": now[before == 0].count().sum(),
    }
    first = f"Evolution rates: {rates.count().sum():,}, for {rates.index.unique('year').tolist()}."
    return attach_report(rates, [first, *counted(undefined)])
