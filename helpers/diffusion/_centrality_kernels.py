"""Betweenness and closeness from one breadth-first search per pupil (Brandes's algorithm)."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True, error_model="numpy")
def path_centralities(first_arc: np.ndarray, follower: np.ndarray) -> np.ndarray:
    """Row 0: shortest paths through each pupil. Row 1: closeness to those she can reach.

    Closeness is scaled by the share of the class reached, so that it stays comparable when the
    network is in pieces. Both arguments are unsigned, which spares every look-up a test of sign.
    """
    n_pupils = len(first_arc) - 1
    result = np.zeros((2, n_pupils))
    unseen = n_pupils + 1
    queue, distance = np.empty(n_pupils + 1, np.uint32), np.empty(n_pupils, np.uint32)
    # The arcs that lie on a shortest path from the source, nearest first.
    tail, head = np.empty(len(follower), np.uint32), np.empty(len(follower), np.uint32)
    paths, dependency = np.zeros(n_pupils), np.zeros(n_pupils)
    for pupil in range(n_pupils):
        distance[pupil] = unseen
    for source in range(n_pupils):
        queue[0], distance[source], paths[source] = source, 0, 1.0
        visited, reached, n_arcs, total_distance = 0, 1, 0, 0
        while visited < reached:
            pupil = queue[visited]
            visited += 1
            total_distance += distance[pupil]
            further = distance[pupil] + 1
            for arc in range(first_arc[pupil], first_arc[pupil + 1]):
                # Always write, and count only what is to be kept: the processor cannot
                # foresee these tests, and an `if` that it guesses wrong is dear.
                onward = follower[arc]
                known = distance[onward]
                queue[reached], tail[n_arcs], head[n_arcs] = onward, pupil, onward
                reached += known > further
                n_arcs += known >= further
                distance[onward] = min(known, further)
        for arc in range(n_arcs):
            paths[head[arc]] += paths[tail[arc]]
        for arc in range(n_arcs - 1, -1, -1):
            pupil, onward = tail[arc], head[arc]
            dependency[pupil] += paths[pupil] / paths[onward] * (1.0 + dependency[onward])
        dependency[source] = 0.0
        if reached > 1:
            result[1, source] = (reached - 1) * (reached - 1) / (total_distance * (n_pupils - 1))
        for place in range(reached):
            pupil = queue[place]
            result[0, pupil] += dependency[pupil]
            distance[pupil], paths[pupil], dependency[pupil] = unseen, 0.0, 0.0
    return result
