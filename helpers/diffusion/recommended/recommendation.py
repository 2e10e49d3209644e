"""The list for a school: whom to invite in each class, who is next, how sure that is, and why."""

from dataclasses import replace
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.stats import rankdata

from helpers import checks
from helpers.diffusion.data.cohort import DECIMALS, Cohort, prepare
from helpers.diffusion.data.ids import Pupils, by_class
from helpers.diffusion.data.networks import pupils_of
from helpers.diffusion.data.waves import TooLittleData
from helpers.diffusion.recommended.calibration import Calibration, calibrate
from helpers.diffusion.simulation.model import DiffusionModel
from helpers.diffusion.targeting import reach, search
from helpers.diffusion.targeting.chooser import (
    REPEATS,
    RESERVES,
    Chooser,
    check_strategy,
    describe,
    for_school,
)
from helpers.diffusion.targeting.places import Places
from helpers.repeat import Seed
from helpers.reports import attach_report

#: Versions of the true activity and parameters that the search averages over. More add little.
DRAWS = 48
#: How often the choice is made again to measure its stability. A search costs more than a count.
RESAMPLES, REDRAWS = 200, 20
#: The resamples are shared among this many guesses at the answers that are missing.
COMPLETIONS = 20
#: A larger class would take minutes to search over all draws, and goes by nominations.
MAX_CLASS_FOR_MODEL = 60
#: A number with more distinct values than this is an amount, and is balanced by its thirds.
MAX_KINDS = 6
#: Why a target is listed, and why a reserve is.
_REASONS = {
    "model": (
        "In the set with the highest gain if the model holds",
        "Next best under the model if a target declines",
    ),
    "nominated": ("Among the most nominated", "Next most nominated"),
    "reach": ("In the set that reaches most classmates", "Next in reach if a target declines"),
}
_FILLER = "Named by no classmate; listed only to fill the place."

# The list, everyone's merit as a reserve, and the lists that came of choosing again.
type _Listing = tuple[np.ndarray, np.ndarray, np.ndarray]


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
    school, kind = prepare(network, pupils), _kinds(pupils, balance)
    if fit and fit.supported:
        route, noise = (
            "The list maximises the gain that the fitted model expects.",
            min(fit.noise, 1),
        )
        chooser = for_school(fit.model, school, boost, eligible, noise, DRAWS, fit.plausible, kind)
    else:
        route = f"The list comes from the nominations alone: {why}."
        chooser = for_school(DiffusionModel(days=days), school, boost, eligible, kind=kind)
    check_strategy(chooser.room, rule, fraction)
    task = partial(_list_class, why, rule, fraction, n_reserves)
    lists, chosen = zip(*chooser.in_each_class(task, random_state, n_jobs), strict=True)
    details = [fit.verdict, *fit.report_] if fit else school.notes
    notes = [route, *details, *describe(chooser.room, fraction, np.concatenate(chosen))]
    return attach_report(by_class(pd.concat(lists)), notes)


def _kinds(pupils: pd.DataFrame, balance: str | None) -> np.ndarray | int:
    if balance is None:
        return 0
    checks.require_columns(pupils, [balance], "pupils (for balance=)")
    values = pupils[balance]
    if pd.api.types.is_numeric_dtype(values) and values.nunique() > MAX_KINDS:
        in_class = values.groupby(pupils["group"].to_numpy())
        values = (in_class.rank() - 0.5) * 3 // in_class.transform("count")
    return pd.factorize(values)[0]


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


