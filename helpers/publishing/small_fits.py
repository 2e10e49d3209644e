"""A small run of each chapter's recommended method, which also compiles its kernels."""

from collections.abc import Callable

import numpy as np

from helpers import bayesnet, cascades, datasets, diffusion, topics


def _expect(holds: object, what: str) -> None:
    if not holds:
        raise RuntimeError(f"the fit ran, but {what}")


def _influence() -> None:
    study = cascades.synthetic.make_study(10_000, random_state=0)
    seen = cascades.exposures_from_messages(study.messages, study.steps)
    model = cascades.InfluenceBlocks(random_state=0).fit(seen)
    _expect(model.any_influence_, "it missed the simulated influence")
    effect = cascades.effect_on_steps(*cascades.synthetic.make_programme(400))
    _expect(effect.loc[1, "lower"] > 0, "it missed the steps that a message adds")


def _targets() -> None:
    study = diffusion.synthetic.make_study(random_state=0)
    network = diffusion.build_network(study.nominations, study.pupils)
    chosen = diffusion.recommend(network, study.pupils, study.followup)
    _expect(set(chosen["group"]) == set(study.pupils["group"]), "some class got no list")


def _areas() -> None:
    city = datasets.example_path("3_mobility")
    counts = topics.read_counts(city / "counts.csv")
    outcomes = topics.read_outcomes(city / "survey.csv").iloc[:, :2]
    coordinates = topics.area_centres(topics.read_boundaries(city / "boundaries.geojson"))
    model = topics.AreaPredictor(random_state=0).fit(counts, outcomes, coordinates)
    _expect(np.isfinite(model.predict()).all(axis=None), "some area got no prediction")


def _determinants() -> None:
    study = bayesnet.synthetic.make_study(random_state=0)
    for survey in (study.survey, bayesnet.discretise(study.survey)):
        model = bayesnet.StructuralEM(study.tiers, random_state=0).fit(survey)
        _expect(model.graph_.has_edge("habit_T2", "habit_T3"), "it missed a strong arc")


SMALL_FITS: dict[str, Callable[[], None]] = {
    "Chapter 1 finds influence": _influence,
    "Chapter 2 chooses pupils": _targets,
    "Chapter 3 predicts areas": _areas,
    "Chapter 4 learns a network": _determinants,
}
