import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta
from sklearn.exceptions import ConvergenceWarning

from benchmarks.troubles import cascades as troubles
from helpers import InputError, cascades, report
from helpers.cascades import evaluate, synthetic
from helpers.cascades.recommended.gibbs import Chain, Sampler
from helpers.cascades.recommended.influence_blocks import _interval
from helpers.cascades.recommended.traits import TRAITS, name_roles
from tests.cascades import oracles


def fit_study(*args, **kwargs):
    study = synthetic.make_benchmark(*args, **kwargs)
    seen = cascades.exposures_from_messages(study.messages, study.steps)
    return cascades.InfluenceBlocks(random_state=0).fit(seen)


def test_the_sampler_draws_from_the_exact_posterior():
    network = nx.complete_graph(4, nx.DiGraph)
    roles = pd.Series(["a", "a", "b", "b"])
    truth = pd.DataFrame([[0.1, 0.8], [0.1, 0.1]], list("ab"), list("ab"))
    events = synthetic.make_cascades(network, truth, roles, n_cascades=6, n_seeds=2)
    seen = cascades.exposures_from_cascades(network, events, 1, 1)
    assert np.diff(seen.start).max() > 1
    trials = oracles.cascade_trials(network, events, 1, 1)
    summed, largest = oracles.exact_two_block_posterior(trials, list(network), 0.3, nodes=14)

    sampler, rng = Sampler(seen, np.full(seen.n_activations, 0.3)), np.random.default_rng(0)
    state, sums, sizes = (np.zeros(4, np.int64), np.full((2, 2), 0.5)), [], []
    for _ in range(3000):
        chain = sampler.run(state, 1, 2, rng)
        state = chain.state
        sums.append(chain.draws[-1].sum())
        sizes.append(np.bincount(chain.block).max())
    assert np.mean(sums) == pytest.approx(summed, abs=0.04)
    assert np.mean(sizes) == pytest.approx(largest, abs=0.08)


def test_it_recovers_roles_and_influence(study, model):
    assert model.any_influence_ and model.converged_
    assert model.roles_.tolist() == study.influence.index.tolist()
    assert evaluate.agreement(model.labels_, study.roles) > 0.65
    assert np.allclose(model.influence_, study.influence, atol=0.07)
    lower, upper = (end.to_numpy() for end in model.influence_interval())
    assert (
        (lower <= study.influence.to_numpy()) & (study.influence.to_numpy() <= upper)
    ).sum() >= 7
    assert (upper - lower).max() < 0.16


def test_the_overall_influence_is_the_truth_where_every_arc_is_alike():
    network = nx.gnp_random_graph(60, 0.1, seed=0, directed=True)
    events = synthetic.make_cascades(network, 0.1, n_cascades=1000, n_seeds=2)
    model = cascades.InfluenceBlocks().fit(cascades.exposures_from_cascades(network, events))
    assert model.overall_influence_ == pytest.approx(0.1, abs=0.01)


def test_membership_probabilities_mean_what_they_say(study, model):
    assert np.allclose(model.membership_.sum(axis=1), 1)
    people = model.person_roles(certainty=0)
    right = people["role"] == study.roles
    assert right.mean() == pytest.approx(people["probability"].mean(), abs=0.06)
    assert right[model.person_roles()["role"] != "uncertain"].mean() > 0.92


def test_it_recovers_roles_from_cascades(study):
    events = synthetic.make_cascades(study.network, study.influence, study.roles)
    seen = cascades.exposures_from_cascades(study.network, events)
    model = cascades.InfluenceBlocks(random_state=0).fit(seen)
    assert evaluate.agreement(model.labels_, study.roles) > 0.9


def test_it_finds_blocks_that_differ_only_in_whom_they_reach(study):
    within = pd.DataFrame(0.02 + 0.3 * np.eye(3), study.influence.index, study.influence.columns)
    events = synthetic.make_cascades(study.network, within, study.roles, n_cascades=600)
    seen = cascades.exposures_from_cascades(study.network, events, 1, 1)
    model = cascades.InfluenceBlocks(random_state=0).fit(seen)
    assert model.n_blocks_ == 3
    assert evaluate.agreement(model.labels_, study.roles) > 0.85


def test_under_drift_there_is_no_role_and_no_interval_that_excludes_zero():
    seen = cascades.exposures_from_messages(*troubles.programme(0, "drift", seed=0))
    model = cascades.InfluenceBlocks().fit(seen)
    assert model.any_influence_ is False and model.overall_influence_ > 0.02
    assert model.n_blocks_ == 1 and model.roles_.empty
    assert model.person_roles().drop(columns="block").isna().all(axis=None)
    assert model.influence_interval()[0].iat[0, 0] == 0
    assert report(model)[0].startswith("No evidence")


def test_harm_is_reported_as_harm():
    tables = troubles.programme(-400, seed=0)
    model = cascades.InfluenceBlocks().fit(cascades.exposures_from_messages(*tables))
    assert model.any_influence_ and model.z_ < -5 and model.roles_.empty
    assert report(model)[0] == report(cascades.effect_on_steps(*tables))[0]
    assert "fewer steps" in report(model)[0]


def test_traits_that_cut_across_each_other_are_told_apart():
    messages, steps, truth = troubles.crossed_traits(seed=1)
    people = (
        cascades.InfluenceBlocks().fit(cascades.exposures_from_messages(messages, steps))
    ).person_roles()
    named = people["role"] == "influencer"
    assert truth["moves_others"][named].mean() >= 0.92
    assert named[truth["moves_others"] & truth["is_moved"]].mean() > 0.5
    for trait in truth:
        assert (people[trait] - truth[trait]).abs().mean() < 0.15


