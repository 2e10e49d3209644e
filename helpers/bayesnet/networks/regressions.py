"""The two costly steps of a Gaussian network: each row's gaps given its answers, and BIC."""

import numpy as np

from helpers.bayesnet.networks.compiling import kernel

# As a share of a column's variance. It keeps collinear columns solvable.
SMALLEST_VARIANCE = 1e-10
CELLS_AT_A_TIME = 2**22  # 32 MB


def condition(
    gaps: np.ndarray, pull: np.ndarray, precision: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean of each gap given the rest of its row; the doubt; and each row's log det C.

    A row's gaps have the covariance C, the inverse of their block of ``precision``. Their mean is C
    times ``pull``, the gradient of the log density where they hold zero. The doubt is the weighted
    sum of all the C. Rows with equally many gaps are worked together, and neighbours with the same
    gaps share one C.
    """
    means, doubt, log_det = np.zeros(gaps.shape), np.zeros(precision.size), np.zeros(len(gaps))
    n_gaps = gaps.sum(axis=1)
    for size in np.unique(n_gaps[n_gaps > 0]):
        alike = np.flatnonzero(n_gaps == size)
        for rows in np.array_split(alike, 1 + len(alike) * size**2 // CELLS_AT_A_TIME):
            missing = gaps[rows].nonzero()[1].reshape(-1, size)
            is_new = np.diff(missing, axis=0, prepend=-1).any(axis=1)
            pattern = is_new.cumsum() - 1
            block = missing[is_new, :, None] * len(precision) + missing[is_new, None]
            covariance = np.linalg.inv(precision.take(block))
            cells = rows[:, None], missing
            means[cells] = np.matvec(covariance[pattern], pull[cells])
            log_det[rows] = np.linalg.slogdet(covariance)[1][pattern]
            weighted = covariance * np.bincount(pattern, weight[rows])[:, None, None]
            doubt += np.bincount(block.ravel(), weighted.ravel(), len(doubt))
    return means, doubt.reshape(precision.shape), log_det


@kernel
def regression_bics(
    correlation: np.ndarray,
    first: np.ndarray,
    n_rows: int,
    family: np.ndarray,
    wanted: np.ndarray,
    discount: np.ndarray,
    bics: np.ndarray,
    columns: np.ndarray,
    root: np.ndarray,
) -> None:
    """BIC = -n/2 log(unexplained variance) - log(n)/2 x slopes, for each toggle of a family.

    Node i owns the columns ``first[i]:first[i + 1]``. With the child listed last, its unexplained
    variance is the square of the last entry of the correlations' Cholesky factor, ``root``.
    """
    child, columns[0] = family[-1], -1
    for node in range(len(wanted)):
        bics[node] = -np.inf
        if not wanted[node] and node != child:
            continue
        # List the columns: the parents but this node, this node if it is new, and the child.
        # The first n_kept are those of the last list, so their rows of the factor still hold.
        size, n_kept, slopes, listed = 0, 0, 0.0, node == child
        for k in range(len(family) + 1):
            member = family[k] if k < len(family) - 1 else (child if k == len(family) else node)
            if k < len(family) and member == node and (listed or k < len(family) - 1):
                listed = True
                continue
            for column in range(first[member], first[member + 1]):
                n_kept += n_kept == size and columns[size] == column
                columns[size], size = column, size + 1
                slopes += discount[member] * (member != child)
        for i in range(n_kept, size):
            for j in range(i + 1):
                left = correlation[columns[i], columns[j]]
                for k in range(j):
                    left -= root[i, k] * root[j, k]
                root[i, j] = left / root[j, j] if j < i else np.sqrt(max(left, SMALLEST_VARIANCE))
        bics[node] = -n_rows * np.log(root[size - 1, size - 1]) - np.log(n_rows) / 2 * slopes
