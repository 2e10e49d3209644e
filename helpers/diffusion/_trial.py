"""Trying strategies out in one class: the runs behind the tables of ``evaluate``."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from helpers import InputError, checks
from helpers.diffusion._chooser import FRESH, STRATEGIES, Chooser, check_strategy, quota
from helpers.diffusion._school import School
from helpers.diffusion._simulation import every_day, lift
from helpers.diffusion.checking import MAX_CELLS

#: Versions of the true activity on which gains are judged when there is noise.
FRESH_DRAWS = 100
_NOBODY = np.empty((1, 0), int)


@dataclass(frozen=True)
class Trial:
    scenarios: list[tuple[str, float]]  # strategy and fraction
    n_random: int

    def gains(self, chooser: Chooser) -> np.ndarray:
        """Each pupil's gain: (first day, last day) x scenario x pupil."""
        return _judge(chooser, self._target_sets(chooser))

    def totals(self, chooser: Chooser) -> np.ndarray:
        """The class's total activity: scenario x day, with no programme in the first row."""
        room, model, totals = chooser.room, chooser.settings.model, []
        for sets in [_NOBODY, *self._target_sets(chooser)]:
            starts = room.activity * lift(room, sets, chooser.settings.boost)
            totals.append(every_day(room, starts, model.threshold, model.rate, model.days).sum(1))
        return np.array(totals)

    def _target_sets(self, chooser: Chooser) -> list[np.ndarray]:
        """Per scenario, rows of positions: one row, or one for each lottery."""
        return [
            chooser.lotteries(chooser.allowed, quota(chooser.room.size, fraction), self.n_random)
            if strategy == "random"
            else chooser.choose(strategy, fraction)[None]
            for strategy, fraction in self.scenarios
        ]


def plan(
    school: School, strategies: Sequence[str] | None, fractions: Sequence[float], n_random: int
) -> tuple[Trial, list[str]]:
    """Check the scenarios asked for, and return them with the report."""
    school.require("activity", "The model")
    checks.require_whole("n_random", n_random, 1, 100_000)
    largest = max(room.size for room in school.classrooms)
    checks.require_size("lotteries times pupils in one class", n_random * largest, MAX_CELLS // 10)
    notes = list(school.notes)
    if strategies is None:
        strategies = []
        for name in STRATEGIES:
            try:
                check_strategy(school, name, 0)
                strategies.append(name)
            except InputError as reason:
                notes.append(f"Not compared: {reason}")
    names = [strategies] if isinstance(strategies, str) else strategies
    scenarios = list(product(names, np.atleast_1d(fractions).tolist()))
    if not scenarios:
        raise InputError("Give at least one strategy and one fraction.")
    for strategy, fraction in scenarios:
        notes += check_strategy(school, strategy, fraction)
    return Trial(scenarios, n_random), list(dict.fromkeys(notes))


def gain_from_all(chooser: Chooser) -> np.ndarray:
    """Each pupil's gain on the last day, when all the allowed pupils are targets."""
    return _judge(chooser, [np.flatnonzero(chooser.allowed)[None]])[1, 0]


def _judge(chooser: Chooser, scenarios: list[np.ndarray]) -> np.ndarray:
    (versions,) = chooser.drawn(FRESH, FRESH_DRAWS).versions
    untouched, gains = chooser.finish(versions), []
    for sets in scenarios:
        # Lotteries and versions are paired off in turn; every pair of them would cost far more.
        runs = np.arange(max(len(versions), len(sets)))
        version = runs % len(versions)
        factor = lift(chooser.room, sets, chooser.settings.boost)[runs % len(sets)]
        starts = versions[version] * factor
        finals = chooser.finish(starts)
        gains.append(np.mean([starts - versions[version], finals - untouched[version]], axis=1))
    return np.stack(gains, axis=1)
