"""A column's wave is in its name, and only a plain baseline joins the first tier."""

import pandas as pd
import pytest

from helpers import InputError, bayesnet


def visits(waves):
    rows = [
        (who, wave, who.upper(), 10 * at + len(who))
        for at, wave in enumerate(waves)
        for who in ("a", "bb", "ccc")
    ]
    return pd.DataFrame(rows[::-1], columns=["id", "wave", "arm", "mood"])


@pytest.mark.parametrize(
    ("waves", "starts_at_baseline"),
    [
        ([0, 6, 12], True),
        ([0, 0.5, 1], True),
        (["T1", "T2", "T10"], True),
        (["baseline", "6 weeks", "3 months", "1 year"], True),
        (["pre", "post", "follow_up"], True),
        (["baseline_arm_1", "week_6_arm_1", "month_3_arm_1"], True),
        (["Visit 1", "Visit 2"], True),
        ([4, 5, 6], False),
        (["6 weeks", "3 months"], False),
        (["month_1_arm_1", "month_3_arm_1", "month_12_arm_1"], False),
        (["post", "followup"], False),
    ],
)
def test_waves_keep_their_labels_and_the_order_of_time(waves, starts_at_baseline):
    wide = bayesnet.to_wide(visits(waves))
    first, *later = ([f"mood_{wave}"] for wave in waves)
    expected = [["arm", *first], *later] if starts_at_baseline else [["arm"], first, *later]
    assert wide.loc["bb"].tolist() == ["BB", *(10 * at + 2 for at in range(len(waves)))]
    assert bayesnet.tiers_from_waves(wide) == expected
    gaps = bayesnet.missing_table(wide, expected)
    assert list(gaps)[-len(waves) :] == list(map(str, waves))
    assert list(gaps.index) == ["arm", "mood"]


def test_tiers_survive_whatever_is_done_to_the_table():
    wide = bayesnet.to_wide(visits([4, 5]))
    changed = pd.DataFrame(wide.assign(age=50).to_dict())[["mood_5", "age", "mood_4", "arm"]]
    changed.attrs["tiers"] = [["age", "arm", "mood_5"], ["mood_4"]]
    assert bayesnet.tiers_from_waves(changed) == [["age", "arm"], ["mood_4"], ["mood_5"]]


@pytest.mark.parametrize("waves", [["first visit", "last visit"], ["T0", "T1", "discharge"]])
def test_an_unclear_order_of_waves_is_never_guessed(waves):
    with pytest.raises(InputError, match="waves="):
        bayesnet.to_wide(visits(waves))
    wide = bayesnet.to_wide(visits(waves), waves=waves)
    with pytest.raises(InputError, match="waves="):
        bayesnet.tiers_from_waves(wide)
    gaps = bayesnet.missing_table(wide, bayesnet.tiers_from_waves(wide, waves))
    assert list(gaps)[-len(waves) :] == waves


def test_what_is_first_recorded_after_baseline_carries_its_wave():
    long = visits([0, 1, 2])
    size = long["id"].str.len()
    wide = bayesnet.to_wide(
        long.assign(
            attended=size.where(long["wave"] > 0),
            quit=size.where(long["wave"] == 2),
            height=size.where(long["wave"] == 0),
            q_1=size,
        )
    )
    assert bayesnet.tiers_from_waves(wide.assign(age=50)) == [
        ["arm", "mood_0", "height", "q_1_0", "age"],
        ["mood_1", "attended_1"],
        ["mood_2", "quit_2"],
    ]


def test_a_score_recorded_only_at_a_first_follow_up_is_no_baseline():
    long = visits([4, 5])
    first = long["wave"] == 4
    wide = bayesnet.to_wide(long.assign(arm=long["arm"][first], liked=long["mood"][first]))
    assert bayesnet.tiers_from_waves(wide) == [["arm"], ["mood_4", "liked_4"], ["mood_5"]]


def test_a_visit_recorded_twice_is_refused():
    with pytest.raises(InputError, match="more than one row has id"):
        bayesnet.to_wide(visits([0, 1, 1]))


@pytest.mark.parametrize(
    ("tiers", "waves"),
    [
        ([["age"], ["x_T2"], ["x_t10"]], None),
        ([["x.1", "y.1"], ["x.2"]], None),
        ([["q_1.1", "q_2.1"], ["q_1.2", "q_2.2"]], None),
        ([["x_baseline"], ["x_m3"], ["x_m12"]], None),
        ([["weight_baseline", "x_0"], ["x_1"]], None),
        ([["sport___1", "sport___2", "sport___3", "minutes_1"], ["minutes_2"]], None),
        ([["sport___2", "minutes_1"], ["minutes_2"]], [1, 2]),
        ([["sport_t0___2"], ["sport_t1___1", "sport___2_t1"]], None),
        ([["steps_day_1", "minutes_week_1"], ["steps_day_2", "minutes_week_2"]], None),
        ([["x1"], ["x2"], ["x12"]], [1, 2, 12]),
        ([["a1", "x_0"], ["x_1"]], [0, 1]),
        ([["x_T0"], ["x_T1", "yT1"]], ["T0", "T1"]),
        ([["phq_9"], ["x_early"], ["x_late"]], ["early", "late"]),
    ],
)
def test_tiers_come_from_the_endings_of_names(tiers, waves):
    survey = pd.DataFrame(columns=[name for tier in tiers[::-1] for name in tier])
    assert bayesnet.tiers_from_waves(survey, waves) == tiers


@pytest.mark.parametrize(
    "names",
    [
        ["x_1", "x_2", "phq_9"],
        ["x", "y"],
        ["x_w6", "x_m3"],
        ["x_T0", "x_T1", "x_end"],
        ["x_T0", "x_T1", "x_last"],
        ["x_T0", "x_T1", "yT1"],
    ],
)
def test_unclear_endings_are_never_guessed(names):
    with pytest.raises(InputError, match="waves="):
        bayesnet.tiers_from_waves(pd.DataFrame(columns=names))
