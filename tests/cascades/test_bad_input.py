import networkx as nx
import numpy as np
import pandas as pd
import pytest

from helpers import InputError, cascades, report
from helpers.cascades.data import _diary

DAYS = pd.date_range("2024-03-01", periods=4)
STEPS = pd.DataFrame({"person": "7", "date": DAYS, "steps": [4000, 6500, 5000, 5200]})
MESSAGES = pd.DataFrame({"sender": "1", "receiver": "7", "time": DAYS[:3] + pd.Timedelta("20h")})
EVENTS = pd.DataFrame({"cascade": [1, 1, 2], "person": list("ABA"), "time": [0, 3, 0]})
CLEAN = cascades.exposures_from_messages(MESSAGES, STEPS)
ONE = MESSAGES.head(1)


@pytest.mark.parametrize(
    ("messages", "steps", "line"),
    [
        (ONE.assign(sender="7"), None, "Messages to oneself, left out: 1."),
        (MESSAGES, None, "Duplicate messages, left out: 3."),
        (ONE.assign(receiver="9"), None, "Messages to people with no steps ('9'), left out: 1."),
        (ONE.assign(time=DAYS[0]), None, "Further messages from one sender on one day, merged: 1."),
        (None, STEPS.head(2), "Repeats of the same day and count, left out: 2."),
        (None, STEPS.head(1).assign(steps=np.nan), "Days without a count, left out: 1."),
    ],
)
def test_extra_rows_are_left_out_and_counted(messages, steps, line):
    seen = cascades.exposures_from_messages(
        pd.concat([MESSAGES, messages]), pd.concat([STEPS, steps])
    )
    pd.testing.assert_frame_equal(seen.arcs, CLEAN.arcs)
    assert line in report(seen)


ZONES = ["2024-03-01T10:00+01:00", "2024-03-02T10:00-05:00", "2024-03-03T10:00+01:00"]
NAIVE_AND_AWARE = [pd.Timestamp("2024-03-01"), *map(pd.Timestamp, ZONES[1:])]


@pytest.mark.parametrize(
    ("messages", "steps", "cause"),
    [
        (
            MESSAGES,
            pd.concat([STEPS, STEPS.head(1).assign(steps=1)]),
            "two rows.*'7' on 2024-03-01",
        ),
        (MESSAGES, STEPS.assign(steps=[1, -5, 2, 3]), "-5 steps.*2024-03-02.*negative"),
        (MESSAGES, STEPS.assign(steps=[1, "lots", 2, 3]), "'lots' is not a number"),
        (MESSAGES, STEPS.assign(steps=np.nan), "no step count"),
        (MESSAGES, STEPS.assign(person=7), "ids do not match"),
        (MESSAGES, STEPS.assign(person="P7"), "ids do not match.*'7'.*'P7'"),
        (MESSAGES, STEPS.iloc[::2], "no usable exposure"),
        (MESSAGES, STEPS.assign(date=DAYS + pd.Timedelta("400D")), "no usable exposure.*2025-04"),
        (MESSAGES, STEPS.drop(columns="date"), "no column 'date'"),
        (MESSAGES.assign(time=ZONES), STEPS, "first row's time zone"),
        (MESSAGES.assign(time=list(map(pd.Timestamp, ZONES))), STEPS, "first row's time zone"),
        (MESSAGES.assign(time=NAIVE_AND_AWARE), STEPS, "first row's time zone"),
        (MESSAGES.assign(time=["3/4/2024"] * 3), STEPS, "'time' of the messages.*row 0"),
        (MESSAGES.assign(time=["2024-03-01", "", "2024-03-02"]), STEPS, "row 1"),
        (MESSAGES.assign(time=[1, 2, 3]), STEPS, "numbers, not dates"),
        (MESSAGES.assign(sender=["1", None, "1"]), STEPS, "'sender' is blank in row 1"),
        (MESSAGES.assign(sender="7"), STEPS, "same sender and receiver"),
        (MESSAGES.head(0), STEPS, "no rows"),
        ("messages.csv", STEPS, "must be a pandas DataFrame"),
    ],
)
def test_unusable_tables_name_the_cause(messages, steps, cause):
    with pytest.raises(InputError, match=cause):
        cascades.exposures_from_messages(messages, steps)


