"""Chapter 2 beside Mesa, batched NumPy and exhaustive search."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from benchmarks.diffusion_calls import calls, one_giant_class
from benchmarks.harness import Row, timed
from benchmarks.peers import diffusion_mesa, diffusion_numpy
from helpers import datasets, diffusion
from helpers.diffusion import _search, synthetic
from helpers.diffusion._chooser import Chooser, make_settings, quota
from helpers.diffusion._school import Classroom, prepare
from helpers.diffusion._simulation import last_day

__all__ = ["calls", "compare"]

MODEL = diffusion.DiffusionModel()
SETTINGS = MODEL.threshold, MODEL.rate, MODEL.days
PAPERS_STRATEGIES = ["bmi", "vulnerable", "random", "degree", "greedy"]
FRACTIONS = [0.1, 0.15, 0.2]


def compare() -> Iterator[Row]:
    """A run is 451 simulated pupils in 26 classes for 364 days, with random targets.

    Ours and NumPy do the runs in a batch, as every analysis in the chapter does; Mesa does one at
    a time, and a single run of ours is timed too. Building the agents or arrays is not timed, and
    all three must give the same final activity. The NumPy peer uses dense matrix products per
    class and drops runs that have frozen. The whole experiment starts from the tables. Verdicts
    are counted over 50 new studies of each kind.
    """
    study, network = _simulated(1)
    MODEL.simulate(network, study.pupils)
    yield from _per_run(network, study.pupils)
    yield from _whole_jobs(study)
    yield from _optimality(network, study.pupils)
    yield from _verdicts()


def _simulated(seed: int, **settings: Any) -> tuple[synthetic.Study, nx.DiGraph]:
    study = synthetic.make_study(random_state=seed, **settings)
    return study, diffusion.build_network(study.nominations, study.pupils)


def _per_run(network: nx.DiGraph, pupils: pd.DataFrame) -> Iterator[Row]:
    school, rng = prepare(network, pupils), np.random.default_rng(0)
    rooms, table = school.classrooms, school.pupils.reset_index()
    weights = nx.to_numpy_array(network, table["pupil"]).T
    shares = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
    baseline = np.concatenate([room.activity for room in rooms])
    starts = baseline * (1 + 0.17 * (rng.random((2_000, len(table))) < 0.2))

    def ours(n_runs: int) -> np.ndarray:
        return np.hstack([last_day(r, starts[:n_runs, r.rows], *SETTINGS) for r in rooms])

    def with_numpy(n_runs: int) -> np.ndarray:
        classes = ((shares[r.rows, r.rows], r.environment, starts[:n_runs, r.rows]) for r in rooms)
        return np.hstack([diffusion_numpy.last_day(*own, *SETTINGS) for own in classes])

    agents = [diffusion_mesa.School(network, table, starts[0]) for _ in range(3)]
    mesa_seconds, mesa_final = timed(lambda: agents.pop().run(*SETTINGS))
    np.testing.assert_allclose(ours(1)[0], mesa_final, rtol=1e-12)
    row = partial(Row, measure="seconds")
    alone = timed(partial(ours, 1))[0]
    yield row(task="One run on its own", ours=alone, peer="Mesa 3.3", theirs=mesa_seconds)
    for n_runs in (400, 2_000):
        (seconds, final), (theirs, expected) = (
            timed(partial(run, n_runs), repeats=7) for run in (ours, with_numpy)
        )
        np.testing.assert_allclose(final, expected, rtol=1e-12)
        for peer, its_seconds, times in (
            ("Mesa 3.3", mesa_seconds, 1_000),
            ("NumPy, batched", theirs / n_runs, 2),
        ):
            yield row(
                task=f"One run in a batch of {n_runs:,}",
                ours=seconds / n_runs,
                peer=peer,
                theirs=its_seconds,
                target=f"{times:,}x faster",
                met=its_seconds >= times * seconds / n_runs,
            )


def _whole_jobs(study: synthetic.Study) -> Iterator[Row]:
    def experiment() -> None:
        for questions in synthetic.QUESTIONS.values():
            own = diffusion.build_network(study.nominations, study.pupils, questions)
            fit = diffusion.calibrate_as_published(own, study.pupils, study.followup)
            diffusion.compare_strategies(fit.model, own, study.pupils, PAPERS_STRATEGIES)

    def within_5_seconds(task: str, job: Callable[[], object]) -> Row:
        seconds, _ = timed(job, repeats=2)
        return Row(task=task, measure="seconds", ours=seconds, target="under 5 s", met=seconds < 5)

    yield within_5_seconds("The paper's experiment: 3 calibrations and 45 scenarios", experiment)
    many, its_network = _simulated(2, n_classes=5_766, influence=False)
    job = partial(MODEL.simulate, its_network, many.pupils)
    yield within_5_seconds(f"A year, {len(many.pupils):,} pupils in classes", job)
    nominations, pupils = one_giant_class(100_000, np.random.default_rng(0))
    job = partial(MODEL.simulate, diffusion.build_network(nominations, pupils), pupils)
    yield within_5_seconds("A year, 100,000 people in one network with skewed degrees", job)


def _optimality(network: nx.DiGraph, pupils: pd.DataFrame) -> Iterator[Row]:
    published = datasets.load_published("2_table3")
    cells = sum(
        (diffusion.count_targets(pupils, f).to_numpy() == published[f"{f:.0%}"]).sum()
        for f in FRACTIONS
    )
    yield Row(task="Table 3", measure="cells equal", ours=cells, target="all 78", met=cells == 78)

    school = prepare(network, pupils)
    settings, gains = make_settings(MODEL, school, 0.17), []
    for fraction in FRACTIONS:
        lists = [
            diffusion.select_targets(MODEL, network, pupils, name, fraction)["pupil"]
            for name in ("optimal", "greedy")
        ]
        for room in school.classrooms:
            ids = school.pupils.index[room.rows]
            sets = [np.flatnonzero(ids.isin(listed)) for listed in lists]
            objective = Chooser(settings, room, room.measured, 0).as_measured
            gains.append(_beside_the_best(objective, room, fraction, sets))
    optimal, greedy, best = np.array(gains).T
    for task, share in (
        ("all 78 classes and fractions", lambda gain: gain.sum() / best.sum()),
        ("the worst of the 78", lambda gain: (gain / best).min()),
    ):
        yield Row(
            task=f'"optimal" against trying every set: {task}',
            measure="share of the best gain",
            ours=share(optimal),
            peer="the paper's greedy search",
            theirs=share(greedy),
            target="at least 0.999",
            met=share(optimal) >= 0.999,
        )


def _beside_the_best(
    objective: _search.Objective, room: Classroom, fraction: float, sets: list[np.ndarray]
) -> np.ndarray:
    every_set = np.array(list(combinations(range(room.size), quota(room.size, fraction))))
    untouched = objective(np.empty((1, 0), int))
    return np.r_[objective(np.array(sets)), objective(every_set).max()] - untouched


def _verdicts(n_studies: int = 50) -> Iterator[Row]:
    null = {"influence": False, "noise": 0.2}
    kinds: dict[str, tuple[dict[str, Any], bool | None]] = {
        "no influence, noise alone": (null, False),
        "no influence, a common fall of 15%": (null | {"trend": -0.15}, False),
        "no influence, a common rise of 15%": (null | {"trend": 0.15}, False),
        "no influence, similar friends": (null | {"homophily": 1}, False),
        "the paper's model, 10% noise": ({"noise": 0.1}, True),
        "the paper's model, 20% noise": ({"noise": 0.2}, True),
        "the paper's model, 30% noise": ({"noise": 0.3}, None),
    }
    for kind, (settings, wanted) in kinds.items():
        studies = (_simulated(seed, **settings) for seed in range(100, 100 + n_studies))
        said_yes = sum(
            diffusion.calibrate(
                network, study.pupils, study.followup, n_rewirings=0
            ).beats_baselines
            for study, network in studies
        )
        share = said_yes / n_studies
        target, met = ("at least 0.9", share >= 0.9) if wanted else ("at most 0.1", share <= 0.1)
        yield Row(
            task=f"beats_baselines: {kind}",
            measure="share saying yes",
            ours=share,
            target=None if wanted is None else target,
            met=None if wanted is None else met,
        )
