"""Ridge regression of every disease on the lifestyle mixes, tuned by leaving one area out."""

from collections.abc import Iterator

import numpy as np

# From next to none to so much that mixes, which add up to 1, count for nothing.
PENALTIES = 10.0 ** np.arange(-6, 2.1, 0.5)


def known_patterns(outcomes: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the rows and columns of each set of diseases that are known in the same areas."""
    known = ~np.isnan(outcomes)
    for pattern in {column.tobytes(): column for column in known.T}.values():
        yield np.flatnonzero(pattern), np.flatnonzero((pattern == known.T).all(axis=1))


def choose_penalty(features: np.ndarray, outcomes: np.ndarray) -> float:
    """The one penalty with the least leave-one-out error over the known cells."""
    errors = np.zeros(len(PENALTIES))
    for rows, columns in known_patterns(outcomes):
        known = outcomes[np.ix_(rows, columns)]
        left, singular, _ = np.linalg.svd(features[rows], full_matrices=False)
        projected = left.T @ known
        for number, penalty in enumerate(PENALTIES):
            kept = singular**2 / (singular**2 + penalty)
            residual = known - (left * kept) @ projected
            errors[number] += ((residual / (1 - left**2 @ kept)[:, None]) ** 2).sum()
    return float(PENALTIES[errors.argmin()])


def ridge_weights(features: np.ndarray, outcomes: np.ndarray, penalty: float) -> np.ndarray:
    """Feature-by-disease weights, each disease from the areas where it is known."""
    weights = np.empty((features.shape[1], outcomes.shape[1]))
    for rows, columns in known_patterns(outcomes):
        known = features[rows]
        weights[:, columns] = np.linalg.solve(
            known.T @ known + penalty * np.eye(len(weights)),
            known.T @ outcomes[np.ix_(rows, columns)],
        )
    return weights
