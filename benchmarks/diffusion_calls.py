"""Every public call of chapter 2, on inputs unlike those it was tuned on."""

import atexit
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from benchmarks.troubles.diffusion import survey
from helpers import diffusion
from helpers.diffusion import plots, synthetic


def one_giant_class(size: int, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Nominations and pupils: 14 nominations each on average, with a few very popular people."""
    ids = pd.array([f"P{k}" for k in range(size)], dtype="str")
    popularity = rng.pareto(2, size) + 0.1
    nominee = rng.choice(size, 14 * size, p=popularity / popularity.sum())
    nominations = {"pupil": ids[rng.integers(size, size=14 * size)], "nominee": ids[nominee]}
    pupils = {
        "pupil": ids,
        "group": "everyone",
        "activity": rng.gamma(14, 640, size),
        "environment": rng.normal(0.5, 0.3, size).clip(0.1, 2),
    }
    return pd.DataFrame(nominations), pd.DataFrame(pupils)


def calls(scale: int) -> dict[str, Callable[[], object]]:
    """Classes with similar friends, a third of the nominations lost, and gaps in every column.

    In one giant class, ``peer_effect`` and ``calibrate`` must first find circles of friends, and
    that search grows faster than the pupils.
    """
    rng = np.random.default_rng(scale)
    study = synthetic.make_study(26 * scale, noise=0.15, homophily=0.2, random_state=rng)
    nominations, pupils = (
        study.nominations.sample(frac=2 / 3, random_state=rng),
        study.pupils.copy(),
    )
    for column in ("activity", "environment", "bmi"):
        pupils[column] = pupils[column].mask(rng.random(len(pupils)) < 0.08)
    followup = study.followup.sample(frac=0.8, random_state=rng)
    network, model = diffusion.build_network(nominations, pupils), diffusion.DiffusionModel()
    both = {"all": network, "friend": diffusion.build_network(nominations, pupils, ["friend"])}
    days = pd.DataFrame({"date": pd.date_range("2024-03-01", periods=20)})
    steps = pupils[["pupil"]].merge(days, "cross").assign(steps=lambda t: rng.poisson(8e3, len(t)))
    giant_named, giant = one_giant_class(451 * scale, rng)
    giant_network = diffusion.build_network(giant_named, giant)
    giant_later = model.simulate(giant_network, giant).iloc[-1]

    pulled = survey(0, n_classes=26 * scale, size=18, pull=0.6, noise=(0.2, 0.2))
    inputs, waves = (model, network, pupils), (network, pupils, followup)
    listed, names = (
        diffusion.recommend(network),
        ["bmi", "vulnerable", "random", "degree", "greedy"],
    )
    fit, printed = (
        diffusion.calibrate(*waves, n_rewirings=0),
        diffusion.calibrate_as_published(*waves),
    )
    gains = diffusion.compare_strategies(*inputs, names[:4], [0.2])
    traces = diffusion.trace_strategies(*inputs, names[:4], [0.2])
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    return _readers(nominations, pupils, folder) | {
        "make_study": partial(synthetic.make_study, 26 * scale, random_state=0),
        "write_study": partial(synthetic.write_study, folder / "study"),
        "friends_wide": partial(synthetic.friends_wide, nominations, pupils),
        "activity_from_steps": partial(diffusion.activity_from_steps, steps),
        "environment_from_affluence": partial(
            diffusion.environment_from_affluence, study.affluence
        ),
        "filter_classes": partial(diffusion.filter_classes, pupils),
        "build_network": partial(diffusion.build_network, nominations, pupils),
        "pupils_of": partial(diffusion.pupils_of, network),
        "class_densities": partial(diffusion.class_densities, both),
        "hamming_distances": partial(diffusion.hamming_distances, both),
        "count_targets": partial(diffusion.count_targets, pupils),
        "simulate": partial(model.simulate, network, pupils),
        "calibrate": partial(diffusion.calibrate, *waves),
        "calibrate_as_published": partial(diffusion.calibrate_as_published, *waves),
        "select_targets, degree": partial(diffusion.select_targets, *inputs, "degree"),
        "select_targets, greedy": partial(diffusion.select_targets, *inputs, "greedy"),
        "select_targets, optimal": partial(diffusion.select_targets, *inputs),
        "select_targets, reach": partial(diffusion.select_targets, *inputs, "reach"),
        "select_targets, betweenness": partial(diffusion.select_targets, *inputs, "betweenness"),
        "list_reach": partial(diffusion.list_reach, network, listed),
        "peer_effect": partial(diffusion.peer_effect, *waves),
        "trial_size": partial(diffusion.trial_size, 500, pupils, followup),
        "compare_strategies": partial(diffusion.compare_strategies, *inputs, names),
        "trace_strategies": partial(diffusion.trace_strategies, *inputs, names),
        "who_gains": partial(diffusion.who_gains, *inputs, listed, noise=0.1),
        "recommend, by nominations": partial(diffusion.recommend, network),
        "recommend, by the model": partial(diffusion.recommend, *pulled.waves),
        "simulate, one giant class": partial(model.simulate, giant_network, giant),
        "calibrate, one giant class": partial(
            diffusion.calibrate, giant_network, giant, giant_later
        ),
        "peer_effect, one giant class": partial(
            diffusion.peer_effect, giant_network, giant, giant_later
        ),
        "recommend, one giant class": partial(diffusion.recommend, giant_network),
        "plots.class_network": partial(_drawn, plots.class_network, network, "8", followup, listed),
        "plots.daily_means": partial(_drawn, plots.daily_means, traces),
        "plots.strategy_gains": partial(_drawn, plots.strategy_gains, gains),
        "plots.error_grid": partial(_drawn, plots.error_grid, printed),
        "plots.annealing_path": partial(_drawn, plots.annealing_path, printed),
        "plots.plausible_parameters": partial(_drawn, plots.plausible_parameters, fit),
        "plots.forecast_errors": partial(_drawn, plots.forecast_errors, fit),
        "plots.list_stability": partial(_drawn, plots.list_stability, listed, "8"),
    }


def _readers(
    nominations: pd.DataFrame, pupils: pd.DataFrame, folder: Path
) -> dict[str, Callable[[], object]]:
    # A matrix grows with the square of its pupils, so ten times the cells is about thrice as many.
    ids = pupils["pupil"][: int((451 * len(pupils)) ** 0.5)]
    named = pd.crosstab(nominations["pupil"], nominations["nominee"]).clip(upper=1)
    files = {
        "long": nominations,
        "wide": synthetic.friends_wide(nominations, pupils),
        "matrix": named.reindex(index=ids, columns=ids, fill_value=0).reset_index(),
        "pupils": pupils,
    }
    for name, table in files.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    return {
        f"read_nominations, {shape}": partial(diffusion.read_nominations, folder / f"{shape}.csv")
        for shape in ("long", "wide", "matrix")
    } | {
        "read_pupils": partial(diffusion.read_pupils, folder / "pupils.csv"),
        "read_followup": partial(diffusion.read_followup, folder / "pupils.csv"),
    }


def _drawn(plot: Callable[..., Axes], *arguments: object) -> None:
    plot(*arguments).figure.canvas.draw()
