"""The Gaussian E-step: the distribution of each row's gaps, given the rest of the row."""

import numpy as np

from helpers.bayesnet._compiling import Whole, entry_point, inner_loop


@inner_loop
def _extend(precision: np.ndarray, gaps: np.ndarray, root: np.ndarray, depth: Whole) -> None:
    """Add one row to ``root``, the inverse Cholesky factor of the gaps' precision."""
    column = gaps[depth]
    pivot = precision[column, column]
    for k in range(depth):
        root[depth, k] = 0.0
    for j in range(depth):
        value = 0.0
        for k in range(j + 1):
            value += root[j, k] * precision[column, gaps[k]]
        pivot -= value * value
        for k in range(j + 1):
            root[depth, k] -= value * root[j, k]
    root[depth, depth] = 1.0
    scale = 1 / np.sqrt(max(pivot, 1e-14 * precision[column, column]))
    for k in range(depth + 1):
        root[depth, k] *= scale


@entry_point
def condition(
    table: np.ndarray,
    pull: np.ndarray,
    precision: np.ndarray,
    gap_start: np.ndarray,
    gap_column: np.ndarray,
    weight: np.ndarray,
    noise: np.ndarray,
    spread: np.ndarray,
    half_log_det: np.ndarray,
    gaps: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Fill the gaps of ``table`` in place with conditional means, or with draws given ``noise``.

    ``pull`` is the gradient of the log density while the gaps hold zero. The other arrays
    come in as zeros. ``spread`` gets the weighted sum of the conditional covariances, and
    ``half_log_det`` half the log determinant of each row's.

    Rows come sorted by their gaps, last wave first. So people who left at the same wave share the
    leading rows of one factorisation, and only their few other gaps cost anything.
    """
    n_rows, n_columns = table.shape
    filled, pending, log_pivots, root = scratch[0], scratch[1], scratch[2], scratch[3:]
    depth = np.int64(0)
    for row in range(n_rows + 1):
        first = gap_start[row]
        n_gaps = gap_start[row + 1] - first if row < n_rows else 0
        shared = 0
        while shared < min(depth, n_gaps) and gaps[shared] == gap_column[first + shared]:
            shared += 1
        while depth > shared:  # each row of the factor is counted once, for all who used it
            for i in range(depth):
                scaled = pending[depth] * root[depth - 1, i]
                for j in range(i + 1):
                    spread[gaps[i], gaps[j]] += scaled * root[depth - 1, j]
            pending[depth - 1] += pending[depth]
            pending[depth] = 0.0
            depth -= 1
        if n_gaps == 0:
            continue
        while depth < n_gaps:
            gaps[depth] = gap_column[first + depth]
            _extend(precision, gaps, root, depth)
            log_pivots[depth + 1] = log_pivots[depth] + np.log(root[depth, depth])
            depth += 1
        pending[depth] += weight[row]
        half_log_det[row] = log_pivots[depth]
        for j in range(depth):
            value = noise[first + j] if len(noise) else 0.0
            filled[j] = 0.0
            for k in range(j + 1):
                value += root[j, k] * pull[row, gaps[k]]
            for k in range(j + 1):
                filled[k] += value * root[j, k]
        for j in range(depth):
            table[row, gaps[j]] = filled[j]
    for i in range(n_columns):
        for j in range(i):
            spread[i, j] = spread[j, i]
