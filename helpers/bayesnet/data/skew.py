"""Normal scores, which stop a few extreme answers from deciding the graph."""

import numpy as np
import pandas as pd
from scipy import special

# The usual rules of thumb for a column that is far from normal.
MAX_SKEWNESS, MAX_EXCESS_KURTOSIS = 1.0, 3.0


def skewed_columns(values: np.ndarray) -> np.ndarray:
    """Which columns are lopsided or have outliers. Two-valued ones have nothing to gain."""
    table = pd.DataFrame(in_unit_range(values))
    far = (table.skew().abs() > MAX_SKEWNESS) | (table.kurt() > MAX_EXCESS_KURTOSIS)
    return far.to_numpy() & ((table > 0) & (table < 1)).to_numpy().any(axis=0)


def in_unit_range(values: np.ndarray) -> np.ndarray:
    """Each column from 0 to 1. pandas would take the moments of tiny units for rounding error."""
    above = values - np.fmin.reduce(values)
    return above / np.fmax.reduce(above, initial=1e-100)


def percentiles(values: np.ndarray) -> np.ndarray:
    """Each answer's rank in its column, between 0 and 1. Ties share a rank."""
    table = pd.DataFrame(values)
    return ((table.rank() - 0.5) / table.count()).to_numpy()


def with_normal_scores(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Replace the marked columns by the normal quantiles of their ranks."""
    values = values.copy()
    values[:, columns] = special.ndtri(percentiles(values[:, columns]))
    return values
