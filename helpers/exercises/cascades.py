"""Answers to the exercises of chapter 1."""

from collections.abc import Callable

import pandas as pd

from helpers import cascades, datasets
from helpers.exercises.key import Key


def _steps() -> pd.DataFrame:
    return cascades.read_steps(datasets.example_path("1_propagation/steps.csv"))


def responsibility() -> Key:
    a, b = 0.5, 0.2
    return Key(
        right=a / (1 - (1 - a) * (1 - b)),
        hint="Divide A's probability by the chance that at least one of the two messages works.",
        mistakes=[
            (a / (a + b), "That is CPP's share. In Saito's model both messages can work at once."),
            (a, "That is the chance before you know that E walked more. Knowing it raises it."),
            (b / (1 - (1 - a) * (1 - b)), "That is B's responsibility."),
        ],
    )


def influence_over_background() -> Key:
    with_message, without = 0.65, 0.5
    return Key(
        right=1 - (1 - with_message) / (1 - without),
        hint="A day fails only if the background fails and the message fails. Solve for p.",
        mistakes=[
            (with_message - without, "A message can show only on days that would have failed."),
            (with_message, "That gives the message credit for days that would have risen anyway."),
        ],
    )


def missing_as_zero() -> Key:
    days = _steps().pivot(index="date", columns="person", values="steps")
    change = days.fillna(0).diff().iloc[1:]
    return Key(
        right=(change >= 0).to_numpy().mean(),
        hint="Fill the gaps with 0, take diff(), leave out the first row, and count values >= 0.",
        mistakes=[
            (
                (change > 0).to_numpy().mean(),
                "The paper's rule is 'at least', so 0 after 0 counts.",
            ),
            (
                (days.diff().stack().dropna() >= 0).mean(),
                "That is the right way to treat the gaps. Here, fill them with 0 first.",
            ),
        ],
    )


def share_of_credit() -> Key:
    messages = cascades.read_messages(datasets.example_path("1_propagation/messages.csv"))
    seen = cascades.exposures_from_messages(
        *cascades.select_participants(messages, _steps()), lag=0
    )
    successes = seen.successes.sum()
    return Key(
        right=seen.n_activations / successes,
        hint="Each activation hands out one unit of credit. Among how many exposures?",
        mistakes=[
            (successes / seen.n_exposures, "That counts failed exposures, which CPP never sees."),
            (seen.n_activations / seen.n_exposures, "Divide by the successful exposures alone."),
            (successes / seen.n_activations, "That is the mean number of parents. Turn it over."),
        ],
    )


def lags_with_a_false_alarm() -> Key:
    study = cascades.synthetic.make_benchmark(
        10_000, influence=0.0, confounders=["congratulations"]
    )
    lags = {0, 1, 2}
    alarms = {
        lag
        for lag in lags
        if cascades.detect_influence(
            cascades.exposures_from_messages(study.messages, study.steps, lag)
        ).any_influence
    }
    return Key(
        right=alarms,
        hint="Make the exposures once for each lag, and look at any_influence.",
        mistakes=[
            (set(), "Try lag=0: no background can tell a cause from a same-day reaction."),
            (lags - alarms, "Those are the lags at which the test stays quiet."),
        ],
    )


def lower_end_of_the_span() -> Key:
    plain, future, past = 210, -60, 20
    return Key(
        right=min(plain, future, past),
        hint="The reported interval must hold whichever of the three comparisons is right.",
        mistakes=[
            (plain, "That is the plain comparison alone, which drift can fool."),
            (past, "The estimate is the middle one, but the interval spans all three."),
            (-future, "Mind the sign: the interval reaches below zero."),
        ],
    )


KEYS: dict[str, Callable[[], Key]] = {
    "1.1": responsibility,
    "1.2": influence_over_background,
    "1.3": missing_as_zero,
    "1.4": share_of_credit,
    "1.5": lags_with_a_false_alarm,
    "1.6": lower_end_of_the_span,
}
