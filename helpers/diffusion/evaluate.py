"""What a choice of targets achieves under the model, and for whom."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import networkx as nx
import numpy as np
import pandas as pd

from helpers import InputError, checks
from helpers.diffusion import _chooser
from helpers.diffusion._school import Classroom, School, prepare
from helpers.diffusion.checking import MAX_CELLS, Pupils, mark
from helpers.diffusion.model import DiffusionModel, every_day, lift
from helpers.repeat import Seed, repeat
from helpers.reports import attach_report

FRACTIONS = (0.1, 0.15, 0.2)
#: Versions of the true activity on which gains are judged when there is noise.
FRESH_DRAWS = 100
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
    chooser = _chooser.make_chooser(model, school, boost, noise, n_draws)
    trial, notes = _plan(school, chooser, strategies, fractions, n_random)
    gains = np.concatenate(_run(_gains, trial, school, eligible, random_state, n_jobs), axis=-1)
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
    chooser = _chooser.make_chooser(model, school, boost)
    trial, notes = _plan(school, chooser, strategies, fractions, n_random)
    cells = len(school.classrooms) * (len(trial.scenarios) + 1) * (model.days + 1)
    checks.require_size("class-days over all scenarios", cells, MAX_CELLS)
    totals = sum(_run(_totals, trial, school, eligible, random_state, n_jobs), np.zeros(1))
    means = totals * school.unit / school.measured.sum()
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
    chooser = _chooser.make_chooser(model, school, boost, noise)
    targeted = mark(targets, school.pupils.index, "targets")
    classes = [(room, targeted[room.rows]) for room in school.classrooms]
    gains = repeat(partial(_gain_of_list, chooser), classes, random_state=random_state)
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


@dataclass(frozen=True)
class _Trial:
    chooser: _chooser.Chooser
    scenarios: list[tuple[str, float]]
    n_random: int

    def target_sets(self, room: Classroom, allowed: np.ndarray, seed: int) -> list[np.ndarray]:
        """Per scenario, rows of positions: one row, or one for each lottery."""
        allowed = allowed & room.measured
        return [
            _chooser.random_sets(allowed, _chooser.quota(room.size, fraction), self.n_random, seed)
            if strategy == "random"
            else self.chooser.choose(room, allowed, strategy, fraction, seed)[None]
            for strategy, fraction in self.scenarios
        ]


def _plan(
    school: School,
    chooser: _chooser.Chooser,
    strategies: Sequence[str] | None,
    fractions: Sequence[float],
    n_random: int,
) -> tuple[_Trial, list[str]]:
    school.require("activity", "The model")
    checks.require_whole("n_random", n_random, 1, 100_000)
    largest = max(room.size for room in school.classrooms)
    checks.require_size("lotteries times pupils in one class", n_random * largest, MAX_CELLS // 10)
    notes = list(school.notes)
    if strategies is None:
        strategies = []
        for name in _chooser.STRATEGIES:
            try:
                _chooser.check_strategy(school, name, 0)
                strategies.append(name)
            except InputError as reason:
                notes.append(f"Not compared: {reason}")
    names = [strategies] if isinstance(strategies, str) else strategies
    scenarios = list(product(names, np.atleast_1d(fractions).tolist()))
    if not scenarios:
        raise InputError("Give at least one strategy and one fraction.")
    for strategy, fraction in scenarios:
        notes += _chooser.check_strategy(school, strategy, fraction)
    return _Trial(chooser, scenarios, n_random), list(dict.fromkeys(notes))


def _run(
    task: Callable[..., np.ndarray],
    trial: _Trial,
    school: School,
    eligible: Pupils | None,
    random_state: Seed,
    n_jobs: int | None,
) -> list[np.ndarray]:
    classes = _chooser.classes_with_allowed(school, eligible)
    return repeat(
        partial(task, trial), classes, random_state=random_state, n_jobs=n_jobs, label="Classes"
    )


def _gains(
    trial: _Trial, item: tuple[Classroom, np.ndarray], rng: np.random.Generator
) -> np.ndarray:
    seed = _chooser.class_seed(rng)
    return _judge(trial.chooser, item[0], trial.target_sets(*item, seed), seed)


def _gain_of_list(
    chooser: _chooser.Chooser, item: tuple[Classroom, np.ndarray], rng: np.random.Generator
) -> np.ndarray:
    room, targeted = item
    return _judge(chooser, room, [np.flatnonzero(targeted)[None]], _chooser.class_seed(rng))[1, 0]


def _judge(
    chooser: _chooser.Chooser, room: Classroom, scenarios: list[np.ndarray], seed: int
) -> np.ndarray:
    """Each pupil's gain in one class: (first day, last day) x scenario x pupil."""
    fresh = np.random.default_rng([seed, _chooser.FRESH])
    versions = chooser.objective(room, fresh, FRESH_DRAWS).versions
    untouched, gains = chooser.finish(room, versions), []
    for sets in scenarios:
        # Lotteries and versions are paired off in turn; every pair of them would cost far more.
        runs = np.arange(max(len(versions), len(sets)))
        version = runs % len(versions)
        starts = versions[version] * lift(room, sets, chooser.boost)[runs % len(sets)]
        finals = chooser.finish(room, starts)
        gains.append(np.mean([starts - versions[version], finals - untouched[version]], axis=1))
    return np.stack(gains, axis=1)


def _totals(
    trial: _Trial, item: tuple[Classroom, np.ndarray], rng: np.random.Generator
) -> np.ndarray:
    """One class's total activity: scenario x day, with no programme in the first row."""
    room, chooser = item[0], trial.chooser
    scenarios = [np.empty((1, 0), int), *trial.target_sets(*item, _chooser.class_seed(rng))]
    starts = (room.activity * lift(room, sets, chooser.boost) for sets in scenarios)
    return np.array([every_day(chooser.model, room, start).sum(axis=1) for start in starts])


def _thirds(school: School) -> dict[str, np.ndarray]:
    parts: dict[str, np.ndarray] = {}
    for column, names in _THIRDS.items():
        rank = school.pupils[column][school.measured].rank()
        third = ((rank - 0.5) * 3 // rank.count()).to_numpy()
        if rank.nunique() > 1:
            parts |= {name: third == k for k, name in enumerate(names) if (third == k).any()}
    return parts
