"""Does a model predict areas that it has not seen? Every answer starts with the training mean."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special
from sklearn.base import clone

from helpers import InputError, checks
from helpers.repeat import Seed, generator, repeat
from helpers.topics.area_model import AreaModel
from helpers.topics.data.alignment import AreaTables, align_tables
from helpers.topics.data.checking import (
    MIN_KNOWN_AREAS,
    require_known,
    require_matched,
)
from helpers.topics.data.precision import ByArea
from helpers.topics.published import scores
from helpers.topics.published.baselines import TrainingMean
from helpers.topics.recommended.predictor import AreaPredictor

BASELINE = "Training mean"
type Models = AreaModel | Mapping[str, AreaModel]


@dataclass(frozen=True)
class Validation:
    """The result of :func:`cross_validate`.

    Given precision, the sampling noise of the held-out figures is taken out of each squared
    error, and precise figures count for more. The ratio then estimates that for the true values.

    Attributes
    ----------
    summary : DataFrame
        By model: ``ratio``, its squared error over the training mean's, averaged over diseases
        (1 is no skill, 0 is perfect); ``standard_error`` of that ratio, from resampling areas,
        or districts if those were held out; and ``coverage``, the share of held-out figures
        inside its intervals, once those are widened by the figures' own noise.
    by_disease : DataFrame
        The ratio, disease by model.
    predictions : dict of DataFrame
        By model, each surveyed area's prediction from the fit that did not see it.
    folds : Series
        The fold in which each surveyed area was held out.
    """

    summary: pd.DataFrame
    by_disease: pd.DataFrame
    predictions: dict[str, pd.DataFrame]
    folds: pd.Series
    _errors: dict[str, pd.DataFrame] = field(repr=False)

    def verdicts(self, model: str = "AreaPredictor", against: str = BASELINE) -> pd.DataFrame:
        """Say for each disease whether one model predicted hidden areas better than another.

        Parameters
        ----------
        model, against : str
            Names in ``summary``.

        Returns
        -------
        DataFrame
            By disease: the ``ratio`` of their squared errors, its 95% limits ``lower`` and
            ``upper``, and the ``verdict``: "better", "worse" or "not clearly different".

        Examples
        --------
        >>> from helpers import topics
        >>> city = topics.synthetic.make_study(100, 200_000, activity=0.8, spatial=0)
        >>> result = topics.cross_validate(topics.AreaPredictor(), city.counts, city.outcomes)
        >>> result.verdicts().loc["Asthma", "verdict"]
        'better'
        """
        checks.require_choice("model", model, self._errors)
        checks.require_choice("against", against, self._errors)
        errors, others = self._errors[model], self._errors[against]
        ratio, error = _ratio(errors, others), _jackknife(errors, others)[1]
        margin = error * special.stdtrit((others != 0).sum() - 1, 0.975)
        lower, upper = (ratio - margin).clip(lower=0), ratio + margin
        verdict = np.select([upper < 1, lower > 1], ["better", "worse"], "not clearly different")
        return pd.DataFrame({"ratio": ratio, "lower": lower, "upper": upper, "verdict": verdict})


def cross_validate(
    models: Models,
    counts: pd.DataFrame | None,
    outcomes: pd.DataFrame,
    coordinates: pd.DataFrame | None = None,
    covariates: ByArea = None,
    *,
    standard_errors: ByArea = None,
    people: ByArea = None,
    expected: ByArea = None,
    districts: pd.Series | None = None,
    n_folds: int = 5,
    level: float = 0.9,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> Validation:
    """Hide each fold of the surveyed areas in turn, and predict it from the rest.

    Parameters
    ----------
    models : model, or dict of models by name
        The training mean is always put first.
    counts, outcomes, coordinates, covariates, standard_errors, people, expected
        As for :meth:`AreaPredictor.fit`. With several years, only the last is hidden. To test
        the estimates for areas that were never surveyed, give that year alone.
    districts : Series, optional
        Each area's district. With it, whole districts are hidden together: the fair test when
        the areas to be predicted are far from any surveyed one.
    n_folds : int
        With fewer districts than this, each district is a fold.
    level : float
        Of the intervals whose coverage is measured.
    random_state : int, Generator or None
        The seed of the folds.
    n_jobs : int, optional
        The number of processes.

    Returns
    -------
    Validation

    Examples
    --------
    >>> from helpers import topics
    >>> city = topics.synthetic.make_study(100, 200_000, activity=0.8, spatial=0)
    >>> result = topics.cross_validate(topics.AreaPredictor(), city.counts, city.outcomes)
    >>> (result.summary["ratio"] < 0.5).to_dict()
    {'Training mean': False, 'AreaPredictor': True}
    """
    tables = align_tables(
        counts, outcomes, coordinates, covariates, standard_errors, people, expected
    )
    surveyed = tables.outcomes.dropna(how="all").index
    checks.require_whole("n_folds", n_folds, 2, len(surveyed))
    units = _units(surveyed, districts)
    folds = _deal(units, n_folds, generator(random_state))
    training = [surveyed[folds != fold] for fold in range(folds.max() + 1)]
    task = partial(_predict_rest, _named(models), tables, level)
    results = repeat(task, training, n_jobs=n_jobs, label="Folds")

    areas = tables.areas.intersection(surveyed, sort=False)
    predictions, errors, coverage = {}, {}, {}
    for name in results[0]:
        predictions[name] = pd.concat([result[name][0] for result in results]).loc[areas]
        errors[name] = _squared_errors(predictions[name], tables).loc[surveyed].groupby(units).sum()
        coverage[name] = sum(result[name][1] for result in results) / tables.outcomes.count().sum()
    baseline = errors[BASELINE]
    by_disease = pd.DataFrame({name: _ratio(error, baseline) for name, error in errors.items()})
    spread = {name: _jackknife(error, baseline)[0] for name, error in errors.items()}
    summary = {"ratio": by_disease.mean(), "standard_error": spread, "coverage": coverage}
    return Validation(
        pd.DataFrame(summary).rename_axis("model"),
        by_disease.rename_axis(columns="model"),
        predictions,
        pd.Series(folds, surveyed, name="fold").loc[areas],
        errors,
    )


def what_activity_adds(
    counts: pd.DataFrame,
    outcomes: pd.DataFrame,
    coordinates: pd.DataFrame | None = None,
    covariates: ByArea = None,
    **options: Any,
) -> pd.DataFrame:
    """The paper's question: does activity predict what position and covariates do not?

    Parameters
    ----------
    counts, outcomes, coordinates, covariates, **options
        As for :func:`cross_validate`.

    Returns
    -------
    DataFrame
        As from :meth:`Validation.verdicts`, for :class:`AreaPredictor` with activity against
        the same without it. A ``ratio`` of 0.8 says that activity removes a fifth of the error.

    Examples
    --------
    >>> from helpers import topics
    >>> city = topics.synthetic.make_study(100, 200_000, activity=0.8, spatial=0)
    >>> added = topics.what_activity_adds(city.counts, city.outcomes["Asthma"], city.coordinates)
    >>> added["verdict"].tolist()
    ['better']
    """
    if counts is None:
        raise InputError("There is no activity to test: counts is None.")
    alone = coordinates is None and covariates is None and outcomes.index.nlevels == 1
    without = TrainingMean() if alone else AreaPredictor(use_activity=False)
    models = {"with": AreaPredictor(), "without": without}
    result = cross_validate(models, counts, outcomes, coordinates, covariates, **options)
    return result.verdicts("with", "without")


def repeated_splits(
    models: Models,
    counts: pd.DataFrame | None,
    outcomes: pd.DataFrame,
    coordinates: pd.DataFrame | None = None,
    *,
    train_shares: Sequence[float] = (0.7, 0.8),
    n_repeats: int = 20,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    **known: ByArea,
) -> pd.DataFrame:
    """The paper's evaluation: train on a random 70% or 80% of the areas, 20 times each.

    Parameters
    ----------
    models, counts, outcomes, coordinates, random_state, n_jobs
        As for :func:`cross_validate`.
    train_shares : list of float
        The shares of the surveyed areas to train on.
    n_repeats : int
        The number of splits for each.
    **known
        Covariates and precision, as for :func:`cross_validate`.

    Returns
    -------
    DataFrame
        One row for each ``train_share``, ``repeat`` and ``model``, with the paper's ``mse`` and
        ``r2_across_diseases``, the mean over diseases of its ``r2_by_disease``, and the
        ``ratio`` and ``coverage`` (at 90%) of :class:`Validation`.

    Examples
    --------
    >>> from helpers import topics
    >>> city = topics.synthetic.make_study(60, 50_000)
    >>> len(topics.repeated_splits(topics.PMF(), city.counts, city.outcomes, n_repeats=2))
    8
    """
    tables = align_tables(counts, outcomes, coordinates, **known)
    n_surveyed = tables.outcomes.notna().any(axis=1).sum()
    checks.refuse_any(
        [x for x in train_shares if not 0 < x < 1], "train_shares lie from 0 to 1, unlike"
    )
    sizes = {share: round(share * n_surveyed) for share in train_shares}
    return _score_sizes(models, tables, "train_share", sizes, n_repeats, random_state, n_jobs)


def learning_curve(
    models: Models,
    counts: pd.DataFrame | None,
    outcomes: pd.DataFrame,
    coordinates: pd.DataFrame | None = None,
    *,
    sizes: Sequence[int],
    n_repeats: int = 5,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    **known: ByArea,
) -> pd.DataFrame:
    """Train on random sets of each of several sizes, and predict the other surveyed areas.

    Parameters
    ----------
    models, counts, outcomes, coordinates, n_repeats, random_state, n_jobs, **known
        As for :func:`repeated_splits`.
    sizes : list of int
        The numbers of areas to train on.

    Returns
    -------
    DataFrame
        As from :func:`repeated_splits`, with ``n_surveyed`` in place of ``train_share``.

    Examples
    --------
    >>> from helpers import topics
    >>> city = topics.synthetic.make_study(60, 50_000)
    >>> len(topics.learning_curve(topics.PMF(), city.counts, city.outcomes, sizes=[20, 40]))
    20
    """
    tables = align_tables(counts, outcomes, coordinates, **known)
    by_name = {size: size for size in sizes}
    return _score_sizes(models, tables, "n_surveyed", by_name, n_repeats, random_state, n_jobs)


def _named(models: Models) -> dict[str, AreaModel]:
    named = dict(models) if isinstance(models, Mapping) else {type(models).__name__: models}
    checks.refuse_any(
        [name for name, model in named.items() if not isinstance(model, AreaModel)],
        "This is not a model of areas, such as AreaPredictor():",
    )
    if not isinstance(named.get(BASELINE, TrainingMean()), TrainingMean):
        raise InputError(f"The name '{BASELINE}' is kept for the baseline. Choose another.")
    return {BASELINE: TrainingMean(), **named}


def _units(areas: pd.Index, districts: pd.Series | None) -> np.ndarray:
    """Number what is held out together: each area, or each district."""
    if districts is None:
        return np.arange(len(areas))
    if not isinstance(districts, pd.Series) or districts.index.has_duplicates:
        raise InputError("districts must be a Series with one entry for each area code.")
    require_matched(areas, "outcomes", districts.dropna().index, "districts")
    units = pd.factorize(districts.loc[areas])[0]
    if units.max() == 0:
        raise InputError("Every surveyed area is in the same district, so none can be held out.")
    return units


def _deal(units: np.ndarray, n_folds: int, rng: np.random.Generator) -> np.ndarray:
    """Deal the units in random order, each to the fold that has the fewest areas so far."""
    sizes = np.bincount(units)
    fold_of, filled = np.empty_like(sizes), np.zeros(n_folds)
    for unit in rng.permutation(len(sizes)):
        fold_of[unit] = filled.argmin()
        filled[fold_of[unit]] += sizes[unit]
    return fold_of[units]


def _squared_errors(predicted: pd.DataFrame, tables: AreaTables) -> pd.DataFrame:
    """Each prediction's squared error, less its figure's noise, weighted by its precision."""
    figures, precision = tables.outcomes, tables.precision
    noise = precision.noise(figures)
    if precision.kind == "people":
        noise *= precision.exposure / (precision.exposure - 1).clip(lower=1)
    return ((predicted - figures) ** 2 - noise) * precision.weights(figures) ** 2


def _ratio(errors: pd.DataFrame, others: pd.DataFrame) -> pd.Series:
    """By disease. It is NaN where sampling noise accounts for all of the others' errors."""
    return errors.sum().clip(lower=0) / others.sum().where(others.sum() > 0)


