import numpy as np
import pandas as pd
import pytest

from helpers import InputError, cascades
from helpers.cascades import evaluate


@pytest.fixture(scope="module")
def scores(study):
    return cascades.wellness_score(study.measurements, study.steps)


def test_the_raw_score_follows_the_formula(study, scores):
    visits = study.measurements.assign(ratio=lambda v: v["triglycerides"] / v["hdl"])
    bmi, visit = visits["weight"] / visits["height"] ** 2, visits.iloc[13]

    def utility(value, half, softness):
        return 1 / (1 + np.exp((value - half) / softness))

    expected = 0.4 * utility(bmi[13], 30, 2.5) * (1 - utility(bmi[13], 18.5, 0.5))
    for name, half, softness in [("ratio", 3.5, 1), ("ldl", 160, 20), ("hba1c", 6.5, 0.4)]:
        expected += (
            0.2 * np.corrcoef(bmi, visits[name])[0, 1] * utility(visit[name], half, softness)
        )
    own = study.steps[study.steps["person"] == visit["person"]]
    month = own[(visit["date"] - own["date"]).dt.days.between(0, 29)]
    assert scores["raw"][13] == pytest.approx(expected + 0.4 * min(month["steps"].mean() / 1e4, 1))


def test_the_score_mimics_a_percentile_with_the_bottom_lifted(scores):
    exact = 100 * scores["raw"].rank(pct=True)
    assert np.allclose(scores["wellness"], np.where(exact < 30, 15 + exact / 2, exact), atol=2)


def test_a_missing_test_gives_no_score(study):
    visits = study.measurements.copy()
    visits.loc[4, "ldl"] = np.nan
    assert cascades.wellness_score(visits, study.steps)["wellness"].isna().to_numpy().nonzero()[
        0
    ] == [4]


@pytest.mark.parametrize(("column", "factor"), [("height", 100), ("ldl", 1 / 38.7), ("hba1c", 7)])
def test_other_units_are_refused(study, column, factor):
    visits = study.measurements.assign(**{column: study.measurements[column] * factor})
    with pytest.raises(InputError, match=f"{column}.*not plausible"):
        cascades.wellness_score(visits, study.steps)


def test_jaccard_matches_the_sets(study):
    weights = study.steps.groupby("person")["steps"].sum()
    table = cascades.weighted_jaccard(study.roles, study.clusters, weights)
    for (role, cluster), value in table.stack().items():
        a, b = study.roles == role, study.clusters == cluster
        assert value == pytest.approx(weights[a & b].sum() / weights[a | b].sum())
    with pytest.raises(InputError, match="ids do not match"):
        cascades.weighted_jaccard(study.roles, pd.Series({"x": 1}), weights)


def test_friendship_clusters_are_found_and_say_nothing_of_roles(study):
    clusters = cascades.friendship_clusters(study.friendships)
    assert evaluate.agreement(clusters, study.clusters) > 0.9
    assert abs(evaluate.agreement(clusters, study.roles)) < 0.05


def test_friends_can_have_numbers_beside_text_as_ids():
    ties = pd.DataFrame({"person": [1, "a", 2, "c"], "friend": ["a", "b", 3, 3]})
    clusters = cascades.friendship_clusters(ties, np.random.default_rng(0))
    assert clusters[1] == clusters["b"] != clusters[2] == clusters["c"]
