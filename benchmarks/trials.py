"""The analysis of a trial, beside the R packages mmrm, mice and lavaan."""

import os
import shutil
import subprocess
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.harness import Row
from benchmarks.troubles.trials import OUTCOME, trial
from helpers import bayesnet, datasets

RSCRIPT = os.environ.get("HEALTHBOOK_RSCRIPT", "Rscript")
PEERS = {"mmrm": "mmrm", "mice": "mice, 20 imputations", "lavaan": "lavaan, 200 bootstraps"}


def compare() -> Iterator[Row]:
    """Both sides get the same table, on one thread, and give an estimate with its standard error.

    Times are processor seconds. Ours is the public call with all its checks; the peer's is measured
    inside R, without start-up or reading. mmrm fits the mixed model for repeated measures with an
    unstructured covariance. mice runs its default, five passes of predictive mean matching, and
    both sides then pool a regression; our time includes fitting the network that `impute` belongs
    to. lavaan bootstraps the indirect effect. The trial of 3,000 people is simulated.
    """
    depression = datasets.load_antidepressant()
    yield from _repeated_measures("antidepressant trial", depression, "depression_week_", "placebo")
    large = trial(0, people=3000, leaving="when doing badly").survey.drop(columns="age")
    yield from _repeated_measures("3,000 people", large, OUTCOME[:-1], "control")
    yield from _imputations()
    yield from _mediation()


def _repeated_measures(name: str, survey: pd.DataFrame, stem: str, control: str) -> Iterator[Row]:
    model = bayesnet.StructuralEM(bayesnet.tiers_from_waves(survey), roots=["arm"])
    before, *visits = [column for column in survey if column.startswith(stem)]
    people = survey.assign(
        id=[f"p{at}" for at in range(len(survey))],
        treated=1 * (survey["arm"] != control),
        before=survey[before],
    )
    long = people.melt(["id", "treated", "before"], visits, "visit", "score").dropna()

    def ours() -> pd.DataFrame:
        return bayesnet.treatment_effect(model, survey, "arm", visits[-1])

    yield from _race(f"An effect with drop-out: {name}", ours, "mmrm", long, speed=2)


def _imputations() -> Iterator[Row]:
    survey = datasets.load_help_trial()
    model = bayesnet.StructuralEM(bayesnet.tiers_from_waves(survey), roots=["arm"])
    table = survey.rename(columns={"depression_24": "outcome", "depression_0": "before"})
    table["treated"] = 1 * (table.pop("arm") == "clinic")

    def regression(filled: pd.DataFrame) -> pd.DataFrame:
        return bayesnet.treatment_effect(
            model, filled, "arm", "depression_24", baseline=["depression_0"]
        )

    def ours() -> pd.DataFrame:
        return bayesnet.pool(model.fit(survey).impute(survey, n_draws=20), regression)

    yield from _race("20 imputations, pooled: HELP trial", ours, "mice", table, speed=20)


def _mediation() -> Iterator[Row]:
    survey = datasets.load_jobs()
    model = bayesnet.StructuralEM(bayesnet.tiers_from_waves(survey), roots=["arm"])
    table = survey.assign(
        treated=1 * (survey["arm"] == "workshop"), female=1 * (survey["sex"] == "female")
    )

    def ours() -> pd.DataFrame:
        return bayesnet.mediation(model, survey, "arm", "depression_T2", ["confidence_T1"])

    yield from _race("An indirect effect: JOBS II", ours, "lavaan", table, speed=20)


def _race(
    task: str, call: Callable[[], pd.DataFrame], package: str, table: pd.DataFrame, speed: int
) -> Iterator[Row]:
    with threadpool_limits(limits=1):
        estimate, error = call().iloc[-1][["estimate", "standard_error"]]
        seconds = min(timeit.repeat(call, timer=time.process_time, repeat=5, number=1))
    if (theirs := _in_r(package, table)) is None:
        yield Row(task=task, measure="seconds", ours=seconds)
        return
    peer = PEERS[package]
    yield Row(
        task=task,
        measure="seconds",
        ours=seconds,
        peer=peer,
        theirs=theirs[0],
        target=f"{speed}x faster",
        met=speed * seconds <= theirs[0],
        accuracy=f"The estimates are {abs(estimate - theirs[1]) / theirs[2]:.2f} of a standard "
        "error apart",
    )
    yield Row(task=task, measure="estimate", ours=estimate, peer=peer, theirs=theirs[1])
    yield Row(task=task, measure="standard error", ours=error, peer=peer, theirs=theirs[2])


def _in_r(package: str, table: pd.DataFrame) -> list[float] | None:
    """The peer's seconds, estimate and standard error; or None where it is not installed."""
    probe = [RSCRIPT, "-e", f"library({package})"]
    if not shutil.which(RSCRIPT) or subprocess.run(probe, capture_output=True).returncode:
        return None
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "table.csv"), index=False)
        command = [RSCRIPT, str(Path(__file__).parent / "peers" / "trials.R"), folder, package]
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        run = subprocess.run(command, capture_output=True, text=True, check=True, env=one_thread)
    return [float(word) for word in run.stdout.split()[-3:]]
