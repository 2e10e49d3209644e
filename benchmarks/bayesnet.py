"""Chapter 4 beside bnlearn and pgmpy."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from benchmarks.harness import Row
from benchmarks.peers import bayesnet_peers as peers
from helpers import bayesnet, datasets
from helpers.bayesnet import MeanImputation, MultipleImputation, StructuralEM, evaluate, plots
from helpers.bayesnet.synthetic import Study, make_benchmark, make_study, write_study

BNLEARN = {
    "default": "bnlearn 5.1 structural.em, default",
    "parents": "bnlearn 5.1 structural.em, fastest setting",
    "bayes": "bnlearn 5.1 structural.em, default with Bayesian parameters",
    "tabu": "bnlearn 5.1 tabu",
}


def compare() -> Iterator[Row]:
    """Every method gets the same tables and tiers, on one thread.

    Times are processor seconds. Ours is a whole `fit`, with its checks; bnlearn's is measured
    inside R, without start-up or reading. SHD counts the pairs of variables on which the learnt
    and the true equivalence class differ. Figures are means over seeds, with fewer seeds where a
    peer is slow. bnlearn's fastest setting is `impute="parents"`. On ALARM its default stops with
    an error (a row of probability zero), so it gets `fit="bayes"`. pgmpy cannot learn a graph with
    gaps, so it is compared on a complete table. All tables but the HELP trial are simulated.
    """
    gaussian = [make_benchmark(random_state=seed) for seed in range(10)]
    task = "Gaussian benchmark, 1,976 x 39"
    yield from _race(task, gaussian[:3], "default", speed=200, shd_ratio=0.6)
    yield from _race(task, gaussian, "parents", speed=8, shd_ratio=0.6)
    ecoli = [peers.standard_study("ecoli70", 2000, seed) for seed in range(3)]
    yield from _race("ECOLI70, 2,000 rows, 20% missing", ecoli[:1], "default")
    yield from _race("ECOLI70, 2,000 rows, 20% missing", ecoli, "parents")
    studies = [make_study(random_state=seed) for seed in range(3)]
    cut = [replace(study, survey=bayesnet.discretise(study.survey, "paper")) for study in studies]
    alarm = [peers.standard_study("alarm", 2000, seed) for seed in range(3)]
    yield from _race("The study, discretised", cut, "default", speed=20, shd_ratio=1)
    yield from _race("The study, discretised", cut, "parents")
    yield from _race("ALARM, 2,000 rows, 20% missing", alarm[:1], "bayes", speed=20, shd_ratio=1)
    yield from _race("ALARM, 2,000 rows, 20% missing", alarm, "parents")
    yield from _without_gaps(replace(gaussian[0], survey=gaussian[0].complete))
    large = [peers.standard_study("alarm", 20_000, seed) for seed in range(3)]
    whole = [replace(study, survey=study.complete) for study in large]
    yield from _race("ALARM, 20,000 rows without gaps", whole, "tabu")
    yield from _bootstrap(studies[0])
    yield from _help_trial()
    yield from _effects()


def _ours(study: Study) -> tuple[float, float]:
    model = StructuralEM(study.tiers, random_state=0)
    seconds = min(peers.processor_seconds(partial(model.fit, study.survey)) for _ in range(3))
    return seconds, evaluate.compare_graphs(model.graph_, study.graph)["shd"]


def _race(
    task: str, studies: Sequence[Study], method: str, speed: float = 2, shd_ratio: float = 1
) -> Iterator[Row]:
    task = f"{task}, {len(studies)} seed{'s' * (len(studies) > 1)}"
    ours = np.mean([_ours(study) for study in studies], axis=0)
    if not peers.has_bnlearn():
        yield Row(task=task, measure="seconds", ours=ours[0])
        yield Row(task=task, measure="SHD", ours=ours[1])
        return
    theirs = []
    for study in studies:
        seconds, graph = peers.bnlearn(study.survey, study.tiers, method)
        theirs.append((seconds, evaluate.compare_graphs(graph, study.graph)["shd"]))
    yield from _rows(task, BNLEARN[method], ours, np.mean(theirs, axis=0), speed, shd_ratio)


def _rows(
    task: str, peer: str, ours: np.ndarray, theirs: np.ndarray, speed: float, shd_ratio: float
) -> Iterator[Row]:
    accuracy = "no worse" if shd_ratio == 1 else f"at most {shd_ratio} of the peer's"
    targets = [("seconds", f"{speed}x faster", 1 / speed), ("SHD", accuracy, shd_ratio)]
    for (measure, target, ratio), mine, other in zip(targets, ours, theirs, strict=True):
        met = bool(mine <= ratio * other)
        yield Row(
            task=task, measure=measure, ours=mine, peer=peer, theirs=other, target=target, met=met
        )


def _without_gaps(study: Study) -> Iterator[Row]:
    task = "Gaussian benchmark without gaps"
    yield from _race(task, [study], "tabu")
    seconds, graph = peers.pgmpy_hill_climbing(study.survey, study.tiers)
    theirs = np.array([seconds, evaluate.compare_graphs(graph, study.graph)["shd"]])
    yield from _rows(f"{task}, 1 seed", "pgmpy hill climbing", np.array(_ours(study)), theirs, 2, 1)


def _bootstrap(study: Study) -> Iterator[Row]:
    model = StructuralEM(study.tiers, random_state=0)
    seconds = peers.processor_seconds(partial(bayesnet.bootstrap_arcs, model, study.survey, 200))
    row = Row(task="200 bootstrap refits of the study", measure="seconds", ours=seconds)
    if peers.has_bnlearn():
        once, _ = peers.bnlearn(study.survey, study.tiers, "default")
        peer = f"one fit by {BNLEARN['default']}"
        row = replace(row, peer=peer, theirs=once, target="less than the peer", met=seconds < once)
    yield row


def _help_trial() -> Iterator[Row]:
    survey = datasets.load_help_trial()
    tiers, roots = bayesnet.tiers_from_waves(survey), ["arm", "age"]
    models = {
        "default": StructuralEM(tiers, roots=roots),
        "mean imputation": MeanImputation(tiers, roots=roots),
        "hard EM, as published": StructuralEM.as_published(tiers, roots=roots),
    }
    scores = evaluate.cross_validate(models, survey, random_state=0).mean()
    for peer, theirs in scores.drop("default").items():
        yield Row(
            task="HELP trial, 10 folds",
            measure="held-out log-likelihood per row",
            ours=scores["default"],
            peer=peer,
            theirs=theirs,
            target="higher",
            met=bool(scores["default"] > theirs),
        )


def _effects() -> Iterator[Row]:
    first = make_study(text_arm=True, random_state=0)
    model = StructuralEM(first.tiers, roots=["arm"], random_state=0).fit(first.survey)
    covered = []
    for seed in range(200):
        study = make_study(text_arm=True, random_state=seed)
        effect = bayesnet.treatment_effect(model, study.survey, "arm", "minutes_T2")
        covered.append(
            (effect["lower"] < study.effects["minutes_T2"])
            & (study.effects["minutes_T2"] < effect["upper"])
        )
    share = float(np.mean(covered))
    task, measure = "Effect on minutes, 200 simulated trials", "coverage of 95% intervals"
    yield Row(
        task=task, measure=measure, ours=share, target="0.92 to 0.98", met=0.92 <= share <= 0.98
    )


def _drawn(plot: Callable[..., plt.Axes], *arguments: object) -> Callable[[], None]:
    def draw() -> None:
        plot(*arguments).figure.canvas.draw()
        plt.close("all")

    return draw


def _wide_survey(n_people: int, n_variables: int, rng: np.random.Generator) -> pd.DataFrame:
    """One tier with hubs, in which every row has its own pattern of gaps."""
    values = rng.normal(size=(n_variables, n_people))
    for node in range(1, n_variables):
        causes = np.unique((node * rng.random(2) ** 3).astype(int))
        values[node] += rng.uniform(0.2, 0.6, len(causes)) @ values[causes]
    return pd.DataFrame(values.T).add_prefix("v").mask(rng.random((n_people, n_variables)) < 0.1)


def calls(scale: int) -> dict[str, Callable[[], object]]:
    """Ten times the size is ten times the people, or in one row ten times the variables.

    That row has 100 times the pairs to weigh. A discrete fit grows because more people support more
    arcs: its tables have four times the parameters, its search scores over twice the families, and
    with scattered gaps a person's gaps take five times the cells to sum out.
    """
    n_people, rng = 1976 * scale, np.random.default_rng(41)
    study = make_study(n_people, text_arm=True, random_state=41)
    survey, tiers = study.survey, study.tiers
    scattered = study.complete.mask(rng.random(survey.shape) < 0.3)
    wide, levels = _wide_survey(1976, 39 * scale, rng), bayesnet.discretise(survey, "paper")
    soft = partial(StructuralEM, tiers, roots=["arm"], random_state=0)
    hard = StructuralEM.as_published(tiers)
    model, discrete = soft().fit(survey), soft().fit(levels)
    strengths = bayesnet.bootstrap_arcs(model, survey, 5)
    stable = bayesnet.stable_network(model, strengths)
    rivals = {"mean": MeanImputation(tiers), "soft": soft()}
    folds = evaluate.cross_validate(rivals, survey, 2, random_state=0)
    effect = partial(bayesnet.treatment_effect, model, survey, "arm", "minutes_T2")
    visits = [survey[tier].rename(columns=lambda name: name.split("_T")[0]) for tier in tiers]
    long = pd.concat(visits, keys=range(4), names=["wave"]).reset_index()
    items = pd.DataFrame(rng.integers(1, 6, (n_people, 200))).add_prefix("q")
    concepts = {f"c{k}": list(items.columns[k::25]) for k in range(25)}
    folder = tempfile.TemporaryDirectory()
    long.to_csv(Path(folder.name, "long.csv"), index=False)
    survey.to_csv(Path(folder.name, "wide.csv"))
    for warm in (model.to_pgmpy, partial(MultipleImputation(n_imputations=1).fit, levels[:200])):
        warm()
    return {
        "make_study": lambda: make_study(n_people, random_state=1),
        "make_benchmark": lambda: make_benchmark(n_people, random_state=1),
        "write_study": lambda: write_study(Path(folder.name, "study")),
        "read_survey, long": lambda: bayesnet.read_survey(
            Path(folder.name, "long.csv"), wave="wave"
        ),
        "read_survey, wide": lambda: bayesnet.read_survey(Path(folder.name, "wide.csv")),
        "to_wide": lambda: bayesnet.to_wide(long),
        "tiers_from_waves": lambda: bayesnet.tiers_from_waves(survey),
        "concept_scores": lambda: bayesnet.concept_scores(
            items, concepts, reverse=["q1"], scale=(1, 5)
        ),
        "discretise": lambda: bayesnet.discretise(survey),
        "missing_table": lambda: bayesnet.missing_table(survey, tiers),
        "StructuralEM.fit": lambda: soft().fit(survey),
        "StructuralEM.fit, 30% scattered gaps": lambda: soft().fit(scattered),
        "StructuralEM.fit, variables scaled, no tiers": lambda: StructuralEM(random_state=0).fit(
            wide
        ),
        "StructuralEM.fit, discrete": lambda: soft().fit(levels),
        "StructuralEM.fit, discrete, 30% scattered gaps": lambda: soft().fit(
            bayesnet.discretise(scattered)
        ),
        "as_published.fit": lambda: hard.fit(survey),
        "as_published.fit, discrete": lambda: hard.fit(levels),
        "MeanImputation.fit": lambda: MeanImputation(tiers).fit(survey),
        "MultipleImputation.fit, m = 3": lambda: MultipleImputation(tiers, n_imputations=3).fit(
            levels
        ),
        "score": lambda: model.score(survey),
        "score_samples": lambda: model.score_samples(scattered),
        "score, discrete": lambda: discrete.score(levels),
        "impute": lambda: model.impute(survey),
        "impute, discrete": lambda: discrete.impute(levels),
        "impute, 20 draws": lambda: model.impute(survey, n_draws=20),
        "to_pgmpy": model.to_pgmpy,
        "to_pgmpy, discrete": discrete.to_pgmpy,
        "bootstrap_arcs, 10 resamples": lambda: bayesnet.bootstrap_arcs(model, survey, 10),
        "averaged_network": lambda: bayesnet.averaged_network(strengths, model.graph_),
        "estimated_threshold": lambda: bayesnet.estimated_threshold(strengths),
        "stable_network": lambda: bayesnet.stable_network(model, strengths),
        "network_statistics": lambda: bayesnet.network_statistics(stable),
        "routes": lambda: bayesnet.routes(stable, "arm", "minutes_T3"),
        "treatment_effect": effect,
        "compare_graphs": lambda: evaluate.compare_graphs(stable, study.graph),
        "cross_validate, 5 folds": lambda: evaluate.cross_validate(rivals, survey, 5),
        "compare_folds": lambda: evaluate.compare_folds(folds),
        "plots.missing_cells": _drawn(plots.missing_cells, survey, tiers),
        "plots.network": _drawn(partial(plots.network, coefficients=True), stable, tiers),
        "plots.network_comparison": _drawn(plots.network_comparison, stable, study.graph, tiers),
        "plots.arc_strengths": _drawn(plots.arc_strengths, strengths),
        "plots.fold_scores": _drawn(plots.fold_scores, folds),
        "plots.effect_intervals": _drawn(plots.effect_intervals, {"minutes": effect()}),
    }
