"""The fastest NumPy and SciPy we could write for the model, with no checks of their input."""

from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy.sparse import diags_array

#: Looking for frozen scenarios every day costs more than it saves.
CHECK_EVERY = 8
#: Scenarios at a time, so that the arrays stay in the processor's cache.
CHUNK = 1_000


def simulate(
    network: nx.DiGraph, pupils: pd.DataFrame, threshold: float, rate: float, days: int
) -> pd.DataFrame:
    """One run of the whole school, by a sparse product a day."""
    named = nx.to_scipy_sparse_array(network, pupils["pupil"].tolist()).T
    shares = diags_array(1 / np.maximum(named.sum(axis=1), 1e-300)) @ named
    pulls = (shares - diags_array(shares.sum(axis=1))).tocsr()
    unit, environment = pupils["activity"].mean() / 1.53, pupils["environment"].to_numpy()
    up, down = unit * threshold * environment, -unit * threshold / environment
    history = np.empty((days + 1, len(pupils)))
    history[0] = pupils["activity"]
    for day in range(days):
        pull = pulls @ history[day]
        direction = (pull >= up).view(np.int8) - (pull <= down).view(np.int8)
        history[day + 1] = history[day] * (1 + rate * direction)
    return pd.DataFrame(history, columns=pupils["pupil"])


def lottery_gain(
    network: nx.DiGraph, pupils: pd.DataFrame, n_lotteries: int, *settings: Any
) -> float:
    """The mean gain when a fifth of each class is drawn by lot."""
    unit, rng, total = pupils["activity"].mean() / 1.53, np.random.default_rng(0), 0.0
    weights = nx.to_numpy_array(network, pupils["pupil"].tolist()).T
    shares = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
    activity, environment = pupils["activity"].to_numpy() / unit, pupils["environment"].to_numpy()
    for rows in pupils.groupby("group").indices.values():
        chosen = rng.random((1 + n_lotteries, len(rows))).argsort() < round(0.2 * len(rows))
        chosen[0] = False
        starts = activity[rows] * (1 + 0.17 * chosen)
        finals = last_day(shares[np.ix_(rows, rows)], environment[rows], starts, *settings)
        total += (finals[1:] - finals[0]).sum()
    return total * unit / n_lotteries / len(pupils)


def last_day(
    shares: np.ndarray,
    environment: np.ndarray,
    starts: np.ndarray,
    threshold: float,
    rate: float,
    days: int,
) -> np.ndarray:
    """One class, by dense products, dropping frozen runs.

    ``shares`` is pupil x nominee, with rows that sum to 1 or 0.
    """
    pull = shares - np.diag(shares.sum(axis=1))
    # Folding the environment into the thresholds saves two passes a day.
    up, down = (threshold * environment)[:, None], (-threshold / environment)[:, None]
    finals = np.empty_like(starts)
    for first in range(0, len(starts), CHUNK):
        activity = starts[first : first + CHUNK].T.copy()
        live = first + np.arange(activity.shape[1])
        for day in range(days):
            influence = pull @ activity
            direction = (influence >= up).view(np.int8) - (influence <= down).view(np.int8)
            np.multiply(direction, rate, out=influence)
            influence += 1
            activity *= influence
            if day % CHECK_EVERY == 0 and not (moving := direction.any(axis=0)).all():
                finals[live[~moving]] = activity[:, ~moving].T
                activity, live = activity.compress(moving, axis=1), live[moving]
                if not len(live):
                    break
        finals[live] = activity.T
    return finals
