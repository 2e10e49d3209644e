import networkx as nx
import numpy as np
import pandas as pd
import pytest

from helpers import cascades, report
from helpers.cascades import synthetic
from tests.cascades import oracles


def counts_of(seen):
    return {(v, u): [hits, misses] for v, u, hits, misses in seen.arcs.itertuples(index=False)}


def diary(**steps):
    days = pd.DataFrame(steps, index=pd.date_range("2024-01-01", periods=len(steps["B"])))
    long = days.rename_axis(index="date", columns="person").stack().rename("steps")
    return long.reset_index()[["person", "date", "steps"]]


def inbox(*rows):
    frame = pd.DataFrame(rows, columns=["sender", "receiver", "time"])
    return frame.assign(time=pd.Timestamp("2024-01-01 12:00") + frame["time"] * oracles.DAY)


@pytest.mark.parametrize("lag", [0, 1, 3])
def test_messages_match_the_literal_rule(small, lag):
    seen = cascades.exposures_from_messages(small.messages, small.steps, lag)
    trials = oracles.message_trials(small.messages, small.steps, lag)
    assert counts_of(seen) == oracles.arc_counts(trials)
    assert seen.n_trials == len(trials)
    assert seen.n_activations == sum(bool(senders) and ok for _, senders, ok in trials)


@pytest.mark.parametrize("delays", [(0, np.inf), (1, 1), (1, 2)])
def test_cascades_match_the_literal_rule(small_log, delays):
    seen = cascades.exposures_from_cascades(*small_log, *delays)
    trials = oracles.cascade_trials(*small_log, *delays)
    assert counts_of(seen) == oracles.arc_counts(trials)
    pairs = zip(trials[::2], trials[1::2], strict=True)
    assert seen.n_trials == sum(bool(failed[1] or parents[1]) for failed, parents in pairs)


def test_cascades_with_dates_count_delays_in_days(small_log):
    network, events = small_log
    dated = events.assign(time=pd.Timestamp("2024-01-01") + events["time"] * oracles.DAY)
    assert counts_of(cascades.exposures_from_cascades(network, dated, 1, 1)) == counts_of(
        cascades.exposures_from_cascades(network, events, 1, 1)
    )


def test_an_undirected_edge_is_both_arcs():
    events = pd.DataFrame({"cascade": [1, 1, 2], "person": list("ABB"), "time": [0, 1, 0]})
    seen = cascades.exposures_from_cascades(nx.Graph([("A", "B")]), events)
    assert counts_of(seen) == {("A", "B"): [1, 0], ("B", "A"): [0, 1]}


def test_a_day_without_a_count_or_of_zero_steps_is_left_out():
    messages = inbox(*[("A", "B", day) for day in range(4)])
    gap = cascades.exposures_from_messages(messages, diary(B=[5, np.nan, 7, 7, 6]))
    zero = cascades.exposures_from_messages(messages, diary(B=[5, 0, 7, 7, 6]))
    assert counts_of(gap) == counts_of(zero) == {("A", "B"): [1, 1]}
    assert "Days of 0 steps, left out as days without the device: 1." in report(zero)
    assert "Messages without a count on both days, left out: 2." in report(gap)


def test_the_background_reads_only_earlier_ranks():
    trials = cascades.exposures_from_messages(inbox(("A", "B", 0)), diary(B=[3, 1, 3, 9])).trials
    standing = np.log(np.array([1.5, 0.5, 1.5]) / np.array([2.5, 3.5, 2.5]))
    assert np.allclose(trials["yesterday"], standing)
    assert np.allclose(trials["week_before"], [0, standing[0], standing[:2].mean()])


@pytest.mark.parametrize("days", [1, 2, 7])
def test_effective_messages_match_the_literal_windows(small, days):
    marked = cascades.effective_messages(small.messages.head(150), small.steps, days, lag=0)
    count = small.steps.set_index(["person", "date"])["steps"].to_dict()
    for _, receiver, time, effective in marked.itertuples(index=False):
        around = [
            count.get((receiver, time.normalize() + d * oracles.DAY)) for d in range(-days, days)
        ]
        before, after = (
            [n for n in half if n is not None] for half in (around[:days], around[days:])
        )
        if min(len(before), len(after)) < days / 2:
            assert effective is pd.NA
        else:
            assert effective == (np.mean(after) >= np.mean(before))
    shares = cascades.effectiveness(small.messages.head(150), small.steps, [days], lag=0)
    assert shares.loc[days, "after a message"] == pytest.approx(marked["effective"].mean())


