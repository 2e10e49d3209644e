import numpy as np
import pandas as pd
import pytest
from scipy import stats

from helpers import InputError, diffusion


def school(icc, n_classes=400):
    rng = np.random.default_rng(0)
    group = np.repeat(np.arange(n_classes), rng.integers(8, 33, n_classes))
    z = rng.normal(0, icc**0.5, n_classes)[group] + rng.normal(0, (1 - icc) ** 0.5, len(group))
    return pd.DataFrame({"pupil": np.arange(len(group)) + 1, "group": group, "activity": 20 + z})


@pytest.mark.parametrize(("icc", "gain"), [(0, 0.2), (0.05, 0.3), (0.2, 0.5)])
def test_simulated_trials_of_that_size_have_the_power(icc, gain):
    pupils, rng = school(icc), np.random.default_rng(1)
    size = diffusion.trial_size(gain, pupils).iloc[0]
    assert size["icc"] == pytest.approx(icc, abs=0.025)
    means = pupils.groupby("group")["activity"].mean()
    treated, control = rng.choice(means, (2, int(size["classes"]) // 2, 4000))
    power = (stats.ttest_ind(treated + gain, control).pvalue < 0.05).mean()
    assert power == pytest.approx(0.81, abs=0.04)


def test_classes_of_one_give_the_textbook_t_test():
    pupils = school(0, 20).assign(group=lambda table: table["pupil"])
    half_a_deviation = pupils["activity"].std() / 2
    sizes = diffusion.trial_size([half_a_deviation, -half_a_deviation, 0, 99], pupils, icc=0)
    assert sizes["classes"].tolist() == [128, 128, np.inf, 4]


def test_a_baseline_that_predicts_the_outcome_saves_classes():
    pupils = school(0.1, 100)
    later = pupils.set_index("pupil")["activity"] + np.random.default_rng(1).normal(
        0, 0.5, len(pupils)
    )
    plain, adjusted = (diffusion.trial_size(0.2, pupils, each).iloc[0] for each in (None, later))
    assert adjusted["sd"] == pytest.approx(0.5, abs=0.03) and adjusted["icc"] < 0.02
    assert adjusted["classes"] < plain["classes"] / 5


@pytest.mark.parametrize(
    ("pupils", "options", "message"),
    [
        (school(0, 3), {}, "Give icc="),
        (school(0, 9), {"icc": 5}, "icc must be"),
        (school(0, 9), {"power": 80}, "power must be"),
        (school(0, 9).drop(columns="activity"), {}, "needs 'activity'"),
    ],
)
def test_bad_input_is_named(pupils, options, message):
    with pytest.raises(InputError, match=message):
        diffusion.trial_size(0.2, pupils, **options)
