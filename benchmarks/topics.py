"""Chapter 3 beside scikit-learn and gensim, and against known truth."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from benchmarks.harness import Row, timed
from benchmarks.peers import topics_sklearn
from benchmarks.topics_calls import calls
from helpers import DataUnavailable, datasets, topics
from helpers.topics.recommended.features import activity_features
from helpers.topics.synthetic import make_study

__all__ = ["calls", "compare"]

N_TOPICS = 50
SEEDS = range(1, 6)


def compare() -> Iterator[Row]:
    """Topics and embeddings are fitted to a random 80% of the simulated city's check-ins or
    transitions, and scored on the other 20%. Peers have their default settings, except that
    gensim's LDA is also given ten passes, which it needs to come near the others' perplexity, and
    is spared its running score, and that its word2vec is set to skip-gram on pairs. The error
    ratio is the held-out squared error over that of the training mean. Beside scikit-learn's
    Gaussian process it is the mean over one split of each of three cities. Like diseases all have
    the same true kernel, which is what one kernel for all assumes; unlike ones follow activity,
    position, both or neither. Elsewhere it comes from five folds, averaged over five simulated
    cities, or over five deals of London's wards or boroughs. Everything runs on one thread.
    """
    city = make_study()
    yield from race_topics(city.counts, "scikit-learn LDA", _lda)
    yield from _gaussian_process("like", [(0.2, 0.2)])
    yield from _gaussian_process("unlike", [(0.2, 0.2), (0.6, 0), (0, 0.6), (0, 0)])
    yield from _simulated_accuracy()
    yield from _london_accuracy()
    yield from _large_city()


def race_topics(
    counts: pd.DataFrame, peer: str, fit: Callable[[pd.DataFrame], np.ndarray]
) -> Iterator[Row]:
    """``fit`` returns each area's expected check-ins by category, up to a factor."""
    shown = counts * 0 + np.random.default_rng(0).binomial(counts, 0.8)
    hidden = (counts - shown).to_numpy()

    def perplexity(expected: np.ndarray) -> float:
        # NMF has no prior, and gives some cells no chance at all. The floor spares it infinity.
        shares = np.maximum(expected / expected.sum(axis=1, keepdims=True), 1e-5)
        shares /= shares.sum(axis=1, keepdims=True)
        return float(np.exp(-(hidden * np.log(shares)).sum() / hidden.sum()))

    seconds, model = timed(lambda: topics.Lifestyles(N_TOPICS).fit(shown), repeats=5)
    peer_seconds, expected = timed(lambda: fit(shown), repeats=1)
    ours, theirs = perplexity((model.mix_ @ model.profiles_).to_numpy()), perplexity(expected)
    row = partial(Row, task=f"50 topics, 567 areas x {counts.shape[1]} columns", peer=peer)
    yield row(
        measure="seconds",
        ours=seconds,
        theirs=peer_seconds,
        target="2x faster",
        met=peer_seconds >= 2 * seconds,
    )
    yield row(
        measure="held-out perplexity",
        ours=ours,
        theirs=theirs,
        target="no higher",
        met=ours <= theirs,
    )


def _lda(counts: pd.DataFrame) -> np.ndarray:
    model = LatentDirichletAllocation(N_TOPICS, random_state=0)
    return model.fit_transform(counts) @ normalize(model.components_, "l1")


def _gaussian_process(diseases: str, shares: list[tuple[float, float]]) -> Iterator[Row]:
    """Beside the Gaussian process that a user would put together from scikit-learn.

    The diseases are dealt evenly to the ``shares`` of variance from activity and from position.
    """
    peers = {
        "scikit-learn GP, each disease": topics_sklearn.predict_each,
        "scikit-learn GP, one kernel for all": topics_sklearn.predict_together,
    }
    runs = []
    for seed in SEEDS[:3]:
        # One seed gives the same map and check-ins, whatever the shares.
        cities = [make_study(activity=a, spatial=s, random_state=seed) for a, s in shares]
        parts = [city.outcomes.iloc[:, at :: len(cities)] for at, city in enumerate(cities)]
        counts, coordinates = cities[0].counts, cities[0].coordinates
        outcomes = pd.concat(parts, axis=1)
        shown = outcomes.sample(frac=0.8, random_state=seed)
        hidden = outcomes.drop(shown.index)
        inputs = np.column_stack([coordinates, activity_features(counts.to_numpy(float))])
        features = pd.DataFrame(inputs, counts.index)
        baseline = topics.mean_squared_error(hidden, hidden * 0 + shown.mean())
        seconds, model = timed(partial(topics.AreaPredictor().fit, counts, shown, coordinates))
        results = {"ours": (seconds, model.predict())}
        results |= {peer: timed(partial(call, features, shown), 1) for peer, call in peers.items()}
        for name, (seconds, predicted) in results.items():
            runs.append((name, seconds, topics.mean_squared_error(hidden, predicted) / baseline))
    means = pd.DataFrame(runs, columns=["name", "seconds", "error ratio"]).groupby("name").mean()
    for peer in peers:
        for measure, column in means.items():
            yield Row(
                task=f"AreaPredictor, 454 of 567 areas x 20 {diseases} diseases",
                measure=measure,
                ours=column["ours"],
                peer=peer,
                theirs=column[peer],
            )


