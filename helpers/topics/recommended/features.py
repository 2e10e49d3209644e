"""What is known of every area before its survey, as columns for the model to weigh."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline
from sklearn.decomposition import PCA

from helpers.topics.lifestyles import city_prior

# Further components of activity are mostly the chance of who checked in.
N_COMPONENTS = 50
# Nobody offered size as a covariate, so its prior effect is a tenth of one's: it needs evidence.
SIZE_WEIGHT = 0.1


@dataclass(frozen=True)
class Part:
    """Columns whose weights share one prior variance, scaled to a total variance of about 1."""

    columns: np.ndarray
    guessed: np.ndarray | float = 0.0
    """By area, the share of the columns' variance that is unknown there."""
    spectrum: CubicSpline | None = None
    """For waves: each one's log variance, as a function of the log range."""


def activity_features(counts: np.ndarray) -> np.ndarray:
    """Return the main components of the square roots of each area's shares of check-ins.

    Every area gets as many extra check-ins as there are categories, shared out as in the average
    area, so that an area with three check-ins does not look extreme.

    Parameters
    ----------
    counts : array
        Area by category.

    Returns
    -------
    array
        Area by component, at most 50, centred, with a total variance of 1.

    Examples
    --------
    >>> import numpy as np
    >>> from helpers import topics
    >>> topics.activity_features(np.array([[90, 0], [0, 80], [40, 30]])).shape
    (3, 2)
    """
    counts = counts[:, counts.any(axis=0)]
    smoothed = counts + city_prior(counts)
    roots = np.sqrt(smoothed / smoothed.sum(axis=1, keepdims=True))
    if np.ptp(roots, axis=0).max() < 1e-12:
        return np.empty((len(counts), 0))
    solver = "covariance_eigh" if len(roots) > roots.shape[1] else "full"
    components = PCA(min(N_COMPONENTS, *roots.shape), svd_solver=solver).fit_transform(roots)
    return components / np.sqrt(components.var(axis=0).sum())


def activity_part(counts: np.ndarray, surveyed: np.ndarray) -> Part:
    """Activity. Where check-ins are few, it is mostly the extra ones, and so a guess."""
    n_categories = counts.any(axis=0).sum()
    guessed = n_categories / (counts.sum(axis=1) + n_categories)
    # The surveyed areas' guesses are already part of what the model learns as noise.
    excess = np.maximum(guessed - guessed[surveyed].mean(), 0)
    return Part(activity_features(counts), np.where(surveyed, 0, excess))


def covariate_part(covariates: pd.DataFrame, surveyed: np.ndarray) -> Part:
    """Covariates, standardised so that their units do not matter. A gap gets the average.

    Nothing shows that a slope goes on far beyond the surveyed areas' values, so it stops one
    standard deviation further out.
    """
    seen = covariates[surveyed]
    low, high = seen.min() - seen.std(), seen.max() + seen.std()
    varying = covariates.clip(low, high, axis=1).loc[:, seen.max() > seen.min()]
    standard = (varying - varying.mean()) / varying.std(ddof=0) / np.sqrt(varying.shape[1])
    guessed = varying.ne(covariates[varying.columns]).sum(axis=1) / max(varying.shape[1], 1)
    return Part(standard.fillna(0).to_numpy(), guessed.to_numpy())


def size_part(sizes: pd.DataFrame) -> Part:
    """The logarithm of each area's sample size or expected cases.

    Where small areas are rural and worse off, they must not be drawn towards the large ones.
    """
    part = covariate_part(
        np.log(sizes).mean(axis=1).to_frame(), sizes.notna().any(axis=1).to_numpy()
    )
    return Part(SIZE_WEIGHT * part.columns, part.guessed)


def history_part(estimates: list[np.ndarray], variance: np.ndarray) -> Part:
    """The last earlier year's estimate, whose ``variance`` is given, and the mean of them all."""
    columns = np.column_stack([estimates[-1], np.mean(estimates, axis=0)])
    scale = np.sqrt(columns.var(axis=0).sum())
    return Part((columns - columns.mean(axis=0)) / scale, variance / estimates[-1].var())
