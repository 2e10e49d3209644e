"""One class's part of the list: its targets, its reserves, and how stable they are."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.stats import rankdata

from helpers.diffusion.data.cohort import DECIMALS, Cohort
from helpers.diffusion.targeting import reach, search
from helpers.diffusion.targeting.chooser import (
    REPEATS,
    RESERVES,
    Chooser,
)
from helpers.diffusion.targeting.places import Places

#: Versions of the true activity and parameters that the search averages over. More add little.
DRAWS = 48
#: How often the choice is made again to measure its stability. A search costs more than a count.
RESAMPLES, REDRAWS = 200, 20
#: The resamples are shared among this many guesses at the answers that are missing.
COMPLETIONS = 20
#: A larger class would take minutes to search over all draws, and goes by nominations.
MAX_CLASS_FOR_MODEL = 60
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


def list_class(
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
