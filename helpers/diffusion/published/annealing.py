"""The paper's calibration: a coarse grid, then simulated annealing (its section 3.5)."""

from dataclasses import dataclass
from itertools import product

import networkx as nx
import numpy as np
import pandas as pd

from helpers.diffusion.data.waves import two_waves
from helpers.diffusion.simulation.model import DiffusionModel, check_settings
from helpers.diffusion.simulation.runs import misses
from helpers.diffusion.targeting.search import TIE, first_best
from helpers.repeat import Seed, generator

# The grid, the start, the limits and the schedule are the paper's.
_GRID = np.array(list(product(np.arange(20) / 20, repeat=2)))
_START, _LOWEST, _HIGHEST = (0.2, 0.05), (1e-4, 1e-4), (1.0, 0.4)
_TEMPERATURES, _NEIGHBOURS = 0.9 ** np.arange(44), 20  # from 1 down to 0.01
#: The paper does not define a neighbour. Ours multiplies each parameter by exp(N(0, this)),
#: because the rate has to travel from 0.05 to a tenth of that.
_STEP = 0.3


@dataclass(frozen=True)
class PublishedCalibration:
    """The result of :func:`calibrate_as_published`.

    Errors are sums of squares over pupils, on the scale where mean activity is 1.53.
    """

    #: The best state that annealing visited.
    model: DiffusionModel
    #: Its error, on the data that it was fitted to.
    error: float
    #: The error of forecasting that nobody changes.
    error_without_change: float
    #: ``threshold``, ``rate``, ``error`` and ``explodes`` in steps of 0.05: Figure 1.
    grid: pd.DataFrame
    #: The same for every state that annealing tried, with its ``temperature``: Figure 2.
    path: pd.DataFrame
    #: What was left out.
    report_: list[str]


def calibrate_as_published(
    network: nx.DiGraph,
    pupils: pd.DataFrame,
    followup: pd.Series,
    *,
    days: int = 364,
    random_state: Seed = 0,
) -> PublishedCalibration:
    """Fit the threshold and the rate as the paper does.

    The error falls even when pupils have no influence on each other, so it is no evidence for
    the model: use :func:`calibrate` for that.

    Parameters
    ----------
    network, pupils, followup, days, random_state
        As in :func:`calibrate`.

    Returns
    -------
    PublishedCalibration

    Examples
    --------
    >>> from helpers import diffusion
    >>> study = diffusion.synthetic.make_study(4, influence=False, noise=0.3)
    >>> network = diffusion.build_network(study.nominations, study.pupils)
    >>> fit = diffusion.calibrate_as_published(network, study.pupils, study.followup)
    >>> fit.error < fit.error_without_change  # although nobody influenced anybody
    True
    """
    check_settings(DiffusionModel(days=days))
    school = two_waves(network, pupils, followup)
    rng = generator(random_state)

    def scored(pairs: np.ndarray) -> np.ndarray:
        """A row for each pair: threshold, rate, error, and whether it explodes."""
        squares, explodes = misses(school, pairs, days)
        return np.c_[pairs, squares.sum(axis=1), explodes]

    state = scored(np.array([_START]))[0]
    tried = [[*state, 1.0]]
    for temperature in _TEMPERATURES:
        steps = np.exp(rng.normal(0, _STEP, (_NEIGHBOURS, 2)))
        for neighbour in scored(np.clip(state[:2] * steps, _LOWEST, _HIGHEST).round(6)):
            tried.append([*neighbour, temperature])
            # Metropolis: a rise in error is accepted with probability exp(-rise / temperature).
            if neighbour[2] - state[2] < rng.exponential(temperature) + TIE:
                state = neighbour
    names = ["threshold", "rate", "error", "explodes"]
    path = pd.DataFrame(tried, columns=[*names, "temperature"])
    best = path.iloc[first_best(-path["error"].to_numpy())]
    return PublishedCalibration(
        model=DiffusionModel(float(best["threshold"]), float(best["rate"]), days),
        error=float(best["error"]),
        error_without_change=float(((school.pupils["followup"] - school.activity) ** 2).sum()),
        grid=pd.DataFrame(scored(_GRID), columns=names).astype({"explodes": bool}),
        path=path.astype({"explodes": bool}),
        report_=school.notes,
    )
