import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import shapely

from helpers import InputError, topics
from helpers.topics import plots
from helpers.topics.data.geography import flatten

# Not valid as matplotlib's mathematics, so drawing it unescaped would raise.
AWKWARD = r"_$\cost^$ <b>"


def test_a_map_colours_areas_by_label_and_greys_the_rest(town):
    values = pd.Series({"W07": 1.0, "W02": 0.0})
    ax = plots.area_map(values, town.boundaries.iloc[::-1], marked=["W07"])
    shapes, dots = ax.collections
    colours = dict(zip(town.boundaries.index[::-1], shapes.get_facecolor(), strict=True))
    np.testing.assert_allclose(
        [colours["W02"], colours["W07"]], plt.get_cmap("viridis")([0.0, 1.0])
    )
    np.testing.assert_allclose(colours["W01"][:3], 0xE4 / 255)
    assert shapely.contains_xy(flatten(town.boundaries)["W07"], *dots.get_offsets()[0])
    with pytest.raises(InputError, match="do not match"):
        plots.area_map(values.rename(str.lower), town.boundaries)


def test_the_map_of_exceedance_dots_the_areas_that_are_surely_high():
    survey = topics.synthetic.make_survey(60)
    model = topics.AreaPredictor().fit(None, survey.cases, people=survey.people)
    chances = model.exceedance(0.1)["Diabetes"]
    shapes, dots = plots.exceedance_map(model, "Diabetes", survey.boundaries, 0.1).collections
    np.testing.assert_allclose(shapes.get_facecolor(), plt.get_cmap("RdBu_r")(chances))
    assert 0 < len(dots.get_offsets()) == (chances > 0.975).sum()


def test_bars_show_the_results(tables):
    result = topics.cross_validate(topics.PMF(), *tables)
    np.testing.assert_allclose(
        [bar.get_width() for bar in plots.error_ratios(result).patches], result.summary["ratio"]
    )
    lifestyles = topics.Lifestyles(3).fit(tables[0])
    name = lifestyles.profiles_.index[0]
    ax = plots.lifestyle_picture(lifestyles, name)
    shown = [label.get_text() for label in ax.get_yticklabels()]
    np.testing.assert_allclose(
        [bar.get_width() for bar in ax.patches], lifestyles.profiles_.loc[name, shown]
    )


def test_every_plot_draws_users_text_as_text(town, tables):
    counts, outcomes, coordinates = tables
    counts = counts.iloc[:, :4].add_prefix(AWKWARD)
    outcomes = outcomes.add_prefix(AWKWARD)
    disease, models = outcomes.columns[0], {AWKWARD: topics.PMF()}
    model = topics.AreaPredictor().fit(counts, outcomes, coordinates)
    vectors = pd.DataFrame(np.eye(4) + 0.1, counts.columns)
    for ax in (
        plots.prediction_map(model, disease, town.boundaries),
        plots.lifestyle_pictures(topics.Lifestyles(1).fit(counts))[0, 0],
        plots.embedding_view(vectors, counts.columns[0]),
        plots.split_scores(topics.repeated_splits(models, counts, outcomes, n_repeats=1)),
        plots.error_ratios(topics.cross_validate(models, counts, outcomes)),
        plots.learning_curves(
            topics.learning_curve(models, counts, outcomes, sizes=[20], n_repeats=1)
        ),
    ):
        ax.figure.canvas.draw()
        assert any("<b>" in text.get_text() for text in ax.figure.findobj(plt.Text))
