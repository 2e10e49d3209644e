import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from benchmarks.troubles import cascades as troubles
from helpers import InputError, cascades, report
from helpers.cascades import evaluate, synthetic

SMALL = synthetic.make_programme(n_people=15, n_days=50, n_messages=400, confounders=["coach"])


def holds(effect, truth):
    return ((effect["lower"] < truth) & (truth < effect["upper"])).all()


def literal_design(messages, steps):
    """Every predictor of lag 1, from tables of days by people."""
    dates = pd.date_range("2024-02-01", "2024-05-01", unit="s")
    daily = steps.pivot(index="date", columns="person", values="steps").reindex(dates)
    count = pd.crosstab(messages["time"].dt.normalize(), messages["receiver"])
    count = count.reindex_like(daily).fillna(0)
    excess = daily - daily.mean()
    recent = [*(excess.shift(k) for k in (1, 2, 3)), excess.shift(4).rolling(7, 1).mean()]
    columns = {ago: count.shift(ago) for ago in (-3, -2, 1, 2, 3, 4)}
    columns |= {f"steps {k}": each.fillna(0) for k, each in enumerate(recent)}
    columns |= {f"gap {k}": each.isna() for k, each in enumerate(recent)}
    columns["rank"] = ((daily.rank(method="min") - 0.5) / daily.count() - 0.5).shift(1).fillna(0)
    columns["product"] = recent[0].fillna(0) * count.sum() / daily.count()
    columns["unseen"] = count.shift(1) * recent[0].isna()
    columns["earlier"] = count.shift(5).rolling(7).sum()
    at = pd.MultiIndex.from_frame(steps[["date", "person"]])
    x = pd.DataFrame({name: each.stack()[at].to_numpy() for name, each in columns.items()})
    routine = steps["person"].astype(str) + steps["date"].dt.day_name()
    dummies = pd.get_dummies(routine), pd.get_dummies(steps["date"].astype(str))
    return pd.concat([x, *dummies], axis=1).astype(float)


@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")  # all dummies are kept
@pytest.mark.parametrize(
    ("name", "unused", "subtracted"),
    [
        ("plain", [-3, -2], []),
        ("against the future", [], [-3, -2]),
        ("against the past", [-3, -2], [2, 3, 4]),
    ],
)
def test_each_comparison_matches_statsmodels_with_dummies(name, unused, subtracted):
    steps, x = SMALL[1], literal_design(*SMALL).drop(columns=unused)
    weight = (x.columns == 1) - x.columns.isin(subtracted) / max(len(subtracted), 1)
    errors = []
    for cluster in ["person", "date"]:
        code, distinct = pd.factorize(steps[cluster])
        options = {"groups": code, "use_correction": False}
        fit = sm.OLS(steps["steps"], x.to_numpy()).fit(cov_type="cluster", cov_kwds=options)
        n = len(distinct)
        errors.append(np.sqrt(weight @ fit.cov_params() @ weight * n / (n - 1)))
    ours = cascades.effect_by_comparison(*SMALL).loc[(1, name)]
    assert ours["estimate"] == pytest.approx(weight @ fit.params, rel=1e-5)
    assert ours["standard_error"] == pytest.approx(max(errors), rel=1e-5)


@pytest.mark.parametrize("trouble", troubles.TROUBLES)
def test_useless_messages_are_not_credited(trouble):
    effects = [cascades.effect_on_steps(*troubles.programme(0, trouble, seed=s)) for s in range(4)]
    assert holds(pd.concat(effects), 0)
    assert report(effects[0])[0].startswith("No evidence")


@pytest.mark.parametrize("trouble", ["drift", "coach"])
@pytest.mark.parametrize(("truth", "word"), [(400, "more steps"), (-400, "fewer steps")])
def test_an_effect_of_either_sign_is_found(trouble, truth, word):
    effect = cascades.effect_on_steps(*troubles.programme(truth, trouble, seed=0))
    assert holds(effect, truth) and not holds(effect, 0)
    assert word in report(effect)[0]


def test_the_verdict_says_when_the_comparisons_disagree():
    for names, disagree in [(["drift"], True), ([], False)]:
        effect = cascades.effect_on_steps(*troubles.programme(400, *names, seed=0))
        assert ("disagree" in report(effect)[0]) == disagree


