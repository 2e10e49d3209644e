import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from helpers import InputError, topics
from helpers.topics.lifestyles import city_prior, em_step, starting_point
from tests.topics import oracles


def test_a_step_equals_the_literal_e_and_m_steps():
    rng = np.random.default_rng(0)
    counts = rng.poisson(3, (5, 7)).astype(float)
    arguments = rng.dirichlet(np.ones(3), 5), rng.dirichlet(np.ones(7), 3), 0.5, rng.random(7)
    for ours, theirs in zip(
        em_step(counts, *arguments), oracles.em_round(counts, *arguments), strict=True
    ):
        np.testing.assert_allclose(ours, theirs)


def test_the_posterior_never_falls(tables):
    counts = tables[0].to_numpy(dtype=float)
    mix, profiles = starting_point(counts, 40, np.random.default_rng(0))
    prior, values = city_prior(counts), []
    for _ in range(50):
        mix, profiles = em_step(counts, mix, profiles, 0.5, prior)
        fit = (counts * np.log(mix @ profiles)).sum()
        values.append(fit + 0.5 * np.log(mix).sum() + (prior * np.log(profiles)).sum())
    assert (np.diff(values) > 0).all()


@pytest.mark.parametrize("seed", range(3))
def test_the_true_lifestyles_are_recovered(city, seed):
    model = topics.Lifestyles(8, random_state=seed).fit(city.counts)
    likeness = np.corrcoef(city.profiles, model.profiles_)[:8, 8:]
    assert model.converged_ and likeness.max(axis=1).min() > 0.98
    assert (
        np.abs(model.mix_.to_numpy()[:, likeness.argmax(axis=1)] - city.mix).mean(axis=None) < 0.03
    )
    assert "Pub, Nightclub" in model.profiles_.index


def test_one_lifestyle_has_the_perplexity_of_the_citys_shares(town):
    shares = town.counts.sum() / town.counts.sum().sum()
    found = topics.Lifestyles(1).fit(town.counts).perplexity(town.counts.iloc[::-1, ::-1])
    assert found == pytest.approx(np.exp(-(shares * np.log(shares)).sum()), rel=1e-6)


def test_where_all_areas_are_alike_lifestyles_predict_nothing(town):
    rng = np.random.default_rng(0)
    seen, new = (
        town.counts * 0 + rng.multinomial(5000, town.profiles.mean(), 60) for _ in range(2)
    )
    one, many = (topics.Lifestyles(k).fit(seen).perplexity(new) for k in (1, 5))
    assert one <= many < 1.01 * one


def test_an_area_with_no_checkins_gets_the_average_mix(tables):
    counts = tables[0].copy()
    counts.iloc[0] = 0
    mix = topics.Lifestyles(3).fit(counts).mix_
    np.testing.assert_allclose(mix.iloc[0], mix.iloc[1:].mean())


def test_trouble_is_announced(tables):
    with pytest.warns(ConvergenceWarning):
        model = topics.Lifestyles(max_iter=3).fit(tables[0])
    assert (model.n_iter_, model.converged_) == (3, False)
    with pytest.raises(InputError, match="not fitted to 'new'"):
        model.perplexity(tables[0].assign(new=1))
    with pytest.raises(InputError, match="whole number"):
        topics.Lifestyles(2.5).fit(tables[0])
