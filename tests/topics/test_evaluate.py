import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_squared_error, r2_score

from helpers import InputError, topics


@pytest.mark.parametrize("by_district", [False, True])
def test_no_held_out_outcome_reaches_a_fit(models, tables, town, by_district):
    """Wreck one fold's outcomes: any use of them, in scaling or tuning too, would show."""
    counts, outcomes, coordinates = tables
    settings = {"n_folds": 2, "districts": town.boundaries["district"] if by_district else None}
    before = topics.cross_validate(models, *tables, **settings)
    hidden = before.folds.index[before.folds == 0]
    wrecked = outcomes.copy()
    wrecked.loc[hidden] = 50 - 300 * wrecked.loc[hidden]
    after = topics.cross_validate(models, counts, wrecked, coordinates, **settings)
    for name, predicted in before.predictions.items():
        pd.testing.assert_frame_equal(
            after.predictions[name].loc[hidden], predicted.loc[hidden], check_exact=True
        )
        if name != "pmf":  # which predicts zero whatever it is shown
            assert not np.allclose(after.predictions[name].drop(hidden), predicted.drop(hidden))


class Parrot(topics.TrainingMean):
    """Repeats every outcome that it is shown, and so is perfect on any that leaks."""

    def _estimate(self, tables):
        return tables.outcomes.fillna(tables.outcomes.mean()).to_numpy()


def test_splits_and_curves_hide_what_they_score(tables):
    splits = topics.repeated_splits(Parrot(), *tables, n_repeats=2)
    curve = topics.learning_curve(Parrot(), *tables, sizes=[20, 30], n_repeats=2)
    np.testing.assert_allclose([*splits["ratio"], *curve["ratio"]], 1)
    assert splits["model"].tolist() == ["Training mean", "Parrot"] * 4
    assert splits["train_share"].unique().tolist() == [0.7, 0.8]
    assert splits["mse"].nunique() == 4


def test_the_summary_equals_a_loop_over_the_folds(tables):
    counts, outcomes, coordinates = tables
    result = topics.cross_validate(topics.AreaPredictor(), *tables, n_folds=3, level=0.6)
    ours, baseline, inside = [], [], 0
    for fold in range(3):
        hidden = outcomes.loc[result.folds.index[result.folds == fold]]
        shown = outcomes.drop(hidden.index)
        model = topics.AreaPredictor().fit(counts, shown, coordinates)
        lower, upper = (limit.loc[hidden.index] for limit in model.predict_interval(0.6))
        ours.append((model.predict().loc[hidden.index] - hidden) ** 2)
        baseline.append((shown.mean() - hidden) ** 2)
        inside += ((lower < hidden) & (hidden < upper)).sum().sum()
    ours, baseline = pd.concat(ours), pd.concat(baseline)
    ratio, error, coverage = result.summary.loc["AreaPredictor"]
    assert result.summary.index[0] == "Training mean"
    assert ratio == pytest.approx((ours.sum() / baseline.sum()).mean())
    assert coverage == pytest.approx(inside / outcomes.count().sum())
    draws = np.random.default_rng(0).multinomial(45, np.full(45, 1 / 45), 2000)
    resampled = (draws @ ours.fillna(0) / (draws @ baseline.fillna(0))).mean(axis=1)
    assert error == pytest.approx(resampled.std(), rel=0.15)


def test_districts_are_held_out_whole(tables, town):
    districts = town.boundaries["district"]
    folds = topics.cross_validate({}, *tables, districts=districts, n_folds=3).folds
    assert folds.groupby(districts).nunique().max() == 1 and folds.nunique() == 3


def test_folds_do_not_depend_on_order_or_names(tables, town):
    def changed(table):
        return table.sample(frac=1, random_state=1).rename(index=lambda area: area[::-1])

    districts = town.boundaries["district"]
    for one, other in ((None, None), (districts, changed(districts).str[::-1])):
        expected = topics.cross_validate({}, *tables, districts=one).folds
        found = topics.cross_validate({}, *map(changed, tables), districts=other).folds
        assert found.to_dict() == changed(expected).to_dict()


def test_results_do_not_depend_on_n_jobs(tables):
    one, two = (
        topics.repeated_splits(topics.AreaPredictor(), *tables, n_repeats=1, n_jobs=n)
        for n in (1, 2)
    )
    pd.testing.assert_frame_equal(one, two)


def test_impossible_evaluations_are_refused(tables, town):
    counts, outcomes, _ = tables
    districts = town.boundaries["district"]
    with pytest.raises(InputError, match="once some are held out"):
        topics.cross_validate({}, counts, outcomes.iloc[-11:])
    with pytest.raises(InputError, match="same district"):
        topics.cross_validate({}, counts, outcomes, districts=districts.str[0])
    with pytest.raises(InputError, match="districts lacks"):
        topics.cross_validate({}, counts, outcomes, districts=districts.iloc[:30])
    with pytest.raises(InputError, match="training areas"):
        topics.learning_curve({}, counts, outcomes, sizes=[45])
    with pytest.raises(InputError, match="not a model of areas"):
        topics.cross_validate(topics.Lifestyles(), counts, outcomes)
    with pytest.raises(InputError, match="kept for the baseline"):
        topics.cross_validate({"Training mean": topics.PMF()}, counts, outcomes)


def test_scores_equal_scikit_learns_and_match_by_label(town):
    observed, predicted = town.outcomes, town.expected
    shuffled = predicted.iloc[::-1, ::-1]
    assert topics.mean_squared_error(observed, shuffled) == pytest.approx(
        mean_squared_error(observed, predicted)
    )
    assert topics.r2_across_diseases(observed, shuffled) == pytest.approx(
        r2_score(observed.T, predicted.T, multioutput="variance_weighted")
    )
    np.testing.assert_allclose(
        topics.r2_by_disease(observed, shuffled),
        r2_score(observed, predicted, multioutput="raw_values"),
    )
    with pytest.raises(InputError, match=r"In predicted.*are missing"):
        topics.mean_squared_error(observed, predicted.where(predicted > 0))


def test_binned_correlation_uses_the_papers_bins(city):
    rate, visits = city.outcomes["Asthma"], city.counts["Pub"]
    bins = np.split(np.argsort(rate.to_numpy()), np.arange(30, 567, 30))
    assert [len(rows) for rows in bins] == [30] * 18 + [27]
    expected = np.corrcoef(
        [[rate.iloc[rows].mean(), visits.iloc[rows].mean()] for rows in bins], rowvar=False
    )
    tables = city.counts[["Pub"]].iloc[::-1], city.outcomes[["Asthma"]]
    assert topics.binned_correlation(*tables).iloc[0, 0] == pytest.approx(expected[0, 1])
    assert topics.binned_correlation(*tables, None).iloc[0, 0] == pytest.approx(rate.corr(visits))


def test_tied_outcomes_make_the_bins_independent_of_order(town):
    tied = town.outcomes.iloc[:, :2].round(1)
    one, other = (topics.binned_correlation(town.counts, rows) for rows in (tied, tied.iloc[::-1]))
    np.testing.assert_allclose(one, other, atol=1e-9)


@pytest.mark.parametrize("n_bins", [19, None])
def test_what_never_varies_has_no_correlation(town, n_bins):
    counts, outcomes = town.counts.assign(Pub=0.1), town.outcomes.assign(Asthma=0.7)
    found = topics.binned_correlation(
        counts[["Pub", "Gym"]], outcomes[["Asthma", "Cancer"]], n_bins
    )
    assert found.isna().to_numpy().tolist() == [[True, True], [True, False]]
