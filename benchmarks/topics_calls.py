"""Every public call of chapter 3, at the paper's size and at ten times that."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from helpers import topics
from helpers.topics import plots
from helpers.topics.synthetic import make_study, make_survey, sample_checkins, write_study


def calls(scale: int) -> dict[str, Callable[[], object]]:
    """A city with fewer check-ins, a stronger map and patchier surveys than the chapter's.

    Ten times the size is ten times the areas, check-ins and transitions, in the same categories.
    The paper's support vector baseline grows much faster than that: nearly half of the surveyed
    areas become support vectors, and each is compared with every area, which is a hundred times
    the work. So does ``survey_next``, because the larger map is written with more waves.
    """
    city = make_study(567 * scale, 1_000_000 * scale, activity=0.1, spatial=0.5, random_state=7)
    counts, boundaries, coordinates = city.counts, city.boundaries, city.coordinates
    outcomes = city.outcomes.sample(frac=0.6, random_state=0)
    outcomes.iloc[::7, :5] = np.nan
    tables = counts, outcomes, coordinates
    patchy = city.outcomes.mask(np.random.default_rng(0).random(city.outcomes.shape) < 0.1)
    checkins = sample_checkins(city, 100_000 * scale)
    history = topics.evolution_rates(city.prevalence).loc[:2012]
    vectors = topics.embed_categories(city.transitions)
    membership = topics.cluster_categories(vectors)
    lifestyles = topics.Lifestyles().fit(counts)
    model = topics.AreaPredictor().fit(*tables)
    predicted = model.predict()
    cheap = topics.AreaPredictor(use_position=False)
    validation = topics.cross_validate({}, *tables)
    splits = topics.repeated_splits({}, *tables, n_repeats=1)
    curve = topics.learning_curve({}, *tables, sizes=[50, 100], n_repeats=1)

    survey = make_survey(567 * scale, random_state=7)
    sampled = None, survey.cases, survey.coordinates, survey.covariates
    mapped = topics.AreaPredictor().fit(*sampled, people=survey.people)
    beside = survey.cases.assign(n=survey.people["Diabetes"])

    folder = tempfile.TemporaryDirectory()
    checkins.to_csv(Path(folder.name, "checkins.csv"), index=False)
    city.transitions.to_csv(Path(folder.name, "transitions.csv"), index=False)
    counts.to_csv(Path(folder.name, "counts.csv"))
    city.prevalence.to_csv(Path(folder.name, "prevalence.csv"))
    boundaries.to_file(Path(folder.name, "boundaries.geojson"))

    def reading(reader: Callable[[Path], object], name: str) -> Callable[[], object]:
        # Naming the folder here keeps it alive as long as the call.
        return lambda: reader(Path(folder.name, name))

    def drawing(plot: Callable[[], object]) -> Callable[[], object]:
        def draw() -> None:
            plot()
            plt.gcf().canvas.draw()
            plt.close("all")

        return draw

    figures: dict[str, Callable[[], object]] = {
        "area_map": lambda: plots.area_map(counts.sum(axis=1), boundaries, log=True),
        "prediction_map": lambda: plots.prediction_map(model, "Asthma", boundaries),
        "uncertainty_map": lambda: plots.uncertainty_map(model, "Asthma", boundaries),
        "exceedance_map": lambda: plots.exceedance_map(mapped, "Diabetes", survey.boundaries),
        "lifestyle_picture": lambda: plots.lifestyle_picture(
            lifestyles, lifestyles.mix_.columns[0]
        ),
        "lifestyle_pictures": lambda: plots.lifestyle_pictures(lifestyles),
        "embedding_view": lambda: plots.embedding_view(vectors, "Pub"),
        "split_scores": lambda: plots.split_scores(splits),
        "error_ratios": lambda: plots.error_ratios(validation),
        "held_out_scatter": lambda: plots.held_out_scatter(outcomes["Asthma"], predicted["Asthma"]),
        "learning_curves": lambda: plots.learning_curves(curve),
    }
    return {
        "make_study": lambda: make_study(567 * scale, 4_000_000 * scale),
        "make_survey": lambda: make_survey(567 * scale),
        "write_study (one size)": lambda: write_study(Path(folder.name, "study")),
        "sample_checkins": lambda: sample_checkins(city, 100_000 * scale),
        "read_checkins (100,000 rows)": reading(topics.read_checkins, "checkins.csv"),
        "read_transitions": reading(topics.read_transitions, "transitions.csv"),
        "read_counts": reading(topics.read_counts, "counts.csv"),
        "read_outcomes": reading(topics.read_outcomes, "prevalence.csv"),
        "read_estimates": lambda: topics.read_estimates(beside, people="n"),
        "read_covariates": lambda: topics.read_covariates(survey.covariates),
        "read_boundaries": reading(topics.read_boundaries, "boundaries.geojson"),
        "area_centres": lambda: topics.area_centres(boundaries),
        "locate_checkins": lambda: topics.locate_checkins(checkins, boundaries),
        "count_checkins": lambda: topics.count_checkins(checkins, boundaries),
        "count_transitions": lambda: topics.count_transitions(checkins),
        "evolution_rates": lambda: topics.evolution_rates(city.prevalence),
        "embed_categories": lambda: topics.embed_categories(city.transitions),
        "nearest_categories": lambda: topics.nearest_categories(vectors, "Pub"),
        "cluster_categories": lambda: topics.cluster_categories(vectors, counts=counts),
        "Lifestyles.fit": lambda: topics.Lifestyles().fit(counts),
        "Lifestyles.perplexity": lambda: lifestyles.perplexity(counts),
        "TrainingMean.fit": lambda: topics.TrainingMean().fit(*tables),
        "PMF.fit": lambda: topics.PMF().fit(*tables),
        "HistoryRegression.fit, boosting": lambda: topics.HistoryRegression(history).fit(*tables),
        "HistoryRegression.fit, svr": lambda: topics.HistoryRegression(history, "svr").fit(*tables),
        "TopicRidge.fit": lambda: topics.TopicRidge().fit(*tables),
        "CollaborativeTopicModel.fit": lambda: topics.CollaborativeTopicModel().fit(*tables),
        "CollaborativeTopicModel.fit, clusters": lambda: topics.CollaborativeTopicModel(
            membership=membership
        ).fit(*tables),
        "AreaPredictor.fit": lambda: topics.AreaPredictor().fit(*tables),
        "AreaPredictor.fit, each disease with its own gaps": lambda: topics.AreaPredictor().fit(
            counts, patchy, coordinates
        ),
        "AreaPredictor.fit, one disease with people": lambda: topics.AreaPredictor().fit(
            *sampled, people=survey.people
        ),
        "AreaPredictor.fit, one disease in five years": lambda: topics.AreaPredictor().fit(
            None, city.prevalence["Asthma"], coordinates
        ),
        "AreaPredictor.exceedance": model.exceedance,
        "what_activity_adds (one disease, no position)": lambda: topics.what_activity_adds(
            counts, outcomes[["Asthma"]]
        ),
        "AreaPredictor.predict": model.predict,
        "AreaPredictor.predict_interval": model.predict_interval,
        "AreaPredictor.survey_next": lambda: model.survey_next(20),
        "cross_validate (activity only)": lambda: topics.cross_validate(cheap, *tables),
        "repeated_splits (activity only, 2 repeats)": lambda: topics.repeated_splits(
            cheap, *tables, n_repeats=2
        ),
        "learning_curve (2 sizes, 2 repeats)": lambda: topics.learning_curve(
            model, *tables, sizes=[50, 100], n_repeats=2
        ),
        "mean_squared_error": lambda: topics.mean_squared_error(outcomes, predicted),
        "r2_across_diseases": lambda: topics.r2_across_diseases(outcomes, predicted),
        "r2_by_disease": lambda: topics.r2_by_disease(outcomes, predicted),
        "binned_correlation": lambda: topics.binned_correlation(counts, outcomes),
        **{f"plots.{name}": drawing(plot) for name, plot in figures.items()},
    }