def test_a_common_role_is_not_given_to_someone_who_was_hardly_seen(study):
    hidden = study.roles.index[:12]
    involved = study.messages[["sender", "receiver"]].isin(hidden).any(axis=1)
    messages = pd.concat([study.messages[~involved], study.messages[involved].head(30)])
    model = cascades.InfluenceBlocks().fit(cascades.exposures_from_messages(messages, study.steps))
    people = model.person_roles()
    assert (people.loc[hidden, "role"] == "uncertain").all()
    assert (people["role"] != "uncertain").mean() > 0.4


def test_a_role_needs_the_persons_own_data_too():
    traits = {"posterior": [[0.9, 0.5], [0.9, 0.5]], "own": [[0.85, 0.5], [0.5, 0.5]]}
    chances = pd.concat({k: pd.DataFrame(v, columns=TRAITS) for k, v in traits.items()}, axis=1)
    assert name_roles(chances, 0.8)["role"].tolist() == ["influencer", "uncertain"]


def test_the_unit_of_the_steps_changes_no_role(study, model):
    thousands = study.steps.assign(steps=study.steps["steps"] / 1000)
    again = cascades.InfluenceBlocks().fit(
        cascades.exposures_from_messages(study.messages, thousands)
    )
    pd.testing.assert_frame_equal(again.person_roles(), model.person_roles())


def test_reaching_max_blocks_is_reported(seen, model):
    assert "max_blocks=2" in report(cascades.InfluenceBlocks(max_blocks=2).fit(seen))[-1]
    assert "max_blocks" not in str(report(model))


def test_the_same_influence_everywhere_is_one_block():
    model = fit_study(10_000, influence=0.3)
    assert model.any_influence_ and model.n_blocks_ == 1
    lower, upper = model.influence_interval()
    assert lower.iat[0, 0] < model.influence_.iat[0, 0] < upper.iat[0, 0]
    assert model.influence_.iat[0, 0] == pytest.approx(0.3, abs=0.03)


def test_with_too_few_messages_it_does_not_pretend():
    model = fit_study(2700)
    assert model.any_influence_ and model.n_blocks_ == 1
    assert model.person_roles()["role"].isna().all()
    assert "rise more often" in report(model)[0] and "too few exposures" in report(model)[1]


def test_the_score_is_the_mean_log_likelihood_of_the_trials(study, seen, model):
    p = model.membership_ @ model.influence_.to_numpy() @ model.membership_.to_numpy().T
    p = dict(p.set_axis(p.index, axis=1).stack().items())
    first = study.steps[study.steps["person"] < "P006"]
    part = cascades.exposures_from_messages(study.messages, first)
    background = pd.Series(model.background_.predict(part), part.people[part.days["person"]])
    total = 0.0
    trials = oracles.message_trials(study.messages, first, 1)
    for b, (u, senders, rose) in zip(background.sort_index(kind="stable"), trials, strict=True):
        failure = (1 - b) * np.prod([1 - p[v, u] for v in senders])
        total += np.log(1 - failure if rose else failure)
    assert model.score(part) == pytest.approx(total / len(trials))


def test_true_roles_predict_held_out_days_best(seen):
    scores = evaluate.cross_validate(seen, [1, 3], n_folds=2)
    assert (scores[0] < scores[1]).all() and (scores[1] < scores[3]).all()


def test_it_scores_new_people_but_not_another_kind_of_data(model, small_seen, small_log):
    assert -1 < model.score(small_seen) < 0
    with pytest.raises(InputError, match="cannot score cascades"):
        model.score(cascades.exposures_from_cascades(*small_log))


def test_a_drifting_chain_is_reported(monkeypatch, small_seen):
    noise = np.random.default_rng(0).normal(0.5, 0.01, (200, 1, 1))
    drift = np.linspace(0, 0.05, 200)[:, None, None]
    assert Chain(None, None, noise, 0.0, 0.0).settled
    assert not Chain(None, None, noise + drift, 0.0, 0.0).settled
    monkeypatch.setattr(Chain, "settled", False)
    with pytest.warns(ConvergenceWarning):
        assert not cascades.InfluenceBlocks(1, random_state=0).fit(small_seen).converged_


def test_an_interval_is_central_unless_the_draws_pile_up_at_a_bound():
    rng = np.random.default_rng(0)
    draws = np.column_stack([rng.beta(a, b, 20_000) for a, b in [(30, 30), (1, 20), (20, 1)]])
    lower, upper = _interval(draws, 0.9)
    assert lower == pytest.approx([beta.ppf(0.05, 30, 30), 0, beta.ppf(0.1, 20, 1)], abs=0.003)
    assert upper == pytest.approx([beta.ppf(0.95, 30, 30), beta.ppf(0.9, 1, 20), 1], abs=0.003)


def test_intervals_are_as_wide_as_the_errors_when_most_days_have_a_message():
    errors = []
    for seed in range(30):
        study = synthetic.make_benchmark(8000, n_people=12, influence=0.15, random_state=seed)
        seen = cascades.exposures_from_messages(study.messages, study.steps)
        model = cascades.InfluenceBlocks(1).fit(seen)
        estimate, upper = model.influence_.iat[0, 0], model.influence_interval()[1].iat[0, 0]
        errors.append((estimate - 0.15) / ((upper - estimate) / 1.96))
    # With the background taken as known, the spread would be about 1.5.
    assert 0.75 < np.std(errors) < 1.25