def _jackknife(errors: pd.DataFrame, others: pd.DataFrame) -> tuple[float, pd.Series]:
    """The standard errors of the mean ratio and of each, from leaving out one unit at a time."""
    ratios = ((errors.sum() - errors) / (others.sum() - others)).loc[:, others.sum() > 0]
    scale = np.sqrt(len(ratios) - 1)
    return scale * ratios.mean(axis=1).std(ddof=0), scale * ratios.std(ddof=0).reindex(
        others.columns
    )


def _predict_rest(
    models: Mapping[str, AreaModel],
    tables: AreaTables,
    level: float,
    training: pd.Index,
    _rng: np.random.Generator,
) -> dict[str, tuple[pd.DataFrame, float]]:
    """By model, its predictions for the other surveyed areas and how many its intervals hold.

    This is the only place where an evaluation fits a model, and it passes on no other outcomes
    than those of ``training``.
    """
    shown = tables.outcomes.loc[training].reindex(tables.outcomes.index)
    hidden = tables.outcomes.drop(training).dropna(how="all")
    require_known(shown, ", once some are held out,")
    fits = {n: clone(m)._fit_aligned(replace(tables, outcomes=shown)) for n, m in models.items()}
    return {
        name: (model.predictions_.loc[hidden.index], _count_covered(model, hidden, tables, level))
        for name, model in fits.items()
    }


