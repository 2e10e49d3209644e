"""Normal scores, which stop a few extreme answers from deciding the graph."""

import numpy as np
from scipy import special

MAX_SKEWNESS = 1.0
MAX_EXCESS_KURTOSIS = 3.0


def skewed_columns(values: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """Which candidates are lopsided or have outliers. Two-valued columns have nothing to gain."""
    skewed = np.zeros(len(candidates), dtype=bool)
    for node in np.flatnonzero(candidates):
        column = values[:, node]
        column = column[~np.isnan(column)]
        if len(column) < 3:
            continue
        centred = column - column.sum() / len(column)
        squares = centred * centred
        variance = squares.sum() / len(column)
        lopsided = abs(squares @ centred) > MAX_SKEWNESS * len(column) * variance**1.5
        heavy = squares @ squares > (3 + MAX_EXCESS_KURTOSIS) * len(column) * variance**2
        skewed[node] = (lopsided or heavy) and len(np.unique(column)) > 2
    return skewed


def with_normal_scores(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Replace the marked columns by the normal quantiles of their ranks. Ties share a rank."""
    values = values.copy()
    for node in np.flatnonzero(columns):
        seen = ~np.isnan(values[:, node])
        _, which, counts = np.unique(values[seen, node], return_inverse=True, return_counts=True)
        values[seen, node] = special.ndtri((counts.cumsum() - counts / 2) / seen.sum())[which]
    return values
