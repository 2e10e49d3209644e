"""One place where a strategy's name becomes a choice of pupils in a class."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from helpers import InputError, checks
from helpers.diffusion import _search
from helpers.diffusion._rules import RULES, ranking
from helpers.diffusion._school import MEAN_ACTIVITY, Classroom, School
from helpers.diffusion._simulation import last_day, require_bounded
from helpers.diffusion.checking import Pupils, mark
from helpers.diffusion.model import DiffusionModel, check_settings
from helpers.repeat import Seed, repeat
from helpers.reports import counted

SEARCHES = ("greedy", "optimal")
STRATEGIES: tuple[str, ...] = (*RULES, "random", *SEARCHES)
#: The cost of a search grows with the fourth power of class size.
MAX_CLASS_FOR_SEARCH = 200
#: Betweenness and closeness cost pupils x arcs in each class.
MAX_CLASS_FOR_PATHS = 20_000
_MAX_CLASS = dict.fromkeys(SEARCHES, MAX_CLASS_FOR_SEARCH) | dict.fromkeys(
    ("betweenness", "closeness"), MAX_CLASS_FOR_PATHS
)
_NEEDS = {"bmi": "bmi", "vulnerable": "environment", "favourable": "environment"} | dict.fromkeys(
    SEARCHES, "activity"
)
# Each use of a class's seed has its own stream, so that none depends on what ran before it.
LOTS, SEARCH, FRESH, RESERVES, REPEATS = range(5)


def quota(size: int, fraction: float) -> int:
    """Python's rounding, halves to even, is what reproduces the paper's Table 3."""
    return round(size * fraction)


@dataclass(frozen=True)
class Settings:
    """What all classes share."""

    model: DiffusionModel
    boost: float
    noise: float  # standard deviation, on the model's scale
    reliability: float  # share of the measured variance that is real
    n_draws: int
    parameters: np.ndarray  # rows of (threshold, rate) to draw from


@dataclass(frozen=True)
class Chooser:
    """Chooses in one class. Its searches share what they have simulated."""

    settings: Settings
    room: Classroom
    allowed: np.ndarray
    seed: int

    def stream(self, use: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, use])

    @cached_property
    def pool(self) -> np.ndarray:
        """The pupils whom a search may choose."""
        return np.flatnonzero(self.allowed & self.room.measured)

    @cached_property
    def as_measured(self) -> _search.Objective:
        return self._objective(self.room.activity[None], self.settings.parameters[:1])

    @cached_property
    def as_searched(self) -> _search.Objective:
        return self.drawn(SEARCH, self.settings.n_draws)

    def drawn(self, use: int, n_draws: int) -> _search.Objective:
        """Draw what the class may truly be like, given what was measured."""
        settings, room, rng = self.settings, self.room, self.stream(use)
        if settings.noise == 0 and len(settings.parameters) == 1:
            return self.as_measured
        # An extreme measurement is partly luck, so the truth is nearer the mean.
        expected = MEAN_ACTIVITY + settings.reliability * (room.activity - MEAN_ACTIVITY)
        error = rng.normal(0, settings.noise * settings.reliability**0.5, (n_draws, room.size))
        versions = np.maximum(expected + error, 0) * room.measured
        return self._objective(versions, rng.choice(settings.parameters, n_draws))

    def _objective(self, versions: np.ndarray, parameters: np.ndarray) -> _search.Objective:
        days, boost = self.settings.model.days, self.settings.boost
        return _search.Objective(self.room, versions[None], parameters[None], days, boost)

    def choose(self, strategy: str, fraction: float) -> np.ndarray:
        """Positions of the targets; fewer than the quota if too few can be chosen."""
        count, pool = quota(self.room.size, fraction), self.pool
        if strategy not in SEARCHES:
            return self._by_rule(strategy, self.allowed, count)
        if not 0 < count < len(pool):
            return pool[:count]
        self.finish(self.room.activity[None])  # refuses settings that explode
        if strategy == "greedy":
            return _search.greedy(self.as_measured, pool, count)[0]
        if _search.can_try_all(self.as_searched, pool, count):
            return _search.best_of_all(self.as_searched, pool, count)
        searchable = self.allowed & self.room.measured
        rivals = [self._by_rule(name, searchable, count) for name in (*RULES, "random")]
        if self.as_searched is not self.as_measured:
            rivals.append(_search.greedy(self.as_measured, pool, count)[0])
        full = np.array([rival for rival in rivals if len(rival) == count])
        return _search.best_climb(self.as_searched, pool, full)

    def _by_rule(self, strategy: str, allowed: np.ndarray, count: int) -> np.ndarray:
        if strategy == "random":
            return self.lotteries(allowed, count, 1)[0]
        return ranking(RULES[strategy](self.room), allowed)[:count]

    def lotteries(self, allowed: np.ndarray, count: int, n_sets: int) -> np.ndarray:
        pool = np.tile(np.flatnonzero(allowed), (n_sets, 1))
        return self.stream(LOTS).permuted(pool, axis=1)[:, :count]

    def finish(self, starts: np.ndarray) -> np.ndarray:
        """Final activity under the model's own parameters, which must not explode."""
        model = self.settings.model
        finals = last_day(self.room, starts, model.threshold, model.rate, model.days)
        require_bounded(self.room, starts, finals, model.threshold, model.rate)
        return finals


