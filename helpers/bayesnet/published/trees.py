"""A classification tree that lends each gap the answer of a similar person.

The paper's comparison grows some 24,000 such trees. scikit-learn's are over ten times slower on
a few levels, because they sort each column where these only count.
"""

import numpy as np
from numba import njit


@njit(error_model="numpy")
def _best_split(
    codes: np.ndarray, target: int, rows: np.ndarray, n_levels: int, min_leaf: int
) -> tuple[int, int]:
    """The predictor, and its last level to go left, that most reduce the Gini impurity."""
    counts = np.zeros((codes.shape[1], n_levels, n_levels), np.int32)  # predictor, level, class
    for row in rows:
        label = codes[row, target]
        for column in range(codes.shape[1]):
            counts[column, codes[row, column], label] += 1
    totals, best, choice, cut = np.zeros(n_levels), 1e-9, -1, -1
    for label in range(n_levels):
        totals[label] = counts[target, label, label]
        best += totals[label] ** 2 / len(rows)
    for column in range(codes.shape[1]):
        for level in range(n_levels - 1):
            n_left, left, right = 0, 0.0, 0.0
            for label in range(n_levels):
                count = counts[column, level, label]  # by now, of all the levels up to this one
                counts[column, level + 1, label] += count
                n_left, left, right = (
                    n_left + count,
                    left + count * count,
                    right + (totals[label] - count) ** 2,
                )
            if column != target and min_leaf <= n_left <= len(rows) - min_leaf:
                purity = left / n_left + right / (len(rows) - n_left)
                if purity > best:
                    best, choice, cut = purity + 1e-9, column, level
    return choice, cut


@njit
def _partition(codes: np.ndarray, rows: np.ndarray, column: int, cut: int) -> int:
    """Move the rows at or below the cut to the front, and count them."""
    front = 0
    for place in range(len(rows)):
        rows[place], rows[front] = rows[front], rows[place]
        front += codes[rows[front], column] <= cut
    return front


@njit(cache=True)
def choose_donors(
    codes: np.ndarray,
    target: int,
    donors: np.ndarray,
    takers: np.ndarray,
    n_levels: int,
    min_leaf: int,
    uniforms: np.ndarray,
) -> np.ndarray:
    """Grow a tree for ``target`` on the donors, and give each taker a donor from its own leaf.

    ``takers`` is reordered, and the result follows it. Branches without a taker are not grown.
    """
    chosen, branches = np.empty_like(takers), [(0, len(donors), 0, len(takers))]
    while branches:
        start, end, first, last = branches.pop()
        column, cut = -1, -1
        if last > first and end - start >= 2 * min_leaf:
            column, cut = _best_split(codes, target, donors[start:end], n_levels, min_leaf)
        if column < 0:
            for place in range(first, last):
                chosen[place] = donors[start + int(uniforms[place] * (end - start))]
        else:
            middle = start + _partition(codes, donors[start:end], column, cut)
            between = first + _partition(codes, takers[first:last], column, cut)
            branches.append((start, middle, first, between))
            branches.append((middle, end, between, last))
    return chosen