def _accuracy(task: str, runs: list[pd.DataFrame], low: float, high: float) -> Iterator[Row]:
    summary = pd.concat(runs).groupby("model").mean()
    ratio, coverage = summary.loc["AreaPredictor", ["ratio", "coverage"]]
    peer = summary.index.difference(["AreaPredictor", topics.evaluate.BASELINE])[0]
    yield Row(
        task=task,
        measure="error ratio",
        ours=ratio,
        peer=f"{peer} as printed",
        theirs=summary.loc[peer, "ratio"],
        target=f"{low} to {high}" if low else f"at most {high}",
        met=low <= ratio <= high,
    )
    yield Row(
        task=task,
        measure="coverage of 90% intervals",
        ours=coverage,
        target="0.87 to 0.93",
        met=0.87 <= coverage <= 0.93,
    )


def _simulated_accuracy() -> Iterator[Row]:
    signal: list[pd.DataFrame] = []
    null: list[pd.DataFrame] = []
    agreements = []
    for seed in SEEDS:
        city = make_study(random_state=seed)
        membership = topics.cluster_categories(topics.embed_categories(city.transitions))
        agreements.append(
            adjusted_rand_score(city.clusters[membership.index], membership.idxmax(axis=1))
        )
        models = {
            "CTM + GMM": topics.CollaborativeTopicModel(membership=membership),
            "AreaPredictor": topics.AreaPredictor(),
        }
        noise = make_study(activity=0, spatial=0, random_state=seed).outcomes
        for runs, outcomes in ((signal, city.outcomes), (null, noise)):
            runs.append(
                topics.cross_validate(models, city.counts, outcomes, city.coordinates).summary
            )
    worst = min(agreements)
    yield Row(
        task="Simulated cities",
        measure="cluster ARI, worst of five",
        ours=worst,
        target="at least 0.95",
        met=worst >= 0.95,
    )
    yield from _accuracy("Simulated cities", signal, 0, 0.76)
    yield from _accuracy("Simulated cities with no signal", null, 0.98, 1.03)


def _london_accuracy() -> Iterator[Row]:
    try:
        london = datasets.load_london()
    except DataUnavailable as error:
        print(f"London is left out: {error}")
        return
    outcomes = london.outcomes.dropna()
    tables = (
        london.counts,
        (outcomes - outcomes.mean()) / outcomes.std(),
        topics.area_centres(london.boundaries),
    )
    models = {"CTM": topics.CollaborativeTopicModel(), "AreaPredictor": topics.AreaPredictor()}
    for task, districts, limit in (
        ("London, random folds", None, 0.34),
        ("London, whole boroughs held out", london.boundaries["district"], 0.43),
    ):
        runs = [
            topics.cross_validate(models, *tables, districts=districts, random_state=seed).summary
            for seed in SEEDS
        ]
        yield from _accuracy(task, runs, 0, limit)


def _large_city() -> Iterator[Row]:
    city = make_study(7000, 50_000_000)
    gaps = np.random.default_rng(0).random(city.outcomes.shape) < 0.2
    for task, outcomes in (
        (
            "AreaPredictor, 7,000 areas x 20 diseases",
            city.outcomes.sample(frac=0.8, random_state=0),
        ),
        ("The same, each disease with its own gaps", city.outcomes.mask(gaps)),
    ):
        seconds, model = timed(
            partial(topics.AreaPredictor().fit, city.counts, outcomes, city.coordinates), repeats=1
        )
        yield Row(task=task, measure="seconds", ours=seconds, target="under 120", met=seconds < 120)
        hidden = city.outcomes.mask(outcomes.reindex_like(city.outcomes).notna())
        yield Row(
            task=task,
            measure="error ratio",
            ours=1 - topics.r2_by_disease(hidden, model.predict()).mean(),
        )
