"""What a choice of targets achieves under the model, and for whom."""

from collections.abc import Sequence
from functools import partial
from itertools import product

import networkx as nx
import numpy as np
import pandas as pd

from helpers import InputError, checks
from helpers.diffusion.data.checking import MAX_CELLS
from helpers.diffusion.data.cohort import Cohort, prepare
from helpers.diffusion.data.ids import Pupils, by_class, mark
from helpers.diffusion.data.networks import pupils_of
from helpers.diffusion.simulation.model import DiffusionModel
from helpers.diffusion.simulation.runs import every_day
from helpers.diffusion.targeting.chooser import (
    FRESH,
    MAX_CLASS,
    STRATEGIES,
    Chooser,
    check_strategy,
    for_school,
)
from helpers.diffusion.targeting.reach import reached
from helpers.repeat import Seed
from helpers.reports import attach_report

#: The paper's three sizes of programme.
FRACTIONS = (0.1, 0.15, 0.2)
#: Versions of the true activity on which gains are judged when there is noise.
_FRESH_DRAWS = 100
#: In a larger class the slow strategies take minutes, and are compared only when asked for.
_LARGE_CLASS = 1_000
_CONDITIONAL = (
    "Gains are forecasts that hold only if the model does. They are not measured effects."
)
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

    Every gain is conditional on the model: see :func:`calibrate`.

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
        and ``gain_least_active``, give the last day's gain in each third of the pupils. ``reach``
        is the share of pupils who are a target, or named one.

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
    chooser = for_school(model, prepare(network, pupils), boost, eligible, noise, n_draws)
    scenarios, notes = _plan(school := chooser.room, strategies, fractions, n_random)
    classes = chooser.in_each_class(
        lambda own: _judge(own, _lists(own, scenarios, n_random)), random_state, n_jobs
    )
    start, end, reach = np.concatenate(classes, axis=-1)
    result = pd.DataFrame(scenarios, columns=["strategy", "fraction"])
    result["gain_start"] = start[:, school.measured].mean(axis=1)
    for name, members in ({"end": school.measured} | _thirds(school)).items():
        result["gain_" + name.replace(" ", "_")] = end[:, members].mean(axis=1)
    return attach_report(result.assign(reach=reach.mean(axis=1)), notes)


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

    Parameters
    ----------
    model, network, pupils, strategies, fractions, eligible, boost, n_random, random_state, n_jobs
        As in :func:`compare_strategies`.

    Returns
    -------
    pandas.DataFrame
        ``strategy``, ``fraction``, ``day``, ``activity``, and ``gain`` over no programme.

    Examples
    --------
    >>> from helpers import diffusion
    >>> study = diffusion.synthetic.make_study(2)
    >>> network = diffusion.build_network(study.nominations, study.pupils)
    >>> model = diffusion.DiffusionModel(days=30)
    >>> diffusion.trace_strategies(model, network, study.pupils, ["degree"], [0.2]).shape
    (31, 5)
    """
    chooser = for_school(model, prepare(network, pupils), boost, eligible)
    scenarios, notes = _plan(school := chooser.room, strategies, fractions, n_random)
    cells = len(school.classes) * (len(scenarios) + 1) * (model.days + 1)
    checks.require_size("class-days over all scenarios", cells, MAX_CELLS)

    def totals(own: Chooser) -> list[np.ndarray]:
        """The class's total activity by day: with no programme, and then in each scenario."""
        run = partial(
            every_day, own.room, threshold=model.threshold, rate=model.rate, days=model.days
        )
        return [
            run(own.room.activity * (1 + boost * lists)).sum(axis=(1, 2)) / len(lists)
            for lists in [np.zeros((1, own.room.size)), *_lists(own, scenarios, n_random)]
        ]

    classes = chooser.in_each_class(totals, random_state, n_jobs)
    means = np.sum(classes, axis=0) * school.unit / school.measured.sum()
    result = pd.DataFrame(
        [(*scenario, day) for scenario in scenarios for day in range(model.days + 1)],
        columns=["strategy", "fraction", "day"],
    ).assign(activity=means[1:].ravel(), gain=(means[1:] - means[0]).ravel())
    return attach_report(result, notes)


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
    Every gain is conditional on the model.

    Parameters
    ----------
    model, network, pupils, boost, random_state
        As in :func:`select_targets`.
    targets : list of ids, or a table from :func:`select_targets` or :func:`recommend`
    noise : float
        As in :func:`compare_strategies`. Without it, a list that was optimised on these data
        looks too good.

    Returns
    -------
    pandas.DataFrame
        For everyone, the targets, their classmates and each third: the number of ``pupils``, the
        share ``targeted``, and the mean ``gain`` in the unit of ``activity``.

    Examples
    --------
    >>> from helpers import diffusion
    >>> study = diffusion.synthetic.make_study(2)
    >>> network = diffusion.build_network(study.nominations, study.pupils)
    >>> gains = diffusion.who_gains(diffusion.DiffusionModel(), network, study.pupils, ["P001"])
    >>> int(gains.loc["targets", "pupils"])
    1
    """
    chooser = for_school(model, prepare(network, pupils), boost, noise=noise)
    school, known = chooser.room, chooser.room.measured
    school.require("activity", "The model")
    targeted = school.pupils["target"] = mark(targets, school.pupils, "targets")
    classes = chooser.in_each_class(
        lambda own: _judge(own, [own.room.pupils["target"].to_numpy()[None]]), random_state
    )
    _, (gain,), _ = np.concatenate(classes, axis=-1)
    parts = {"everyone": known, "targets": known & targeted, "classmates": known & ~targeted}
    result = pd.DataFrame(
        [
            (name, members.sum(), targeted[members].mean(), gain[members].mean())
            for name, members in (parts | _thirds(school)).items()
            if members.any()
        ],
        columns=["who", "pupils", "targeted", "gain"],
    )
    return attach_report(result.set_index("who"), [_CONDITIONAL, *school.notes])


def list_reach(network: nx.DiGraph, targets: Pupils) -> pd.DataFrame:
    """How many pupils a list reaches in each class: those who are a target, or named one.

    That is contact, and needs no model.

    Parameters
    ----------
    network : networkx.DiGraph
        From :func:`build_network`.
    targets : list of ids, or a table from :func:`select_targets` or :func:`recommend`

    Returns
    -------
    pandas.DataFrame
        By class: the numbers of ``pupils``, of those who ``answered`` by naming someone, of
        ``targets`` and of pupils ``reached``; and ``reach``, the last as a share of the first.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import diffusion
    >>> named = pd.DataFrame({"pupil": ["A", "B", "C"], "nominee": ["D", "D", "A"]})
    >>> diffusion.list_reach(diffusion.build_network(named), ["D"])["reach"].tolist()
    [0.75]
    """
    school = prepare(network, pupils_of(network))
    chosen = mark(targets, school.pupils, "targets")
    rows = school.pupils[["group"]].assign(
        pupils=1,
        answered=school.named.sum(axis=1) > 0,
        targets=chosen,
        reached=reached(school, chosen),
    )
    counts = by_class(rows).groupby("group", sort=False).sum()
    return counts.assign(reach=counts["reached"] / counts["pupils"])


def _plan(
    school: Cohort, strategies: Sequence[str] | None, fractions: Sequence[float], n_random: int
) -> tuple[list[tuple[str, float]], list[str]]:
    """Check the scenarios asked for, each a strategy and a fraction, and start the report."""
    school.require("activity", "The model")
    checks.require_whole("n_random", n_random, 1, 100_000)
    largest, notes = max(room.size for room in school.classes), [_CONDITIONAL, *school.notes]
    checks.require_size("lotteries times pupils in one class", n_random * largest, MAX_CELLS // 10)
    names = [] if strategies is None else np.atleast_1d(strategies).tolist()
    for name in STRATEGIES if strategies is None else ():
        try:
            check_strategy(school, name, 0)
            if name in MAX_CLASS and largest > _LARGE_CLASS:
                raise InputError(f"{name!r} is slow in so large a class. Ask for it by name.")
            names.append(name)
        except InputError as reason:
            notes.append(f"Not compared: {reason}")
    if not (scenarios := list(product(names, np.atleast_1d(fractions).tolist()))):
        raise InputError("Give at least one strategy and one fraction.")
    notes += [note for scenario in scenarios for note in check_strategy(school, *scenario)]
    return scenarios, list(dict.fromkeys(notes))


def _lists(chooser: Chooser, scenarios: list[tuple[str, float]], n_random: int) -> list[np.ndarray]:
    """For each scenario, its list as one row, or a row for each lottery."""
    return [
        chooser.lotteries(chooser.places(fraction, measured_only=True), n_random)
        if strategy == "random"
        else chooser.choose(strategy, chooser.places(fraction, measured_only=True))[None]
        for strategy, fraction in scenarios
    ]


def _judge(chooser: Chooser, scenarios: list[np.ndarray]) -> np.ndarray:
    """(First day's gain, last day's gain, reached) x scenario x pupil."""
    room, versions = chooser.room, chooser.drawn(chooser.stream(FRESH), _FRESH_DRAWS).versions
    untouched, found = chooser.finish(versions), []
    for lists in scenarios:
        # Lotteries and versions are paired off in turn; every pair of them would cost far more.
        runs = np.arange(max(len(versions), len(lists)))
        version, chosen = runs % len(versions), lists[runs % len(lists)]
        head_start = versions[version] * chooser.boost * chosen
        lead = chooser.finish(versions[version] + head_start) - untouched[version]
        found.append(
            np.mean([head_start * room.unit, lead * room.unit, reached(room, chosen)], axis=1)
        )
    return np.stack(found, axis=1)


def _thirds(school: Cohort) -> dict[str, np.ndarray]:
    parts: dict[str, np.ndarray] = {}
    for column, names in _THIRDS.items():
        rank = school.pupils[column].where(school.measured).rank()
        third = ((rank - 0.5) * 3 // rank.count()).to_numpy()
        if rank.nunique() > 1:
            parts |= {name: third == k for k, name in enumerate(names) if (third == k).any()}
    return parts
