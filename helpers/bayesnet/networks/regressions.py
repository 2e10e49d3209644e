"""The two loops of a Gaussian network: each row's gaps given its answers, and a family's BIC."""

import numpy as np

from helpers.bayesnet.networks.compiling import inner_loop, kernel

# As a share of a column's variance. It keeps collinear columns solvable.
SMALLEST_VARIANCE = 1e-10


@inner_loop
def _invert(matrix: np.ndarray, size: int) -> float:
    """Invert the top left of a matrix in place (Gauss-Jordan). Returns its log determinant."""
    log_determinant = 0.0
    for k in range(size):
        pivot = matrix[k, k]
        log_determinant, matrix[k, k] = log_determinant + np.log(pivot), 1.0
        for j in range(size):
            matrix[k, j] /= pivot
        for i in range(size):
            if i != k:
                factor, matrix[i, k] = matrix[i, k], 0.0
                for j in range(size):
                    matrix[i, j] -= factor * matrix[k, j]
    return log_determinant


@kernel
def condition(
    table: np.ndarray,
    gaps: np.ndarray,
    pull: np.ndarray,
    precision: np.ndarray,
    weight: np.ndarray,
    doubt: np.ndarray,
    log_determinants: np.ndarray,
    missing: np.ndarray,
    covariance: np.ndarray,
) -> None:
    """Fill the gaps of ``table``, which hold zero, with their means given the rest of the row.

    The gaps' covariance C is the inverse of their block of ``precision``, and their mean is C
    times ``pull``, the gradient of the log density. Each row adds C to ``doubt``, by its weight.
    Neighbouring rows with the same gaps share one C. The last two arrays are scratch.
    """
    (n_rows, n_columns), latest = table.shape, 0.0
    for row in range(n_rows):
        size, changed = np.int64(0), row == 0
        for column in range(n_columns):
            changed |= gaps[row, column] != gaps[row - 1, column]
            missing[size] = column
            size += gaps[row, column]
        if changed:
            for i in range(size):
                for j in range(size):
                    covariance[i, j] = precision[missing[i], missing[j]]
            latest = -_invert(covariance, size)
        log_determinants[row] = latest
        for i in range(size):
            for j in range(size):
                table[row, missing[j]] += covariance[i, j] * pull[row, missing[i]]
                doubt[missing[i], missing[j]] += weight[row] * covariance[i, j]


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
