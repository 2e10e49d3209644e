"""Chapter 1: accuracy on known truth, and speed beside what an analyst would use instead."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.cascades_calls import calls as calls
from benchmarks.harness import Row, timed, timed_with_memory
from benchmarks.peers import cascades_peers as peers
from helpers import cascades, datasets
from helpers.cascades import evaluate, synthetic
from helpers.errors import DataUnavailable

SEEDS = range(8)
SPINE_LOG_LIKELIHOOD, SPINE_SECONDS = -23364.57432987, 11.0


def compare() -> Iterator[Row]:
    """Accuracy is measured on simulated studies of 123 people in three equal roles that cut across
    four friendship clusters, with about 1,000 arcs and 300 days. Our model runs with its defaults,
    so it chooses the number of blocks itself; an ARI is the mean over eight seeds. We found no
    other code for CPP or for the block model, so the peers are the paper's method and scripts of
    our own around pandas, scikit-learn and statsmodels. Spine, a Java program, was not measured
    in this run: its time and log-likelihood come from an earlier one. Times are on one thread,
    with libraries imported and kernels compiled.
    """
    yield from _roles()
    yield from _coverage()
    yield from _roles_under_confounders()
    yield from _nulls()
    yield from _background_speed()
    yield from _memetracker()
    yield from _speed()


def _exposures(study: synthetic.Study) -> cascades.MessageExposures:
    return cascades.exposures_from_messages(study.messages, study.steps)


def _fit(seen: cascades.Exposures, seed: int = 0) -> cascades.InfluenceBlocks:
    return cascades.InfluenceBlocks(random_state=seed).fit(seen)


def _roles() -> Iterator[Row]:
    for size, target in [(0, 0.95), (30_000, 0.80), (10_000, 0.55), (2_700, None)]:
        ours, printed, undivided = [], [], 0
        for seed in SEEDS:
            study = synthetic.make_benchmark(size or 1000, random_state=seed)
            seen: cascades.Exposures = _exposures(study)
            if not size:
                events = synthetic.make_cascades(
                    study.network, study.influence, study.roles, random_state=seed
                )
                seen = cascades.exposures_from_cascades(study.network, events)
            model = _fit(seen, seed)
            ours.append(evaluate.agreement(model.labels_, study.roles))
            printed.append(evaluate.agreement(cascades.CPP().fit(seen).labels_, study.roles))
            undivided += model.n_blocks_ == 1
        task = f"Roles from {size:,} messages" if size else "Roles from 300 cascades"
        if not target:
            yield Row(task=task, measure="studies of 8 with no roles reported", ours=undivided)
            continue
        yield Row(
            task=task,
            measure="ARI",
            ours=float(np.mean(ours)),
            peer="CPP as printed",
            theirs=float(np.mean(printed)),
            target=f"at least {target:.2f}",
            met=bool(np.mean(ours) >= target),
        )


def _coverage() -> Iterator[Row]:
    for size in [30_000, 10_000]:
        covered = []
        for seed in range(20):
            model = _fit(_exposures(synthetic.make_benchmark(size, random_state=seed)), seed)
            if model.n_blocks_ == 3:
                lower, upper = (end.to_numpy() for end in model.influence_interval())
                covered.append((lower <= synthetic.INFLUENCE) & (upper >= synthetic.INFLUENCE))
        yield Row(
            task=f"Influence from {size:,} messages, {len(covered)} studies with three blocks",
            measure="coverage of 95% intervals",
            ours=float(np.mean(covered)),
        )


def _roles_under_confounders() -> Iterator[Row]:
    results = evaluate.recovery([10_000, 30_000], confounders=synthetic.CONFOUNDERS)
    for size, ari in results.groupby("messages")["ari"].mean().items():
        yield Row(
            task=f"Roles from {size:,} messages, all four confounders", measure="ARI", ours=ari
        )


def _nulls() -> Iterator[Row]:
    for name, confounders in evaluate.NULLS.items():
        make = partial(synthetic.make_benchmark, 10_000, influence=0.0, confounders=confounders)
        studies = [_exposures(make(random_state=seed)) for seed in range(10)]
        quiet = sum(not _fit(seen).any_influence_ for seen in studies)
        naive = sum(not cascades.detect_influence(s, "constant").any_influence for s in studies)
        yield Row(
            task=f"No influence, confounded by {name}",
            measure="studies of 10 that say so",
            ours=quiet,
            peer="constant background",
            theirs=naive,
            target="at least 9",
            met=quiet >= 9,
        )
    rates = evaluate.false_alarms(n_studies=30).groupby("background")["any_influence"].mean()
    yield Row(
        task="No influence, 180 studies under those six",
        measure="share of false alarms",
        ours=rates["by trial"],
        peer="constant background",
        theirs=rates["constant"],
    )
    power = evaluate.recovery(
        [10_000], n_studies=10, influence=0.1, confounders=synthetic.CONFOUNDERS
    )
    found = int(power["any_influence"].sum())
    yield Row(
        task="True 0.10, 10,000 messages, all four confounders",
        measure="studies of 10 that find it",
        ours=found,
        target="at least 9",
        met=found >= 9,
    )


def _background_speed() -> Iterator[Row]:
    seen = _exposures(synthetic.make_benchmark(10_000))
    seconds, answer = timed(lambda: cascades.detect_influence(seen))
    task, trials = "Test for influence, 10,000 messages", seen.trials
    fastest, z, solver = min(
        (*timed(partial(peers.wald_z_with_scikit_learn, trials, solver), 2), solver)
        for solver in ["lbfgs", "liblinear", "newton-cg", "newton-cholesky"]
    )
    slow, _ = timed(lambda: peers.wald_z_with_statsmodels(trials), 1)
    peer = f"scikit-learn, its fastest solver ({solver})"
    yield _twice_as_fast(task, seconds, peer, fastest)
    yield _twice_as_fast(task, seconds, "statsmodels Logit", slow)
    yield Row(task=task, measure="Wald z", ours=answer.z, peer=peer, theirs=z)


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
    yield _twice_as_fast(task, seconds, peer, script_seconds)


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
