"""Chapter 3 beside scikit-learn and gensim, and against known truth."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from gensim.models import LdaModel
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.metrics import adjusted_rand_score

from benchmarks.harness import Row, timed
from benchmarks.peers import topics_sklearn
from benchmarks.topics_calls import calls
from helpers import DataUnavailable, datasets, topics
from helpers.topics import _skip_gram
from helpers.topics.embedding import fit_word2vec, pair_table
from helpers.topics.predictor import activity_features
from helpers.topics.synthetic import Study, make_study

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
    yield from _topics(city.counts.T.groupby(city.clusters).sum().T)
    yield from _topics(city.counts)
    yield from _embeddings(city)
    yield from _gaussian_process("like", [(0.2, 0.2)])
    yield from _gaussian_process("unlike", [(0.2, 0.2), (0.6, 0), (0, 0.6), (0, 0)])
    yield from _simulated_accuracy()
    yield from _london_accuracy()
    yield from _large_city()


def _topics(counts: pd.DataFrame) -> Iterator[Row]:
    task = f"50 topics, 567 areas x {counts.shape[1]} columns"
    shown = counts * 0 + np.random.default_rng(0).binomial(counts, 0.8)
    hidden = (counts - shown).to_numpy()
    documents = [[(c, float(n)) for c, n in enumerate(row) if n] for row in shown.to_numpy()]

    def ours() -> np.ndarray:
        model = topics.Lifestyles(N_TOPICS).fit(shown)
        return model.mix_.to_numpy() @ model.profiles_.to_numpy()

    def perplexity(mix: np.ndarray, profiles: np.ndarray | None = None) -> float:
        shares = mix if profiles is None else mix @ (profiles / profiles.sum(axis=1)[:, None])
        shares = shares / shares.sum(axis=1, keepdims=True)
        return float(np.exp(-(hidden * np.log(shares)).sum() / hidden.sum()))

    def scikit_learn() -> tuple[np.ndarray, np.ndarray]:
        model = LatentDirichletAllocation(N_TOPICS, random_state=0)
        return model.fit_transform(shown), model.components_

    def gensim(passes: int) -> tuple[np.ndarray, np.ndarray]:
        model = LdaModel(documents, N_TOPICS, passes=passes, eval_every=None, random_state=0)
        return model.inference(documents)[0], model.get_topics()

    seconds, shares = timed(ours, repeats=5)
    our_score = perplexity(shares)
    peers: dict[str, Callable[[], tuple[np.ndarray, np.ndarray]]] = {
        "scikit-learn LDA": scikit_learn,
        "gensim LDA, 10 passes": partial(gensim, 10),
        "gensim LDA, 1 pass": partial(gensim, 1),
    }
    for peer, call in peers.items():
        theirs, fitted = timed(call, repeats=1)
        score = perplexity(*fitted)
        row = partial(Row, task=task, peer=peer)
        # The target is for equal answers, and one pass is far from that.
        goal: dict[str, Any] = {"target": "20x faster", "met": theirs >= 20 * seconds}
        yield row(
            measure="seconds", ours=seconds, theirs=theirs, **({} if "1 pass" in peer else goal)
        )
        yield row(
            measure="held-out perplexity",
            ours=our_score,
            theirs=score,
            target="no higher",
            met=our_score <= score,
        )


def _embeddings(city: Study) -> Iterator[Row]:
    everything = city.transitions
    shown = everything.assign(count=np.random.default_rng(0).binomial(everything["count"], 0.8))
    table = pair_table(shown)
    pairs, hidden = table.to_numpy(), (pair_table(everything) - table).to_numpy()

    def loss(vectors: np.ndarray, contexts: np.ndarray) -> float:
        scores, negatives = vectors @ contexts.T, _skip_gram.expected_negatives(hidden)
        total = hidden * np.logaddexp(0, -scores) + negatives * np.logaddexp(0, scores)
        return float(total.sum() / hidden.sum())

    def agreement(vectors: np.ndarray, contexts: np.ndarray) -> float:
        labels = topics.cluster_categories(pd.DataFrame(vectors, table.index)).idxmax(axis=1)
        return float(adjusted_rand_score(city.clusters[table.index], labels))

    seconds, _ = timed(lambda: topics.embed_categories(shown))
    ours = _skip_gram.fit_skip_gram(pairs, 100)
    peer_seconds, theirs = timed(lambda: fit_word2vec(pairs, 100, 0), repeats=1)
    row = partial(
        Row, task="Embedding 426 categories, 3.2 million transitions", peer="gensim word2vec"
    )
    yield row(
        measure="seconds",
        ours=seconds,
        theirs=peer_seconds,
        target="30x faster",
        met=peer_seconds >= 30 * seconds,
    )
    yield row(
        measure="held-out loss",
        ours=loss(*ours),
        theirs=loss(*theirs),
        target="no higher",
        met=loss(*ours) <= loss(*theirs),
    )
    found = agreement(*ours)
    yield row(
        measure="cluster ARI",
        ours=found,
        theirs=agreement(*theirs),
        target="at least 0.95",
        met=found >= 0.95,
    )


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
