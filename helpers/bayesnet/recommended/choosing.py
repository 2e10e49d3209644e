"""Which variables enter a trial's model, where the sample cannot carry them all."""

import numpy as np
from scipy import linalg

# The least that a regression needs; and the usual ten people for a predictor that is optional.
PEOPLE_PER_TERM, PEOPLE_PER_CHOSEN_TERM = 3, 10
# The covariances grow with the square of this, and further variables add next to nothing.
MAX_LATER_VARIABLES = 24


def baseline_terms(terms: np.ndarray, arms: np.ndarray, y: np.ndarray) -> np.ndarray:
    """All the terms; or if they are too many, the few that go most closely with the outcome."""
    seen = ~np.isnan(y).any(axis=1)
    x = np.column_stack([np.ones(len(arms)), arms])[seen]
    if seen.sum() >= PEOPLE_PER_TERM * (x.shape[1] + terms.shape[1]):
        return np.arange(terms.shape[1])
    explained = np.array([_explained(x, y[seen, 0], term[seen]) for term in terms.T])
    best = np.argsort(-explained.round(9), kind="stable")
    return np.sort(best[: seen.sum() // (2 * PEOPLE_PER_CHOSEN_TERM) or 1])


def later_variables(x: np.ndarray, y: np.ndarray, candidates: np.ndarray) -> list[int]:
    """Those that say most about the gaps in ``y``, as many as the sample carries."""
    seen = ~np.isnan(y).any(axis=1)
    worth = np.array([_worth(x, y[:, 0], column, seen) for column in candidates.T])
    room = np.clip((seen.sum() - x.shape[1]) // PEOPLE_PER_CHOSEN_TERM, 1, MAX_LATER_VARIABLES)
    kept: list[int] = []
    for at in np.argsort(-worth.round(9), kind="stable")[: np.count_nonzero(worth)]:
        if len(kept) < room and can_fit(x, np.hstack([y, candidates[:, [*kept, at]]])):
            kept.append(at)
    return sorted(kept)


def can_fit(x: np.ndarray, y: np.ndarray, people_per_x: int = 1) -> bool:
    """A covariance has no best fit unless enough people have all its variables at once."""
    rows = ~np.isnan(y).any(axis=1)
    enough = rows.sum() >= people_per_x * x.shape[1] + PEOPLE_PER_TERM * y.shape[1]
    return enough and all_new(y[rows], x[rows])


def _worth(x: np.ndarray, outcome: np.ndarray, column: np.ndarray, seen: np.ndarray) -> float:
    """The share of the outcome that a column explains, times the gaps that it reaches."""
    rows, gaps = ~np.isnan(column) & seen, ~np.isnan(column) & ~seen
    if not gaps.any() or rows.sum() <= x.shape[1]:
        return 0.0
    # Months in the study, say, set the leavers so far apart that a slope would be extrapolated.
    apart = abs(np.median(column[gaps]) - column[rows].mean()) > 4 * column[rows].std()
    return 0.0 if apart else gaps.sum() * _explained(x[rows], outcome[rows], column[rows])


def _explained(x: np.ndarray, outcome: np.ndarray, column: np.ndarray) -> float:
    """Their squared correlation, given ``x``."""
    pair = np.column_stack([outcome, column])
    left = pair - x @ np.linalg.lstsq(x, pair)[0]
    return (left[:, 0] @ left[:, 1]) ** 2 / max((left**2).sum(axis=0).prod(), 1e-300)


def basis(columns: np.ndarray) -> np.ndarray:
    """Orthonormal columns that span the same space, whatever the units of these."""
    return linalg.orth(columns / np.maximum(np.linalg.norm(columns, axis=0), 1e-150), rcond=1e-7)


def all_new(columns: np.ndarray, given: np.ndarray) -> bool:
    """Whether none of the columns is an exact function of ``given`` and the others."""
    return basis(np.hstack([given, columns])).shape[1] == basis(given).shape[1] + columns.shape[1]
