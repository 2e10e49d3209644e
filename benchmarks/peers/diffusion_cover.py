"""The greatest reach in one class: by the usual greedy cover, and exactly, by SciPy's milp."""

from collections.abc import Hashable, Iterable

import networkx as nx
import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp


def reach_matrix(network: nx.DiGraph, pupils: Iterable[Hashable]) -> np.ndarray:
    """Target x pupil: whether the first reaches the second."""
    named = nx.to_numpy_array(network, list(pupils)) > 0
    return named | np.eye(len(named), dtype=bool)


def greedy_reach(reaches: np.ndarray, count: int) -> int:
    reached = np.zeros(len(reaches), bool)
    for _ in range(count):
        reached |= reaches[(reaches & ~reached).sum(axis=1).argmax()]
    return int(reached.sum())


def exact_reach(reaches: np.ndarray, count: int) -> int:
    """The unknowns are who is a target, and then who is reached."""
    size = len(reaches)
    is_target = np.repeat([1.0, 0.0], size)
    constraints = [
        LinearConstraint(is_target, count, count),
        LinearConstraint(np.hstack([reaches.T, -np.eye(size)]), lb=0),
    ]
    best = milp(is_target - 1, integrality=is_target, bounds=Bounds(0, 1), constraints=constraints)
    return round(-best.fun)
