import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.exceptions import ConvergenceWarning

from helpers import InputError, topics
from helpers.topics.recommended import gaussian_process
from tests.topics import oracles


def test_diseases_that_are_alike_help_each_other_where_areas_are_few():
    null = topics.synthetic.make_study(120, 10**6, activity=0, spatial=0)
    shown = null.outcomes.iloc[::5]
    together = topics.AreaPredictor().fit(null.counts, shown, null.coordinates).predict()
    alone = [topics.AreaPredictor().fit(null.counts, shown[d], null.coordinates) for d in shown]
    assert together.var().mean() < 0.6 * np.mean([model.predict().var() for model in alone])


def test_a_disease_unlike_the_rest_goes_its_own_way():
    by_map, by_activity = (
        topics.synthetic.make_study(150, 10**7, activity=share, spatial=0.7 - share)
        for share in (0, 0.7)
    )
    odd = by_activity.outcomes.iloc[:, 0].rename("odd")
    alone, among = (
        topics.AreaPredictor().fit(by_map.counts, outcomes, by_map.coordinates)
        for outcomes in (odd, by_map.outcomes.join(odd))
    )
    assert alone.predict()["odd"].corr(among.predict()["odd"]) > 0.99
    assert among.variance_shares_.loc["odd", "activity"] == pytest.approx(0.7, abs=0.1)


def test_features_keep_the_distances_between_roots_of_shares(town):
    counts = town.counts.iloc[:, :30].to_numpy(float) * 1e9
    counts = counts[counts.any(axis=1)]
    roots = np.sqrt(counts / counts.sum(axis=1, keepdims=True))
    roots -= roots.mean(axis=0)
    found = topics.activity_features(counts)
    np.testing.assert_allclose(found @ found.T, roots @ roots.T / roots.var(0).sum(), atol=2e-3)
    assert topics.activity_features(town.counts.to_numpy(float)).shape == (60, 50)


def test_with_nothing_to_go_on_the_interval_is_nearly_students(tables):
    counts, outcomes, _ = tables
    y = outcomes.iloc[:20, 0]
    lower, upper = topics.AreaPredictor().fit(counts * 0 + 1, y).predict_interval(0.8)
    expected = stats.t.interval(0.8, 19, y.mean(), y.std() * np.sqrt(1 + 1 / 20))
    np.testing.assert_allclose([lower.iloc[0, 0], upper.iloc[0, 0]], expected, atol=0.05 * y.std())


def test_an_outcome_without_noise_is_fitted_and_a_stalled_fit_is_announced(town, monkeypatch):
    line = town.coordinates["x_km"]
    model = topics.AreaPredictor().fit(town.counts, line[::2], town.coordinates, 3 * line)
    assert model.converged_
    np.testing.assert_allclose(model.predict()["x_km"], line, atol=0.01)
    monkeypatch.setattr(gaussian_process, "MAX_ROUNDS", 1)
    with pytest.warns(ConvergenceWarning, match="x_km"):
        assert not model.fit(town.counts, line[::2], town.coordinates, 3 * line).converged_


def test_it_finds_the_signal_of_the_simulated_city(city):
    result = topics.cross_validate(
        topics.AreaPredictor(), city.counts, city.outcomes, city.coordinates
    )
    assert 0.6 < result.summary.loc["AreaPredictor", "ratio"] <= 0.76
    assert 0.87 <= result.summary.loc["AreaPredictor", "coverage"] <= 0.93


def test_it_finds_nothing_in_a_null_city():
    null = topics.synthetic.make_study(200, 10**6, activity=0, spatial=0)
    result = topics.cross_validate(
        topics.AreaPredictor(), null.counts, null.outcomes, null.coordinates
    )
    assert 0.98 <= result.summary.loc["AreaPredictor", "ratio"] <= 1.03
    assert 0.87 <= result.summary.loc["AreaPredictor", "coverage"] <= 0.93


@pytest.mark.parametrize(("activity", "position"), [(0.6, 0.0), (0.0, 0.6)])
def test_variance_shares_name_the_true_source(activity, position):
    study = topics.synthetic.make_study(200, 10**7, activity=activity, spatial=position)
    model = topics.AreaPredictor().fit(study.counts, study.outcomes, study.coordinates)
    np.testing.assert_allclose(model.variance_shares_.mean(), [activity, position, 0.4], atol=0.1)


