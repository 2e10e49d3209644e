"""Checks of a model: on held-out data, and on simulated studies with known truth."""

from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.metrics import adjusted_rand_score

from helpers import checks
from helpers.cascades import synthetic
from helpers.cascades.data.exposures import Exposures, require_exposures
from helpers.cascades.data.message_log import exposures_from_messages
from helpers.cascades.data.trials import TrialExposures
from helpers.cascades.recommended.background import BackgroundRegression
from helpers.cascades.recommended.detection import detect_influence
from helpers.cascades.recommended.effect import effect_on_steps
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

    Parameters
    ----------
    labels, truth : pandas.Series
        Each person's group.

    Returns
    -------
    float
        1 for the same grouping, and about 0 for an unrelated one.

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

    Parameters
    ----------
    seen : Exposures
    n_blocks : list of int
        The numbers of blocks to compare.
    n_folds : int
    random_state, n_jobs
        The seed, and the number of processes.

    Returns
    -------
    pandas.DataFrame
        The mean log-likelihood per held-out trial, with a row for each fold and a column for
        each number of blocks. For messages and adoptions, column 0 is the background alone.

    Examples
    --------
    >>> from helpers import cascades
    >>> study = cascades.synthetic.make_benchmark(3000, n_people=24)
    >>> seen = cascades.exposures_from_messages(study.messages, study.steps)
    >>> cascades.evaluate.cross_validate(seen, [1], n_folds=2).shape
    (2, 2)
    """
    require_exposures(seen)
    checks.require_whole("n_folds", n_folds, 2, seen.n_units)
    rng = generator(random_state)
    fold = rng.permutation(seen.n_units) % n_folds
    sizes = list(dict.fromkeys([*([0] if isinstance(seen, TrialExposures) else []), *n_blocks]))

    def score(case: tuple[int, int], rng: np.random.Generator) -> float:
        held_out, size = case
        train, test = seen.subset(fold != held_out), seen.subset(fold == held_out)
        if not size and isinstance(train, TrialExposures) and isinstance(test, TrialExposures):
            return BackgroundRegression(train, n_blocks=0).result.score(test)
        return InfluenceBlocks(size, random_state=rng).fit(train).score(test)

    cases = product(range(n_folds), sizes)
    scores = repeat(score, cases, random_state=rng, n_jobs=n_jobs, label="Folds")
    return pd.DataFrame(
        np.reshape(scores, (n_folds, len(sizes))),
        index=pd.RangeIndex(n_folds, name="fold"),
        columns=pd.Index(sizes, name="blocks"),
    )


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

    Parameters
    ----------
    nulls : dict
        For each name, the confounders of `synthetic.make_study`.
    n_studies : int
        For each null.
    n_messages : int
    lag : int
        As in `exposures_from_messages`.
    random_state, n_jobs
        The seed, and the number of processes.

    Returns
    -------
    pandas.DataFrame
        For each ``null``, ``study`` and ``background``, the fields of `Detection`.

    Examples
    --------
    >>> from helpers import cascades
    >>> studies = cascades.evaluate.false_alarms({"sympathy": ["low days"]}, n_studies=1)
    >>> studies.set_index("background")["any_influence"].to_dict()
    {'constant': True, 'by trial': False}
    """

    def analyse(name: str, rng: np.random.Generator) -> list[dict[str, object]]:
        study = synthetic.make_benchmark(
            n_messages, influence=0.0, confounders=nulls[name], random_state=rng
        )
        seen = exposures_from_messages(study.messages, study.steps, lag)
        return [
            {"background": kind} | vars(detect_influence(seen, kind))
            for kind in ["constant", "by trial"]
        ]

    return _simulate(analyse, "null", nulls, n_studies, random_state, n_jobs)


def power(
    n_people: Iterable[int] = (50, 100, 200, 400),
    *,
    effect: float = 200,
    n_days: int = 120,
    messages_a_week: float = 2,
    spread: float = 2_500,
    randomised: bool = False,
    confounders: Collection[str] = (),
    n_studies: int = 20,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Run `effect_on_steps` on simulated programmes of each size: how large a study is enough?

    Parameters
    ----------
    n_people : list of int
    effect : float
        The steps that a message adds to the next day.
    messages_a_week : float
        How many each person receives, on average.
    n_days, spread, confounders
        As in `synthetic.make_programme`.
    randomised : bool
        As in `effect_on_steps`.
    n_studies : int
        Of each size.
    random_state, n_jobs
        The seed, and the number of processes.

    Returns
    -------
    pandas.DataFrame
        For each number of ``people`` and ``study``: ``estimate``, ``lower``, ``upper``, and
        whether the interval excludes zero, ``found``.

    Examples
    --------
    >>> from helpers import cascades
    >>> studies = cascades.evaluate.power([10, 200], effect=400, n_studies=3)
    >>> studies.groupby("people")["found"].sum().tolist()
    [0, 3]
    """
    checks.require_between("messages_a_week", messages_a_week, 0.01)

    def analyse(people: int, rng: np.random.Generator) -> list[dict[str, object]]:
        tables = synthetic.make_programme(
            effect,
            n_people=people,
            n_days=n_days,
            n_messages=round(people * n_days * messages_a_week / 7),
            confounders=confounders,
            spread=spread,
            random_state=rng,
        )
        return effect_on_steps(*tables, lags=1, randomised=randomised).to_dict("records")

    studies = _simulate(analyse, "people", n_people, n_studies, random_state, n_jobs)
    return studies.assign(found=(studies["lower"] > 0) | (studies["upper"] < 0))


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

    Parameters
    ----------
    n_messages : list of int
    n_studies : int
        Of each size.
    n_people, influence, confounders
        As in `synthetic.make_study`.
    random_state, n_jobs
        The seed, and the number of processes.

    Returns
    -------
    pandas.DataFrame
        For each number of ``messages`` and ``study``: ``any_influence``, ``z``, the number of
        ``blocks``, and their adjusted Rand index with the true roles, ``ari``.

    Examples
    --------
    >>> from helpers import cascades
    >>> cascades.evaluate.recovery([20_000], n_studies=1)["blocks"].tolist()
    [3]
    """

    def analyse(size: int, rng: np.random.Generator) -> list[dict[str, object]]:
        study = synthetic.make_benchmark(
            size, n_people=n_people, influence=influence, confounders=confounders, random_state=rng
        )
        seen = exposures_from_messages(study.messages, study.steps)
        model = InfluenceBlocks(random_state=rng).fit(seen)
        found = {"any_influence": model.any_influence_, "z": model.z_, "blocks": model.n_blocks_}
        return [found | {"ari": agreement(model.labels_, study.roles)}]

    return _simulate(analyse, "messages", n_messages, n_studies, random_state, n_jobs)


def _simulate[Setting](
    analyse: Callable[[Setting, np.random.Generator], list[dict[str, object]]],
    name: str,
    settings: Iterable[Setting],
    n_studies: int,
    random_state: Seed,
    n_jobs: int | None,
) -> pd.DataFrame:
    """Collect the rows that `analyse` makes of `n_studies` studies for each setting."""
    checks.require_whole("n_studies", n_studies, 1)
    cases = list(product(settings, range(n_studies)))
    each = [setting for setting, _ in cases]
    results = repeat(analyse, each, random_state=random_state, n_jobs=n_jobs, label="Studies")
    return pd.DataFrame(
        {name: setting, "study": study} | row
        for (setting, study), rows in zip(cases, results, strict=True)
        for row in rows
    )
