"""The BIC of a discrete family, counted over each person's completions.

``flags`` holds the completions as 0/1 columns. Column 0 is always 1, and node i has the columns
``first[i]:first[i + 1]``, one for each level but its lowest. So adding up the flags of the people
in a cell of a family's table counts every possible new parent at once.
"""

import numpy as np

from helpers.bayesnet.networks.compiling import inner_loop, kernel

MAX_TABLE_CELLS = 2**18  # far more than any survey can fill
# Discounts multiply, and would make a huge table cheaper than the noise that it fits. So a
# parameter always costs at least what it does in Akaike's criterion.
LEAST_COST = 1.0


@kernel
def find_cells(
    levels: np.ndarray, n_levels: np.ndarray, family: np.ndarray, cells: np.ndarray
) -> int:
    """Each completion's cell in a family's table, last member fastest. Returns the table's size.

    Where the child's level is negative, the person has left, and gets one cell beyond the table.
    """
    n_cells = 1
    for member in family:
        kept, size = np.uint32(n_cells > 1), np.uint32(n_levels[member])
        n_cells *= n_levels[member]
        for at in range(len(cells)):
            level = levels[member, at]
            cells[at] = n_cells if level < 0 else cells[at] * size * kept + level
    return n_cells


@kernel
def add_flags(
    cells: np.ndarray, flags: np.ndarray, everyone: np.ndarray, common: int, counts: np.ndarray
) -> None:
    """Add each person's flags to their cell: as one sum, if their completions agree on it.

    The ``common`` cell is skipped, and gets what the others leave of ``everyone``.
    """
    (n_draws, n_people), (n_cells, width) = cells.shape, counts.shape
    for person in range(n_people):
        agree = True
        for draw in range(1, n_draws):
            agree &= cells[draw, person] == cells[0, person]
        for draw in range(cells[0, person] != common if agree else n_draws):
            cell, row = cells[draw, person], np.uint64(0 if agree else 1 + draw)
            for column in range(width):
                counts[cell, column] += flags[row, person, column]
    for column in range(width):
        left = everyone[column]
        for other in range(n_cells):
            left -= counts[other, column]
        counts[common, column] += left


@inner_loop
def _likelihood(
    counts: np.ndarray, x_log_x: np.ndarray, n_own: int, stride: int, n_levels: int
) -> float:
    """The log-likelihood of a table once the parent of that stride and size is summed out."""
    likelihood = 0.0
    for block in range(0, len(counts), stride * n_levels):
        for start in range(block, block + stride, n_own):
            in_all = 0
            for cell in range(start, start + n_own):
                count = 0
                for level in range(n_levels):
                    count += counts[cell + level * stride, 0]
                likelihood, in_all = likelihood + x_log_x[count], in_all + count
            likelihood -= x_log_x[in_all]
    return likelihood


@kernel
def add_x_log_x(
    counts: np.ndarray, first: np.ndarray, x_log_x: np.ndarray, sign: float, sums: np.ndarray
) -> None:
    """For each node, add N log N over its levels within every row of counts."""
    for row in range(len(counts)):
        for node in range(len(sums) if counts[row, 0] else 0):
            lowest, total = np.uint64(counts[row, 0]), 0.0
            for column in range(np.uint64(first[node]), np.uint64(first[node + 1])):
                lowest, total = lowest - counts[row, column], total + x_log_x[counts[row, column]]
            sums[node] += sign * (total + x_log_x[lowest])


@kernel
def table_bics(
    counts: np.ndarray,
    n_levels: np.ndarray,
    x_log_x: np.ndarray,
    cost: float,
    family: np.ndarray,
    wanted: np.ndarray,
    discount: np.ndarray,
    bics: np.ndarray,
) -> None:
    """BIC = log-likelihood - cost x parameters, for each toggle of a family.

    ``bics`` comes in as the log-likelihoods with each node as a further parent.
    """
    child, n_own = family[-1], n_levels[family[-1]]
    price, least = cost * (n_own - 1), LEAST_COST * (n_own - 1) * len(counts) / n_own
    for parent in family[:-1]:
        price *= 1 + (n_levels[parent] - 1) * discount[parent]
    for node in range(len(bics)):
        bics[node] -= max(
            price * (1 + (n_levels[node] - 1) * discount[node]), least * n_levels[node]
        )
        if not wanted[node] or len(counts) * n_levels[node] > MAX_TABLE_CELLS:
            bics[node] = -np.inf
    stride = len(counts)
    for node in family:  # now the removals, and in the child's place the family as it is
        size = 1 if node == child else n_levels[node]
        stride //= size
        if wanted[node] or node == child:
            penalty = max(price / (1 + (size - 1) * discount[node]), least / size)
            bics[node] = _likelihood(counts, x_log_x, n_own, stride, size) - penalty
