"""Chapter 4's networks beside bnlearn."""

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
from helpers import bayesnet
from helpers.bayesnet import MeanImputation, MultipleImputation, StructuralEM, evaluate, plots
from helpers.bayesnet.synthetic import Study, make_benchmark, make_study, write_study

BNLEARN = {
    "default": "bnlearn 5.1 structural.em, default",
    "parents": "bnlearn 5.1 structural.em, fastest setting",
    "tabu": "bnlearn 5.1 tabu",
}


def compare() -> Iterator[Row]:
    """Every method gets the same tables and tiers, on one thread.

    Times are processor seconds. Ours is a whole `fit`, with its checks; bnlearn's is measured
    inside R, without start-up or reading. SHD counts the pairs of variables on which the learnt
    and the true equivalence class differ. Figures are means over seeds. bnlearn's fastest setting
    is `impute="parents"`; its default is so slow that it gets one seed. pgmpy is slower still, and
    cannot learn a graph with gaps. All tables are simulated.
    """
    gaussian = [make_benchmark(random_state=seed) for seed in range(5)]
    task = "Learn a network of scores with drop-out, 1,976 x 39"
    yield from _race(task, gaussian, "parents", headline=True)
    yield from _race(task, gaussian[:1], "default")
    studies = [make_study(random_state=seed) for seed in range(3)]
    cut = [replace(study, survey=bayesnet.discretise(study.survey, "paper")) for study in studies]
    yield from _race(
        "Learn a network of categories with drop-out, 1,976 x 39", cut, "parents", headline=True
    )
    for name in ("ecoli70", "alarm"):
        standard = [peers.standard_study(name, 2000, seed) for seed in range(3)]
        yield from _race(f"{name.upper()}, 2,000 rows, 20% missing", standard, "parents")
    large = [peers.standard_study("alarm", 20_000, seed) for seed in range(3)]
    for task, source in {"Scores, 1,976 x 39": gaussian[:3], "ALARM, 20,000 rows": large}.items():
        whole = [replace(study, survey=study.complete) for study in source]
        yield from _race(f"{task}, without gaps", whole, "tabu")
    yield _trees(cut[0])


def _ours(study: Study) -> tuple[float, float]:
    model = StructuralEM(study.tiers)
    seconds = min(peers.processor_seconds(partial(model.fit, study.survey)) for _ in range(2))
    return seconds, evaluate.compare_graphs(model.graph_, study.graph)["shd"]


def _race(
    task: str, studies: Sequence[Study], method: str, headline: bool = False
) -> Iterator[Row]:
    task = f"{task}, {len(studies)} seed{'s' * (len(studies) > 1)}"
    seconds, shd = np.mean([_ours(study) for study in studies], axis=0)
    if not peers.has_bnlearn():
        yield Row(task=task, measure="seconds", ours=seconds)
        yield Row(task=task, measure="SHD", ours=shd)
        return
    fits = [(*peers.bnlearn(study.survey, study.tiers, method), study.graph) for study in studies]
    their_seconds = float(np.mean([fit[0] for fit in fits]))
    their_shd = float(np.mean([evaluate.compare_graphs(*fit[1:])["shd"] for fit in fits]))
    winner = "ours" if shd < their_shd else "bnlearn"
    accuracy = f"{winner}: {min(shd, their_shd):.0f} wrong pairs against {max(shd, their_shd):.0f}"
    row = partial(Row, task=task, peer=BNLEARN[method])
    yield row(
        measure="seconds",
        ours=seconds,
        theirs=their_seconds,
        target="2x faster",
        met=bool(2 * seconds <= their_seconds),
        accuracy=accuracy if headline else None,
    )
    yield row(
        measure="SHD", ours=shd, theirs=their_shd, target="no worse", met=bool(shd <= their_shd)
    )


def _trees(study: Study) -> Row:
    """Ours also learns a graph from each table, and scikit-learn only fills them."""
    model = MultipleImputation(study.tiers, n_imputations=3)
    ours = min(peers.processor_seconds(partial(model.fit, study.survey)) for _ in range(2))
    codes = study.survey.apply(lambda column: column.cat.codes).replace(-1, np.nan).to_numpy()
    rng = np.random.default_rng(0)
    theirs = peers.processor_seconds(
        lambda: [peers.sklearn_imputation(codes, 5, rng) for _ in range(3)]
    )
    return Row(
        task="Three imputations by trees, 1,976 x 39",
        measure="seconds",
        ours=ours,
        peer="scikit-learn's DecisionTreeClassifier",
        theirs=theirs,
        target="2x faster",
        met=2 * ours <= theirs,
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
        "impute, 5 draws": lambda: model.impute(survey, n_draws=5),
        "to_pgmpy": model.to_pgmpy,
        "to_pgmpy, discrete": discrete.to_pgmpy,
        "bootstrap_arcs, 10 resamples": lambda: bayesnet.bootstrap_arcs(model, survey, 10),
        "averaged_network": lambda: bayesnet.averaged_network(strengths, model.graph_),
        "estimated_threshold": lambda: bayesnet.estimated_threshold(strengths),
        "stable_network": lambda: bayesnet.stable_network(model, strengths),
        "network_statistics": lambda: bayesnet.network_statistics(stable),
        "routes": lambda: bayesnet.routes(stable, "arm", "minutes_T3"),
        "treatment_effect": effect,
        "tipping_point": lambda: bayesnet.tipping_point(model, survey, "arm", "minutes_T2"),
        "mediation": lambda: bayesnet.mediation(model, survey, "arm", "minutes_T2", ["habit_T2"]),
        "baseline_table": lambda: bayesnet.baseline_table(survey, tiers, "arm"),
        "followed_up": lambda: bayesnet.followed_up(survey, tiers, "arm"),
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
