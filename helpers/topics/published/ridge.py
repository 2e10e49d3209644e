"""Ridge regression of every disease on the lifestyle mixes, tuned by leaving one area out."""

from collections.abc import Iterator

import numpy as np
from sklearn.linear_model import RidgeCV, ridge_regression

# From next to none to so much that mixes, which add up to 1, count for nothing.
PENALTIES = 10.0 ** np.arange(-6, 2.1, 0.5)


def known_patterns(outcomes: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the rows and columns of each set of diseases that are known in the same areas."""
    known = ~np.isnan(outcomes)
    for pattern in {column.tobytes(): column for column in known.T}.values():
        yield np.flatnonzero(pattern), np.flatnonzero((pattern == known.T).all(axis=1))


def choose_penalty(features: np.ndarray, outcomes: np.ndarray) -> float:
    """The one penalty with the least leave-one-out error over the known cells."""
    search = RidgeCV(PENALTIES, fit_intercept=False, store_cv_results=True)
    errors = sum(
        search.fit(features[rows], outcomes[np.ix_(rows, columns)])
        .cv_results_.reshape(-1, len(PENALTIES))
        .sum(axis=0)
        for rows, columns in known_patterns(outcomes)
    )
    return float(PENALTIES[np.argmin(errors)])


def ridge_weights(features: np.ndarray, outcomes: np.ndarray, penalty: float) -> np.ndarray:
    """Feature-by-disease weights, each disease from the areas where it is known."""
    weights = np.empty((features.shape[1], outcomes.shape[1]))
    for rows, columns in known_patterns(outcomes):
        known = outcomes[np.ix_(rows, columns)]
        weights[:, columns] = np.atleast_2d(ridge_regression(features[rows], known, penalty)).T
    return weights
