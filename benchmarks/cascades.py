"""Chapter 1: speed beside what an analyst would use instead."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from subprocess import CalledProcessError

import numpy as np
import pandas as pd

from benchmarks.cascades_calls import calls as calls
from benchmarks.harness import Row, timed, timed_with_memory
from benchmarks.peers import cascades_peers as peers
from helpers import cascades, datasets
from helpers.cascades import evaluate, synthetic
from helpers.errors import DataUnavailable

SPINE_LOG_LIKELIHOOD, SPINE_SECONDS = -23364.57432987, 11.0


def compare() -> Iterator[Row]:
    """The studies are simulated, but for MemeTracker. fixest, in R, fits the same regressions
    from the same two tables; its time is R's own, without starting R or reading the files. We found
    no other code for CPP or for the block model. Spine, a Java program, was not measured in this
    run: its time and log-likelihood come from an earlier one. Times are on one thread, with
    libraries imported and kernels compiled.
    """
    yield from _effect()
    yield from _memetracker()
    yield from _speed()


def _exposures(study: synthetic.Study) -> cascades.MessageExposures:
    return cascades.exposures_from_messages(study.messages, study.steps)


def _fit(seen: cascades.Exposures) -> cascades.InfluenceBlocks:
    return cascades.InfluenceBlocks().fit(seen)


def _programme(n_people: int, n_days: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    n_messages = n_people * n_days * 3 // 10
    return synthetic.make_programme(
        n_people=n_people, n_days=n_days, n_messages=n_messages, confounders=["coach"]
    )


def _effect() -> Iterator[Row]:
    for n_people, n_days in [(200, 120), (2_000, 365)]:
        tables = _programme(n_people, n_days)
        try:
            theirs = peers.comparisons_with_fixest(*tables)
        except (OSError, CalledProcessError) as reason:
            print(f"Skipping fixest: {reason}")
            break
        both = ["estimate", "standard_error"]
        gap = np.abs(
            cascades.effect_by_comparison(*tables)[both].to_numpy() - theirs[both].to_numpy()
        )
        task = f"Steps per message, {n_people:,} people for {n_days} days"
        seconds, _ = timed(partial(cascades.effect_on_steps, *tables))
        row = _twice_as_fast(task, seconds, "fixest (R)", theirs["seconds"].iat[0])
        same = "the same to 0.001 steps" if gap.max() < 1e-3 else f"{gap.max():.2g} steps apart"
        yield replace(row, accuracy=f"Estimates and standard errors {same}")
    small, large = (
        timed(partial(cascades.effect_on_steps, *_programme(n, 365)), 2)[0] for n in (1_000, 10_000)
    )
    task = "Steps per message, 10,000 people for a year"
    yield Row(task=task, measure="seconds", ours=large)
    yield Row(
        task=task,
        measure="times as long as 1,000 people",
        ours=large / small,
        target="in proportion: under 15",
        met=large < 15 * small,
    )


def _memetracker() -> Iterator[Row]:
    try:
        datasets.load_memetracker()
    except DataUnavailable as reason:
        print(f"Skipping MemeTracker: {reason}")
        return

    def ours(network: pd.DataFrame, events: pd.DataFrame) -> float:
        seen = cascades.exposures_from_cascades(network, events)
        return cascades.IndependentCascade(max_iter=50, tol=0).fit(seen).log_likelihood_

    script = partial(peers.saito_with_pandas, rounds=50)
    seconds, fit = timed(lambda: ours(*datasets.load_memetracker()), 5)
    script_seconds, script_fit = timed(lambda: script(*datasets.load_memetracker()), 5)
    if not np.isclose(script_fit, fit):
        raise RuntimeError(f"The script's log-likelihood is {script_fit}, and ours {fit}.")
    task, error = "MemeTracker, from files to 50 rounds of EM", abs(fit / SPINE_LOG_LIKELIHOOD - 1)
    yield Row(
        task=task,
        measure="relative difference from Spine's log-likelihood",
        ours=error,
        target="at most 1e-6",
        met=error <= 1e-6,
    )
    yield Row(
        task=task,
        measure="seconds",
        ours=seconds,
        peer="Spine (not measured in this run)",
        theirs=SPINE_SECONDS,
        target="under 1 s",
        met=seconds < 1,
    )
    peer = "a NumPy script with the same loader, no checks and no labelled result"
    row = _twice_as_fast(task, seconds, peer, script_seconds)
    yield replace(row, accuracy=f"The same log-likelihood, {fit:,.2f}")


def _twice_as_fast(task: str, seconds: float, peer: str, theirs: float) -> Row:
    return Row(
        task=task,
        measure="seconds",
        ours=seconds,
        peer=peer,
        theirs=theirs,
        target="2x faster",
        met=2 * seconds <= theirs,
    )


def _under(task: str, seconds: float, limit: int) -> Row:
    return Row(
        task=task, measure="seconds", ours=seconds, target=f"under {limit} s", met=seconds < limit
    )


def _speed() -> Iterator[Row]:
    small = _exposures(synthetic.make_benchmark(10_000))
    yield _under("Default fit, 10,000 messages", timed(lambda: _fit(small))[0], 1)

    medium = _exposures(synthetic.make_benchmark(160_000, n_people=2_000))
    seconds, _ = timed(lambda: cascades.CPP().fit(medium), 1)
    yield _under("CPP with METIS, traces and every cut, 2,000 people", seconds, 10)

    study = synthetic.make_benchmark(1_000_000, n_people=10_000)
    models = []
    seconds, megabytes = timed_with_memory(lambda: models.append(_fit(_exposures(study))))
    task = "Exposures and default fit, 10,000 people and a million messages"
    yield _under(task, seconds, 60)
    yield Row(
        task=task, measure="peak MB", ours=megabytes, target="under 2 GB", met=megabytes < 2000
    )
    yield Row(task=task, measure="ARI", ours=evaluate.agreement(models[0].labels_, study.roles))
