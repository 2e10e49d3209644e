"""Chapter 3 beside gensim, which needs Python 3.13."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from gensim.models import LdaModel
from sklearn.metrics import adjusted_rand_score

from benchmarks.harness import Row, timed
from benchmarks.topics import N_TOPICS, race_topics
from helpers import topics
from helpers.topics.published import skip_gram
from helpers.topics.published.embedding import fit_word2vec, pair_table
from helpers.topics.synthetic import Study, make_study


def compare() -> Iterator[Row]:
    """Embeddings and topics are fitted to a random 80% of the simulated city's transitions or
    check-ins, and scored on the other 20%. gensim has its default settings, except that its
    word2vec is set to skip-gram on pairs, and that its LDA is spared its running score and given
    ten passes, which it needs to come near our perplexity. Everything runs on one thread, on
    Python 3.13, the last for which gensim is built.
    """
    city = make_study()
    yield from _embeddings(city)
    yield from race_topics(city.counts, "gensim LDA, 10 passes", _lda)


def _lda(counts: pd.DataFrame) -> np.ndarray:
    documents = [[(c, float(n)) for c, n in enumerate(row) if n] for row in counts.to_numpy()]
    model = LdaModel(documents, N_TOPICS, passes=10, eval_every=None, random_state=0)
    return model.inference(documents)[0] @ model.get_topics()


def _embeddings(city: Study) -> Iterator[Row]:
    everything = city.transitions
    shown = everything.assign(count=np.random.default_rng(0).binomial(everything["count"], 0.8))
    table = pair_table(shown)
    pairs, hidden = table.to_numpy(), (pair_table(everything) - table).to_numpy()

    def loss(vectors: np.ndarray, contexts: np.ndarray) -> float:
        scores, negatives = vectors @ contexts.T, skip_gram.expected_negatives(hidden)
        total = hidden * np.logaddexp(0, -scores) + negatives * np.logaddexp(0, scores)
        return float(total.sum() / hidden.sum())

    def clusters(vectors: np.ndarray) -> pd.Series:
        return topics.cluster_categories(pd.DataFrame(vectors, table.index)).idxmax(axis=1)

    seconds, _ = timed(lambda: topics.embed_categories(shown))
    ours = skip_gram.fit_skip_gram(pairs, 100)
    peer_seconds, theirs = timed(lambda: fit_word2vec(pairs, 100, 0), repeats=1)
    row = partial(Row, task="Embedding 426 categories, 3.2 million transitions")
    beside = partial(row, peer="gensim word2vec")
    yield beside(
        measure="seconds",
        ours=seconds,
        theirs=peer_seconds,
        target="2x faster",
        met=peer_seconds >= 2 * seconds,
        accuracy=f"Held-out loss {loss(*ours):.3f}, against {loss(*theirs):.3f}",
    )
    yield beside(
        measure="held-out loss",
        ours=loss(*ours),
        theirs=loss(*theirs),
        target="no higher",
        met=loss(*ours) <= loss(*theirs),
    )
    agreement = adjusted_rand_score(clusters(ours[0]), clusters(theirs[0]))
    yield row(
        measure="adjusted Rand index between the two routes' clusters",
        ours=agreement,
        target="at least 0.95",
        met=agreement >= 0.95,
    )
