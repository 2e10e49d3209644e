"""Choosing the pupils to target, class by class."""

from functools import partial

import networkx as nx
import numpy as np
import pandas as pd

from helpers import checks
from helpers.diffusion import _chooser
from helpers.diffusion._school import by_class, prepare
from helpers.diffusion.checking import Pupils, check_pupils
from helpers.diffusion.model import DiffusionModel
from helpers.repeat import Seed
from helpers.reports import attach_report

#: The names that :func:`select_targets` accepts.
STRATEGIES = _chooser.STRATEGIES


def count_targets(pupils: pd.DataFrame, fraction: float = 0.2) -> pd.Series:
    """The number of targets in each class, ``round(size * fraction)``: the paper's Table 3.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import diffusion
    >>> diffusion.count_targets(pd.DataFrame({"pupil": range(25), "group": "7a"}), 0.1).to_dict()
    {'7a': 2}
    """
    checks.require_between("fraction", fraction, 0, 1)
    sizes = by_class(check_pupils(pupils)).groupby("group", sort=False).size()
    return sizes.map(lambda size: _chooser.quota(size, fraction)).rename("targets")


def select_targets(
    model: DiffusionModel,
    network: nx.DiGraph,
    pupils: pd.DataFrame,
    strategy: str = "optimal",
    fraction: float = 0.2,
    *,
    eligible: Pupils | None = None,
    boost: float = 0.17,
    noise: float = 0.0,
    parameters: pd.DataFrame | None = None,
    n_draws: int = 16,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Choose ``round(size * fraction)`` targets in every class.

    This takes the model on trust. :func:`recommend` tests it first.

    Parameters
    ----------
    model : DiffusionModel
    network : networkx.DiGraph
    pupils : pandas.DataFrame
    strategy : str
        ``"bmi"``
            The highest BMI: the paper's "high risk".
        ``"vulnerable"``, ``"favourable"``
            The highest environment score (the worst surroundings), or the lowest.
        ``"nominated"``
            The most nominations received, by weight.
        ``"degree"``, ``"betweenness"``, ``"closeness"``
            The most central, ignoring weights. Degree counts arcs in and out, as the paper does;
            closeness follows the direction of influence.
        ``"random"``
            By lot.
        ``"greedy"``
            The paper's optimisation: one pupil at a time, whoever adds most to final activity.
        ``"optimal"``
            The best of all sets, where a class has at most 5,000 (counting each draw). Otherwise
            the sets of the other strategies are improved by swapping pupils.

        Ties go by a lottery that depends on neither ids nor row order.
    fraction : float
        The share of each class to target, from 0 to 1.
    eligible : list of ids, optional
        The pupils who may be asked. The others still pass influence on.
    boost : float
        The programme's direct effect, as a share of a target's activity.
    noise : float
        The error of measured activity: its standard deviation as a share of the mean.
        ``"optimal"`` then maximises the mean over ``n_draws`` versions of the true activity.
    parameters : pandas.DataFrame, optional
        Rows of ``threshold`` and ``rate``, such as ``Calibration.plausible``. Each of those
        versions takes one of them, or the model's own, at random.
    n_draws : int
    random_state : int, numpy.random.Generator or None
    n_jobs : int, optional
        Classes are shared out among this many processes.

    Returns
    -------
    pandas.DataFrame
        ``group``, ``pupil``. ``helpers.report`` counts any places left unfilled.

    Examples
    --------
    >>> from helpers import diffusion
    >>> study = diffusion.synthetic.make_study(random_state=0)
    >>> network = diffusion.build_network(study.nominations, study.pupils)
    >>> model = diffusion.DiffusionModel()
    >>> diffusion.select_targets(model, network, study.pupils, "optimal", fraction=0.1).shape
    (45, 2)
    """
    school = prepare(network, pupils)
    notes = _chooser.check_strategy(school, strategy, fraction)
    settings = _chooser.make_settings(model, school, boost, noise, n_draws, parameters)
    allowed = _chooser.allowed_pupils(school, eligible)
    task = partial(_chooser.Chooser.choose, strategy=strategy, fraction=fraction)
    chosen = _chooser.in_each_class(task, settings, school, allowed, random_state, n_jobs)
    rows = [room.rows.start + own for room, own in zip(school.classrooms, chosen, strict=True)]
    targets = by_class(school.pupils.iloc[np.concatenate(rows)].reset_index()[["group", "pupil"]])
    notes += _chooser.shortfall(school, fraction, [len(own) for own in chosen])
    attach_report(targets, school.notes + notes)
    return targets
