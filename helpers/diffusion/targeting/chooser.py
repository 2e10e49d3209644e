"""One place where a strategy's name becomes a list of pupils in a class."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from helpers import InputError, checks
from helpers.diffusion.data.cohort import MEAN_ACTIVITY, Cohort
from helpers.diffusion.data.ids import Pupils, mark
from helpers.diffusion.simulation.model import DiffusionModel, check_settings
from helpers.diffusion.simulation.runs import last_day, require_bounded
from helpers.diffusion.targeting import reach, search
from helpers.diffusion.targeting.places import Places, quota, share_out
from helpers.diffusion.targeting.rules import RULES
from helpers.repeat import Seed, repeat
from helpers.reports import counted

SEARCHES = ("greedy", "optimal")
#: The names that :func:`select_targets` accepts.
STRATEGIES: tuple[str, ...] = (*RULES, "reach", "random", *SEARCHES)
#: Beyond these sizes a class would take hours. A search grows with the fourth power of its size.
MAX_CLASS = {
    "greedy": 200,
    "optimal": 200,
    "reach": 5_000,
    "betweenness": 20_000,
    "closeness": 20_000,
}
_NEEDS = {
    "bmi": "bmi",
    "vulnerable": "environment",
    "favourable": "environment",
    "greedy": "activity",
    "optimal": "activity",
}
# Each use of a class's seed has its own stream, so that none depends on what ran before it.
LOTS, SEARCH, FRESH, RESERVES, REPEATS = range(5)


@dataclass(frozen=True)
class Chooser:
    """Chooses in one class. :func:`for_school` makes one, and ``in_each_class`` hands it round."""

    room: Cohort  # its table also has the columns "eligible" and "kind"
    model: DiffusionModel
    boost: float
    noise: float  # standard deviation, on the model's scale
    reliability: float  # share of the measured variance that is real
    n_draws: int
    parameters: np.ndarray  # rows of (threshold, rate) to draw from; the model's own come first
    seed: int = 0

    def in_each_class[Result](
        self, task: Callable[[Self], Result], random_state: Seed, n_jobs: int | None = None
    ) -> list[Result]:
        return repeat(
            lambda own, rng: task(replace(own, seed=int(rng.integers(2**63)))),
            [replace(self, room=room) for room in self.room.classes],
            random_state=random_state,
            n_jobs=n_jobs,
            label="Classes",
        )

    def stream(self, use: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, use])

    def places(self, fraction: float, measured_only: bool = False) -> Places:
        eligible, kind = (self.room.pupils[name].to_numpy() for name in ("eligible", "kind"))
        allowed = eligible & self.room.measured if measured_only else eligible
        return share_out(allowed, pd.factorize(kind)[0], fraction)

    def as_measured(self) -> search.Objective:
        versions, own = self.room.activity[None], self.parameters[:1]
        return search.Objective(self.room, versions, own, self.model.days, self.boost)

    def drawn(self, rng: np.random.Generator, n_draws: int) -> search.Objective:
        """Draw what the class may truly be like, given what was measured."""
        if self.noise == 0 and len(self.parameters) == 1:
            return self.as_measured()
        # An extreme measurement is partly luck, so the truth is nearer the mean.
        expected = MEAN_ACTIVITY + self.reliability * (self.room.activity - MEAN_ACTIVITY)
        error = rng.normal(0, self.noise * self.reliability**0.5, (n_draws, self.room.size))
        return replace(
            self.as_measured(),
            versions=np.maximum(expected + error, 0) * self.room.measured,
            parameters=rng.choice(self.parameters, n_draws),
        )

    def choose(self, strategy: str, places: Places) -> np.ndarray:
        """The strategy's list; shorter than the places if too few can be chosen."""
        if strategy in RULES:
            return places.best(RULES[strategy](self.room))
        if strategy == "random":
            return self.lotteries(places, 1)[0]
        if strategy == "reach":
            return reach.widest(self.room, places, self.stream(LOTS))
        self.finish(self.room.activity[None])  # refuses settings that explode
        if strategy == "greedy":
            return search.greedy(self.as_measured(), places)
        rivals = np.array([self.choose(name, places) for name in STRATEGIES if name != "optimal"])
        objective = self.drawn(self.stream(SEARCH), self.n_draws)
        return search.optimal(objective, places, rivals[rivals.sum(axis=1) == places.count])

    def lotteries(self, places: Places, n_lists: int) -> np.ndarray:
        return places.best(self.stream(LOTS).random((n_lists, self.room.size)))

    def finish(self, starts: np.ndarray) -> np.ndarray:
        """Final activity under the model's own parameters, which must not explode."""
        finals = last_day(self.room, starts, self.parameters[0], self.model.days)
        require_bounded(self.room, starts, finals, *self.parameters[0])
        return finals


