"""The strategies that rank pupils by one number, with no simulation."""

from collections.abc import Callable

import networkx as nx
import numpy as np

from helpers.diffusion.data.cohort import Cohort


def _centrality(measure: Callable[[nx.DiGraph], dict], room: Cohort) -> np.ndarray:
    """Arcs run from pupil to nominee here, as networkx measures closeness along incoming paths."""
    scores = measure(nx.from_scipy_sparse_array(room.named, create_using=nx.DiGraph))
    return np.array([scores[pupil] for pupil in range(room.size)], float)


#: Higher is chosen first; NaN is never chosen.
RULES: dict[str, Callable[[Cohort], np.ndarray]] = {
    "bmi": lambda room: room.pupils["bmi"].to_numpy(),
    "vulnerable": lambda room: room.pupils["environment"].to_numpy(),
    "favourable": lambda room: -room.pupils["environment"].to_numpy(),
    "nominated": lambda room: room.named.sum(axis=0),
    "degree": lambda room: np.bincount(np.concatenate(room.named.nonzero()), minlength=room.size),
    "betweenness": lambda room: _centrality(nx.betweenness_centrality, room),
    "closeness": lambda room: _centrality(nx.closeness_centrality, room),
}