def test_a_message_belongs_to_its_local_day():
    evening = MESSAGES.assign(time=MESSAGES["time"].dt.tz_localize("America/Los_Angeles"))
    pd.testing.assert_frame_equal(
        cascades.exposures_from_messages(evening, STEPS).trials, CLEAN.trials
    )


def test_steps_and_messages_in_different_zones_share_the_days_of_the_steps():
    zone = "America/Los_Angeles"
    in_utc = MESSAGES.assign(time=MESSAGES["time"].dt.tz_localize(zone).dt.tz_convert("UTC"))
    seen = cascades.exposures_from_messages(in_utc, STEPS.assign(date=DAYS.tz_localize(zone)))
    pd.testing.assert_frame_equal(seen.trials, CLEAN.trials)


@pytest.mark.parametrize("kind", ["category", object, "string"])
def test_ids_of_any_dtype_match(kind):
    messages = MESSAGES.astype({"sender": kind, "receiver": kind})
    seen = cascades.exposures_from_messages(messages, STEPS.astype({"person": kind}))
    assert seen.arcs.to_numpy().tolist() == CLEAN.arcs.to_numpy().tolist()


def test_a_sender_spelt_as_a_number_is_not_a_new_person():
    with pytest.raises(InputError, match="both as a number and as text"):
        cascades.exposures_from_messages(MESSAGES.assign(sender=[1, 7, 1]), STEPS)


def test_too_many_dates_are_refused(monkeypatch):
    monkeypatch.setattr(_diary, "MAX_DATES", 3)
    with pytest.raises(InputError, match="4 different dates"):
        cascades.exposures_from_messages(MESSAGES, STEPS)


@pytest.mark.parametrize(
    ("network", "events", "cause"),
    [
        (nx.DiGraph([(1, 2)]), EVENTS, "ids do not match"),
        (nx.DiGraph([("C", "A")]), EVENTS, "no usable exposure"),
        (nx.empty_graph("AB"), EVENTS, "no usable exposure"),
        (nx.DiGraph([("A", "B")]), EVENTS.assign(time=[0, np.nan, 1]), "'time' is blank in row 1"),
        ([("A", "B")], EVENTS, "networkx graph"),
    ],
)
def test_unusable_cascades_name_the_cause(network, events, cause):
    with pytest.raises(InputError, match=cause):
        cascades.exposures_from_cascades(network, events)


def test_odd_events_are_counted():
    extra = pd.DataFrame({"cascade": [1, 2], "person": ["B", "Z"], "time": [9, 1]})
    network = nx.DiGraph([("A", "B"), ("B", "B")])
    seen = cascades.exposures_from_cascades(network, pd.concat([EVENTS, extra]))
    assert seen.arcs.to_numpy().tolist() == [["A", "B", 1, 1]]
    assert sum("left out: 1." in line for line in report(seen)) == 3


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: cascades.InfluenceBlocks().fit(MESSAGES), "needs exposures"),
        (lambda: cascades.InfluenceBlocks(n_blocks=5).fit(CLEAN), "n_blocks"),
        (lambda: cascades.CPP(criterion="aic").fit(CLEAN), "criterion"),
        (lambda: cascades.CPP(pd.Series({"7": "L"})).fit(CLEAN), "no path for '1'"),
        (lambda: cascades.exposures_from_messages(MESSAGES, STEPS, lag=-1), "lag"),
        (lambda: cascades.select_participants(MESSAGES, STEPS), "Nobody has 80 recorded days"),
        (lambda: CLEAN.split(0.01), "empty"),
    ],
)
def test_wrong_settings_name_the_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


@pytest.mark.parametrize("counts", [[9, 8, 7, 6], [6, 7, 8, 9], [5, 5, 5, 5]])
def test_a_study_with_one_outcome_shows_no_influence(counts):
    seen = cascades.exposures_from_messages(ONE, STEPS.assign(steps=counts))
    assert not cascades.InfluenceBlocks(random_state=0).fit(seen).any_influence_
    assert cascades.IndependentCascade().fit(seen).log_likelihood_ == 0