def for_school(
    model: DiffusionModel,
    school: Cohort,
    boost: float,
    eligible: Pupils | None = None,
    noise: float = 0.0,
    n_draws: int = 16,
    parameters: pd.DataFrame | None = None,
    kind: np.ndarray | int = 0,
) -> Chooser:
    """Check the settings, and shuffle the school. ``kind`` is what a list is to be balanced on."""
    allowed = True if eligible is None else mark(eligible, school.pupils, "eligible")
    if not np.any(allowed):
        raise InputError("eligible names nobody. Leave it out to allow every pupil.")
    school = replace(school, pupils=school.pupils.assign(eligible=allowed, kind=kind)).shuffled()
    check_settings(model, boost)
    checks.require_between("noise", noise, 0, 1)
    checks.require_whole("n_draws", n_draws, 1, 1_000)
    pairs = [[model.threshold, model.rate]]
    if parameters is not None:
        checks.require_columns(parameters, ["threshold", "rate"], "parameters")
        if parameters.empty:
            raise InputError("parameters has no rows. Leave it out to use the model's own.")
        pairs += parameters[["threshold", "rate"]].to_numpy().tolist()
    for threshold, rate in pairs:
        check_settings(DiffusionModel(threshold, rate))
    spread, variance = noise * MEAN_ACTIVITY, (school.pupils["activity"] / school.unit).var()
    # The floor keeps pupils apart when the stated noise exceeds all the variation there is.
    reliability = max(1 - spread**2 / variance, 0.1) if variance > 0 else 1.0
    return Chooser(school, model, boost, spread, reliability, n_draws, np.array(pairs, float))


def check_strategy(school: Cohort, strategy: str, fraction: float) -> list[str]:
    """Refuse a strategy that cannot run; return notes on whom it cannot choose."""
    checks.require_choice("strategy", strategy, STRATEGIES)
    checks.require_between("fraction", fraction, 0, 1)
    largest = max(room.size for room in school.classes)
    checks.require_size(
        f"pupils in one class for {strategy!r}", largest, MAX_CLASS.get(strategy, largest)
    )
    column = _NEEDS.get(strategy, "pupil")
    school.require(column, f"The strategy {strategy!r}")
    lacking = school.pupils[column].isna().sum()
    return counted({f"pupils whom {strategy!r} cannot choose, lacking {column}": lacking})


def describe(school: Cohort, fraction: float, chosen: np.ndarray) -> list[str]:
    """A list's reach, and the places that it leaves empty."""
    quotas = np.array([quota(room.size, fraction) for room in school.classes])
    reached = reach.reached(school, chosen).mean()
    unfilled = {
        f"classes too small for one target at a fraction of {fraction:g}": (quotas == 0).sum(),
        f"places at a fraction of {fraction:g} that nobody eligible can fill": (
            quotas.sum() - chosen.sum()
        ),
    }
    return [f"Reach: {reached:.0%} of the pupils are a target, or named one.", *counted(unfilled)]
