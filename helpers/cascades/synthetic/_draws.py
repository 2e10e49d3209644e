"""The parts of a simulated study: arcs, steps, messages and measurements."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from helpers.cascades.data._indexing import distinct_pairs
from helpers.cascades.data.checking import Bools, Floats, Ints

_SHARE_WITHIN_CLUSTER = 0.8


def arcs(
    cluster: Ints, n_others: int, degree: float, inbox_spread: float, rng: np.random.Generator
) -> tuple[Ints, Ints, Floats]:
    """Draw who writes to whom and how often: about `degree` arcs each, most within her cluster."""
    n, size = len(cluster), np.bincount(cluster)
    source = np.repeat(np.arange(n), 1 + rng.poisson(1.1 * degree - 1, n))
    place = (np.cumsum(size) - size)[cluster[source]] + rng.integers(size[cluster[source]])
    stays = rng.random(len(source)) < _SHARE_WITHIN_CLUSTER
    target = np.where(
        stays, np.argsort(cluster, stable=True)[place], rng.integers(n, size=len(source))
    )
    source, target = distinct_pairs(source[source != target], target[source != target], n)
    rate = rng.lognormal(0, inbox_spread, n + n_others)[target] * rng.lognormal(0, 1, len(source))
    # The others never write, and now and then someone writes to them.
    return (
        np.append(source, rng.integers(n, size=n_others)),
        np.append(target, n + np.arange(n_others)),
        np.append(rate, np.full(n_others, rate.mean() / 10)),
    )


def wander(shape: tuple[int, int], memory: float, rng: np.random.Generator) -> Floats:
    """Draw standard normal rows, in which each day has this correlation with the day before."""
    news = rng.normal(size=shape)
    news[:, 1:] *= np.sqrt(1 - memory**2)
    return lfilter([1], [1, -memory], news, axis=1)


def clock(n: int, rng: np.random.Generator) -> np.ndarray:
    """Draw times of day between 07:00 and 23:00."""
    return rng.integers(7 * 3600, 23 * 3600, n).astype("timedelta64[s]")


def days(
    n_people: int, n_days: int, confounders: Collection[str], rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """Draw what happens without influence, by person and day.

    Returns the log of the steps about each person's level, the relative chance of receiving a
    message, and the chance of matching yesterday's steps out of habit.
    """
    noise = lfilter([1], [1, -0.3], rng.normal(0, 0.33, (n_people, n_days + 1)), axis=1)
    calendar = np.zeros_like(noise)
    if "weekday" in confounders:
        week = rng.normal(0, 0.12, 7) + rng.normal(0, 0.12, (n_people, 7))
        calendar += week[:, np.arange(n_days + 1) % 7]
    if "date" in confounders:
        calendar += rng.normal(0, 0.13, n_days + 1)
    # People write ahead of the days that are good for walking.
    appeal = 2.0 * np.diff(calendar, axis=1)
    swing = noise + calendar
    if "low days" in confounders:
        appeal -= 1.2 * swing[:, :-1]
    if "congratulations" in confounders:
        appeal[:, 1:] += np.log(4) * (swing[:, 1:-1] >= swing[:, :-2])
    keenness = rng.random((n_people, 1)) if "person" in confounders else np.zeros((n_people, 1))
    return swing[:, :-1], np.exp(appeal + 2.0 * keenness), 0.4 * keenness


def messages(
    target: Ints, rate: Floats, appeal: Floats, n_messages: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Draw each message's arc and day, in proportion to the rate times the receiver's appeal."""
    n_days = appeal.shape[1]
    total = appeal.sum(axis=1)
    weight = rate * total[target]
    arc = rng.choice(len(target), n_messages, p=weight / weight.sum())
    # Each person's days fill one unit of a common scale, so one search finds every day.
    scale = np.cumsum((appeal / total[:, None]).ravel())
    cell = np.searchsorted(scale, target[arc] + rng.random(n_messages))
    return arc, np.clip(cell - target[arc] * n_days, 0, n_days - 1)


def lift(
    steps: Floats,
    sender: Ints,
    receiver: Ints,
    day: Ints,
    probability: Floats,
    rng: np.random.Generator,
    habit: Floats | float = 0.0,
) -> Floats:
    """Let yesterday's senders, or habit, raise a day that falls short to a little above yesterday.

    `steps` is by person and day, and is overwritten. The next four are by message.
    """
    contacts = pd.DataFrame({"sender": sender, "receiver": receiver, "day": day})
    counts = ~contacts.duplicated().to_numpy() & (day >= 0) & (day + 1 < steps.shape[1])
    miss = np.ones(steps.shape) - habit
    np.multiply.at(miss, (receiver[counts], day[counts] + 1), 1 - probability[counts])
    lifted = rng.random(steps.shape) < 1 - miss
    for today in range(1, steps.shape[1]):
        short = lifted[:, today] & (steps[:, today] < steps[:, today - 1])
        steps[short, today] = steps[short, today - 1] + rng.integers(1, 600, short.sum())
    return steps


def worn(
    n_people: int, n_leavers: int, n_days: int, non_wear: float, rng: np.random.Generator
) -> Bools:
    """Draw the days with a device. The last `n_leavers` people give up within 80 days."""
    wears = rng.random((n_people, n_days)) >= 2 * non_wear * rng.beta(2, 2, (n_people, 1))
    wears[n_people - n_leavers :] &= np.arange(n_days) < rng.integers(3, 80, (n_leavers, 1))
    return wears


def measurements(
    ids: pd.Index, role: Ints, dates: pd.DatetimeIndex, worn: Bools, rng: np.random.Generator
) -> pd.DataFrame:
    """Draw a clinic visit every 30 days. BMI differs by role, and the blood tests follow BMI."""
    visit = np.arange(min(14, len(dates) - 1), len(dates), 30)
    n, shape = len(ids), (len(ids), len(visit))

    def vary(between: float, within: float) -> Floats:
        return rng.normal(0, between, (n, 1)) + rng.normal(0, within, shape)

    start, change = np.array([26.5, 30.5, 31.0])[role], np.array([-0.4, -1.8, 0.2])[role]
    bmi = start[:, None] + change[:, None] * visit / len(dates) + vary(2.2, 0.2)
    height = np.broadcast_to(rng.normal(1.70, 0.09, (n, 1)).round(2), shape)
    excess = bmi - 29
    values = {
        "height": height,
        "weight": (bmi * height**2).round(1),
        "triglycerides": (135 * np.exp(0.05 * excess + vary(0.25, 0.08))).round(),
        "hdl": (50 * np.exp(-0.025 * excess + vary(0.16, 0.04))).round(),
        "ldl": (120 * np.exp(0.02 * excess + vary(0.18, 0.05))).round(),
        "hba1c": (5.6 * np.exp(0.012 * excess + vary(0.05, 0.015))).round(1),
    }
    still_in = np.maximum.accumulate(worn[:, ::-1], axis=1)[:, ::-1][:, visit]
    person, month = np.nonzero(still_in)
    visits = pd.DataFrame(
        {"person": ids[person], "date": dates[visit[month]]}
        | {name: value[person, month] for name, value in values.items()}
    )
    return visits.sort_values(["person", "date"], ignore_index=True)
