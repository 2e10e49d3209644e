"""Chapter 2's public calls beside Mesa, NumPy, SciPy and statsmodels."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version

import networkx as nx
import numpy as np
import pandas as pd

from benchmarks.diffusion_calls import calls, one_giant_class
from benchmarks.harness import Row, timed
from benchmarks.peers import diffusion_cover, diffusion_mesa, diffusion_numpy, diffusion_statsmodels
from benchmarks.troubles.diffusion import survey
from helpers import diffusion
from helpers.diffusion import synthetic

__all__ = ["calls", "compare"]

MODEL = diffusion.DiffusionModel()
SETTINGS = MODEL.threshold, MODEL.rate, MODEL.days
PAPERS_STRATEGIES = ["bmi", "vulnerable", "random", "degree", "greedy"]


def compare() -> Iterator[Row]:
    """Each side starts from the same networkx graph and table, and is timed to its final result.

    The school is 451 simulated pupils in 26 classes, run for 364 days. No library has this model,
    so the peers are written for the race: agents in Mesa, a sparse product a day in SciPy, and
    for many runs, dense products in NumPy that drop the runs that have frozen. Unlike ours, they
    do not check their input.
    """
    study = synthetic.make_study(random_state=1)
    network = diffusion.build_network(study.nominations, study.pupils)
    yield from _one_run(network, study.pupils)
    yield from _lotteries(network, study.pupils)
    yield from _reach()
    yield _peer_effect()
    yield from _whole_jobs(study)


def _race(task: str, ours: float, peer: str, theirs: float, accuracy: str | None = None) -> Row:
    return Row(
        task=task,
        measure="seconds",
        ours=ours,
        peer=peer,
        theirs=theirs,
        target="2x faster",
        met=theirs >= 2 * ours,
        accuracy=accuracy,
    )


def _one_run(network: nx.DiGraph, pupils: pd.DataFrame) -> Iterator[Row]:
    seconds, ours = timed(partial(MODEL.simulate, network, pupils), repeats=9)
    peers = {f"Mesa {version('mesa')}": diffusion_mesa, "SciPy, by hand": diffusion_numpy}
    for name, peer in peers.items():
        theirs, expected = timed(partial(peer.simulate, network, pupils, *SETTINGS), repeats=9)
        np.testing.assert_allclose(ours, expected, rtol=1e-10)
        gap = np.abs(ours.to_numpy() - expected.to_numpy()).max()
        accuracy = f"The same, to {gap:.6f} steps"
        yield _race("Simulate a school for a year", seconds, name, theirs, accuracy)


def _lotteries(network: nx.DiGraph, pupils: pd.DataFrame) -> Iterator[Row]:
    for n in (100, 2_000):
        inputs = MODEL, network, pupils, ["random"], [0.2]
        seconds, ours = timed(partial(diffusion.compare_strategies, *inputs, n_random=n))
        theirs, gain = timed(partial(diffusion_numpy.lottery_gain, network, pupils, n, *SETTINGS))
        np.testing.assert_allclose(ours["gain_end"], gain, rtol=0.05)
        yield _race(f"The mean gain of {n:,} lotteries", seconds, "NumPy, batched", theirs)


def _reach() -> Iterator[Row]:
    for n_classes, size in ((30, 22), (3, 160)):
        own = survey(0, n_classes=n_classes, size=size, n_friends=3)
        network, classes = own.network, [ids for _, ids in own.pupils.groupby("group")["pupil"]]

        def exact(network: nx.DiGraph = network, classes: list[pd.Series] = classes) -> int:
            matrices = (diffusion_cover.reach_matrix(network, ids) for ids in classes)
            return sum(diffusion_cover.exact_reach(m, round(0.2 * len(m))) for m in matrices)

        seconds, listed = timed(
            partial(diffusion.select_targets, MODEL, network, own.pupils, "reach")
        )
        theirs, best = timed(exact)
        reached = diffusion.list_reach(network, listed)["reached"].sum()
        task = f"The list that reaches most, {n_classes} classes of {size}"
        accuracy = f"Ours reaches {reached} pupils; the optimum is {best}" if size == 22 else None
        yield _race(task, seconds, "SciPy's milp", theirs, accuracy)


def _peer_effect(n_studies: int = 20) -> Row:
    studies = [survey(seed, noise=(0.7, 0.25)).waves for seed in range(n_studies)]
    seconds, found = timed(lambda: [diffusion.peer_effect(*waves) for waves in studies])
    theirs, usual = timed(lambda: [diffusion_statsmodels.claims(*waves) for waves in studies])
    ours = sum((effect.loc[["forward", "difference"], "lower"] > 0).all() for effect in found)
    accuracy = (
        f"False claims in {n_studies} studies with a noisier first wave: ours {ours}, "
        f"the two regressions {sum(both for _, both in usual)}"
    )
    task = "Test whether friends matter, 30 classes"
    return _race(task, seconds / n_studies, "statsmodels", theirs / n_studies, accuracy)


def _whole_jobs(study: synthetic.Study) -> Iterator[Row]:
    def experiment() -> None:
        for questions in synthetic.QUESTIONS.values():
            own = diffusion.build_network(study.nominations, study.pupils, questions)
            fit = diffusion.calibrate_as_published(own, study.pupils, study.followup)
            diffusion.compare_strategies(fit.model, own, study.pupils, PAPERS_STRATEGIES)

    nominations, pupils = one_giant_class(100_000, np.random.default_rng(0))
    year = partial(MODEL.simulate, diffusion.build_network(nominations, pupils), pupils)
    jobs: dict[str, Callable[[], object]] = {
        "The paper's experiment: 3 calibrations and 45 scenarios": experiment,
        "A year, 100,000 people in one network with skewed degrees": year,
    }
    for task, job in jobs.items():
        seconds, _ = timed(job, repeats=2)
        yield Row(task=task, measure="seconds", ours=seconds, target="under 5 s", met=seconds < 5)
