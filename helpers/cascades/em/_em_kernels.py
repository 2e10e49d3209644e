"""EM for a probability on every arc.

An activation's possible parents are all arcs into one receiver, so each receiver's arcs are a
problem of their own. Activations and arcs are sorted by receiver.
"""

import numpy as np
from numba import njit

from helpers.cascades.data.checking import Floats, Ints

# Many probabilities fall towards zero, and arithmetic on the tiniest floats is very slow.
_FLOOR = 1e-100


@njit(cache=True)
def fit_each_receiver(
    first_activation: Ints,
    start: Ints,
    arc: Ints,
    first_arc: Ints,
    tries: Floats,
    probability: Floats,
    one_parent: bool,
    max_iter: int,
    tol: float,
) -> tuple[int, bool]:
    """Update `probability` in place. Returns the most rounds taken, and whether all converged.

    With `one_parent` the responsibilities of an activation add up to one (Eq. 8 of the paper).
    Otherwise each is the chance that the arc fired, given that at least one did (Saito).
    """
    # The sum of an arc's responsibilities, divided by its probability.
    credit = np.zeros(len(probability))
    most_rounds, converged = 0, True
    for receiver in range(len(first_arc) - 1):
        rounds, change = 0, np.inf
        while rounds < max_iter and change >= tol:
            for activation in range(first_activation[receiver], first_activation[receiver + 1]):
                total = 0.0
                for i in range(start[activation], start[activation + 1]):
                    # 1 - prod(1 - p), built up in a form that loses nothing when p is tiny.
                    total += probability[arc[i]] * (1.0 if one_parent else 1.0 - total)
                share = 1 / total
                for i in range(start[activation], start[activation + 1]):
                    credit[arc[i]] += share
            rounds, change = rounds + 1, 0.0
            for own in range(first_arc[receiver], first_arc[receiver + 1]):
                new = min(max(probability[own] * credit[own] / tries[own], _FLOOR), 1.0)
                change = max(change, abs(new - probability[own]))
                probability[own], credit[own] = new, 0.0
        most_rounds, converged = max(most_rounds, rounds), converged and change < tol
    return most_rounds, converged
