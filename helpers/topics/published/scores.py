"""The paper's measures: its error, both its R², and its binned correlation."""

import numpy as np
import pandas as pd

from helpers import checks
from helpers.topics.data.checking import check_by_area, check_counts, refuse_cells, require_matched


def _squared_errors(
    observed: pd.DataFrame, predicted: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    observed = check_by_area(observed, "observed")
    predicted = check_by_area(predicted, "predicted")
    require_matched(observed.index, "observed", predicted.index, "predicted")
    checks.require_columns(predicted, list(observed.columns), "predicted")
    errors = (observed - predicted.reindex_like(observed)) ** 2
    refuse_cells(errors.isna() & observed.notna(), "predicted", "missing where a value is observed")
    return observed, errors


def mean_squared_error(observed: pd.DataFrame, predicted: pd.DataFrame) -> float:
    """The mean squared error over the cells of ``observed`` that are known.

    Parameters
    ----------
    observed, predicted : DataFrame
        Area by disease, matched by label.

    Returns
    -------
    float

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import topics
    >>> observed = pd.DataFrame({"asthma": [1.0, 3.0]}, index=["A", "B"])
    >>> topics.mean_squared_error(observed, observed + 2)
    4.0
    """
    return float(np.nanmean(_squared_errors(observed, predicted)[1]))


def r2_across_diseases(observed: pd.DataFrame, predicted: pd.DataFrame) -> float:
    """The R² of the paper's Section 4.1: errors against each *area's* mean over the diseases.

    Knowing only that some diseases grow faster than others is enough to score well on it. With
    one disease it is undefined, and NaN.

    Parameters
    ----------
    observed, predicted : DataFrame
        Area by disease, matched by label.

    Returns
    -------
    float

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import topics
    >>> observed = pd.DataFrame({"asthma": [0.0, 0.2], "cancer": [1.0, 0.8]}, index=["A", "B"])
    >>> averages = observed * 0 + observed.mean()
    >>> round(topics.r2_across_diseases(observed, averages), 2)
    0.94
    """
    observed, errors = _squared_errors(observed, predicted)
    spread = np.nansum(observed.sub(observed.mean(axis=1), axis=0) ** 2)
    return float(1 - np.nansum(errors) / spread) if spread > 0 else np.nan


def r2_by_disease(observed: pd.DataFrame, predicted: pd.DataFrame) -> pd.Series:
    """The R² of the paper's Table 3: errors against each *disease's* mean over the areas.

    Only knowing which areas are high and which are low can lift it above zero.

    Parameters
    ----------
    observed, predicted : DataFrame
        Area by disease, matched by label.

    Returns
    -------
    Series
        By disease.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import topics
    >>> observed = pd.DataFrame({"asthma": [1.0, 3.0]}, index=["A", "B"])
    >>> topics.r2_by_disease(observed, observed + 0.5).to_dict()
    {'asthma': 0.75}
    """
    observed, errors = _squared_errors(observed, predicted)
    spread = ((observed - observed.mean()) ** 2).sum()
    return (1 - errors.sum() / spread.where(spread > 0)).rename("r2")


def binned_correlation(
    counts: pd.DataFrame, outcomes: pd.DataFrame, n_bins: int | None = 19
) -> pd.DataFrame:
    """The correlations of the paper's Figure 1a, disease by category.

    For each disease, areas are sorted by their outcome and cut into ``n_bins`` runs, and the
    runs' mean outcomes are correlated with their mean counts. Averaging hides the scatter, so
    the result is far larger than the correlation between areas, which ``n_bins=None`` gives.
    A category or disease that never varies has no correlation, and gets NaN.

    Parameters
    ----------
    counts, outcomes : DataFrame
        Area by category, and area by disease.
    n_bins : int or None

    Returns
    -------
    DataFrame
        Disease by category.

    Examples
    --------
    >>> from helpers import topics
    >>> city = topics.synthetic.make_study(40, 20_000)
    >>> topics.binned_correlation(city.counts, city.outcomes, n_bins=5).shape
    (20, 426)
    """
    counts, outcomes = check_counts(counts), check_by_area(outcomes, "outcomes")
    require_matched(outcomes.index, "outcomes", counts.index, "counts")
    rows = [
        _correlate(rates.dropna().sort_values(), counts, n_bins) for _, rates in outcomes.items()
    ]
    return pd.DataFrame(rows, outcomes.columns.rename("disease"), counts.columns.rename("category"))


def _correlate(rates: pd.Series, counts: pd.DataFrame, n_bins: int | None) -> np.ndarray:
    table = pd.DataFrame(np.column_stack([rates, counts.loc[rates.index]]))
    # This makes a constant column exactly zero, so that rounding lends it no correlation.
    table -= table.min()
    if n_bins is not None:
        checks.require_whole("n_bins", n_bins, 3, len(table))
        # Areas with equal outcomes have no order, so they share their check-ins.
        shared = table.groupby(rates.to_numpy()).transform("mean")
        table = shared.groupby(_runs(len(table), n_bins)).mean()
    standard = (table - table.mean()) / table.std(ddof=0)
    return standard.iloc[:, 1:].mul(standard[0], axis=0).mean().to_numpy()


def _runs(n_areas: int, n_bins: int) -> np.ndarray:
    """Bins by place, longer first: the paper's 567 areas make 18 of 30 and one of 27."""
    runs = np.arange(n_areas) // -(-n_areas // n_bins)
    return runs if runs[-1] == n_bins - 1 else np.arange(n_areas) * n_bins // n_areas
