import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.decomposition import PCA

from helpers import InputError, topics
from helpers.topics import _gaussian_process as process
from helpers.topics import _spatial_fields as spatial
from helpers.topics.lifestyles import city_prior
from helpers.topics.predictor import activity_features
from tests.topics import oracles


@pytest.mark.parametrize(
    ("gaps", "together"),
    [
        ((np.s_[::4], np.s_[50:], np.s_[50:]), [[0, 1, 2]]),
        ((np.s_[:0], np.s_[20:], np.s_[:35]), [[0], [1], [2]]),
    ],
)
def test_predictions_and_variances_equal_dense_kriging(town, gaps, together):
    # Every area gets the same total, so that none has extra doubt about its activity.
    counts = town.counts.iloc[:, :12] + 1
    counts = 500 * counts.div(counts.sum(axis=1), axis=0)
    outcomes = town.outcomes.iloc[:, :3].copy()
    for column, rows in enumerate(gaps):
        outcomes.iloc[rows, column] = np.nan
    model = topics.AreaPredictor().fit(counts, outcomes, town.coordinates)
    points = town.coordinates.to_numpy()
    roots = np.sqrt((counts + 12 * counts.sum() / counts.sum().sum()) / 512).to_numpy()
    roots = roots - roots.mean(0)
    roots /= np.sqrt((roots**2).sum(1).mean())
    correlations = [oracles.matern(points, km) for km in spatial.candidate_ranges(points)]
    for columns in together:
        for disease, mean, variance in oracles.averaged_kriging(
            roots, correlations, outcomes.iloc[:, columns], process.STRENGTHS
        ):
            tolerance = 2e-3 * outcomes[disease].std()
            np.testing.assert_allclose(model.predict()[disease], mean, atol=tolerance)
            np.testing.assert_allclose(model.deviations_[disease], np.sqrt(variance), rtol=5e-3)


@pytest.mark.parametrize("b", [0, 0.5, 100])
def test_a_field_on_landmarks_equals_dense_algebra_and_is_exact_at_them(town, b):
    points, rows = town.coordinates.to_numpy(), np.arange(0, 60, 2)
    data = np.random.default_rng(0).normal(size=(30, 3))
    landmarks = spatial.Landmarks(points, points, 40)
    field = spatial.LandmarkField(landmarks, 3.0)
    weights, among = field.weights.toarray(), oracles.matern(landmarks.points, 3.0)
    signal = b * weights @ among @ weights.T
    own = np.flatnonzero(landmarks.distance[:, 0] == 0)
    assert len(own) == 40
    np.testing.assert_allclose(
        signal[np.ix_(own, own)], b * oracles.matern(points[own], 3.0), atol=1e-5 * b
    )
    inverse = np.linalg.inv(signal[np.ix_(rows, rows)] + np.eye(30))
    found = field.given(rows, data)(b)
    mean, variance = found.predict(np.eye(3))
    np.testing.assert_allclose(found.products, data.T @ inverse @ data, atol=1e-3)
    assert found.log_det == pytest.approx(-np.linalg.slogdet(inverse)[1], abs=1e-3)
    np.testing.assert_allclose(mean, signal[:, rows] @ inverse @ data, atol=1e-3)
    expected = np.diag(signal - signal[:, rows] @ inverse @ signal[rows])
    np.testing.assert_allclose(variance[own], expected[own], atol=1e-3)


@pytest.mark.parametrize("max_landmarks", [1000, 100])
def test_skipping_negligible_settings_changes_nothing(monkeypatch, max_landmarks):
    study = topics.synthetic.make_study(200, 10**5, activity=0.1, spatial=0.85)
    # Bumps on a slope can be read at a short range or at a long one.
    outcomes = study.outcomes.iloc[:, :3] + np.outer(study.coordinates["x_km"], [0, 0.02, 0.2])
    outcomes = outcomes.mask(np.random.default_rng(0).random(outcomes.shape) < 0.2)
    tables = study.counts.iloc[:, :10], outcomes, study.coordinates
    quick = topics.AreaPredictor(max_landmarks=max_landmarks).fit(*tables)
    monkeypatch.setattr(process, "NEGLIGIBLE_WEIGHT", 1e-300)
    whole = topics.AreaPredictor(max_landmarks=max_landmarks).fit(*tables)
    assert ((quick.predict() - whole.predict()) / whole.deviations_).abs().max(axis=None) < 0.005
    np.testing.assert_allclose(quick.deviations_, whole.deviations_, rtol=0.005)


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
    assert (alone.predict()["odd"] - among.predict()["odd"]).std() < 0.02 * odd.std()


def test_features_keep_the_main_components_of_a_wide_or_a_tall_table(town):
    for counts in (town.counts.to_numpy(float), town.counts.to_numpy(float).T):
        counts = counts[:, counts.any(axis=0)]
        smoothed = counts + city_prior(counts)
        roots = np.sqrt(smoothed / smoothed.sum(axis=1, keepdims=True))
        expected, found = PCA(50, svd_solver="full").fit_transform(roots), activity_features(counts)
        expected /= np.sqrt((expected**2).sum(axis=1).mean())
        np.testing.assert_allclose(found @ found.T, expected @ expected.T, atol=1e-8)


def test_with_nothing_to_go_on_the_interval_is_students(tables):
    counts, outcomes, _ = tables
    y = outcomes.iloc[:12, 0]
    lower, upper = topics.AreaPredictor().fit(counts * 0 + 1, y).predict_interval(0.8)
    expected = stats.t.interval(0.8, 11, y.mean(), y.std() * np.sqrt(1 + 1 / 12))
    np.testing.assert_allclose([lower.iloc[0, 0], upper.iloc[0, 0]], expected)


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
    plain = topics.AreaPredictor().fit(*tables)
    other = topics.AreaPredictor().fit(counts, 1e4 + 1000 * outcomes, turned)
    np.testing.assert_allclose((other.predict() - 1e4) / 1000, plain.predict(), atol=1e-6)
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


def test_survey_next_equals_a_brute_force_search(tables):
    counts, outcomes, coordinates = tables
    surveyed = outcomes.iloc[:25, 0]
    model = topics.AreaPredictor().fit(counts, surveyed, coordinates)
    a, b, range_km = model.kernel_.iloc[0]
    z = activity_features(counts.to_numpy(dtype=float))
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
        assert area == counts.index[left.idxmin()]
        assert removed == pytest.approx(1 - left.min() / at_first, abs=1e-4)
        seen.append(left.idxmin())


def test_survey_next_lists_only_areas_with_something_unknown(town, tables):
    counts, outcomes, coordinates = tables
    plan = topics.AreaPredictor().fit(*tables).survey_next(1000)
    assert set(plan.index) == set(counts.index) - set(outcomes.dropna().index)
    assert topics.AreaPredictor().fit(counts, town.outcomes, coordinates).survey_next().empty


def test_wrong_settings_are_refused(tables):
    counts, outcomes, _ = tables
    with pytest.raises(InputError, match="needs coordinates"):
        topics.AreaPredictor(use_activity=False).fit(counts, outcomes)
    with pytest.raises(InputError, match="'flat' has the same value"):
        topics.AreaPredictor().fit(counts, outcomes.assign(flat=3.0))
    with pytest.raises(InputError, match="level"):
        topics.AreaPredictor().fit(counts, outcomes).predict_interval(90)