def test_the_filter_repeats_until_everyone_sends_and_receives():
    steps = diary(A=[1, 2, 3], B=[1, 2, 3], C=[1, 2, 3], D=[1, np.nan, 3])
    # C hears from A, but writes only to D, who has too few days.
    messages = inbox(("A", "B", 0), ("B", "A", 0), ("A", "C", 0), ("C", "D", 0), ("D", "A", 0))
    messages, steps = cascades.select_participants(messages, steps, min_days=3)
    assert set(steps["person"]) == set(messages["sender"]) == {"A", "B"}


def test_a_trace_ends_when_the_window_does():
    rising = list(range(1, 15))
    messages = inbox(("A", "B", 1), ("B", "C", 3), ("C", "B", 4), ("C", "D", 12))
    seen = cascades.exposures_from_messages(messages, diary(B=rising, C=rising, D=rising), lag=0)
    chains = seen.traces(window=7).groupby("trace")["person"].agg("".join).tolist()
    assert chains == ["ABC", "CB", "CD"]
    assert seen.count_traces(window=1) == 4


def test_traces_have_the_properties_that_the_paper_defines(small_seen):
    traces = small_seen.traces(window=3)
    assert not traces.duplicated(["trace", "person"]).any()
    links = traces.merge(traces, left_on=["trace", "parent"], right_on=["trace", "person"])
    assert len(links) == small_seen.n_activations
    assert (links["level_x"] == links["level_y"] + 1).all()
    assert (links["date_x"] - links["date_y"]).dt.days.between(0, 3).all()


def test_a_split_loses_and_repeats_nothing(small_seen, small_log):
    for seen in (small_seen, cascades.exposures_from_cascades(*small_log)):
        train, test = seen.split(0.25)
        both = (
            pd.concat([train.arcs, test.arcs]).groupby(["source", "target"], as_index=False).sum()
        )
        pd.testing.assert_frame_equal(both, seen.arcs)
        assert train.n_trials + test.n_trials == seen.n_trials
        assert test.n_units == round(seen.n_units / 4)


@pytest.mark.parametrize("truth", [0.02, 0.3])
def test_the_default_is_right_on_a_log_in_rounds(study, truth):
    events = synthetic.make_cascades(study.network, truth, n_cascades=int(40 / truth))
    seen = cascades.exposures_from_cascades(study.network, events)
    assert cascades.detect_influence(seen).probability == pytest.approx(truth, rel=0.1)
    assert any("rounds of 1" in line for line in report(seen))


@pytest.mark.parametrize(
    "clock",
    [
        lambda rounds: 2000 + 0.1 * rounds,
        lambda rounds: pd.date_range("2020-01-01", periods=20, freq="MS")[rounds],
    ],
)
def test_rounds_can_have_any_length(small_log, clock):
    network, events = small_log
    seen = cascades.exposures_from_cascades(network, events.assign(time=clock(events["time"])))
    assert counts_of(seen) == oracles.arc_counts(oracles.cascade_trials(*small_log, 1, 1))


def test_whole_days_with_varying_delays_are_not_rounds(small_log):
    network, events = small_log
    jitter = np.random.default_rng(0).integers(3, size=len(events))
    events = events.assign(time=3 * events["time"] + jitter)
    seen = cascades.exposures_from_cascades(network, events)
    assert counts_of(seen) == oracles.arc_counts(oracles.cascade_trials(network, events))


def test_those_who_start_a_cascade_do_not_explain_each_other():
    events = pd.DataFrame({"cascade": 1, "person": list("ABCD"), "time": [0, 0, 2, 2]})
    seen = cascades.exposures_from_cascades(nx.path_graph("ABCD"), events, min_delay=0)
    assert counts_of(seen) == {("B", "C"): [1, 0], ("C", "D"): [1, 0], ("D", "C"): [1, 0]}


def test_a_table_of_arcs_is_the_same_network_as_its_graph(small_log):
    network, events = small_log
    table = nx.to_pandas_edgelist(network)
    table = pd.concat([table[::-1], table.head(2)])
    seen, from_graph = (cascades.exposures_from_cascades(n, events) for n in (table, network))
    assert counts_of(seen) == counts_of(from_graph)
    assert seen.people.tolist() == from_graph.people.tolist()
    assert "Repeats of an arc, left out: 2." in report(seen)
    assert synthetic.make_cascades(table, 0.3, n_cascades=40, n_seeds=2).equals(events)
