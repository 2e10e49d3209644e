"""Imputations keep effects and stay in range, and Rubin's rules pool them."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.formula.api import ols

from benchmarks.troubles.trials import OUTCOME, trial
from helpers import InputError, bayesnet


def draws(survey, n_draws, tiers=None):
    """From a network with no arcs: the draws must not depend on which arcs it kept."""
    roots = ["arm"] if "arm" in survey else None
    model = bayesnet.StructuralEM(tiers, roots=roots, max_parents=0).fit(survey)
    return model.impute(survey, n_draws=n_draws)


def test_pooled_draws_agree_with_the_effect_from_everyone_seen():
    study = trial(0, people=2000, leaving="when doing badly")

    def effect(table):
        return bayesnet.treatment_effect(study.model, table, "arm", OUTCOME)

    pooled, direct = bayesnet.pool(draws(study.survey, 20), effect), effect(study.survey)
    assert pooled["estimate"].item() == pytest.approx(direct["estimate"].item(), abs=0.025)
    assert pooled["standard_error"].item() == pytest.approx(direct["standard_error"].item(), 0.12)


def test_each_arm_keeps_its_own_slope():
    survey = trial(0, people=2000, uneven=0.8).survey
    filled = draws(survey, 1)[0][survey[OUTCOME].isna()]
    fit = ols(f"{OUTCOME} ~ arm * score_T0", filled).fit()
    assert fit.params.iloc[-1] == pytest.approx(-0.8, abs=0.2)


def test_draws_reach_beyond_the_nearest_donor():
    before, noise = np.random.default_rng(0).normal(size=(2, 2000))
    after = 0.5 * before + noise
    survey = pd.DataFrame({"before": before, "after": np.where(before > -0.5, after, np.nan)})
    means = [table["after"].mean() for table in draws(survey, 10)]
    assert np.mean(means) == pytest.approx(after.mean(), abs=0.06)


@pytest.mark.parametrize("outcome", ["skewed", "yes/no"])
def test_every_draw_is_an_answer_that_somebody_gave(outcome):
    survey = trial(0, outcome=outcome).survey
    for table in draws(survey, 2):
        assert all(table[name].isin(survey[name].dropna()).all() for name in survey)
        assert table.mask(survey.isna()).astype(survey.dtypes).equals(survey)


def test_a_missing_category_follows_what_goes_with_it():
    rng = np.random.default_rng(0)
    level = rng.integers(3, size=900)
    same = np.where(rng.random(900) < 0.8, level, rng.integers(3, size=900))
    survey = pd.DataFrame({"job": np.take([*"abc"], level), "town": np.take([*"yxz"], same)})
    filled = draws(survey.assign(job=survey["job"][300:]), 1)[0]
    assert (filled["job"] == survey["job"])[:300].mean() == pytest.approx(0.76, abs=0.07)


def test_draws_carry_the_doubt_about_the_parameters():
    answers = np.random.default_rng(0).normal(size=200)
    survey = pd.DataFrame(
        {"arm": np.resize(["a", "b"], 4000), "x": pd.Series(answers).reindex(range(4000))}
    )
    means = [table["x"][::2].mean() for table in draws(survey, 80)]
    assert np.std(means) == pytest.approx(stats.sem(answers[::2]), rel=0.25)


def test_the_order_of_rows_changes_no_draw():
    survey = trial(0).survey
    pd.testing.assert_frame_equal(draws(survey, 1)[0], draws(survey[::-1], 1)[0][::-1])


def test_draws_need_answers_to_draw_from():
    study = trial(0)
    with pytest.raises(InputError, match="whole survey"):
        study.model.fit(study.survey).impute(study.survey[:5], n_draws=2)


def test_rubins_rules_by_hand():
    tables = [pd.DataFrame({"estimate": [q], "standard_error": 2.0, "df": 17}) for q in (1, 2, 3)]
    pooled = bayesnet.pool(tables, lambda table: table).iloc[0]
    # Within 4, between 1 x (1 + 1/3): a quarter of 16/3. Barnard and Rubin: 2 x 16, and 11.475.
    df = 1 / (1 / 32 + 1 / (18 / 20 * 17 * 0.75))
    assert pooled[["estimate", "from_gaps", "df"]].tolist() == pytest.approx([2, 0.25, df])
    assert pooled["upper"] == pytest.approx(2 + stats.t.ppf(0.975, df) * np.sqrt(16 / 3))


def test_without_gaps_pooling_changes_nothing():
    survey = trial(0).survey.dropna()
    fit = ols(f"{OUTCOME} ~ arm", survey).fit()
    pooled = bayesnet.pool(draws(survey, 2), lambda table: ols(f"{OUTCOME} ~ arm", table).fit())
    np.testing.assert_allclose(pooled[["lower", "upper"]], fit.conf_int(), atol=1e-4)


@pytest.mark.parametrize(
    ("n_tables", "analysis", "message"),
    [
        (1, lambda table: table, "two or more"),
        (2, lambda table: 1.5, "standard_error"),
        (2, lambda table: table.assign(estimate=np.nan), "missing value"),
        (2, lambda table: table.set_index("estimate", drop=False), "same rows"),
    ],
)
def test_an_analysis_that_cannot_be_pooled_is_refused(n_tables, analysis, message):
    tables = [pd.DataFrame({"estimate": [q], "standard_error": 1}) for q in range(n_tables)]
    with pytest.raises(InputError, match=message):
        bayesnet.pool(tables, analysis)