def _list_class(
    why: str, rule: str, fraction: float, n_reserves: int, chooser: Chooser
) -> tuple[pd.DataFrame, np.ndarray]:
    """One class's rows, and its list. ``why`` is the reason not to use the model, if any."""
    room, measured = chooser.room, chooser.places(fraction, measured_only=True)
    if not why and room.size > MAX_CLASS_FOR_MODEL:
        why = "the class is too large to search"
    elif not why and not 0 < measured.count < measured.allowed.sum():
        why = "the class has too few measured pupils to choose among"
    places = chooser.places(fraction) if why else measured
    chosen, merit, again = (
        _by_nominations(chooser, places, rule) if why else _by_model(chooser, places)
    )
    target, reserve = (
        f"{reason}; {why or 'the follow-up supports the model'}."
        for reason in _REASONS[rule if why else "model"]
    )
    rows = room.pupils[["group", "pupil"]].assign(
        reserve=~chosen,
        stability=again.mean(axis=0),
        reason=np.where(
            bool(why) & (room.named.sum(axis=0) == 0), _FILLER, np.where(chosen, target, reserve)
        ),
    )
    order = np.argsort(-merit.round(DECIMALS), stable=True)
    others = order[(places.allowed & ~chosen & (places.quotas[places.kind] > 0))[order]]
    turn = pd.Series(others).groupby(places.kind[others]).cumcount()
    reserves = others[turn.argsort(kind="stable")][:n_reserves]
    return rows.iloc[[*order[chosen[order]], *reserves]], chosen


def _by_model(chooser: Chooser, places: Places) -> _Listing:
    room, rng = chooser.room, chooser.stream(REPEATS)
    # Each repeat starts from scratch, since a climb from the list would flatter it.
    versions = (replace(chooser.drawn(rng, 1), room=_completed(room, rng)) for _ in range(REDRAWS))
    again = np.array([search.climb(each, places, search.greedy(each, places)) for each in versions])
    # In the model a pupil who names nobody never slides back, which would make her the ideal
    # target. More likely she did not answer, so she is given the answers of the class as a whole.
    usual = np.outer(room.named.sum(axis=1) == 0, room.named.mean(axis=0)) * (1 - np.eye(room.size))
    chooser = replace(chooser, room=replace(room, named=csr_array(room.named + usual)))
    chosen = chooser.choose("optimal", places)
    # A pupil's merit is the mean score of the lists one swap away that have her on them.
    near = np.vstack([chosen, search.swaps(chosen, places)])
    scores = chooser.drawn(chooser.stream(RESERVES), DRAWS)(near)
    return chosen, scores @ near / np.maximum(near.sum(axis=0), 1), again


def _by_nominations(chooser: Chooser, places: Places, rule: str) -> _Listing:
    room, rng = chooser.room, chooser.stream(REPEATS)
    merit = _ranks(room.named.sum(axis=0)) + _ranks(room.activity) / (room.size + 1)
    chosen = places.best(merit)
    if rule == "reach":
        chosen = chooser.choose("reach", places)
        # The best reserve is named by most of those whom a single refusal could lose.
        at_risk = chosen + room.named.sign() @ chosen < 2
        merit += at_risk @ room.named.sign() * (room.size + 1)
    complete, again = room.named.sum(axis=1).all(), []
    surveys = [room] if complete else [_completed(room, rng) for _ in range(COMPLETIONS)]
    for survey in surveys:
        # Ask the class again: each pupil's answers count as often as she is drawn.
        voices = rng.multinomial(
            room.size, np.ones(room.size) / room.size, RESAMPLES // len(surveys)
        )
        again.append(
            reach.cover(survey, places, np.zeros(voices.shape, bool), voices)
            if rule == "reach"
            # A fresh lottery each time, so that a choice made by a tie shows as unstable.
            else places.best(_ranks(voices @ survey.named) + rng.random(voices.shape))
        )
    return chosen, merit, np.vstack(again)


def _completed(room: Cohort, rng: np.random.Generator) -> Cohort:
    """The class if each silent pupil had named as many as a classmate did, and anyone at all."""
    answered = room.named.sum(axis=1) > 0
    silent = np.flatnonzero(~answered & answered.any())
    borrowed = room.named[rng.choice(np.flatnonzero(answered), len(silent))]
    pupil = silent[borrowed.nonzero()[0]]
    nominee = (pupil + 1 + rng.choice(room.size - 1, len(pupil))) % room.size
    guessed = csr_array((borrowed.data, (pupil, nominee)), room.named.shape)
    return replace(room, named=room.named + guessed)


def _ranks(values: np.ndarray) -> np.ndarray:
    return rankdata(values.round(DECIMALS), "dense", axis=-1).astype(float)
