"""How often chapter 4's networks are right, on surveys whose truth is known."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.harness import Break, Row
from benchmarks.peers import bayesnet_peers as peers
from benchmarks.troubles import bayesnet as troubles
from helpers import bayesnet, datasets
from helpers.bayesnet import MeanImputation, StructuralEM, evaluate
from helpers.bayesnet.synthetic import Study, make_benchmark, make_study

type Generator = Callable[[int], Study]


def targets() -> Iterator[Row]:
    """The default `StructuralEM`, on simulated surveys and on the real HELP trial.

    A stable arc is in the fitted network and in most of 50 bootstrap networks. SHD counts the pairs
    of variables on which the learnt and the true equivalence class differ; bnlearn's structural EM
    has `impute="parents"`. Held-out figures are log-likelihoods of the observed cells, per row.
    """
    yield from _close_measures()
    yield from _beside_bnlearn()
    yield from _help_trial()


def _close_measures() -> Iterator[Row]:
    n_false, slopes = 0, []
    for study in map(troubles.body_weights, range(10)):
        model = StructuralEM(study.tiers).fit(study.survey)
        stable = bayesnet.stable_network(model, bayesnet.bootstrap_arcs(model, study.survey, 50))
        n_false += int(evaluate.compare_graphs(stable, study.graph)["false"] > 0)
        slopes.append(model.graph_.edges["w2", "w3"]["terms"][0][1])
    task, slope = "Body weight at four waves (r = 0.99), 10 studies", float(np.mean(slopes))
    measure = "studies with a false stable arc"
    yield Row(task=task, measure=measure, ours=n_false, target="at most 1", met=n_false <= 1)
    met = abs(slope - 1) <= 0.03
    yield Row(task=task, measure="mean slope, truly 1", ours=slope, target="0.97 to 1.03", met=met)

    heights = map(troubles.height_twice, range(10))
    found = sum(StructuralEM(s.tiers).fit(s.survey).graph_.has_edge("h0", "h1") for s in heights)
    task = "Height measured twice (r = 0.9998), 10 studies"
    yield Row(task=task, measure="fitted, with its arc", ours=found, target="10", met=found == 10)


def _beside_bnlearn() -> Iterator[Row]:
    generators: dict[str, Generator] = {
        "Scores with drop-out": lambda seed: make_benchmark(random_state=seed),
        "Categories with drop-out": _in_levels,
    }
    for task, generator in generators.items():
        studies = [generator(seed) for seed in range(100, 110)]
        graphs = [StructuralEM(study.tiers).fit(study.survey).graph_ for study in studies]
        row = Row(task=f"{task}, 10 studies", measure="SHD", ours=_shd(graphs, studies))
        if peers.has_bnlearn():
            theirs = _shd(
                [peers.bnlearn(s.survey, s.tiers, "parents")[1] for s in studies], studies
            )
            row = replace(
                row, peer="bnlearn 5.1", theirs=theirs, target="lower", met=row.ours < theirs
            )
        yield row


def _shd(graphs: list, studies: list[Study]) -> float:
    pairs = zip(graphs, studies, strict=True)
    return float(np.mean([evaluate.compare_graphs(g, study.graph)["shd"] for g, study in pairs]))


def _help_trial() -> Iterator[Row]:
    survey = datasets.load_help_trial()
    tiers, roots = bayesnet.tiers_from_waves(survey), ["arm", "age"]
    models = {
        "default": StructuralEM(tiers, roots=roots),
        "mean imputation": MeanImputation(tiers, roots=roots),
        "hard EM, as published": StructuralEM.as_published(tiers, roots=roots),
        "no safeguards": StructuralEM(tiers, roots=roots, safeguards=False),
        "no arcs": StructuralEM(tiers, roots=roots, max_parents=0),
    }
    shuffles = [survey.sample(frac=1, random_state=seed) for seed in range(10)]
    few = {
        name: np.mean([model.fit(rows[:100]).score(rows[100:]) for rows in shuffles])
        for name, model in models.items()
    }
    for task, scores in {
        "HELP trial, 10 folds": evaluate.cross_validate(models, survey).mean(),
        "HELP trial, 100 people x 38 columns, 10 samples": pd.Series(few),
    }.items():
        for peer, theirs in scores.drop("default").items():
            ours, measure = scores["default"], "held-out log-likelihood per row"
            yield Row(
                task=task,
                measure=measure,
                ours=ours,
                peer=peer,
                theirs=theirs,
                target="higher",
                met=bool(ours > theirs),
            )


def _in_levels(seed: int) -> Study:
    study = make_study(random_state=seed)
    return replace(study, survey=bayesnet.discretise(study.survey, "paper"))


def breaks() -> Iterator[Break]:
    """The network. Each row is the mean of 10 simulated surveys of 39 variables and about 120 true
    arcs, or counts among 100 surveys of two to four variables. "As printed" is
    `StructuralEM.as_published`, and "Recommended" is `StructuralEM` with its defaults. Both know
    the waves. Arcs are those of one fit, before any bootstrap.
    """
    large: list[tuple[str, Generator, str]] = [
        (
            "A third of 1,976 people leave",
            lambda seed: make_benchmark(random_state=seed),
            "Use the default, and report the stable arcs.",
        ),
        (
            "A quarter of the variables are very skewed",
            troubles.skewed,
            "Use the default, which searches on their normal scores.",
        ),
        (
            "Only 125 people",
            lambda seed: make_benchmark(125, random_state=seed),
            "Ask about fewer variables. A missing arc is no evidence.",
        ),
        ("Scores are cut into three or four levels", _in_levels, "Keep scores as scores."),
    ]
    for trouble, generator, advice in large:
        printed, recommended = (
            f"arcs: {errors['false'].mean():.0f} false, {errors['missed'].mean():.0f} missed"
            for errors in _errors(generator, 10)
        )
        yield Break(trouble=trouble, printed=printed, recommended=recommended, advice=advice)
    small: list[tuple[str, Generator, str, str]] = [
        (
            "Body weight at four waves (r = 0.99)",
            troubles.body_weights,
            "false",
            "Use the default, and report the stable arcs.",
        ),
        (
            "An unmeasured cause moves two variables",
            troubles.hidden_cause,
            "false",
            "No method sees this. Read an arc as a hypothesis.",
        ),
        (
            "A mediator is measured with error (reliability 0.7)",
            troubles.noisy_mediator,
            "false",
            "Use reliable scales, and doubt a weak arc that bypasses one.",
        ),
        (
            "A U-shaped relation",
            troubles.u_shape,
            "missed",
            "Arcs are straight lines: plot the pair, or use `discretise`.",
        ),
    ]
    for trouble, generator, kind, advice in small:
        what = "a false arc" if kind == "false" else "missed"
        printed, recommended = (
            f"{what} in {(errors[kind] > 0).mean():.0%}" for errors in _errors(generator, 100)
        )
        yield Break(trouble=trouble, printed=printed, recommended=recommended, advice=advice)


def _errors(generator: Generator, n_studies: int) -> Iterator[pd.DataFrame]:
    """The errors of the printed and then the recommended method, a row for each study."""
    studies = [generator(seed) for seed in range(n_studies)]
    for make in (StructuralEM.as_published, StructuralEM):
        yield pd.DataFrame(
            evaluate.compare_graphs(make(s.tiers).fit(s.survey).graph_, s.graph) for s in studies
        )
