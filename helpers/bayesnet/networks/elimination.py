"""The discrete E-step: exact inference on each row's gaps, by variable elimination.

A *factor* is a table over some variables, kept in the long array ``values``. Factor f starts at
``start[f]``, and one level of variable v moves ``stride[f, v]`` places in it (0: it does not
depend on v). With p nodes, factor i is node i's own table, and factor p + i is the *message* that
is left when gap i is summed out.
"""

import numpy as np

from helpers.bayesnet.networks.compiling import inner_loop, kernel
from helpers.bayesnet.networks.search import count_paths, topological_order
from helpers.errors import InputError

GAP, GONE = -1, -2  # a cell without a level: one to fill, or one after the person left
# The roles of a row's cells, other than 0. EVIDENCE is an answer with a gap among its parents.
# A gap is HIDDEN if an answer lies somewhere below it; if not it sums to one, and is only drawn.
EVIDENCE, HIDDEN, BARREN = 1, 2, 3
TINY = 1e-60  # a table whose entries are all below this is rescaled, before they underflow
CHEAP = 16  # a table of so few cells is not worth bettering
ROOM = 2**22  # cells, for the tables of one row's gaps: 32 MB


def infer(
    parents: np.ndarray,
    tables: list[np.ndarray],
    codes: np.ndarray,
    n_draws: int,
    shifts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's log-likelihood, and stratified draws of its gaps (node x draw x row).

    ``shifts`` holds a uniform random number for each cell of ``codes``.
    """
    sizes, n_levels = np.array([(table.size, table.shape[1]) for table in tables]).T.copy()
    stride = sizes[:, None] // np.where(parents, n_levels, 1).cumprod(axis=1)
    stride = stride * parents + np.eye(len(parents), dtype=int)
    values = np.empty(sizes.sum() + ROOM)
    fixed = np.concatenate(tables, axis=None, out=values[: sizes.sum()])

    # The answers lead to a place in each table. A family without a gap needs no more than that.
    starts = (np.maximum(codes, 0) @ stride.T.astype(np.float32)).astype(np.int32)
    starts += (sizes.cumsum() - sizes).astype(np.int32)
    gaps, draws = codes < 0, np.repeat(codes.T[:, None], n_draws, axis=1)
    has_gap = gaps @ stride.T.astype(np.float32) > 0
    log_evidence = np.log(fixed).take(starts).sum(axis=1, where=~has_gap)
    if not gaps.any():
        return log_evidence, draws

    order, ancestors = topological_order(parents), (count_paths(parents) != 0).astype(np.float32)
    roles = (has_gap & ~gaps) * np.int8(EVIDENCE) + (codes == GAP) * np.int8(BARREN)
    roles[gaps & (~gaps @ ancestors > 0)] = HIDDEN
    # Every node has one number in each equal slice of [0, 1), in an order of its own.
    strata = np.random.default_rng(0).random((len(order), n_draws)).argsort() / n_draws
    network = n_levels, np.array(order), np.vstack([stride, 0 * stride]), values, len(fixed)
    linked, lists = np.full(stride.shape, -1), np.empty((3, 2 * len(order)), int)
    scratch = linked, np.empty(ROOM + n_draws, np.uint32), lists
    if not _eliminate(*network, roles, starts, strata, shifts, log_evidence, draws, *scratch):
        raise InputError(
            "Some rows have so many linked gaps that exact inference would exhaust the memory. "
            "Set max_parents=2, use fewer levels, or drop the emptiest columns."
        )
    return log_evidence, draws


@inner_loop
def _link(stride: np.ndarray, linked: np.ndarray, gaps: np.ndarray, row: int) -> None:
    """Mark each two gaps of one factor as linked in this row."""
    for one in gaps:
        if stride[one]:
            for other in gaps:
                if stride[other]:
                    linked[one, other] = row


@inner_loop
def _choose(n_levels: np.ndarray, linked: np.ndarray, gaps: np.ndarray, row: int) -> float:
    """Move to the front the gap whose table with its linked gaps is smallest. Returns that size."""
    smallest, choice, at = np.inf, 0, 0
    while at < len(gaps) and smallest > CHEAP:
        size = 1.0
        for other in gaps:
            size *= n_levels[other] if linked[gaps[at], other] == row else 1
        if size < smallest:
            smallest, choice = size, at
        at += 1
    gaps[choice], gaps[0] = gaps[0], gaps[choice]
    return smallest


@kernel
def _eliminate(
    n_levels: np.ndarray,
    order: np.ndarray,
    stride: np.ndarray,
    values: np.ndarray,
    n_fixed: int,
    roles: np.ndarray,
    starts: np.ndarray,
    strata: np.ndarray,
    shifts: np.ndarray,
    log_evidence: np.ndarray,
    draws: np.ndarray,
    linked: np.ndarray,
    places: np.ndarray,
    lists: np.ndarray,
) -> bool:
    """Add each row's open factors to ``log_evidence``, and draw its gaps (node x draw x row).

    ``order`` has parents first. ``starts`` says where a row's answers lead in each node's table,
    within the first ``n_fixed`` values. A gap's uniform numbers are its node's ``strata``, turned
    round by its own entry of ``shifts``. The last three arrays are scratch; ``linked`` holds -1.
    Returns False if some row's tables do not fit in ``values``.
    """
    n_nodes, n_draws = strata.shape
    gaps, live, start = lists[0], lists[1], lists[2]
    for row in range(len(roles)):
        # List the factors; and the gaps in the reverse of the order in which they are drawn.
        n_barren, n_gaps, n_live, free = 0, 0, 0, n_fixed
        for k in range(n_nodes):
            gaps[n_barren] = order[n_nodes - 1 - k]
            n_gaps = n_barren = n_barren + (roles[row, gaps[n_barren]] == BARREN)
        for node in range(n_nodes):
            gaps[n_gaps], live[n_live], start[node] = node, node, starts[row, node]
            n_gaps += roles[row, node] == HIDDEN
            n_live += roles[row, node] == HIDDEN or roles[row, node] == EVIDENCE
        for k in range(n_live):
            _link(stride[live[k]], linked, gaps[n_barren:n_gaps], row)

        for step in range(n_barren, n_gaps):
            left = gaps[step:n_gaps]
            size = _choose(n_levels, linked, left, row)
            if free + 2 * size > len(values):
                return False
            gap, product = left[0], values[free : free + int(size)]
            message, n_own = n_nodes + gap, n_levels[gap]

            # Multiply the factors that hold this gap into one table, in which it varies fastest.
            for cell in range(len(product)):
                product[cell] = 1.0
            for k in range(n_live):
                factor = live[k]
                if factor < 0 or not stride[factor, gap]:
                    continue
                live[k], places[0], done, largest = -1, start[factor], 1, 0.0
                for other in left:
                    stride[message, other] = done // n_own * (linked[gap, other] == row)
                    if linked[gap, other] == row:
                        for cell in range(done * (n_levels[other] - 1)):
                            places[done + cell] = places[cell] + stride[factor, other]
                        done *= n_levels[other]
                for cell in range(len(product)):
                    product[cell] *= values[places[cell]]
                    largest = product[cell] if product[cell] > largest else largest
                if largest < TINY:
                    log_evidence[row] += np.log(largest)
                    for cell in range(len(product)):
                        product[cell] /= largest

            # Its sums over the gap are the message. What remains is P(gap | the gaps left).
            start[gap], start[message] = free, free + len(product)
            free = start[message]
            for first in range(0, len(product), n_own):
                total = 1e-300
                for cell in range(first, first + n_own):
                    total += product[cell]
                for cell in range(first, first + n_own):
                    product[cell] /= total
                values[free], free = total, free + 1
            if len(product) == n_own:
                log_evidence[row] += np.log(values[free - 1])
            else:
                live[n_live], n_live = message, n_live + 1
                _link(stride[message], linked, left[1:], row)

        # Draw the gaps backwards, each given those already drawn.
        for step in range(n_gaps - 1 if n_draws else -1, -1, -1):
            gap = gaps[step]
            factor, scale = (gap, 1) if step < n_barren else (n_nodes + gap, n_levels[gap])
            for draw in range(n_draws):
                places[draw] = start[gap]
            for other in gaps[step + 1 : n_gaps]:
                for draw in range(n_draws if stride[factor, other] else 0):
                    places[draw] += scale * stride[factor, other] * draws[other, draw, row]
            for draw in range(n_draws):
                uniform, level = strata[gap, draw] + shifts[row, gap], 0
                uniform -= uniform >= 1
                for k in range(n_levels[gap] - 1):
                    uniform -= values[places[draw] + k]
                    level += uniform >= 0
                draws[gap, draw, row] = level
    return True