def test_units_and_the_maps_origin_do_not_matter(tables):
    counts, outcomes, coordinates = tables
    turned = coordinates @ np.array([[0.6, 0.8], [-0.8, 0.6]]) + 500
    poverty = counts.sum(axis=1).rename("poverty")
    plain = topics.AreaPredictor().fit(*tables, poverty)
    other = topics.AreaPredictor().fit(counts, 1000 * outcomes - 1e4, turned, 5 - poverty / 70)
    np.testing.assert_allclose((other.predict() + 1e4) / 1000, plain.predict(), atol=1e-6)
    np.testing.assert_allclose(other.deviations_ / 1000, plain.deviations_, atol=1e-6)


def test_landmarks_come_close_to_the_exact_fit():
    study = topics.synthetic.make_study(250, 10**6, spatial=0.5)
    tables = study.counts, study.outcomes.iloc[::2, :4], study.coordinates
    exact, rough = (topics.AreaPredictor(max_landmarks=n).fit(*tables) for n in (1000, 80))
    assert 0 < (exact.predict() - rough.predict()).std().max() < 0.01
    np.testing.assert_allclose(rough.deviations_.mean(), exact.deviations_.mean(), rtol=0.05)


def test_areas_with_no_checkins_are_predicted_reported_and_less_sure():
    study = topics.synthetic.make_study(200, 10**7, activity=0.8, spatial=0)
    counts, silent = study.counts.copy(), study.counts.index[::5]
    counts.loc[silent] = 0
    model = topics.AreaPredictor().fit(counts, study.outcomes.drop(silent), study.coordinates)
    lower, upper = model.predict_interval()
    assert ((lower < study.outcomes) & (study.outcomes < upper)).loc[silent].mean(axis=None) > 0.85
    assert "no check-ins" in model.report_[-1] and "40" in model.report_[-1]


def test_areas_at_the_same_place_are_fine(tables):
    counts, outcomes, coordinates = tables
    stacked = (coordinates / 3).round() * 3
    assert np.isfinite(topics.AreaPredictor().fit(counts, outcomes, stacked).deviations_).all(
        axis=None
    )


def test_survey_next_matches_a_brute_force_search(tables):
    counts, outcomes, coordinates = tables
    surveyed = outcomes.iloc[:25, 0]
    model = topics.AreaPredictor().fit(counts, surveyed, coordinates)
    a, b, range_km = model.kernel_.iloc[0]
    z = topics.activity_features(counts.to_numpy(dtype=float))
    signal = a * z @ z.T + b * oracles.matern(coordinates.to_numpy(), range_km)
    seen = list(counts.index.get_indexer(surveyed.index))
    targets = [row for row in range(len(counts)) if row not in seen]
    at_first = oracles.unknown_variance(signal, seen, targets)
    for area, removed in model.survey_next(4)["uncertainty_removed"].items():
        left = pd.Series(
            {
                row: oracles.unknown_variance(signal, [*seen, row], targets)
                for row in targets
                if row not in seen
            }
        )
        chosen = counts.index.get_loc(area)
        # Waves stand in for the Matérn kernel, so a near tie may go either way.
        assert left[chosen] < 1.005 * left.min()
        assert removed == pytest.approx(1 - left.min() / at_first, abs=0.01)
        seen.append(chosen)


def test_survey_next_lists_only_areas_with_something_unknown(town, tables):
    counts, outcomes, coordinates = tables
    plan = topics.AreaPredictor().fit(*tables).survey_next(1000)
    assert set(plan.index) == set(counts.index) - set(outcomes.dropna().index)
    assert topics.AreaPredictor().fit(counts, town.outcomes, coordinates).survey_next().empty


def test_wrong_settings_are_refused(tables):
    counts, outcomes, _ = tables
    with pytest.raises(InputError, match="needs coordinates"):
        topics.AreaPredictor(use_activity=False).fit(counts, outcomes)
    with pytest.raises(InputError, match=r"the same value.*'flat'"):
        topics.AreaPredictor().fit(counts, outcomes.assign(flat=3.0))
    with pytest.raises(InputError, match="level"):
        topics.AreaPredictor().fit(counts, outcomes).predict_interval(90)