def _count_covered(
    model: AreaModel, hidden: pd.DataFrame, tables: AreaTables, level: float
) -> float:
    """How many hidden figures lie in the model's intervals; NaN for a model that has none."""
    if not isinstance(model, AreaPredictor):
        return np.nan
    predicted, lower, upper = (
        table.loc[hidden.index] for table in (model.predict(), *model.predict_interval(level))
    )
    # Margins add as standard deviations do, so each side widens by the figure's noise.
    noise = special.ndtri((1 + level) / 2) ** 2 * tables.precision.noise(predicted)
    margin = (upper - predicted).where(hidden > predicted, predicted - lower)
    return ((hidden - predicted) ** 2 <= margin**2 + noise.loc[hidden.index]).sum().sum()


def _score_split(
    models: Mapping[str, AreaModel], tables: AreaTables, size: int, rng: np.random.Generator
) -> list[dict[str, object]]:
    surveyed = tables.outcomes.dropna(how="all")
    training = surveyed.index[rng.permutation(len(surveyed))[:size]]
    results = _predict_rest(models, tables, 0.9, training, rng)
    hidden = surveyed.drop(training)
    baseline = _squared_errors(results[BASELINE][0], tables)
    return [
        {
            "model": name,
            "mse": scores.mean_squared_error(hidden, predicted),
            "r2_across_diseases": scores.r2_across_diseases(hidden, predicted),
            "r2_by_disease": scores.r2_by_disease(hidden, predicted).mean(),
            "ratio": _ratio(_squared_errors(predicted, tables), baseline).mean(),
            "coverage": covered / hidden.count().sum(),
        }
        for name, (predicted, covered) in results.items()
    ]


def _score_sizes(
    models: Models,
    tables: AreaTables,
    column: str,
    sizes: Mapping[float, int] | Mapping[int, int],
    n_repeats: int,
    random_state: Seed,
    n_jobs: int | None,
) -> pd.DataFrame:
    checks.require_whole("n_repeats", n_repeats, 1)
    most = tables.outcomes.notna().any(axis=1).sum() - 2
    for size in sizes.values():
        checks.require_between("The number of training areas", size, MIN_KNOWN_AREAS, most)
    runs = [(name, size, number) for name, size in sizes.items() for number in range(n_repeats)]
    task = partial(_score_split, _named(models), tables)
    results = repeat(
        task, [run[1] for run in runs], random_state=random_state, n_jobs=n_jobs, label="Splits"
    )
    return pd.DataFrame(
        {column: name, "repeat": number, **row}
        for (name, _, number), rows in zip(runs, results, strict=True)
        for row in rows
    )
