"""The list for a school: whom to invite in each class, who is next, how sure that is, and why."""

from functools import partial

import networkx as nx
import numpy as np
import pandas as pd

from helpers import checks
from helpers.diffusion.data.checking import kinds
from helpers.diffusion.data.cohort import prepare
from helpers.diffusion.data.ids import Pupils, by_class
from helpers.diffusion.data.networks import pupils_of
from helpers.diffusion.data.waves import TooLittleData
from helpers.diffusion.recommended.calibration import Calibration, calibrate
from helpers.diffusion.recommended.class_list import DRAWS, list_class
from helpers.diffusion.simulation.model import DiffusionModel
from helpers.diffusion.targeting.chooser import (
    check_strategy,
    describe,
    for_school,
)
from helpers.repeat import Seed
from helpers.reports import attach_report


def recommend(
    network: nx.DiGraph,
    pupils: pd.DataFrame | None = None,
    followup: pd.Series | None = None,
    fraction: float = 0.2,
    balance: str | None = None,
    *,
    rule: str = "nominated",
    eligible: Pupils | None = None,
    n_reserves: int = 2,
    days: int = 364,
    boost: float = 0.17,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """List the pupils to invite in each class.

    The model is used only if the follow-up supports it: :func:`peer_effect` must find influence,
    and the model must beat the simple forecasts of :func:`calibrate`. The list is then the one
    that raises the class's activity most, on average over the measurement noise and the
    parameters that fit. Otherwise it comes from the nominations alone.

    Parameters
    ----------
    network : networkx.DiGraph
        From :func:`build_network`.
    pupils : pandas.DataFrame, optional
        ``pupil``, ``group`` and, where they exist, ``activity`` and ``environment``. By default,
        the pupils and classes of the network.
    followup : pandas.Series, optional
        Later activity by pupil, from a period without a programme.
    fraction : float
        The share of each class to invite.
    balance : str, optional
        A column of ``pupils``, such as ``"sex"``. Each class's list mirrors the class on it, as
        nearly as whole places and ``eligible`` allow. A blank is a kind of its own, and a number
        with more than six values counts by its thirds within the class.
    rule : {"nominated", "reach"}
        How to choose from the nominations alone: the most-nominated pupils (among equals, the more
        active), or those who between them are named by most classmates.
    eligible : list of ids, or rows of ``pupils``, optional
        The pupils who may be asked, such as those with consent.
    n_reserves : int
        How many more to list per class, in case someone declines.
    days : int
        The time from baseline to follow-up, and how far ahead the model looks.
    boost : float
        The programme's direct effect, as a share of a target's activity.
    random_state : int, numpy.random.Generator or None
    n_jobs : int, optional

    Returns
    -------
    pandas.DataFrame
        ``group``, ``pupil``, ``reserve``, ``stability`` and ``reason``. Reserves follow the
        targets, best first; with ``balance``, each kind has one before any has two. Stability is
        the share of repeats in which the pupil is a target: over 20 versions of the true activity
        and parameters (a standard error of up to 0.11), or over 200 resamples of the answers. In
        each repeat, a pupil who named nobody names classmates at random.
        ``helpers.report`` gives the route taken,
        why, and the list's reach.

    Examples
    --------
    >>> from helpers import diffusion
    >>> study = diffusion.synthetic.make_study(random_state=0)
    >>> chosen = diffusion.recommend(diffusion.build_network(study.nominations, study.pupils))
    >>> chosen["reserve"].value_counts().to_dict()
    {False: 91, True: 52}
    """
    checks.require_whole("n_reserves", n_reserves, 0)
    checks.require_choice("rule", rule, ["nominated", "reach"])
    pupils = pupils_of(network) if pupils is None else pupils
    fit, why = _test_model(network, pupils, followup, days)
    school, kind = prepare(network, pupils), kinds(pupils, balance)
    if fit and fit.supported:
        route = "The list maximises the gain that the fitted model expects."
        noise = min(fit.noise, 1)
        chooser = for_school(fit.model, school, boost, eligible, noise, DRAWS, fit.plausible, kind)
    else:
        route = f"The list comes from the nominations alone: {why}."
        chooser = for_school(DiffusionModel(days=days), school, boost, eligible, kind=kind)
    check_strategy(chooser.room, rule, fraction)
    task = partial(list_class, why, rule, fraction, n_reserves)
    lists, chosen = zip(*chooser.in_each_class(task, random_state, n_jobs), strict=True)
    details = [fit.verdict, *fit.report_] if fit else school.notes
    notes = [route, *details, *describe(chooser.room, fraction, np.concatenate(chosen))]
    return attach_report(by_class(pd.concat(lists)), notes)


def _test_model(
    network: nx.DiGraph, pupils: pd.DataFrame, followup: pd.Series | None, days: int
) -> tuple[Calibration | None, str]:
    """The calibration, if there can be one, and the reason not to use it, if there is one."""
    if followup is None:
        return None, "there is no follow-up to test the model on"
    try:
        fit = calibrate(network, pupils, followup, days=days, n_rewirings=0)
    except TooLittleData:
        return None, "too few pupils have activity at both baseline and follow-up"
    if not fit.beats_baselines:
        return fit, "the follow-up does not support the model"
    return fit, "" if fit.supported else "the follow-up does not show that pupils follow friends"
