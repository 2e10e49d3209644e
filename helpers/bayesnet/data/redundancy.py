"""Find a column that is an exact function of others, such as a copy or a total."""

import numpy as np

from helpers import checks
from helpers.bayesnet.data.layout import MIN_ROWS, Layout, pairwise_correlations
from helpers.errors import InputError

# The share of a variance that rounding to two decimals can leave unexplained. Height measured
# twice (r = 0.9998) leaves four times as much.
ROUNDING_NOISE = 1e-4
SPARE_ROWS = 10  # beyond the number of slopes, which can fit as many rows exactly
MOST_SUSPECTS = 20  # bounds the time; the check after the fit sees the rest


def check_no_exact_function(
    values: np.ndarray, layout: Layout, parents: np.ndarray | None = None
) -> None:
    """Refuse a column that others determine: its arcs would be arithmetic, not findings.

    Before a fit this looks at the correlations; after one, at each column and its ``parents``.
    """
    if parents is not None:
        families = [(child, np.flatnonzero(row)) for child, row in enumerate(parents) if row.any()]
    else:
        families = [] if layout.discrete else _suspects(values, layout)
    columns = np.ascontiguousarray(values.T)
    for child, others in families:
        block = columns[[*others, child]]
        block = block[:, ~np.isnan(block).any(axis=0)]
        if layout.discrete:
            causes = others if _is_lookup(block.astype(int)) else others[:0]
        else:
            causes = others[_linear_causes(block, layout.n_levels[others])]
        if len(causes):
            raise InputError(
                f"survey, column {layout.names[child]!r}: it is an exact function of "
                f"{checks.some([layout.names[node] for node in causes], 8)}, such as a copy or a "
                "total. Drop one of these columns."
            )


def _suspects(values: np.ndarray, layout: Layout) -> list[tuple[int, np.ndarray]]:
    """Relations that a search can miss, seen as directions in which the scores hardly vary."""
    scores = np.flatnonzero(layout.n_levels == 0)
    table = values[:, scores]
    complete = table[~np.isnan(table).any(axis=1)]
    # Correlations from different rows for each pair are rougher, so small weights are noise.
    table, least = (complete, 0.01) if len(complete) >= len(scores) + MIN_ROWS else (table, 0.1)
    variances, directions = np.linalg.eigh(pairwise_correlations(table) + np.eye(len(scores)))
    suspects = []
    for weights in np.abs(directions.T[variances < 0.05][:MOST_SUSPECTS]):
        involved = np.argsort(-weights)[: (weights > least * weights.max()).sum()]
        suspects.append((scores[involved[0]], np.sort(scores[involved[1:]])))
    return suspects


def _linear_causes(block: np.ndarray, n_levels: np.ndarray) -> np.ndarray:
    """Which of the earlier rows determine the last; none, if they leave some of it unexplained."""
    terms = [
        (at, row if count == 0 else row == level)
        for at, (row, count) in enumerate(zip(block[:-1], n_levels, strict=True))
        for level in range(1, max(count, 2))
    ]
    # Where nearly all give one answer, such as zero, the few others can match by chance.
    n_unusual = block.shape[1] - np.unique_counts(block[-1]).counts.max(initial=0)
    if n_unusual < len(terms) + SPARE_ROWS or not terms:
        return np.array([], dtype=int)
    centred = np.array([*(row for _, row in terms), block[-1]])
    centred -= centred.mean(axis=1, keepdims=True)
    centred /= np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-150)
    moments = centred @ centred.T
    slopes = np.linalg.solve(moments[:-1, :-1] + 1e-9 * np.eye(len(terms)), moments[-1, :-1])
    if 1 - slopes @ moments[-1, :-1] > ROUNDING_NOISE:
        return np.array([], dtype=int)
    # Rounding moves a value by at most half the step between its column's neighbouring values.
    steps = np.array([np.diff(np.unique(row)).min(initial=1) for row in centred])
    allowance = np.abs(np.append(slopes, 1)) @ steps + 1e-5 * np.ptp(centred[-1])
    exact = np.ptp(centred[-1] - slopes @ centred[:-1]) <= allowance
    return np.unique(np.array([at for at, _ in terms])[exact & (np.abs(slopes) > 0.01)])


def _is_lookup(block: np.ndarray) -> bool:
    """Do the earlier rows fix the last, in too many people for that to be chance?"""
    if block.shape[1] < MIN_ROWS or block.shape[1] - np.bincount(block[-1]).max() < MIN_ROWS:
        return False
    shape = block.max(axis=1) + 1
    cells = np.flatnonzero(np.bincount(np.ravel_multi_index(tuple(block), tuple(shape))))
    configurations = cells // shape[-1]
    return bool(np.diff(configurations).all()) and len(cells) <= block.shape[1] / 5
