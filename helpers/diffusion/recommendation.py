"""The list for a school: whom to invite in each class, who is next, how sure that is, and why."""

from functools import partial

import networkx as nx
import numpy as np
import pandas as pd

from helpers import checks
from helpers.diffusion import _chooser, _search
from helpers.diffusion._rules import ranking
from helpers.diffusion._school import DECIMALS, School, by_class, prepare
from helpers.diffusion._scoring import TooFewPupils
from helpers.diffusion.calibration import Calibration, calibrate
from helpers.diffusion.checking import Pupils
from helpers.diffusion.model import DiffusionModel, check_settings
from helpers.diffusion.networks import pupils_of
from helpers.repeat import Seed
from helpers.reports import attach_report

#: Versions of the true activity and parameters that the search averages over.
DRAWS = 48
#: How often the choice is made again to measure its stability.
RESAMPLES, REDRAWS = 200, 20
#: A larger class would take minutes to search over all draws, and goes by nominations.
MAX_CLASS_FOR_MODEL = 60
_FILLER = "Named by no classmate; listed only to fill the place."

# Positions of the targets, positions of the others from best to worst, and everyone's stability.
_Listing = tuple[np.ndarray, np.ndarray, np.ndarray]


def recommend(
    network: nx.DiGraph,
    pupils: pd.DataFrame | None = None,
    followup: pd.Series | None = None,
    fraction: float = 0.2,
    *,
    eligible: Pupils | None = None,
    n_reserves: int = 2,
    days: int = 364,
    boost: float = 0.17,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """List the pupils to invite in each class.

    If a follow-up supports the model (see :func:`calibrate`), the list is the one that raises
    the class's activity most, on average over the measurement noise and the parameters that fit.
    Otherwise it names the most-nominated pupils; among equals, the more active comes first.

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
    eligible : list of ids, optional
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
        targets, best first. Stability is the share of repeats in which the pupil is a target: over
        20 versions of the true activity and parameters (a standard error of up to 0.11), or over
        200 resamples of the nominating classmates. ``helpers.report`` gives the route taken, and
        why.

    Examples
    --------
    >>> from helpers import diffusion
    >>> study = diffusion.synthetic.make_study(random_state=0)
    >>> chosen = diffusion.recommend(diffusion.build_network(study.nominations, study.pupils))
    >>> chosen["reserve"].value_counts().to_dict()
    {False: 91, True: 52}
    """
    checks.require_between("fraction", fraction, 0, 1)
    checks.require_whole("n_reserves", n_reserves, 0)
    check_settings(DiffusionModel(days=days), boost)
    pupils = pupils_of(network) if pupils is None else pupils
    school = prepare(network, pupils)
    allowed = _chooser.allowed_pupils(school, eligible)
    fit, why, notes = _test_model(network, pupils, school, followup, days)
    if fit is None:
        settings = _chooser.make_settings(DiffusionModel(days=days), school, boost)
    else:
        noise = min(fit.noise, 1.0)
        settings = _chooser.make_settings(fit.model, school, boost, noise, DRAWS, fit.plausible)
    task = partial(_list_class, why, fraction, n_reserves)
    lists = _chooser.in_each_class(task, settings, school, allowed, random_state, n_jobs)
    listed = pd.DataFrame(
        [row for rows in lists for row in rows], columns=["row", "reserve", "stability", "reason"]
    ).astype({"row": int, "reserve": bool, "stability": float, "reason": str})
    who = school.pupils.iloc[listed.pop("row")].reset_index()[["group", "pupil"]]
    unfilled = _chooser.shortfall(school, fraction, [(~listed["reserve"]).sum()])
    return attach_report(by_class(who.join(listed)), notes + unfilled)


def _test_model(
    network: nx.DiGraph,
    pupils: pd.DataFrame,
    school: School,
    followup: pd.Series | None,
    days: int,
) -> tuple[Calibration | None, str, list[str]]:
    """The calibration if it may be used; if not, a short reason; and the report."""
    route, details = "The list names the most-nominated pupils.", school.notes
    if followup is None:
        why = "there is no follow-up to test the model on"
    elif not school.measured.any():
        why = "there is no baseline activity to compare the follow-up with"
    else:
        try:
            fit = calibrate(network, pupils, followup, days=days, n_rewirings=0)
        except TooFewPupils as reason:
            return None, "too few pupils were followed up", [route, str(reason), *details]
        if not fit.beats_baselines:
            why = "the follow-up does not support the model"
            return None, why, [route, fit.verdict, *fit.report_]
        route = "The list maximises the gain that the fitted model expects."
        return fit, "", [route, fit.verdict, *fit.report_]
    return None, why, [route, f"The model is not used: {why}.", *details]


def _list_class(
    why: str, fraction: float, n_reserves: int, chooser: _chooser.Chooser
) -> list[tuple[int, bool, float, str]]:
    """``why`` is the reason not to use the model, if there is one."""
    room = chooser.room
    count = _chooser.quota(room.size, fraction)
    if count == 0:
        return []
    if not why and room.size > MAX_CLASS_FOR_MODEL:
        why = "the class is too large to search"
    elif not why and len(chooser.pool) <= count:
        why = "the class has too few measured pupils to choose among"
    if not why:
        targets, others, stability = _by_model(chooser, fraction)
        reasons = (
            "In the set with the highest expected gain; the follow-up supports the model.",
            "Next best under the model if a target declines.",
        )
    else:
        targets, others, stability = _by_nominations(chooser, count)
        reasons = (f"Among the most nominated; {why}.", f"Next most nominated; {why}.")
    unnamed = room.received() == 0
    return [
        (
            room.rows.start + pupil,
            reserve,
            stability[pupil],
            _FILLER if unnamed[pupil] and why else reasons[reserve],
        )
        for reserve, listed in ((False, targets), (True, others[:n_reserves]))
        for pupil in listed
    ]


def _by_model(chooser: _chooser.Chooser, fraction: float) -> _Listing:
    targets, pool = chooser.choose("optimal", fraction), chooser.pool
    as_reserves = _search.substitutes(chooser.drawn(_chooser.RESERVES, DRAWS), pool, targets)
    others = ranking(as_reserves, chooser.allowed)
    redrawn = chooser.drawn(_chooser.REPEATS, REDRAWS).apart()
    # Starting from scratch, since a climb from the targets would flatter them.
    again = _search.climb(redrawn, pool, _search.greedy(redrawn, pool, len(targets)))
    stability = np.bincount(again.ravel(), minlength=chooser.room.size) / len(again)
    return targets[np.argsort(-stability[targets], kind="stable")], others, stability


def _by_nominations(chooser: _chooser.Chooser, count: int) -> _Listing:
    room, pool = chooser.room, np.flatnonzero(chooser.allowed)
    rng = chooser.stream(_chooser.REPEATS)
    received = room.received()[pool].round(DECIMALS)
    order = pool[np.lexsort((-room.activity[pool].round(DECIMALS), -received))]
    voices = rng.multinomial(room.size, np.full(room.size, 1 / room.size), RESAMPLES)
    resampled = room.received(voices)[:, pool].round(DECIMALS)
    # A fresh lottery each time, so that a choice made by a tie shows as unstable.
    again = np.lexsort((rng.random(resampled.shape), -resampled))[:, :count]
    stability = np.bincount(pool[again].ravel(), minlength=room.size) / RESAMPLES
    return order[:count], order[count:], stability
