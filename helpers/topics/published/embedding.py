"""Vectors for categories of venue, from where people go next."""

import numpy as np
import pandas as pd

from helpers import InputError, checks
from helpers.repeat import Seed, generator
from helpers.topics.data.alignment import order_rows
from helpers.topics.data.checking import MAX_CATEGORIES, check_labelled
from helpers.topics.published import skip_gram

# Each transition becomes a sentence in memory, and this many take gensim several minutes.
MAX_WORD2VEC_TRANSITIONS = 50_000_000


def pair_table(transitions: pd.DataFrame) -> pd.DataFrame:
    """Count how often two categories are next to each other, in either order."""
    checks.require_columns(transitions, ["source", "target"], "transitions")
    tally = transitions.get("count", pd.Series(1, transitions.index))
    tally = checks.numbers(tally, "transitions", missing_ok=False, codes=False)
    checks.refuse_any(tally.index[tally < 0], "transitions has a negative count in row")
    used = transitions.assign(count=tally)[tally > 0]
    checks.require_filled(used, ["source", "target"], "transitions")
    names = pd.Index(list(pd.concat([used["source"], used["target"]]).unique()), name="category")
    checks.require_between("The number of categories in transitions", len(names), 3, MAX_CATEGORIES)
    table = used.pivot_table("count", "source", "target", aggfunc="sum", fill_value=0.0)
    table = table.reindex(index=names, columns=names, fill_value=0.0)
    return (table + table.T).sort_index().sort_index(axis=1)


def embed_categories(
    transitions: pd.DataFrame,
    n_dimensions: int = 100,
    *,
    method: str = "counts",
    random_state: Seed = 0,
) -> pd.DataFrame:
    """Give each category a vector, so that categories with like neighbours lie close together.

    Parameters
    ----------
    transitions : DataFrame
        ``source`` and ``target`` categories, and optionally a ``count``.
    n_dimensions : int
        The paper's P. There are never more dimensions than categories.
    method : {"counts", "word2vec"}
        Both fit skip-gram with five negative samples. ``"word2vec"`` is the paper's route:
        gensim reads each transition as a sentence of two words, five times over. gensim needs
        Python 3.13. ``"counts"`` minimises the same loss, with a small penalty, on the table of
        counts; its time does not grow with the number of transitions, and it has nothing random.
    random_state : int, Generator or None
        The seed for ``"word2vec"``.

    Returns
    -------
    DataFrame
        Category by dimension. Only the angles between rows mean anything.

    Examples
    --------
    >>> from helpers import topics
    >>> vectors = topics.embed_categories(topics.synthetic.make_study(20).transitions)
    >>> vectors.shape
    (426, 100)
    """
    checks.require_choice("method", method, ("counts", "word2vec"))
    checks.require_whole("n_dimensions", n_dimensions, 2, 1000)
    pairs = pair_table(transitions)
    ordered = pairs.index[order_rows(pairs.to_numpy())]
    table, n_dimensions = pairs.loc[ordered, ordered].to_numpy(), min(n_dimensions, len(pairs))
    if method == "counts":
        vectors, _ = skip_gram.fit_skip_gram(table, n_dimensions)
    else:
        vectors, _ = fit_word2vec(table, n_dimensions, random_state)
    return pd.DataFrame(vectors, ordered).loc[pairs.index].rename_axis(columns="dimension")


def fit_word2vec(
    pairs: np.ndarray, n_dimensions: int, random_state: Seed
) -> tuple[np.ndarray, np.ndarray]:
    """Return gensim's vectors and context vectors for a symmetric table of pairs."""
    try:
        from gensim.models import Word2Vec
    except ImportError as error:
        raise InputError(
            "method='word2vec' needs gensim, which is not installed: it has no build for Python "
            "3.14 or later. Use the default, method='counts', which minimises the same loss; or "
            "install this package on Python 3.13, where gensim comes with it."
        ) from error

    once = np.triu(pairs) - np.diag(np.diag(pairs)) / 2
    if not np.array_equal(once, once.round()):
        raise InputError("word2vec needs whole counts of transitions. Use method='counts'.")
    checks.require_size("transitions for word2vec", int(once.sum()), MAX_WORD2VEC_TRANSITIONS)
    rng = generator(random_state)
    words = np.arange(len(pairs)).astype(str).astype(object)
    distinct = pd.Series(words[np.argwhere(once)].tolist())
    sentences = rng.permutation(distinct.repeat(once[once > 0].astype(int))).tolist()
    # gensim's default thinning of common words would break up most two-word sentences, and more
    # than one worker would make the result depend on timing.
    model = Word2Vec(
        vector_size=n_dimensions,
        sg=1,
        window=1,
        negative=skip_gram.N_NEGATIVES,
        ns_exponent=skip_gram.NOISE_EXPONENT,
        min_count=1,
        sample=0,
        workers=1,
        seed=int(rng.integers(2**31)),
    )
    model.build_vocab_from_freq(dict(zip(words, pairs.sum(axis=1).astype(int), strict=True)))
    model.train(sentences, total_examples=len(sentences), epochs=model.epochs)
    rows = [model.wv.key_to_index[word] for word in words]
    return model.wv.vectors[rows].astype(float), model.syn1neg[rows].astype(float)


def directions(vectors: pd.DataFrame) -> pd.DataFrame:
    """Scale vectors to length 1, so that their products are cosines."""
    vectors = check_labelled(vectors, "vectors")
    length = np.linalg.norm(vectors, axis=1)
    checks.refuse_any(vectors.index[~(length > 0)], "vectors is missing or all zero for")
    return vectors.div(length, axis=0)


def nearest_categories(vectors: pd.DataFrame, category: str, n_nearest: int = 5) -> pd.Series:
    """Return the categories nearest to one, with the cosine of the angle to each.

    Parameters
    ----------
    vectors : DataFrame
        From :func:`embed_categories`.
    category : str
    n_nearest : int

    Returns
    -------
    Series
        The cosines, by category, nearest first.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import topics
    >>> vectors = pd.DataFrame([[1, 0], [3, 4], [0, 1]], ["Pub", "Bar", "Gym"])
    >>> topics.nearest_categories(vectors, "Pub", 1).to_dict()
    {'Bar': 0.6}
    """
    checks.require_whole("n_nearest", n_nearest, 1)
    unit = directions(vectors)
    checks.require_choice("category", category, unit.index)
    return (unit @ unit.loc[category]).drop(category).nlargest(n_nearest).rename("cosine")
