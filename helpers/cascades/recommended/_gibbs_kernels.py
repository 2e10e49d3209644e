"""Gibbs sampling of blocks and of the influence between them.

A success has probability 1 - miss, where miss is (1 - background) times (1 - p) for each
possible parent. The kernels keep every activation's miss up to date, so that moving one person
or one probability costs only the activations that it touches.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from helpers.cascades.data.checking import Floats

# Unsigned, which spares numba a test for negative indices at every look-up.
Positions = NDArray[np.uint32]

# Chances are multiplied, which is far cheaper than adding logs, until they near underflow.
_FLUSH = 1e-200
_TINY = 1e-12


class Layout(NamedTuple):
    """Exposures indexed by person. Activations are sorted by receiver."""

    first_received: Positions  # by person, into the activations
    first_parent: Positions  # by person, into parent and activation
    parent: Positions
    activation: Positions
    first_sent: Positions  # by person, into sent and sent_to
    sent: Positions  # the activations of which the person is a possible parent
    sent_to: Positions
    first_failure: Positions  # by person, into the three arrays below
    partner: Positions
    outgoing: Positions  # 1 if the person is the arc's source
    failures: Floats


@njit(cache=True, inline="always")
def _receive(
    data: Layout, person: int, own: int, quiet: Floats, block: Positions, stay: Floats, miss: Floats
) -> None:
    """Work out the miss of each of a person's activations, were she in block `own`."""
    for i in range(data.first_received[person], data.first_received[person + 1]):
        miss[i] = quiet[i]
    for j in range(data.first_parent[person], data.first_parent[person + 1]):
        miss[data.activation[j]] *= stay[block[data.parent[j]], own]


@njit(cache=True, inline="always")
def _times_chance(total: float, product: float, miss: float) -> tuple[float, float]:
    """Multiply ``exp(total) * product`` by the chance of a success."""
    product *= max(1 - miss, _TINY)
    if product < _FLUSH:
        return total + np.log(product), 1.0
    return total, product


@njit(cache=True)
def move_people(
    data: Layout,
    quiet: Floats,
    block: Positions,
    stay: Floats,
    miss: Floats,
    membership: Floats,
    uniform: Floats,
) -> float:
    """Draw each person's block given everyone else's. Returns the entropy of those draws.

    `quiet` is 1 - background by activation, and `stay` is 1 - p by pair of blocks. Each person's
    chances are added to `membership`.
    """
    n_blocks = len(stay)
    log_stay, inverse = np.empty((n_blocks, n_blocks)), np.empty((n_blocks, n_blocks))
    # Loops compile several times faster than NumPy's expressions on arrays.
    for x in range(n_blocks):
        for y in range(n_blocks):
            log_stay[x, y], inverse[x, y] = np.log(stay[x, y]), 1 / stay[x, y]
    size = np.zeros(n_blocks)
    for person in range(len(block)):
        size[block[person]] += 1
        _receive(data, person, block[person], quiet, block, stay, miss)
    weight, failed = np.empty(n_blocks), np.zeros((2, n_blocks))
    # For each activation that the person may have caused: its miss without her, and its block.
    without, reached = np.empty(len(miss)), np.empty(len(miss), np.uint32)
    entropy = 0.0
    for person in range(len(block)):
        old = block[person]
        size[old] -= 1
        for j in range(data.first_failure[person], data.first_failure[person + 1]):
            failed[data.outgoing[j], block[data.partner[j]]] += data.failures[j]
        n_sent = 0
        for j in range(data.first_sent[person], data.first_sent[person + 1]):
            reached[n_sent] = block[data.sent_to[j]]
            without[n_sent] = miss[data.sent[j]] * inverse[old, reached[n_sent]]
            n_sent += 1

        best = -np.inf
        # Her own block comes first, while `miss` still holds it.
        for turn in range(n_blocks):
            k = old if turn == 0 else turn - (turn <= old)
            total, product = 0.0, size[k] + 1
            for other in range(n_blocks):
                total += (
                    failed[0, other] * log_stay[other, k] + failed[1, other] * log_stay[k, other]
                )
            if turn:
                _receive(data, person, k, quiet, block, stay, miss)
            for i in range(data.first_received[person], data.first_received[person + 1]):
                total, product = _times_chance(total, product, miss[i])
            for at in range(n_sent):
                total, product = _times_chance(total, product, without[at] * stay[k, reached[at]])
            weight[k] = total + np.log(product)
            best = max(best, weight[k])

        total = mean_log = 0.0
        for k in range(n_blocks):
            log_weight, weight[k] = weight[k] - best, np.exp(weight[k] - best)
            total += weight[k]
            mean_log += weight[k] * log_weight
            failed[0, k] = failed[1, k] = 0.0
        entropy += np.log(total) - mean_log / total
        new, remaining = old, uniform[person]
        for k in range(n_blocks):
            chance = weight[k] / total
            membership[person, k] += chance
            if 0 <= remaining < chance:
                new = k
            remaining -= chance

        block[person] = new
        size[new] += 1
        _receive(data, person, new, quiet, block, stay, miss)
        if new != old:
            for at in range(n_sent):
                miss[data.sent[data.first_sent[person] + at]] = without[at] * stay[new, reached[at]]
    return entropy


