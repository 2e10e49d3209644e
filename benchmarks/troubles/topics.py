"""Ordinary troubles of a health department's figures, in regions where the truth is known.

None is drawn from the recommended model: the pattern on the map is rougher than it assumes, and
areas crowd into towns.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.special import expit, logit


@dataclass(frozen=True)
class Region:
    """One disease. ``precision`` holds the keyword argument of ``fit`` that goes with it."""

    outcomes: pd.DataFrame
    precision: dict[str, pd.DataFrame]
    coordinates: pd.DataFrame
    covariates: pd.DataFrame
    truth: pd.Series
    figures: pd.Series
    """The raw figure of each area, in the unit of the truth."""

    @property
    def tables(self) -> tuple[None, pd.DataFrame, pd.DataFrame, pd.DataFrame]:
        return None, self.outcomes, self.coordinates, self.covariates


class _Map:
    """Areas, a standardised lean to disease, and the four in five that are surveyed."""

    def __init__(self, seed: int, n_areas: int) -> None:
        self.rng = rng = np.random.default_rng(seed)
        self.areas = pd.Index([f"A{number:04d}" for number in range(n_areas)], name="area")
        self.points = rng.uniform(0, 100, (n_areas, 2))
        self.points[::2] = self.points[rng.integers(4, size=len(self.points[::2]))]
        self.points += rng.normal(0, 4, self.points.shape)
        root = np.linalg.cholesky(np.exp(-cdist(self.points, self.points) / 20))
        pattern, poorer = (root @ rng.normal(size=(n_areas, 2))).T
        self.deprivation = (poorer + rng.normal(size=n_areas)) / np.sqrt(2)
        self.lean = (self.deprivation + pattern + rng.normal(size=n_areas)) / np.sqrt(3)
        self.surveyed = rng.permutation(n_areas) < 0.8 * n_areas

    def sizes(self, smallest: float, largest: float) -> np.ndarray:
        return np.geomspace(smallest, largest, 1000)[self.rng.integers(1000, size=len(self.areas))]

    def table(self, values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame({"disease": np.where(self.surveyed, values, np.nan)}, self.areas)

    def region(
        self, outcomes: np.ndarray, truth: np.ndarray, figures: np.ndarray, **precision: np.ndarray
    ) -> Region:
        return Region(
            self.table(outcomes),
            {name: self.table(values) for name, values in precision.items()},
            pd.DataFrame(self.points, self.areas, ["x_km", "y_km"]),
            pd.DataFrame({"deprivation": self.deprivation}, self.areas),
            pd.Series(truth, self.areas),
            self.table(figures)["disease"],
        )


def unequal_samples(
    seed: int, prevalence: float = 0.1, spread: float = 0.35, n_areas: int = 300
) -> Region:
    """Cases among 15 to 4,000 people; ``spread`` is the standard deviation of the log odds."""
    place = _Map(seed, n_areas)
    truth, people = expit(logit(prevalence) + spread * place.lean), place.sizes(15, 4000).round()
    cases = place.rng.binomial(people.astype(int), truth)
    return place.region(cases, truth, cases / people, people=people)


def errors_from_counts(seed: int, prevalence: float = 0.05) -> Region:
    """The same, published as shares with the textbook standard error, which is 0 for no cases."""
    region = unequal_samples(seed, prevalence)
    shares = region.outcomes / region.precision["people"]
    errors = (shares * (1 - shares) / region.precision["people"]) ** 0.5
    return replace(region, outcomes=shares, precision={"standard_errors": errors})


def small_areas_worse_off(seed: int) -> Region:
    """The smallest areas have twice the odds of the largest, and no covariate says so."""
    place = _Map(seed, 300)
    people = place.sizes(15, 4000).round()
    truth = expit(-2 + 0.2 * place.lean - 0.125 * np.log(people / 250))
    cases = place.rng.binomial(people.astype(int), truth)
    return place.region(cases, truth, cases / people, people=people)


def small_counts_suppressed(seed: int) -> Region:
    """A disease of 2%, published with every count under 5 left blank."""
    region = unequal_samples(seed, prevalence=0.02)
    shown = region.outcomes.where(region.outcomes >= 5)
    return replace(region, outcomes=shown, figures=region.figures.where(shown["disease"].notna()))


def clustered_samples(seed: int) -> Region:
    """People come in threes who are alike, so a sample is worth a third of its size."""
    region = unequal_samples(seed)
    people = 3 * region.precision["people"]
    return replace(region, outcomes=3 * region.outcomes, precision={"people": people})


def precise_and_rough(seed: int, n_areas: int = 300) -> Region:
    """A score with a spread of 0.15, measured to within 0.01 in some, 0.2 in others."""
    place = _Map(seed, n_areas)
    truth, errors = 0.15 * place.lean, place.rng.choice([0.01, 0.2], n_areas)
    figures = place.rng.normal(truth, errors)
    return place.region(figures, truth, figures, standard_errors=errors)


def admissions(seed: int, spread: float = 0.3, n_areas: int = 300) -> Region:
    """Admissions where 2 to 200 are expected; the truth is the relative risk."""
    place = _Map(seed, n_areas)
    truth, expected = np.exp(spread * place.lean), place.sizes(2, 200)
    cases = place.rng.poisson(expected * truth)
    return place.region(cases, truth, cases / expected, expected=expected)


def percentages(seed: int, n_areas: int = 300) -> Region:
    """Percentages near 8.5, with no word on their precision."""
    place = _Map(seed, n_areas)
    truth = 8.5 * np.exp(0.15 * place.lean)
    figures = place.rng.normal(truth, 0.5).round(1)
    return place.region(figures, truth, figures)


def with_typing_error(region: Region) -> tuple[Region, str]:
    """Drop the decimal point of the first figure, and say whose it was."""
    outcomes, area = region.outcomes.copy(), region.figures.first_valid_index()
    outcomes.loc[area] *= 10
    return replace(region, outcomes=outcomes, figures=outcomes["disease"]), area


def yearly_samples(seed: int, lasting: float = 0.9, n_areas: int = 200) -> Region:
    """Four years of 20 to 400 people, with a rising trend. The truth is the last year's.

    A share ``lasting`` of the variance between areas is the same every year.
    """
    place, cases, people = _Map(seed, n_areas), {}, {}
    sizes = place.sizes(20, 400).round()
    for year in range(2020, 2024):
        passing = np.sqrt(1 - lasting) * place.rng.normal(size=n_areas)
        lean = np.sqrt(lasting) * place.lean + passing
        truth = expit(-2 + 0.1 * (year - 2020) + 0.4 * lean)
        drawn = place.rng.binomial(sizes.astype(int), truth)
        cases[year], people[year] = place.table(drawn), place.table(sizes)
    return replace(
        place.region(drawn, truth, drawn / sizes),
        outcomes=pd.concat(cases, names=["year"]),
        precision={"people": pd.concat(people, names=["year"])},
    )


def skewed_covariate(seed: int) -> Region:
    """Risk follows the logarithm of a covariate, such as density, that is given unlogged."""
    region = admissions(seed)
    return replace(region, covariates=np.exp(1.5 * region.covariates))


def small_hot_spots(seed: int) -> Region:
    """A quiet map on which the first three areas have three times the risk, and expect 5 cases."""
    place = _Map(seed, 200)
    place.surveyed[:3], truth, expected = True, np.exp(0.2 * place.lean), place.sizes(5, 80)
    truth[:3], expected[:3] = 3 * truth[:3], 5
    cases = place.rng.poisson(truth * expected)
    return place.region(cases, truth, cases / expected, expected=expected)