@pytest.mark.parametrize(("n_people", "n_days"), [(100, 90), (2000, 7)])
def test_a_same_day_benefit_is_no_harm_on_the_next_day(n_people, n_days):
    tables = synthetic.make_programme({0: 1500}, n_people=n_people, n_days=n_days)
    effect = cascades.effect_on_steps(*tables, randomised=True)
    assert effect["estimate"].to_dict() == pytest.approx({0: 1500, 1: 0}, abs=100)


def test_prompts_that_reach_only_a_worn_device_get_no_credit_for_the_wearing():
    rng = np.random.default_rng(0)
    days = pd.MultiIndex.from_product([range(100), pd.date_range("2024-03-04", periods=100)])
    steps = days.to_frame(index=False, name=["person", "date"])
    worn = rng.random(len(steps)) < 0.7
    steps["steps"] = rng.normal(6000, 1000, len(steps)) + 2000 * np.roll(worn, 1)
    effect = cascades.effect_on_steps(*troubles.prompted(steps[worn], 500, 0), randomised=True)
    assert holds(effect, [500, 0])


def test_answers_to_low_days_that_have_no_count_are_not_taken_for_harm():
    effects = pd.concat(cascades.effect_on_steps(*troubles.unworn_low_days(k)) for k in range(4))
    assert holds(effects, 0) and effects["estimate"].mean() > -80


def test_a_declared_probability_sees_through_days_without_prompts():
    rng = np.random.default_rng(0)
    steps = synthetic.make_programme(0)[1]
    away = rng.random(len(steps)) < 0.2
    steps = steps.assign(steps=steps["steps"] / (1 + away), probability=0.5 * ~away)
    sent = steps[rng.random(len(steps)) < steps["probability"]]
    prompts = pd.DataFrame({"sender": -1, "receiver": sent["person"], "time": sent["date"]})
    assert holds(cascades.effect_on_steps(prompts, steps, 0, True, level=0.99), 0)
    undeclared = cascades.effect_on_steps(prompts, steps.drop(columns="probability"), 0, True)
    assert undeclared.loc[0, "lower"] > 500


def test_two_messages_on_a_day_are_two_even_without_a_clock():
    messages, steps = SMALL
    dated = messages.assign(sender=-1, time=messages["time"].dt.normalize())
    assert dated.duplicated().any()
    assert np.allclose(cascades.effect_on_steps(dated, steps), cascades.effect_on_steps(*SMALL))


def test_each_kind_has_its_own_effect_and_a_rare_one_has_none():
    useful, steps = synthetic.make_programme(500)
    useless = synthetic.make_programme(random_state=1)[0]
    rare = useless[useless["receiver"] == 0].assign(kind="rare")
    messages = pd.concat([useful.assign(kind="peer"), useless.assign(kind="coach"), rare])
    effect = cascades.effect_on_steps(messages, steps, by="kind")
    assert holds(effect.loc["peer"], 500) and not holds(effect.loc["peer"], 0)
    assert holds(effect.loc["coach"], 0) and effect.loc["rare"].isna().all(axis=None)


def test_units_order_and_names_change_nothing():
    messages, steps = SMALL
    other = cascades.effect_on_steps(
        messages.astype({"sender": str, "receiver": str})[::-1],
        steps.assign(person=steps["person"].astype(str), steps=steps["steps"] / 1000)[::-1],
    )
    assert np.allclose(1000 * other, cascades.effect_on_steps(*SMALL))


def test_messages_to_everyone_at_once_cannot_be_told_from_the_date():
    steps = SMALL[1]
    days = pd.DataFrame({"sender": -1, "time": steps["date"].unique()[::3]})
    broadcast = days.merge(pd.DataFrame({"receiver": range(15)}), how="cross")
    with pytest.raises(InputError, match="on the same days"):
        cascades.effect_on_steps(broadcast, steps)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"lags": []}, "lags"),
        ({"lags": [1.5]}, "lags"),
        ({"level": 95}, "level"),
        ({"randomised": "no"}, "randomised"),
        ({"by": "kind"}, "no column 'kind'"),
        ({"by": "time"}, "different values"),
    ],
)
def test_wrong_settings_name_the_cause(settings, cause):
    with pytest.raises(InputError, match=cause):
        cascades.effect_on_steps(*SMALL, **settings)


def test_power_grows_with_the_study():
    found = evaluate.power([10, 150], effect=300, n_studies=4).groupby("people")["found"].mean()
    assert found[10] <= 0.25 and found[150] == 1