@njit(cache=True, inline="always")
def _gather(
    data: Layout, block: Positions, y: int, touched: Positions, count: Positions, failed: Floats
) -> Positions:
    """List, for each block, the activations in block `y` with parents in it, and how many.

    Returns the lengths of the lists. They start at place 1, so that every entry has one before
    it and the loop needs no branch.
    """
    n = np.zeros(len(failed), np.uint32)
    for x in range(len(failed)):
        failed[x], touched[x, 0] = 0.0, touched.shape[1]
    for person in range(len(block)):
        if block[person] != y:
            continue
        for j in range(data.first_failure[person], data.first_failure[person + 1]):
            failed[block[data.partner[j]]] += (1 - data.outgoing[j]) * data.failures[j]
        for j in range(data.first_parent[person], data.first_parent[person + 1]):
            x, i = block[data.parent[j]], data.activation[j]
            again = touched[x, n[x]] == i
            parents = 1 + again * count[x, n[x]]
            n[x] += 1 - again
            touched[x, n[x]], count[x, n[x]] = i, parents
    return n


@njit(cache=True)
def _draw_stay(
    now: float,
    touched: Positions,
    count: Positions,
    failed: float,
    miss: Floats,
    reach: float,
    uniform: Floats,
) -> float:
    """Draw one 1 - p under a uniform prior, by shrinking a window around it (Neal 2003).

    It stays put if the uniform numbers run out, which leaves the posterior as it is.
    """
    level, product, most = failed * np.log(now) + np.log(1 - uniform[0]), 1.0, 0
    before = np.empty(len(touched))
    for at in range(len(touched)):
        before[at], most = miss[touched[at]], max(most, count[at])
        level, product = _times_chance(level, product, before[at])
    level += np.log(product)
    width = min(reach / np.sqrt(1 + len(touched) + failed), 2.0)
    low = now - width * uniform[1]
    low, high = max(low, _TINY), min(low + width, 1.0)
    change = np.empty(most + 1)  # of a miss, by its number of parents
    change[0] = 1.0
    for place in uniform[2:]:
        new = low + (high - low) * place
        for parents in range(most):
            change[parents + 1] = change[parents] * new / now
        total, product = failed * np.log(new), 1.0
        for at in range(len(touched)):
            total, product = _times_chance(total, product, before[at] * change[count[at]])
        if total + np.log(product) >= level:
            for at in range(len(touched)):
                miss[touched[at]] = before[at] * change[count[at]]
            return new
        low, high = (new, high) if new < now else (low, new)
    return now


@njit(cache=True)
def move_influence(
    data: Layout,
    block: Positions,
    stay: Floats,
    miss: Floats,
    reach: float,
    uniform: Floats,
) -> float:
    """Draw every probability given the blocks. Returns the log-likelihood.

    `reach` is the widest step, in units of 1 / sqrt(exposures). `uniform` has a row of random
    numbers for each pair of blocks.
    """
    touched = np.empty((len(stay), len(miss) + 1), np.uint32)
    count, failed = np.empty(touched.shape, np.uint32), np.empty(len(stay))
    total, product = 0.0, 1.0
    for y in range(len(stay)):
        n = _gather(data, block, y, touched, count, failed)
        for x in range(len(stay)):
            own, parents = touched[x, 1 : n[x] + 1], count[x, 1 : n[x] + 1]
            stay[x, y] = _draw_stay(stay[x, y], own, parents, failed[x], miss, reach, uniform[x, y])
            total += failed[x] * np.log(stay[x, y])
    for i in range(len(miss)):
        total, product = _times_chance(total, product, miss[i])
    return total + np.log(product)
