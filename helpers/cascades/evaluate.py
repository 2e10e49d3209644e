"""Checks of a model: on held-out data, and on simulated studies with known truth."""

from collections.abc import Collection, Iterable, Mapping
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.metrics import adjusted_rand_score

from helpers import checks
from helpers.cascades import synthetic
from helpers.cascades.data.checking import Ints
from helpers.cascades.data.exposures import Exposures, require_exposures
from helpers.cascades.data.message_log import exposures_from_messages
from helpers.cascades.data.trials import TrialExposures
from helpers.cascades.recommended.background import BackgroundRegression
from helpers.cascades.recommended.detection import detect_influence
from helpers.cascades.recommended.influence_blocks import InfluenceBlocks
from helpers.errors import InputError
from helpers.repeat import Seed, generator, repeat

#: The reasons for a false alarm that `false_alarms` tries by default.
NULLS: Mapping[str, Collection[str]] = {
    **{name: [name] for name in synthetic.CONFOUNDERS},
    "all four": synthetic.CONFOUNDERS,
    "congratulations": ["congratulations"],
}


def agreement(labels: pd.Series, truth: pd.Series) -> float:
    """Return the adjusted Rand index of two groupings, over the people who are in both.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import cascades
    >>> cascades.evaluate.agreement(pd.Series([0, 0, 1, 1]), pd.Series(list("bbaa")))
    1.0
    """
    both = pd.DataFrame({"labels": labels, "truth": truth}).dropna()
    if both.empty:
        raise InputError("The ids do not match: nobody is in both groupings.")
    return float(adjusted_rand_score(both["truth"], both["labels"]))


def cross_validate(
    seen: Exposures,
    n_blocks: Iterable[int] = (1, 2, 3, 4),
    *,
    n_folds: int = 5,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Score `InfluenceBlocks` on person-days, or cascades, that it has not seen.

    Returns
    -------
    pandas.DataFrame
        The mean log-likelihood per held-out trial, with a row for each fold and a column for
        each number of blocks. For messages and adoptions, column 0 is the background alone.
    """
    require_exposures(seen)
    checks.require_whole("n_folds", n_folds, 2, seen.n_units)
    rng = generator(random_state)
    fold = rng.permutation(seen.n_units) % n_folds
    sizes = list(dict.fromkeys([*([0] if isinstance(seen, TrialExposures) else []), *n_blocks]))
    task, cases = partial(_score_fold, seen, fold), product(range(n_folds), sizes)
    scores = repeat(task, cases, random_state=rng, n_jobs=n_jobs, label="Folds")
    return pd.DataFrame(
        np.reshape(scores, (n_folds, len(sizes))),
        index=pd.RangeIndex(n_folds, name="fold"),
        columns=pd.Index(sizes, name="blocks"),
    )


def _score_fold(
    seen: Exposures, fold: Ints, case: tuple[int, int], rng: np.random.Generator
) -> float:
    held_out, n_blocks = case
    train, test = seen.subset(fold != held_out), seen.subset(fold == held_out)
    if not n_blocks and isinstance(train, TrialExposures) and isinstance(test, TrialExposures):
        return BackgroundRegression(train).result.score(test)
    return InfluenceBlocks(n_blocks, random_state=rng).fit(train).score(test)


def false_alarms(
    nulls: Mapping[str, Collection[str]] = NULLS,
    *,
    n_studies: int = 10,
    n_messages: int = 10_000,
    lag: int = 1,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Test for influence in simulated studies that have none.

    Returns
    -------
    pandas.DataFrame
        For each ``null``, ``study`` and ``background``, the fields of `Detection`.
    """
    checks.require_whole("n_studies", n_studies, 1)
    task, cases = partial(_test_null, n_messages, lag), product(nulls.items(), range(n_studies))
    results = repeat(task, cases, random_state=random_state, n_jobs=n_jobs, label="Studies")
    return pd.DataFrame([row for rows in results for row in rows])


def _test_null(
    n_messages: int,
    lag: int,
    case: tuple[tuple[str, Collection[str]], int],
    rng: np.random.Generator,
) -> list[dict[str, object]]:
    (name, confounders), number = case
    study = synthetic.make_benchmark(
        n_messages, influence=0.0, confounders=confounders, random_state=rng
    )
    seen = exposures_from_messages(study.messages, study.steps, lag)
    return [
        {"null": name, "study": number, "background": kind} | vars(detect_influence(seen, kind))
        for kind in ["constant", "by trial"]
    ]


def recovery(
    n_messages: Iterable[int] = (2_700, 10_000, 30_000),
    *,
    n_studies: int = 8,
    n_people: int = 123,
    influence: ArrayLike = synthetic.INFLUENCE,
    confounders: Collection[str] = (),
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Fit the default model to simulated studies of each size: how much data is enough?

    Returns
    -------
    pandas.DataFrame
        For each number of ``messages`` and ``study``: ``any_influence``, ``z``, the number of
        ``blocks``, and their adjusted Rand index with the true roles, ``ari``.
    """
    checks.require_whole("n_studies", n_studies, 1)
    task = partial(_recover, n_people, influence, confounders)
    cases = product(n_messages, range(n_studies))
    return pd.DataFrame(
        repeat(task, cases, random_state=random_state, n_jobs=n_jobs, label="Studies")
    )


def _recover(
    n_people: int,
    influence: ArrayLike,
    confounders: Collection[str],
    case: tuple[int, int],
    rng: np.random.Generator,
) -> dict[str, object]:
    n_messages, number = case
    study = synthetic.make_benchmark(
        n_messages,
        n_people=n_people,
        influence=influence,
        confounders=confounders,
        random_state=rng,
    )
    seen = exposures_from_messages(study.messages, study.steps)
    model = InfluenceBlocks(random_state=rng).fit(seen)
    return {
        "messages": n_messages,
        "study": number,
        "any_influence": model.any_influence_,
        "z": model.z_,
        "blocks": model.n_blocks_,
        "ari": agreement(model.labels_, study.roles),
    }
