"""Answers to the exercises of chapter 3."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from helpers import topics
from helpers.exercises.key import Key


def responsibility() -> Key:
    mix, chance_of_park = np.array([0.2, 0.8]), np.array([0.4, 0.05])
    joint = mix * chance_of_park
    return Key(
        right=joint[0] / joint.sum(),
        hint="Multiply each lifestyle's share by its chance of a park, then divide by the sum.",
        mistakes=[
            (joint[0], "That is the chance of 'active and a park'. Divide by that of any park."),
            (
                chance_of_park[0] / chance_of_park.sum(),
                "That treats both lifestyles as equally common. Weigh them by the area's mix.",
            ),
            (mix[0], "That is the share before you know that the check-in was at a park."),
        ],
    )


def mean_evolution_rate() -> Key:
    before, now = pd.Series([4.0, 5.0, 0.0, 8.0]), pd.Series([5.0, 4.5, 1.0, np.nan])
    rates = (now - before) / before.where(before > 0)
    return Key(
        right=rates.mean(),
        hint="Two of the four areas have no rate. Average the other two.",
        mistakes=[
            (np.inf, "Area C was at zero last year, so its rate is undefined. Leave it out."),
            (rates.fillna(0).mean(), "An undefined rate is not a rate of zero. Leave it out."),
            (((now - before) / now)[:2].mean(), "Divide by last year's value, not this year's."),
        ],
        tolerance=0.001,
    )


def r2_of_knowing_nothing() -> Key:
    def score(spread: float) -> float:
        city = topics.synthetic.make_study(activity=0, spatial=0, spread=spread)
        model = topics.TrainingMean().fit(city.counts, city.outcomes.iloc[::2])
        return topics.r2_across_diseases(city.outcomes.iloc[1::2], model.predict())

    return Key(
        right=score(0.03),
        hint="Fit topics.TrainingMean() to `shown`, and score its predictions on `hidden`.",
        mistakes=[
            (0.0, "That is the R² by disease. The question asks for r2_across_diseases."),
            (score(0.1), "That is for a spread of 0.10. Use the city of this exercise."),
        ],
    )


def fewer_bins() -> Key:
    city = topics.synthetic.make_study(activity=0, spatial=0)

    def size(n_bins: int | None) -> float:
        return topics.binned_correlation(city.counts, city.outcomes, n_bins).abs().to_numpy().mean()

    return Key(
        right=size(5),
        hint="Pass n_bins=5, take absolute values, and average the whole table.",
        mistakes=[
            (size(19), "That is for the paper's 19 bins. Pass n_bins=5."),
            (size(None), "That is the correlation between areas, with no bins."),
            (0.0, "Positive and negative correlations cancel. Take absolute values first."),
        ],
        tolerance=0.015,
    )


def half_interval_coverage() -> Key:
    city = topics.synthetic.make_study()
    model = topics.AreaPredictor().fit(city.counts, city.outcomes.iloc[::3], city.coordinates)
    lower, upper = model.predict_interval(0.5)

    def covered(values: pd.DataFrame) -> float:
        inside = (lower <= values) & (values <= upper)
        return inside.drop(city.outcomes.index[::3]).to_numpy().mean()

    return Key(
        right=covered(city.outcomes),
        hint="Use predict_interval(level=0.5), and count over the unsurveyed areas only.",
        mistakes=[
            (0.9, "That is the default level. Pass level=0.5."),
            (covered(city.expected), "The interval is for what a survey measures: city.outcomes."),
        ],
    )


def shrunken_share() -> Key:
    mean, between, raw, noise = 0.2, 0.04**2, 10 / 25, 0.2 * 0.8 / 25
    kept = between / (between + noise)
    return Key(
        right=mean + kept * (raw - mean),
        hint="Keep τ² / (τ² + v) of the gap from 0.20, with v = 0.2 × 0.8 / 25. Give a share.",
        mistakes=[
            (raw, "That is the raw figure, and 25 people are too few to take it as it stands."),
            (mean, "That is the city's share. The area's own figure counts for a little."),
            (raw + kept * (mean - raw), "The weights are swapped: a noisy figure counts for less."),
        ],
        tolerance=0.004,
    )


KEYS: dict[str, Callable[[], Key]] = {
    "3.1": responsibility,
    "3.2": mean_evolution_rate,
    "3.3": r2_of_knowing_nothing,
    "3.4": fewer_bins,
    "3.5": half_interval_coverage,
    "3.6": shrunken_share,
}
