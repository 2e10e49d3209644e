"""Compiled loops over a log of cascades."""

import numpy as np
from numba import njit

from helpers.cascades.data.checking import Floats, Ints


@njit(cache=True)
def active_pairs(
    first_event: Ints, person: Ints, first_arc: Ints, source: Ints, pairs: Ints
) -> int:
    """Find the arcs, sorted by target, whose two ends are both active in a cascade.

    Fills `pairs`, as far as it has room, with the source's event, the target's event and the
    arc, in the order of the target's event. Returns their number.
    """
    event_of = np.full(len(first_arc) - 1, -1)
    n_pairs = 0
    for cascade in range(len(first_event) - 1):
        first, stop = first_event[cascade], first_event[cascade + 1]
        for event in range(first, stop):
            event_of[person[event]] = event
        for event in range(first, stop):
            for arc in range(first_arc[person[event]], first_arc[person[event] + 1]):
                if event_of[source[arc]] < first:
                    continue
                if n_pairs < len(pairs):
                    pairs[n_pairs, 0] = event_of[source[arc]]
                    pairs[n_pairs, 1] = event
                    pairs[n_pairs, 2] = arc
                n_pairs += 1
    return n_pairs


@njit(cache=True)
def count_resisted(first_event: Ints, person: Ints, first_arc: Ints, target: Ints) -> int:
    """Count how often someone with an active neighbour stayed inactive. Arcs are by source."""
    last_met = np.full(len(first_arc) - 1, -1)
    count = 0
    for cascade in range(len(first_event) - 1):
        events = range(first_event[cascade], first_event[cascade + 1])
        for event in events:
            last_met[person[event]] = cascade
        for event in events:
            for arc in range(first_arc[person[event]], first_arc[person[event] + 1]):
                count += last_met[target[arc]] != cascade
                last_met[target[arc]] = cascade
    return count


@njit(cache=True)
def count_followers(
    time: Floats, earlier: Ints, later: Ints, min_delay: float, max_delay: float
) -> int:
    """Count the events that come after a neighbour's, within the allowed delay."""
    follows, count = np.full(len(time), 0), 0
    for pair in range(len(later)):
        delay = time[later[pair]] - time[earlier[pair]]
        # After a shuffle no processor can foresee these, so there is no branch.
        follows[later[pair]] |= (delay > 0) & (min_delay <= delay) & (delay <= max_delay)
    for event in range(len(time)):
        count += follows[event]
    return count


@njit(cache=True)
def shuffle_within(values: Floats, first: Ints, uniform: Floats) -> None:
    """Shuffle each run of `values` in place (Fisher and Yates)."""
    for run in range(len(first) - 1):
        for i in range(first[run] + 1, first[run + 1]):
            j = first[run] + int(uniform[i] * (i - first[run] + 1))
            values[i], values[j] = values[j], values[i]
