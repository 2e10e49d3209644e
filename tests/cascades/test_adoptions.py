import networkx as nx
import numpy as np
import pandas as pd
import pytest

from benchmarks.troubles import cascades as troubles
from helpers import cascades, report

NETWORK, EVENTS = troubles.adoptions(0.2, seed=0, n_people=80)


def counts(seen):
    return {(v, u): [hits, misses] for v, u, hits, misses in seen.arcs.itertuples(index=False)}


@pytest.mark.parametrize(
    ("rule", "delays"), [({}, [1]), ({"min_delay": 2, "max_delay": 3}, [2, 3])]
)
def test_exposures_match_the_literal_rule(rule, delays):
    time, expected, n_trials = EVENTS.set_index("person")["time"].to_dict(), {}, 0
    for u in NETWORK:
        for now in range(int(min(time.values())) + 1, int(time.get(u, max(time.values()))) + 1):
            n_trials += 1
            for v in NETWORK[u]:
                if now - time.get(v, np.inf) in delays:
                    expected.setdefault((v, u), [0, 0])[time.get(u) != now] += 1
    seen = cascades.exposures_from_cascades(NETWORK, EVENTS, **rule)
    assert counts(seen) == expected and seen.n_trials == n_trials


@pytest.mark.parametrize("truth", [0.0, 0.1])
def test_a_rising_base_rate_is_not_influence(truth):
    seen = cascades.exposures_from_cascades(*troubles.adoptions(truth, seed=0))
    model = cascades.InfluenceBlocks().fit(seen)
    assert model.any_influence_ == bool(truth)
    assert model.overall_influence_ == pytest.approx(truth, abs=0.03)
    base = pd.Series(model.background_.predict(seen)).groupby(seen.days["day"]).mean()
    assert base.to_numpy() == pytest.approx(np.linspace(0.04, 0.2, 9), abs=0.05)


def test_the_well_connected_may_adopt_sooner_without_influence():
    network = nx.barabasi_albert_graph(2000, 3, seed=0)
    rate = np.minimum(0.012 * np.array([degree for _, degree in network.degree]), 0.6)
    time = np.random.default_rng(0).geometric(rate)
    events = pd.DataFrame({"cascade": 0, "person": list(network), "time": time})[time < 12]
    seen = cascades.exposures_from_cascades(network, events)
    assert cascades.detect_influence(seen, "constant").any_influence
    assert not cascades.detect_influence(seen).any_influence


def test_months_and_exact_times_give_the_same_periods():
    plain = counts(cascades.exposures_from_cascades(NETWORK, EVENTS))
    months = pd.date_range("2020-01-01", periods=10, freq="MS")[EVENTS["time"].astype(int)]
    assert counts(cascades.exposures_from_cascades(NETWORK, EVENTS.assign(time=months))) == plain
    exact = EVENTS["time"] + np.linspace(0, 0.9, len(EVENTS)) * (EVENTS["time"] > 0)
    seen = cascades.exposures_from_cascades(NETWORK, EVENTS.assign(time=exact), period=1)
    assert counts(seen) == plain and "10 periods of 1," in str(report(seen))


def test_a_cascade_for_each_village_puts_only_that_village_at_risk():
    network = nx.disjoint_union(NETWORK, NETWORK)
    events = pd.concat([EVENTS, EVENTS.assign(cascade=1, person=EVENTS["person"] + 80)])
    one, two = (
        cascades.exposures_from_cascades(*log) for log in [(NETWORK, EVENTS), (network, events)]
    )
    assert (two.n_trials, two.n_exposures) == (2 * one.n_trials, 2 * one.n_exposures)
