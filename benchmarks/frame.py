"""What the chapters share: start-up, the commands, reading and exporting, and a second core."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import helpers
from benchmarks.harness import Row, timed, timed_with_memory
from helpers import bayesnet, cascades, diffusion, figures, topics
from helpers.publishing.small_fits import SMALL_FITS

_SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(_SCRATCH.name)


def compare() -> Iterator[Row]:
    """Commands and first calls are timed as new processes, imports included. A cold call has
    an empty numba cache, and a warm one the cache that the cold one left. Runs with ``n_jobs=2``
    are timed once the workers have started, and meet their target only if the result equals that
    of ``n_jobs=1``. For files, pandas uses its fastest engines, which are the libraries that we
    use too: XlsxWriter, calamine and, to read CSV, Arrow. It checks no cell, so a reader's extra
    time is the price of its checks.
    """
    yield from _process("import helpers", "-c", "import helpers")
    for title in SMALL_FITS:
        yield from _first_calls(title)
    for command, words in {
        "--help": [],
        "check": [],
        "workshop": [str(FOLDER / "kit")],
        "build --no-execute": ["--out", str(FOLDER / "site")],
    }.items():
        yield from _process(f"healthbook {command}", "-m", "healthbook", *command.split(), *words)
    yield from _files()
    for task, call in _long_runs().items():
        call(n_jobs=2)
        two, shared = timed(partial(call, n_jobs=2), repeats=1)
        one, alone = timed(partial(call, n_jobs=1), repeats=1)
        yield Row(
            task=f"{task}, n_jobs=2",
            measure="seconds",
            ours=two,
            peer="n_jobs=1",
            theirs=one,
            target="1.6x faster",
            met=one >= 1.6 * two and shared.equals(alone),
        )


def calls(scale: int) -> dict[str, Callable[[], object]]:
    """The table is a simulated diary of steps, with 30,000 rows at the smaller size."""
    steps = _diary(30_000 * scale)
    steps.to_parquet(FOLDER / "steps.parquet")
    steps.to_stata(FOLDER / "steps.dta", write_index=False, convert_dates={"date": "td"})
    written = {ending: FOLDER / f"steps.{ending}" for ending in ("csv", "xlsx")}
    return {
        **{f"export, {end}": partial(helpers.export, steps, path) for end, path in written.items()},
        **{
            f"read_steps, {ending}": partial(cascades.read_steps, FOLDER / f"steps.{ending}")
            for ending in ("csv", "xlsx", "dta", "parquet")
        },
        "report": partial(helpers.report, cascades.read_steps(FOLDER / "steps.parquet")),
        "heatmap": lambda: figures.heatmap(
            steps.pivot(index="person", columns="date", values="steps"), limits=(0, 20_000)
        ).figure.canvas.draw(),
        "slider": lambda: figures.slider(
            lambda n, ax: ax.plot(np.arange(n * scale)), range(100, 900, 100), label="", alt=""
        ),
    }


def _diary(size: int) -> pd.DataFrame:
    days = pd.date_range("2024-01-01", periods=300)
    return pd.DataFrame(
        {
            "person": np.repeat([f"p{n}" for n in range(size // len(days))], len(days)),
            "date": np.tile(days, size // len(days)),
            "steps": np.random.default_rng(size).integers(500, 20_000, size),
        }
    )


def _files() -> Iterator[Row]:
    steps = _diary(60_000)
    book, text = FOLDER / "race.xlsx", FOLDER / "race.csv"
    races = {
        "Export 60,000 rows to Excel": (
            partial(helpers.export, steps, book),
            partial(steps.to_excel, FOLDER / "peer.xlsx", index=False, engine="xlsxwriter"),
        ),
        "Read 60,000 rows from Excel": (
            partial(cascades.read_steps, book),
            partial(pd.read_excel, book, engine="calamine"),
        ),
        "Export 60,000 rows to CSV": (
            partial(helpers.export, steps, text),
            partial(steps.to_csv, FOLDER / "peer.csv", index=False),
        ),
        "Read 60,000 rows from CSV": (
            partial(cascades.read_steps, text),
            partial(pd.read_csv, text, parse_dates=["date"], engine="pyarrow"),
        ),
    }
    for task, (ours, theirs) in races.items():
        yield Row(
            task=task,
            measure="seconds",
            ours=timed(ours, repeats=2)[0],
            peer="pandas, unchecked",
            theirs=timed(theirs, repeats=2)[0],
        )


def _first_calls(title: str) -> Iterator[Row]:
    script = f"from helpers.publishing.small_fits import SMALL_FITS; SMALL_FITS[{title!r}]()"
    with tempfile.TemporaryDirectory() as cache:
        cold, warm = (
            list(_process(f"{title}, first call, {state}", "-c", script, NUMBA_CACHE_DIR=cache))
            for state in ("cold", "warm")
        )
    yield from cold + warm
    ratio = cold[0].ours / warm[0].ours
    yield Row(
        task=f"{title}, first call",
        measure="cold time over warm time",
        ours=ratio,
        target="under 3",
        met=ratio < 3,
    )


def _process(task: str, *words: str, **variables: str) -> Iterator[Row]:
    run = partial(subprocess.run, check=True, capture_output=True, env=os.environ | variables)
    seconds, megabytes = timed_with_memory(lambda: run([sys.executable, *words]), children=True)
    yield Row(task=task, measure="seconds", ours=seconds)
    yield Row(task=task, measure="peak MB", ours=megabytes)


def _long_runs() -> dict[str, Callable[..., Any]]:
    trial = bayesnet.synthetic.make_study(random_state=1)
    network_model = bayesnet.StructuralEM(trial.tiers, random_state=0)
    programme = cascades.synthetic.make_study(random_state=1)
    seen = cascades.exposures_from_messages(programme.messages, programme.steps)
    school = diffusion.synthetic.make_study(26, random_state=1)
    network = diffusion.build_network(school.nominations, school.pupils)
    city = topics.synthetic.make_study(random_state=1)

    def validate_areas(n_jobs: int) -> pd.DataFrame:
        models = {"recommended": topics.AreaPredictor(random_state=0)}
        tables = city.counts, city.outcomes, city.coordinates
        return topics.cross_validate(models, *tables, n_folds=10, n_jobs=n_jobs).summary

    return {
        "Bootstrap of 40 networks": partial(
            bayesnet.bootstrap_arcs, network_model, trial.survey, 40
        ),
        "Cross-validation of influence blocks": partial(cascades.evaluate.cross_validate, seen),
        "Cross-validation of areas": validate_areas,
        "Scenario grid of 26 classes": partial(
            diffusion.compare_strategies,
            diffusion.DiffusionModel(),
            network,
            school.pupils,
            noise=0.1,
        ),
    }
