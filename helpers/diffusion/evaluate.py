"""What a choice of targets achieves under the model, and for whom."""

from collections.abc import Sequence

import networkx as nx
import numpy as np
import pandas as pd

from helpers import checks
from helpers.diffusion import _chooser, _trial
from helpers.diffusion._school import School, prepare
from helpers.diffusion.checking import MAX_CELLS, Pupils, mark
from helpers.diffusion.model import DiffusionModel
from helpers.repeat import Seed
from helpers.reports import attach_report

FRACTIONS = (0.1, 0.15, 0.2)
_THIRDS = {
    "environment": ("best environment", "middle environment", "worst environment"),
    "activity": ("least active", "middle activity", "most active"),
}


def compare_strategies(
    model: DiffusionModel,
    network: nx.DiGraph,
    pupils: pd.DataFrame,
    strategies: Sequence[str] | None = None,
    fractions: Sequence[float] = FRACTIONS,
    *,
    eligible: Pupils | None = None,
    boost: float = 0.17,
    noise: float = 0.0,
    n_draws: int = 16,
    n_random: int = 100,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """The gain in mean activity over no programme, for each strategy and fraction.

    Parameters
    ----------
    model, network, pupils, eligible, boost, n_draws, random_state, n_jobs
        As in :func:`select_targets`.
    strategies : list of str, optional
        By default, every strategy that the columns and class sizes allow.
    fractions : list of float
    noise : float
        The error of measured activity, as a share of the mean. Gains are then averaged over
        fresh versions of the true activity, which no search has seen.
    n_random : int
        The number of lotteries that ``"random"`` is averaged over.

    Returns
    -------
    pandas.DataFrame
        ``strategy``, ``fraction``, ``gain_start`` (day 0) and ``gain_end`` (the last day), per
        pupil and in the unit of ``activity``. Further columns, such as ``gain_worst_environment``
        and ``gain_least_active``, give the last day's gain in each third of the pupils.

    Examples
    --------
    >>> from helpers import diffusion
    >>> study = diffusion.synthetic.make_study(random_state=0)
    >>> network = diffusion.build_network(study.nominations, study.pupils)
    >>> gains = diffusion.compare_strategies(
    ...     diffusion.DiffusionModel(), network, study.pupils, ["random", "greedy"], [0.2]
    ... )
    >>> gains.set_index("strategy")["gain_end"].idxmax()
    'greedy'
    """
    school = prepare(network, pupils)
    settings = _chooser.make_settings(model, school, boost, noise, n_draws)
    trial, notes = _trial.plan(school, strategies, fractions, n_random)
    allowed = _chooser.allowed_pupils(school, eligible) & school.measured
    classes = _chooser.in_each_class(trial.gains, settings, school, allowed, random_state, n_jobs)
    gains = np.concatenate(classes, axis=-1)
    start, end = gains[..., school.measured] * school.unit
    result = pd.DataFrame(trial.scenarios, columns=["strategy", "fraction"])
    result["gain_start"], result["gain_end"] = start.mean(axis=1), end.mean(axis=1)
    for name, members in _thirds(school).items():
        result["gain_" + name.replace(" ", "_")] = end[:, members].mean(axis=1)
    attach_report(result, notes)
    return result


def trace_strategies(
    model: DiffusionModel,
    network: nx.DiGraph,
    pupils: pd.DataFrame,
    strategies: Sequence[str] | None = None,
    fractions: Sequence[float] = FRACTIONS,
    *,
    eligible: Pupils | None = None,
    boost: float = 0.17,
    n_random: int = 100,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Mean activity on every day, for each strategy and fraction: the paper's Figure 3.

    The arguments are those of :func:`compare_strategies`.

    Returns
    -------
    pandas.DataFrame
        ``strategy``, ``fraction``, ``day``, ``activity``, and ``gain`` over no programme.
    """
    school = prepare(network, pupils)
    settings = _chooser.make_settings(model, school, boost)
    trial, notes = _trial.plan(school, strategies, fractions, n_random)
    cells = len(school.classrooms) * (len(trial.scenarios) + 1) * (model.days + 1)
    checks.require_size("class-days over all scenarios", cells, MAX_CELLS)
    allowed = _chooser.allowed_pupils(school, eligible) & school.measured
    classes = _chooser.in_each_class(trial.totals, settings, school, allowed, random_state, n_jobs)
    means = np.sum(classes, axis=0) * school.unit / school.measured.sum()
    result = pd.DataFrame(
        [(*scenario, day) for scenario in trial.scenarios for day in range(model.days + 1)],
        columns=["strategy", "fraction", "day"],
    ).assign(activity=means[1:].ravel(), gain=(means[1:] - means[0]).ravel())
    attach_report(result, notes)
    return result


def who_gains(
    model: DiffusionModel,
    network: nx.DiGraph,
    pupils: pd.DataFrame,
    targets: Pupils,
    *,
    boost: float = 0.17,
    noise: float = 0.0,
    random_state: Seed = 0,
) -> pd.DataFrame:
    """The last day's gain from one list of targets, by environment and by starting activity.

    Pupils are split into thirds on each; equal values stay together, and empty parts are omitted.
    With ``noise``, as in :func:`compare_strategies`, gains are averaged over fresh versions of
    the true activity. Without it, a list that was optimised on these data looks too good.

    Returns
    -------
    pandas.DataFrame
        For everyone, the targets, their classmates and each third: the number of ``pupils``, the
        share ``targeted``, and the mean ``gain`` in the unit of ``activity``.
    """
    school = prepare(network, pupils)
    school.require("activity", "The model")
    settings = _chooser.make_settings(model, school, boost, noise)
    targeted = mark(targets, school.pupils.index, "targets")
    gains = _chooser.in_each_class(
        _trial.gain_from_all, settings, school, targeted, random_state, None
    )
    gain, targeted = np.concatenate(gains)[school.measured], targeted[school.measured]
    parts = {"everyone": np.ones_like(targeted), "targets": targeted, "classmates": ~targeted}
    result = pd.DataFrame(
        [
            (name, members.sum(), targeted[members].mean(), gain[members].mean() * school.unit)
            for name, members in (parts | _thirds(school)).items()
            if members.any()
        ],
        columns=["who", "pupils", "targeted", "gain"],
    ).set_index("who")
    attach_report(result, school.notes)
    return result


def _thirds(school: School) -> dict[str, np.ndarray]:
    parts: dict[str, np.ndarray] = {}
    for column, names in _THIRDS.items():
        rank = school.pupils[column][school.measured].rank()
        third = ((rank - 0.5) * 3 // rank.count()).to_numpy()
        if rank.nunique() > 1:
            parts |= {name: third == k for k, name in enumerate(names) if (third == k).any()}
    return parts
