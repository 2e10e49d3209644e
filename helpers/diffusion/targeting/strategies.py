"""Choosing the pupils to target, class by class."""

import networkx as nx
import numpy as np
import pandas as pd

from helpers import checks
from helpers.diffusion.data.checking import check_pupils
from helpers.diffusion.data.cohort import prepare
from helpers.diffusion.data.ids import Pupils, by_class
from helpers.diffusion.simulation.model import DiffusionModel
from helpers.diffusion.targeting.chooser import (
    SEARCHES,
    check_strategy,
    describe,
    for_school,
)
from helpers.diffusion.targeting.places import quota
from helpers.repeat import Seed
from helpers.reports import attach_report


def count_targets(pupils: pd.DataFrame, fraction: float = 0.2) -> pd.Series:
    """The number of targets in each class, ``round(size * fraction)``: the paper's Table 3.

    Parameters
    ----------
    pupils : pandas.DataFrame
        ``pupil`` and ``group``.
    fraction : float
        The share of each class to target, from 0 to 1.

    Returns
    -------
    pandas.Series
        By class.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import diffusion
    >>> diffusion.count_targets(pd.DataFrame({"pupil": range(25), "group": "7a"}), 0.1).to_dict()
    {'7a': 2}
    """
    checks.require_between("fraction", fraction, 0, 1)
    sizes = by_class(check_pupils(pupils)).groupby("group", sort=False).size()
    return sizes.map(lambda size: quota(size, fraction)).rename("targets")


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
        ``"reach"``
            The most pupils who are a target, or named one; among equals, the most nominations.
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
    eligible : list of ids, or rows of ``pupils``, optional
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
        ``group``, ``pupil``. ``helpers.report`` gives the list's reach, and counts any places
        left unfilled.

    Examples
    --------
    >>> from helpers import diffusion
    >>> study = diffusion.synthetic.make_study(random_state=0)
    >>> network = diffusion.build_network(study.nominations, study.pupils)
    >>> model = diffusion.DiffusionModel()
    >>> diffusion.select_targets(model, network, study.pupils, "optimal", fraction=0.1).shape
    (45, 2)
    """
    chooser = for_school(
        model, prepare(network, pupils), boost, eligible, noise, n_draws, parameters
    )
    school = chooser.room
    notes = school.notes + check_strategy(school, strategy, fraction)
    lists = chooser.in_each_class(
        lambda own: own.choose(strategy, own.places(fraction, measured_only=strategy in SEARCHES)),
        random_state,
        n_jobs,
    )
    chosen = np.concatenate(lists)
    targets = by_class(school.pupils.loc[chosen, ["group", "pupil"]])
    return attach_report(targets, notes + describe(school, fraction, chosen))
