"""The recommended model under the ordinary troubles of a health department's figures."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest

from benchmarks.troubles import topics as troubles
from helpers import InputError, report, topics


def fitted(region):
    return topics.AreaPredictor().fit(*region.tables, **region.precision)


def error(model, region):
    return (model.predict()["disease"] - region.truth) ** 2


@pytest.mark.parametrize(
    "make",
    [
        troubles.unequal_samples,
        partial(troubles.unequal_samples, prevalence=0.005, spread=0.5),
        troubles.errors_from_counts,
        troubles.precise_and_rough,
        troubles.admissions,
        troubles.yearly_samples,
    ],
)
def test_intervals_hold_the_truth_and_estimates_beat_the_raw_figures(make):
    rows = []
    for region in map(make, range(8)):
        model, truth = fitted(region), region.truth
        lower, upper = (limit["disease"] for limit in model.predict_interval(0.9))
        columns = {
            "inside": truth.between(lower, upper),
            "bias": (model.predict()["disease"] - truth) / truth.std(),
            "ours": error(model, region),
            "raw": (region.figures - truth) ** 2,
        }
        rows.append(pd.DataFrame(columns))
        assert model.outliers_.empty and (truth.min() < 0 or lower.min() > 0)
    areas = pd.concat(rows)
    assert 0.87 <= areas["inside"].mean() <= 0.93
    assert areas.loc[areas["raw"].isna(), "inside"].mean() >= 0.85
    assert abs(areas["bias"].mean()) < 0.08
    assert areas.dropna()["ours"].sum() < 0.65 * areas["raw"].sum()


def test_a_slope_is_not_carried_beyond_the_surveyed_areas():
    region = troubles.skewed_covariate(0)
    area = region.figures.index[region.figures.isna()][0]
    region.covariates.loc[area] = 20 * region.covariates.max()
    model = fitted(region)
    assert model.predict().at[area, "disease"] < 2 * region.figures.max()


def test_a_precise_figure_is_kept():
    region = troubles.precise_and_rough(0)
    precise = region.precision["standard_errors"]["disease"] == 0.01
    assert (fitted(region).predict()["disease"] - region.figures)[precise].abs().max() < 0.005


def test_exceedance_agrees_with_the_intervals_and_the_truth():
    region = troubles.admissions(0)
    model = pickle.loads(pickle.dumps(fitted(region)))
    raised = model.exceedance(1.0)["disease"] > 0.975
    assert raised.equals(model.predict_interval(0.95)[0]["disease"] > 1)
    assert raised.sum() > 20 and (region.truth[raised] > 1).mean() > 0.95
    overall = region.outcomes.sum() / region.precision["expected"].sum()
    pd.testing.assert_frame_equal(model.exceedance(), model.exceedance(overall))
    assert (model.exceedance(0) == 1).all(axis=None)
    with pytest.raises(InputError, match=r"threshold for 'disease'.*0 to 1, not 12"):
        fitted(troubles.unequal_samples(0, n_areas=30)).exceedance(12)


def test_where_areas_do_not_differ_none_is_raised():
    for seed in range(4):
        assert fitted(troubles.admissions(seed, spread=0)).exceedance().max().item() < 0.975


@pytest.mark.parametrize("with_errors", [False, True])
def test_a_rare_disease_gets_no_negative_estimate_or_limit(with_errors):
    region = troubles.unequal_samples(1, prevalence=0.003, spread=1)
    errors = region.outcomes * 0 + 0.01 if with_errors else None
    model = topics.AreaPredictor().fit(
        None, region.figures, region.coordinates, region.covariates, errors
    )
    assert model.predict().min().item() > 0 and model.predict_interval()[0].min().item() >= 0


def test_skewed_rates_get_wider_intervals_where_they_are_high():
    region = troubles.admissions(0, spread=0.8)
    model = topics.AreaPredictor().fit(None, region.figures, *region.tables[2:])
    assert model.predict().corrwith(model.deviations_).item() > 0.9


@pytest.mark.parametrize("n_areas", [25, 300])
def test_a_typing_error_is_listed_and_pulls_no_other_area(n_areas):
    region = troubles.percentages(1, n_areas)
    mistyped, area = troubles.with_typing_error(region)
    model = fitted(mistyped)
    assert model.outliers_["area"].tolist() == [area] and area in report(model)[-1]
    without = topics.AreaPredictor().fit(None, region.outcomes.drop(area), *region.tables[2:])
    np.testing.assert_allclose(model.predict(), without.predict(), atol=0.05)
    assert fitted(region).outliers_.empty


def test_a_true_hot_spot_keeps_its_own_figure():
    region = troubles.admissions(0)
    area = region.precision["expected"]["disease"].idxmax()
    region.outcomes.loc[area] *= 12
    model = fitted(region)
    assert model.outliers_["area"].tolist() == [area]
    assert model.predict().loc[area].item() == pytest.approx(12 * region.figures[area], rel=0.01)


def test_a_mild_hot_spot_on_a_quiet_map_is_not_smoothed_away():
    region = troubles.admissions(0, spread=0.1)
    area = (region.precision["expected"]["disease"] - 20).abs().idxmin()
    region.outcomes.loc[area] = 55
    lower, upper = (limit.loc[area].item() for limit in fitted(region).predict_interval())
    assert 1.6 < lower < 55 / 20 < upper


def test_small_areas_that_are_worse_off_are_not_drawn_towards_the_large():
    region = troubles.small_areas_worse_off(0)
    small = region.precision["people"]["disease"] < 60
    ratio = fitted(region).predict()["disease"][small].sum() / region.truth[small].sum()
    assert ratio == pytest.approx(1, abs=0.07)


def test_exceedance_takes_any_threshold_for_a_score_that_has_a_sign():
    region = troubles.precise_and_rough(0)
    model = fitted(region)
    assert (model.exceedance(-0.1) > 0.5).equals(model.predict() > -0.1)


def test_covariates_help_as_numbers_as_categories_and_with_gaps():
    region = troubles.percentages(0)
    poverty = region.covariates["deprivation"]
    thirds = pd.qcut(poverty, 3, labels=["low", "middle", "high"])
    unsurveyed, patchy = region.figures.isna(), poverty.mask(poverty.index.str.endswith("0"))
    none, *others = (
        topics.AreaPredictor().fit(None, region.outcomes, region.coordinates, covariates)
        for covariates in (None, poverty, thirds, thirds.astype(str), patchy)
    )
    for model in others:
        assert (
            error(model, region)[unsurveyed].mean() < 0.9 * error(none, region)[unsurveyed].mean()
        )
    doubt = others[-1].deviations_["disease"].groupby(patchy.isna()).mean()
    assert doubt[True] > 1.1 * doubt[False] and "lack a covariate" in report(others[-1])[-1]


@pytest.mark.parametrize(("lasting", "at_most"), [(0.9, 0.9), (0, 1.03)])
@pytest.mark.parametrize("with_precision", [True, False])
def test_earlier_years_help_as_far_as_the_pattern_lasts(lasting, at_most, with_precision):
    errors = np.zeros(2)
    for seed in range(3):
        region = troubles.yearly_samples(seed, lasting)
        cases, people = region.outcomes, region.precision["people"]
        for number, years in enumerate([2023, slice(None)]):
            outcomes, sizes = (
                (cases, people.loc[years]) if with_precision else (cases / people, None)
            )
            model = topics.AreaPredictor().fit(
                None, outcomes.loc[years], *region.tables[2:], people=sizes
            )
            errors[number] += error(model, region).mean()
    assert errors[1] < at_most * errors[0] and "2020, 2021, 2022" in report(model)[1]


def test_an_area_that_was_surveyed_only_before_gains_from_it():
    region = troubles.yearly_samples(0, lasting=1)
    hidden = region.figures.dropna().index[::3]
    cases, people = region.outcomes.drop([(2023, a) for a in hidden]), region.precision["people"]
    alone, helped = (
        topics.AreaPredictor().fit(None, table, *region.tables[2:], people=people.loc[2023])
        for table in (cases.loc[2023], cases)
    )
    assert error(helped, region)[hidden].mean() < 0.7 * error(alone, region)[hidden].mean()


def test_precision_is_matched_by_label_and_a_series_serves_every_disease():
    region = troubles.unequal_samples(0, n_areas=40)
    people = region.precision["people"]["disease"].dropna().iloc[::-1]
    found = topics.AreaPredictor().fit(*region.tables, people=people)
    pd.testing.assert_frame_equal(found.predict(), fitted(region).predict())


BAD_PRECISION = {
    "only one of 'people', 'expected'": lambda y, n: (y, {"people": n, "expected": n}),
    "not whole numbers of cases": lambda y, n: (100 * y / n, {"people": n}),
    "more cases than people=": lambda y, n: (n, {"people": y}),
    "more cases than expected=": lambda y, n: (y, {"expected": n * 0}),
    "blank where outcomes has": lambda y, n: (y, {"people": n.where(n > 100)}),
    "standard_errors.*negative": lambda y, n: (y, {"standard_errors": -n}),
    "in another unit": lambda y, n: (y / n, {"standard_errors": 100 * (0.09 / n) ** 0.5}),
    "people has no column 'disease'": lambda y, n: (y, {"people": n.add_suffix("_n")}),
    "people lacks": lambda y, n: (y, {"people": n[:20]}),
    "must be a pandas DataFrame": lambda y, n: (y, {"people": 100}),
    "covariates lacks": lambda y, n: (y, {"covariates": n[:20]}),
    "only names the areas": lambda y, n: (y, {"covariates": n.assign(name=n.index)}),
    "'1O' is not a number": lambda y, n: (y, {"covariates": n.astype(object).fillna("1O")}),
}


@pytest.mark.parametrize("cause", BAD_PRECISION)
def test_what_contradicts_its_declaration_is_refused(cause):
    region = troubles.unequal_samples(0, n_areas=40)
    outcomes, known = BAD_PRECISION[cause](region.outcomes, region.precision["people"])
    with pytest.raises(InputError, match=cause):
        topics.AreaPredictor().fit(None, outcomes, region.coordinates, **known)


@pytest.mark.parametrize("make", [troubles.unequal_samples, troubles.precise_and_rough])
def test_cross_validation_sees_through_the_noise_of_hidden_figures(make):
    found = []
    for region in map(make, range(3)):
        result = topics.cross_validate(topics.AreaPredictor(), *region.tables, **region.precision)
        mean, ours = (
            ((p["disease"] - region.truth) ** 2).sum() for p in result.predictions.values()
        )
        found.append([*result.summary.loc["AreaPredictor", ["ratio", "coverage"]], ours / mean])
    ratio, coverage, true_ratio = np.mean(found, axis=0)
    assert ratio == pytest.approx(true_ratio, abs=0.07) and 0.87 <= coverage <= 0.93


def test_the_training_mean_trusts_large_samples_most():
    region = troubles.unequal_samples(0, spread=0)
    region.outcomes.mask(region.precision["people"] < 20, 10, inplace=True)
    mean = topics.TrainingMean().fit(*region.tables, **region.precision).predict().iloc[0, 0]
    assert mean == pytest.approx(0.1, abs=0.005)


def test_each_disease_gets_its_own_verdict_and_activity_its_due():
    by_activity, by_map, null = (
        topics.synthetic.make_study(150, 10**7, activity=a, spatial=s)
        for a, s in ((0.7, 0), (0, 0.7), (0, 0))
    )
    outcomes = pd.concat(
        [study.outcomes["Asthma"] for study in (by_activity, by_map, null)], axis=1
    )
    tables = null.counts, outcomes.set_axis(["activity", "map", "n"], axis=1), null.coordinates
    result = topics.cross_validate(topics.AreaPredictor(), *tables)
    assert (result.verdicts()["verdict"] == "better").tolist() == [True, True, False]
    assert result.verdicts("Training mean", "AreaPredictor")["verdict"].iloc[0] == "worse"
    added = topics.what_activity_adds(*tables)
    assert (added["verdict"] == "better").tolist() == [True, False, False]
    assert added["verdict"].eq("not clearly different").equals(added.eval("lower <= 1 <= upper"))
