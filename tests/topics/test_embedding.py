import sys
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from sklearn.metrics import adjusted_rand_score

from helpers import InputError, topics
from helpers.topics.published import skip_gram
from helpers.topics.published.embedding import fit_word2vec, pair_table
from tests.topics import oracles

needs_gensim = pytest.mark.skipif(not find_spec("gensim"), reason="gensim needs Python 3.13")


@pytest.fixture(scope="module")
def few(town):
    """The transitions among the categories of four clusters."""
    kept = town.clusters.index[town.clusters.isin(["Parks", "Study", "Driving", "Clothes"])]
    pairs = town.transitions
    return pairs[pairs["source"].isin(kept) & pairs["target"].isin(kept)]


def agreement(membership, truth):
    return adjusted_rand_score(truth[membership.index], membership.idxmax(axis=1))


def test_rounds_descend_to_the_minimum_that_a_general_optimiser_finds():
    rng = np.random.default_rng(0)
    pairs = rng.poisson(rng.gamma(1, 30, (6, 6))).astype(float)
    pairs += pairs.T

    def objective(x):
        loss = oracles.skip_gram_loss(pairs, *x.reshape(2, 6, 3))
        return loss + skip_gram.penalty_for(pairs) / 2 * x @ x

    values = [objective(np.ravel(skip_gram.fit_skip_gram(pairs, 3, n))) for n in (1, 3, 10, 200)]
    assert (np.diff(values) <= 1e-9).all()
    best = minimize(objective, rng.normal(0, 0.1, 36), method="L-BFGS-B").fun
    assert values[-1] == pytest.approx(best, rel=1e-5)
    assert objective(np.ravel(skip_gram.fit_skip_gram(pairs, 3))) == pytest.approx(best, rel=1e-3)


def test_word2vec_without_gensim_says_why_and_names_both_ways_out(few, monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim.models", None)
    with pytest.raises(InputError, match=r"no build for Python 3\.14.*'counts'.*Python 3\.13"):
        topics.embed_categories(few, method="word2vec")


@needs_gensim
def test_word2vec_follows_its_seed_and_refuses_counts_that_it_cannot_repeat(few):
    first, again, other = (
        topics.embed_categories(few[:50], 5, method="word2vec", random_state=seed)
        for seed in (1, 1, 2)
    )
    assert first.equals(again) and not first.equals(other)
    for count, cause in ((0.3, "whole counts"), (10**6, "more than the limit")):
        with pytest.raises(InputError, match=cause):
            topics.embed_categories(few.assign(count=count), method="word2vec")


@needs_gensim
def test_gensim_finds_the_same_clusters_at_no_lower_loss(few, town):
    pairs = pair_table(few).to_numpy()
    ours = oracles.skip_gram_loss(pairs, *skip_gram.fit_skip_gram(pairs, 20))
    theirs = oracles.skip_gram_loss(pairs, *fit_word2vec(pairs, 20, 0))
    assert ours <= theirs < 1.1 * ours
    for method in ("counts", "word2vec"):
        membership = topics.cluster_categories(topics.embed_categories(few, 20, method=method), 4)
        assert agreement(membership, town.clusters) > 0.95


def test_the_citys_clusters_are_recovered_and_named(city):
    vectors = topics.embed_categories(city.transitions)
    membership = topics.cluster_categories(vectors, counts=city.counts)
    assert agreement(membership, city.clusters) >= 0.95
    np.testing.assert_allclose(membership.sum(axis=1), 1)
    assert membership.loc["Wine bar"].idxmax() == "Pub, Bar"
    assert (city.clusters[topics.nearest_categories(vectors, "Gym").index] == "Fitness").all()


def test_random_transitions_give_no_true_clusters(few, town):
    rows = few.loc[few.index.repeat(few["count"]), ["source", "target"]]
    rows["target"] = np.random.default_rng(0).permutation(list(rows["target"]))
    assert (
        agreement(topics.cluster_categories(topics.embed_categories(rows), 4), town.clusters) < 0.1
    )


@pytest.mark.parametrize("method", ["counts", pytest.param("word2vec", marks=needs_gensim)])
def test_order_names_and_one_row_for_each_transition_change_nothing(few, method):
    rows = few.loc[few.index.repeat(few["count"]), ["target", "source"]]
    rows = rows.sample(frac=1, random_state=0).map(lambda name: name[::-1])
    expected = topics.embed_categories(few, 10, method=method)
    found = topics.embed_categories(rows, 10, method=method).rename(index=lambda name: name[::-1])
    np.testing.assert_allclose(found.loc[expected.index], expected, atol=1e-8)


@pytest.mark.parametrize("covariance", ["spherical", "full"])
def test_clusters_do_not_depend_on_the_order_of_rows(few, covariance):
    vectors = topics.embed_categories(few, 10)
    expected = topics.cluster_categories(vectors, 7, covariance=covariance)
    found = topics.cluster_categories(vectors.iloc[::-1], 7, covariance=covariance)
    pd.testing.assert_frame_equal(found.loc[expected.index], expected)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda t: t.drop(columns="target"), "no column 'target'"),
        (lambda t: t.assign(count=-1), "negative count"),
        (lambda t: t.assign(source=None), "'source' is blank in row"),
        (lambda t: t.iloc[:0], "number of categories.*from 3"),
    ],
)
def test_bad_transitions_are_refused(few, change, cause):
    with pytest.raises(InputError, match=cause):
        topics.embed_categories(change(few))


def test_bad_vectors_are_refused():
    vectors = pd.DataFrame(np.eye(3), ["a", "b", "c"])
    with pytest.raises(InputError, match="n_clusters"):
        topics.cluster_categories(vectors, 4)
    with pytest.raises(InputError, match="all zero for 'c'"):
        topics.cluster_categories(vectors.iloc[:, :2], 2)
    with pytest.raises(InputError, match=r"category must be one of.*not 'd'"):
        topics.nearest_categories(vectors, "d")
