"""The BIC of a Gaussian family, and of every family with one parent more or less."""

from typing import NamedTuple

import numpy as np

from helpers.bayesnet._compiling import inner_loop

SMALLEST_VARIANCE = 1e-10


class Correlations(NamedTuple):
    """What a regression needs. Node i owns the columns ``first[i]:first[i + 1]``."""

    n_rows: int
    first: np.ndarray
    correlation: np.ndarray
    swept: np.ndarray  # scratch, as are the rest
    variance: np.ndarray
    columns: np.ndarray


@inner_loop
def _sweep(swept: np.ndarray, variance: np.ndarray, columns: np.ndarray, at: int) -> None:
    """Regress every column on the column ``at``. Only the rows of ``columns`` are kept up."""
    pivot, inverse = swept[at], 1 / max(variance[at], SMALLEST_VARIANCE)
    for k in range(len(columns)):
        if columns[k] != at:
            row = swept[columns[k]]
            slope = row[at] * inverse
            for column in range(len(variance)):
                row[column] -= slope * pivot[column]
            row[at] = slope
    for column in range(len(variance)):
        variance[column] -= pivot[column] * pivot[column] * inverse
        pivot[column] *= inverse
    variance[at] = -inverse


def score_toggles(
    statistics: Correlations, family: np.ndarray, discount: np.ndarray, scores: np.ndarray
) -> None:
    """Turn each toggle in ``scores`` into its BIC. ``family`` lists the parents, then the child.

    Once the parents are swept out, one more sweep would add any column or remove it: a swept
    column has a negative ``variance``, so one formula does both.
    """
    n_rows, first, correlation, swept, variance, columns = statistics
    width, size, n_parameters = first[len(scores)], 0, 2.0
    for k in range(len(family) - 1):
        for column in range(first[family[k]], first[family[k] + 1]):
            columns[size] = column
            size += 1
            n_parameters += discount[family[k]]
    own, n_swept = first[family[-1]], size
    columns[size] = own
    size += 1
    # A category's dummies are added together, which needs their rows too.
    for node in range(len(scores) if width > len(scores) else 0):
        if first[node + 1] - first[node] > 1 and scores[node] > 0:
            for column in range(first[node], first[node + 1]):
                columns[size] = column
                size += 1
    for k in range(size):
        source, row = correlation[columns[k]], swept[columns[k]]
        for column in range(width):
            row[column] = source[column]
    for column in range(width):
        variance[column] = 1.0
    for k in range(n_swept):
        _sweep(swept, variance[:width], columns[:size], columns[k])
    cost, with_child = np.log(n_rows) / 2, swept[own]
    for node in range(len(scores)):
        if np.isfinite(scores[node]):
            sign, left, end = scores[node], variance[own], first[node + 1]
            for column in range(first[node], end if sign else 0):
                inverse = sign / max(sign * variance[column], SMALLEST_VARIANCE)
                left -= with_child[column] * with_child[column] * inverse
                for later in range(column + 1, end):
                    slope = swept[column, later] * inverse
                    with_child[later] -= slope * with_child[column]
                    variance[later] -= slope * swept[column, later]
                    for other in range(later + 1, end):
                        swept[later, other] -= slope * swept[column, other]
            penalty = cost * (n_parameters + sign * discount[node] * (end - first[node]))
            scores[node] = -0.5 * n_rows * np.log(max(left, SMALLEST_VARIANCE)) - penalty
