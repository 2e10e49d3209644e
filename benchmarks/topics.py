"""Chapter 3 beside scikit-learn, mgcv and GPBoost."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning

from benchmarks.harness import Row, timed
from benchmarks.peers import topics_sklearn
from benchmarks.peers import topics_small_areas as small_areas
from benchmarks.topics_calls import calls
from benchmarks.troubles import topics as troubles
from benchmarks.troubles.topics import Region
from helpers import topics
from helpers.topics.recommended.features import activity_features
from helpers.topics.synthetic import make_study

__all__ = ["calls", "compare"]

N_TOPICS = 50


def compare() -> Iterator[Row]:
    """Topics are fitted to a random 80% of the simulated city's check-ins, and scored on the other
    20%. scikit-learn's NMF with the KL loss is the same model; it has its default settings, and a
    floor under its zeros. Disease maps are the mean over eight simulated regions whose spatial
    pattern is rougher than any of the models assumes. Each model has a covariate, a smooth of
    position and an effect for each area, and its error ratio is its squared error against the true
    values over their variance. mgcv is timed without the start of R, as `gam` by REML and as the
    quicker `bam`. Beside scikit-learn's Gaussian process, the error ratio is the held-out squared
    error over that of the training mean, in one split of each of three cities. Like diseases all
    have the same true kernel, which is what one kernel for all assumes; unlike ones follow
    activity, position, both or neither. Everything runs on one thread.
    """
    city = make_study()
    pooled = city.counts.T.groupby(city.clusters).sum().T
    yield from race_topics(city.counts, "scikit-learn NMF, KL loss", _nmf, headline=True)
    yield from race_topics(pooled, "scikit-learn NMF, KL loss", _nmf)
    for task, family, make in (
        ("Disease map of cases against expected, 300 areas", "poisson", troubles.admissions),
        ("Disease map of cases among people, 300 areas", "binomial", troubles.unequal_samples),
    ):
        yield from _small_areas(task, family, [make(seed) for seed in range(200, 208)])
    yield from _gaussian_process("like", [(0.2, 0.2)])
    yield from _gaussian_process("unlike", [(0.2, 0.2), (0.6, 0), (0, 0.6), (0, 0)])
    yield from _large_city()


def race_topics(
    counts: pd.DataFrame,
    peer: str,
    fit: Callable[[pd.DataFrame], np.ndarray],
    headline: bool = False,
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
    peer_seconds, expected = timed(lambda: fit(shown), repeats=2)
    ours, theirs = perplexity((model.mix_ @ model.profiles_).to_numpy()), perplexity(expected)
    task = f"50 topics, 567 areas x {counts.shape[1]} columns"
    yield from _race(
        task, peer, "held-out perplexity", (seconds, ours), (peer_seconds, theirs), headline
    )


def _race(
    task: str, peer: str, score: str, ours: Iterable[float], theirs: Iterable[float], headline: bool
) -> Iterator[Row]:
    """Each side is its seconds, and a score of which less is better."""
    (seconds, error), (peer_seconds, peer_error) = ours, theirs
    row = partial(Row, task=task, peer=peer)
    winner = "Ours" if error <= peer_error else "Theirs"
    accuracy = (
        f"{winner}: {score} {min(error, peer_error):.4g} against {max(error, peer_error):.4g}"
    )
    yield row(
        measure="seconds",
        ours=seconds,
        theirs=peer_seconds,
        target="2x faster",
        met=peer_seconds >= 2 * seconds,
        accuracy=accuracy if headline else None,
    )
    yield row(
        measure=score, ours=error, theirs=peer_error, target="no higher", met=error <= peer_error
    )


def _nmf(counts: pd.DataFrame) -> np.ndarray:
    model = NMF(N_TOPICS, beta_loss="kullback-leibler", solver="mu", random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit_transform(counts.to_numpy(float)) @ model.components_


def _gaussian_process(diseases: str, shares: list[tuple[float, float]]) -> Iterator[Row]:
    """Beside the Gaussian process that a user would put together from scikit-learn.

    The diseases are dealt evenly to the ``shares`` of variance from activity and from position.
    """
    peers = {
        "scikit-learn GP, each disease": topics_sklearn.predict_each,
        "scikit-learn GP, one kernel for all": topics_sklearn.predict_together,
    }
    runs = []
    for seed in range(1, 4):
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
    task = f"AreaPredictor, 454 of 567 areas x 20 {diseases} diseases"
    for peer in peers:
        yield from _race(task, peer, "error ratio", means.loc["ours"], means.loc[peer], False)


def _small_areas(task: str, family: str, regions: list[Region]) -> Iterator[Row]:
    """Beside each peer that is installed. The fastest of them makes the headline."""
    peers: dict[str, Callable[[pd.DataFrame, str], tuple[float, pd.DataFrame]]] = {}
    if small_areas.RSCRIPT:
        peers |= {f"mgcv {name}": partial(small_areas.mgcv, fitter=name) for name in ("gam", "bam")}
    if small_areas.HAS_GPBOOST:
        peers["GPBoost"] = small_areas.gpboost
    runs = []
    for region in regions:
        seconds, model = timed(
            partial(topics.AreaPredictor().fit, *region.tables, **region.precision)
        )
        results = {"ours": (seconds, model.predict().set_axis(["estimate"], axis=1))}
        table = small_areas.as_table(*region.tables[1:], *region.precision.values())
        results |= {peer: fit(table, family) for peer, fit in peers.items()}
        for name, (seconds, found) in results.items():
            error = ((found["estimate"] - region.truth) ** 2).mean() / region.truth.var()
            runs.append((name, seconds, error))
    means = pd.DataFrame(runs, columns=["name", "seconds", "error"]).groupby("name").mean()
    for peer in peers:
        headline = family == "poisson" and peer == means["seconds"].drop("ours").idxmin()
        yield from _race(task, peer, "error ratio", means.loc["ours"], means.loc[peer], headline)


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
