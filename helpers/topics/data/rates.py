"""Yearly evolution rates, the outcome that the paper predicts."""

import pandas as pd

from helpers import InputError
from helpers.reports import attach_report, counted
from helpers.topics.data.checking import check_by_year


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