def in_each_class[Result](
    task: Callable[[Chooser], Result],
    settings: Settings,
    school: School,
    allowed: np.ndarray,
    random_state: Seed,
    n_jobs: int | None,
) -> list[Result]:
    classes = [(room, allowed[room.rows]) for room in school.classrooms]
    own = partial(_in_class, task, settings)
    return repeat(own, classes, random_state=random_state, n_jobs=n_jobs, label="Classes")


def _in_class[Result](
    task: Callable[[Chooser], Result],
    settings: Settings,
    item: tuple[Classroom, np.ndarray],
    rng: np.random.Generator,
) -> Result:
    return task(Chooser(settings, *item, int(rng.integers(2**63))))


def make_settings(
    model: DiffusionModel,
    school: School,
    boost: float,
    noise: float = 0.0,
    n_draws: int = 16,
    parameters: pd.DataFrame | None = None,
) -> Settings:
    check_settings(model, boost)
    checks.require_between("noise", noise, 0, 1)
    checks.require_whole("n_draws", n_draws, 1, 1_000)
    pairs = np.array([[model.threshold, model.rate]], float)
    if parameters is not None:
        checks.require_columns(parameters, ["threshold", "rate"], "parameters")
        if parameters.empty:
            raise InputError("parameters has no rows. Leave it out to use the model's own.")
        others = parameters[["threshold", "rate"]].to_numpy()
        for threshold, rate in others:
            check_settings(DiffusionModel(threshold, rate))
        pairs = np.vstack([pairs, others.astype(float)])
    spread = noise * MEAN_ACTIVITY
    variance = (school.pupils["activity"] / school.unit).var()
    # The floor keeps pupils apart when the stated noise exceeds all the variation there is.
    reliability = max(1 - spread**2 / variance, 0.1) if variance > 0 else 1.0
    return Settings(model, boost, spread, reliability, n_draws, pairs)


def check_strategy(school: School, strategy: str, fraction: float) -> list[str]:
    """Refuse a strategy that cannot run; return notes on whom it cannot choose."""
    checks.require_choice("strategy", strategy, STRATEGIES)
    checks.require_between("fraction", fraction, 0, 1)
    if strategy in _MAX_CLASS:
        largest = max(room.size for room in school.classrooms)
        checks.require_size(f"pupils in one class for {strategy!r}", largest, _MAX_CLASS[strategy])
    if strategy not in _NEEDS:
        return []
    column = _NEEDS[strategy]
    school.require(column, f"The strategy {strategy!r}")
    lacking = school.pupils[column].isna().sum()
    return counted({f"pupils whom {strategy!r} cannot choose, lacking {column}": lacking})


def allowed_pupils(school: School, eligible: Pupils | None) -> np.ndarray:
    ids = school.pupils.index
    allowed = np.ones(len(ids), bool) if eligible is None else mark(eligible, ids, "eligible")
    if not allowed.any():
        raise InputError("eligible names nobody. Leave it out to allow every pupil.")
    return allowed


def shortfall(school: School, fraction: float, n_chosen: list[int]) -> list[str]:
    quotas = np.array([quota(room.size, fraction) for room in school.classrooms])
    return counted(
        {
            f"classes too small for one target at a fraction of {fraction:g}": (quotas == 0).sum(),
            f"places at a fraction of {fraction:g} that nobody eligible can fill": (
                quotas.sum() - sum(n_chosen)
            ),
        }
    )
