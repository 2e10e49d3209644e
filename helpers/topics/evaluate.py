"""Does a model predict areas that it has not seen? Every answer starts with the training mean."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import clone

from helpers import InputError, checks
from helpers.repeat import Seed, generator, repeat
from helpers.topics import scores
from helpers.topics._alignment import AreaTables, align_tables
from helpers.topics._area_model import AreaModel
from helpers.topics.baselines import TrainingMean
from helpers.topics.checking import MIN_KNOWN_AREAS, require_known, require_matched

BASELINE = "Training mean"
Models = AreaModel | Mapping[str, AreaModel]


@dataclass(frozen=True)
class Validation:
    """The result of :func:`cross_validate`.

    Attributes
    ----------
    summary : DataFrame
        By model: ``ratio``, its squared error over the training mean's, averaged over diseases
        (1 is no skill, 0 is perfect); ``standard_error`` of that ratio, from resampling areas,
        or districts if those were held out; and ``coverage``, the share of held-out values
        inside its intervals, if it has any.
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


def cross_validate(
    models: Models,
    counts: pd.DataFrame,
    outcomes: pd.DataFrame,
    coordinates: pd.DataFrame | None = None,
    *,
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
    counts, outcomes, coordinates : DataFrame
        As for :meth:`AreaPredictor.fit`.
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

    Examples
    --------
    >>> from helpers import topics
    >>> city = topics.synthetic.make_study(100, 200_000, activity=0.8, spatial=0)
    >>> result = topics.cross_validate(topics.AreaPredictor(), city.counts, city.outcomes)
    >>> (result.summary["ratio"] < 0.5).to_dict()
    {'Training mean': False, 'AreaPredictor': True}
    """
    tables = align_tables(counts, outcomes, coordinates)
    observed = tables.outcomes.dropna(how="all")
    checks.require_whole("n_folds", n_folds, 2, len(observed))
    units = _units(observed.index, districts)
    folds = _deal(units, n_folds, generator(random_state))
    training = [observed.index[folds != fold] for fold in range(folds.max() + 1)]
    task = partial(_predict_rest, _named(models), tables, level)
    results = repeat(task, training, n_jobs=n_jobs, label="Folds")

    areas = tables.areas.intersection(observed.index, sort=False)
    predictions, errors, coverage = {}, {}, {}
    for name in results[0]:
        predicted = pd.concat([result[name][0] for result in results])
        predictions[name] = predicted.loc[areas]
        errors[name] = ((predicted.loc[observed.index] - observed) ** 2).groupby(units).sum()
        coverage[name] = sum(result[name][1] for result in results) / observed.count().sum()
    baseline = errors[BASELINE]
    by_disease = pd.DataFrame(
        {name: error.sum() / baseline.sum() for name, error in errors.items()}
    )
    summary = pd.DataFrame(
        {
            "ratio": by_disease.mean(),
            "standard_error": {name: _jackknife(error, baseline) for name, error in errors.items()},
            "coverage": coverage,
        }
    )
    return Validation(
        summary=summary.rename_axis("model"),
        by_disease=by_disease.rename_axis(columns="model"),
        predictions=predictions,
        folds=pd.Series(folds, observed.index, name="fold").loc[areas],
    )


def repeated_splits(
    models: Models,
    counts: pd.DataFrame,
    outcomes: pd.DataFrame,
    coordinates: pd.DataFrame | None = None,
    *,
    train_shares: Sequence[float] = (0.7, 0.8),
    n_repeats: int = 20,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """The paper's evaluation: train on a random 70% or 80% of the areas, 20 times each.

    Returns
    -------
    DataFrame
        One row for each ``train_share``, ``repeat`` and ``model``, with the paper's ``mse`` and
        ``r2_across_diseases``, the mean over diseases of its ``r2_by_disease``, and the
        ``ratio`` and ``coverage`` (at 90%) of :class:`Validation`.
    """
    tables = align_tables(counts, outcomes, coordinates)
    n_surveyed = tables.outcomes.notna().any(axis=1).sum()
    for share in train_shares:
        checks.require_between("train_shares", share, 0, 1)
    sizes = {share: round(share * n_surveyed) for share in train_shares}
    return _score_sizes(models, tables, "train_share", sizes, n_repeats, random_state, n_jobs)


def learning_curve(
    models: Models,
    counts: pd.DataFrame,
    outcomes: pd.DataFrame,
    coordinates: pd.DataFrame | None = None,
    *,
    sizes: Sequence[int],
    n_repeats: int = 5,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Train on random sets of each of several ``sizes``, and predict the other surveyed areas.

    Returns
    -------
    DataFrame
        As from :func:`repeated_splits`, with ``n_surveyed`` in place of ``train_share``.
    """
    tables = align_tables(counts, outcomes, coordinates)
    by_name = {size: size for size in sizes}
    return _score_sizes(models, tables, "n_surveyed", by_name, n_repeats, random_state, n_jobs)


def _named(models: Models) -> dict[str, AreaModel]:
    named = dict(models) if isinstance(models, Mapping) else {type(models).__name__: models}
    for name, model in named.items():
        if not isinstance(model, AreaModel):
            raise InputError(f"'{name}' is not a model of areas, such as AreaPredictor().")
    if not isinstance(named.get(BASELINE, TrainingMean()), TrainingMean):
        raise InputError(f"The name '{BASELINE}' is kept for the baseline. Choose another.")
    return {BASELINE: TrainingMean(), **named}


def _units(areas: pd.Index, districts: pd.Series | None) -> np.ndarray:
    """Number what is held out together: each area, or each district."""
    if districts is None:
        return np.arange(len(areas))
    if not isinstance(districts, pd.Series) or districts.index.has_duplicates:
        raise InputError("districts must be a Series with one entry for each area code.")
    districts = districts.dropna()
    require_matched(areas.difference(districts.index), "outcomes", districts.index, "districts")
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


def _jackknife(errors: pd.DataFrame, baseline: pd.DataFrame) -> float:
    """The standard error of the mean ratio, from leaving out one unit's errors at a time."""
    ratios = ((errors.sum() - errors) / (baseline.sum() - baseline)).mean(axis=1)
    return float(np.sqrt((len(ratios) - 1) * ratios.var(ddof=0)))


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
    require_known(shown, " once some are held out")
    results = {}
    for name, model in models.items():
        fitted = clone(model)._fit_aligned(replace(tables, outcomes=shown))
        covered = np.nan
        if hasattr(fitted, "predict_interval"):
            lower, upper = (limit.loc[hidden.index] for limit in fitted.predict_interval(level))
            covered = ((lower <= hidden) & (hidden <= upper)).to_numpy().sum()
        results[name] = fitted.predict().loc[hidden.index], covered
    return results


def _score_split(
    models: Mapping[str, AreaModel], tables: AreaTables, size: int, rng: np.random.Generator
) -> list[dict[str, object]]:
    surveyed = tables.outcomes.dropna(how="all")
    training = surveyed.index[rng.permutation(len(surveyed))[:size]]
    results = _predict_rest(models, tables, 0.9, training, rng)
    hidden = surveyed.drop(training)
    baseline = ((results[BASELINE][0] - hidden) ** 2).sum()
    return [
        {
            "model": name,
            "mse": scores.mean_squared_error(hidden, predicted),
            "r2_across_diseases": scores.r2_across_diseases(hidden, predicted),
            "r2_by_disease": scores.r2_by_disease(hidden, predicted).mean(),
            "ratio": (((predicted - hidden) ** 2).sum() / baseline).mean(),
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
