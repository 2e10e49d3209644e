"""Concept scores, levels, waves, and the simulated study."""

import numpy as np
import pandas as pd
import pytest

from helpers import InputError, bayesnet, datasets
from helpers.bayesnet import synthetic

ITEMS = pd.DataFrame(
    {"q1": [1, 2, None], "q2": [5, 4, None], "q3": [3, None, 2], "q4": [3, 5, 2]}, dtype=float
)
CONCEPT = {"habit": list(ITEMS)}


def test_a_concept_survives_a_quarter_missing_and_no_more():
    before = ITEMS.copy()
    keys = {"reverse": ["q2"], "scale": (1, 5)}
    np.testing.assert_allclose(
        bayesnet.concept_scores(ITEMS, CONCEPT, **keys)["habit"], [2, 3, np.nan]
    )
    total = bayesnet.concept_scores(ITEMS, CONCEPT, how={"habit": "sum"}, **keys)
    np.testing.assert_allclose(total["habit"], [8, 12, np.nan])
    pd.testing.assert_frame_equal(ITEMS, before)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"reverse": ["q2"]}, "give its range"),
        ({"reverse": ["q9"], "scale": (1, 5)}, "'q9'"),
        ({"scale": (1, 4)}, "'q2', row 0: 5 is outside"),
        ({"how": "median"}, "how"),
    ],
)
def test_bad_concepts(settings, message):
    with pytest.raises(InputError, match=message):
        bayesnet.concept_scores(ITEMS, CONCEPT, **settings)


def test_the_papers_intervals_are_closed_on_the_left():
    survey = pd.DataFrame(
        {
            "minutes_T1": [209, 210, 420, np.nan],
            "intention_T0": [3.9, 4, 6.9, 7],
            "social_support_T0": [1, 2, 3, 5],
            "habit_T0": [1.9, 2, 3, 4],
            "intervention": [0, 1, 1, 0],
        }
    )
    codes = bayesnet.discretise(survey, "paper").apply(lambda column: column.cat.codes)
    assert codes.T.to_numpy().tolist() == [
        [0, 1, 2, -1],
        [0, 1, 1, 2],
        [0, 1, 2, 2],
        [0, 1, 2, 3],
        [0, 1, 1, 0],
    ]
    with pytest.raises(InputError, match="one interval"):
        bayesnet.discretise(survey.rename(columns={"minutes_T1": "steps"}), "paper")


def test_equal_levels_cope_with_a_heap_at_zero():
    survey = pd.DataFrame({"even": np.arange(90.0), "heap": np.maximum(np.arange(90.0) - 79, 0)})
    levels = bayesnet.discretise(survey, 3)
    assert levels["even"].value_counts().tolist() == [30, 30, 30]
    assert levels["heap"].value_counts(sort=False).tolist() == [80, 10]


def test_the_study_has_the_papers_shape_and_drop_out():
    study = synthetic.make_study(random_state=0)
    published = datasets.load_published("4_figures").set_index("figure")["value"]
    assert study.survey.shape == (published["people"], published["variables"])
    assert [len(tier) for tier in study.tiers] == [15, 12, 8, 4]
    assert len(study.survey.dropna()) == pytest.approx(published["complete rows"], abs=50)
    table = bayesnet.missing_table(study.survey, study.tiers)
    assert table.sum().sum() == study.survey.isna().sum().sum() and table.shape == (15, 4)
    assert table.loc["habit"].isna().tolist() == [False, True, False, False]
    pd.testing.assert_frame_equal(study.survey.fillna(study.complete), study.complete)


def test_the_benchmark_follows_its_own_graph():
    study = synthetic.make_benchmark(40_000, random_state=0)
    np.testing.assert_allclose(study.complete.var(), 1, atol=0.04)
    causes = {source: slope for source, _, slope in study.graph.in_edges("habit_T3", data="slope")}
    others = study.complete[
        [name for tier in study.tiers[:3] for name in tier if name not in causes] + list(causes)
    ]
    fitted = np.linalg.lstsq(others, study.complete["habit_T3"])[0]
    np.testing.assert_allclose(fitted, [causes.get(name, 0) for name in others], atol=0.03)


def test_write_study_reproduces_the_example_files(tmp_path):
    synthetic.write_study(tmp_path)
    shipped = datasets.example_path("4_determinants")
    assert {path.name for path in tmp_path.iterdir()} == {path.name for path in shipped.iterdir()}
    for path in tmp_path.iterdir():
        assert path.read_text() == (shipped / path.name).read_text()
