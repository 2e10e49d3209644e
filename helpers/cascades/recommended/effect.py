"""How many steps does a message add? Three comparisons, and an interval that spans them."""

from collections.abc import Iterable
from itertools import product

import numpy as np
import pandas as pd
from scipy import stats

from helpers import checks
from helpers.cascades.data._diary import WEEK, Diary, Inbox, line_up, when
from helpers.cascades.data.checking import MAX_LAG, Floats, Ints
from helpers.cascades.recommended._regression import Regression
from helpers.errors import InputError
from helpers.reports import attach_report, counted

#: Messages sent this many days after the steps cannot have caused them. The very next day is left
#: out, because people write in answer to yesterday's steps.
FUTURE = (2, 3)
#: Messages sent this many days before the one in question should have worn off.
PAST = (1, 2, 3)
#: By whether messages were randomised. More is asked of the others, as some bias may remain.
USUAL_LEVEL = {True: 0.95, False: 0.99}
_RECENT_DAYS = 3  # each gets a slope of its own; the week before them shares one
# Nobody has more say than this many times the upper quartile, which few reach in an even study.
_MOST_SAY = 3
# A person's own mean holds her later prompts. With fewer days than this, adjusting for it and for
# her recent steps would bias a randomised trial (Nickell's bias), which can do without.
_SHORT_TRIAL = 21
# Each kind adds six columns to the regression. More than this is a column of texts or ids.
_MOST_KINDS = 20
_WHY_UNKNOWN = (
    "that needs messages that are spread over several people, who are followed for two weeks or "
    "more unless the messages were randomised, and who do not all get them on the same days, nor "
    "each on the same weekday"
)


def effect_on_steps(
    messages: pd.DataFrame,
    steps: pd.DataFrame,
    lags: int | Iterable[int] | None = None,
    randomised: bool = False,
    by: str | None = None,
    level: float | None = None,
) -> pd.DataFrame:
    """Estimate the steps that one more message adds to a day, or takes from it.

    A day's steps are regressed on the number of messages `lag` days earlier, with an effect for
    each date and for each person's weekday, the steps of the three days up to the message, the
    mean of the week before those, and the messages of the ten days before it. Someone who gets far
    more messages than the rest is weighted down, so that the answer is not hers alone. Errors are
    clustered by person, or by date if that makes them larger. The coefficient is that of messages
    whose own day has a count, since nothing shows what the others answered. There are three
    comparisons:

    - *plain*: that coefficient. It sees through a coach who writes after a low day.
    - *against the future*: less the mean coefficient of messages sent 2 and 3 days after the
      steps, which cannot have caused them. It sees through anything that drifts.
    - *against the past*: less the mean coefficient of messages sent 1 to 3 days before the one
      in question. It sees through drift when later messages answer today's steps.

    Each fails somewhere, so the interval spans all three, and the estimate is the middle one.
    Unless the messages were randomised, the result is an association.

    Parameters
    ----------
    messages : pandas.DataFrame
        ``sender``, ``receiver``, ``time``. Several messages on one day each count.
    steps : pandas.DataFrame
        ``person``, ``date``, ``steps``. A day without a count is left out. If `randomised`, a
        column ``probability`` can give each day's chance of a message, 0 when none could be sent.
    lags : int or list of int, optional
        Days from the message to the steps: 1 by default, and 0 and 1 if `randomised`.
    randomised : bool
        Whether chance decided, day by day, who got a message. Then there is only the plain
        comparison, adjusted only for steps taken before the day of the message, for the date and,
        given three weeks of steps, for the person. If the chance of a message depended on
        anything else, such as being available, give it as ``probability``.
    by : str, optional
        A column of `messages`, such as the kind of message. Each value gets its own effect.
    level : float, optional
        Of the interval: 0.99 by default, and 0.95 if `randomised`.

    Returns
    -------
    pandas.DataFrame
        ``estimate``, ``lower`` and ``upper`` in steps per message, by ``lag``, or by `by` and
        ``lag``. ``helpers.report`` of it gives the verdict, and says what was left out.

    Examples
    --------
    >>> from helpers import cascades
    >>> messages, steps = cascades.synthetic.make_programme(400, confounders=["drift"])
    >>> effect = cascades.effect_on_steps(messages, steps)
    >>> bool(0 < effect.loc[1, "lower"] < 400 < effect.loc[1, "upper"])
    True
    """
    comparisons = effect_by_comparison(messages, steps, lags, randomised, by, level)
    return attach_report(span(comparisons), comparisons.attrs["report"])


def effect_by_comparison(
    messages: pd.DataFrame,
    steps: pd.DataFrame,
    lags: int | Iterable[int] | None = None,
    randomised: bool = False,
    by: str | None = None,
    level: float | None = None,
) -> pd.DataFrame:
    """Return the comparisons behind `effect_on_steps`, one by one, for `plots.comparisons`.

    Parameters
    ----------
    messages, steps, lags, randomised, by, level
        As in `effect_on_steps`.

    Returns
    -------
    pandas.DataFrame
        ``estimate``, ``standard_error``, ``lower`` and ``upper``, with ``comparison`` as the last
        level of the index.

    Examples
    --------
    >>> from helpers import cascades
    >>> messages, steps = cascades.synthetic.make_programme(0, confounders=["drift"])
    >>> lower = cascades.effect_by_comparison(messages, steps).loc[1, "lower"]
    >>> bool(lower["plain"] > 0), bool(lower["against the future"] > 0)
    (True, False)
    """
    checks.require_choice("randomised", randomised, [False, True])
    level = USUAL_LEVEL[randomised] if level is None else level
    checks.require_between("level", level, 0.5, 0.9999)
    lags = ([0, 1] if randomised else [1]) if lags is None else lags
    lags = list(dict.fromkeys(lags if isinstance(lags, Iterable) else [lags]))
    checks.require_whole("The number of lags", len(lags), 1)
    for lag in lags:
        checks.require_whole("Each of lags", lag, 0, MAX_LAG)
    inbox, notes = line_up(messages, steps, by)
    if len(inbox.kinds) > _MOST_KINDS:
        raise InputError(
            f"by={by!r} has {len(inbox.kinds):,} different values. Group them into at most "
            f"{_MOST_KINDS} kinds of message."
        )
    table = pd.concat(compare(inbox, inbox.diary.steps, lag, randomised, level) for lag in lags)
    table = table.sort_index(level=["kind", "lag"], sort_remaining=False)
    if span(table).isna().any(axis=1).all():
        raise InputError(
            f"The effect of a message cannot be estimated: {_WHY_UNKNOWN}. {inbox.periods()}"
        )
    lines = [
        (f"{by} {key[0]!r}: " if by is not None else "") + verdict(rows, key[-1], randomised, level)
        for key, rows in table.groupby(["kind", "lag"])
    ]
    counts = {"People with so many messages that they were weighted down": _weights(inbox) < 1} | {
        f"Messages to someone with no count at lag {lag}, left out of it": inbox.row(lag) < 0
        for lag in lags
    }
    lines += [
        f"{len(inbox.diary.day):,} days of {len(inbox.diary.people):,} people, and "
        f"{len(inbox.day):,} messages.",
        *notes,
        *counted({what: int(marked.sum()) for what, marked in counts.items()}),
    ]
    table = table.rename_axis(index={"kind": by}) if by is not None else table.droplevel("kind")
    return attach_report(table, lines)


def compare(
    inbox: Inbox, outcome: Floats, lag: int, randomised: bool, level: float
) -> pd.DataFrame:
    """Make the comparisons for one lag, of an `outcome` that is NaN on days that do not count."""
    # A comparison is the days ago whose messages it adjusts for, and those that it subtracts.
    subtracted: dict[str, list[int]] = {"plain": []}
    # A schedule such as "three days a week" ties each day's draw to its neighbours'.
    adjusted = [*range(lag + 2)] if randomised else [*range(min(lag, 1), lag + PAST[-1] + 1)]
    if not randomised:
        subtracted["against the future"] = [-later for later in FUTURE]
        subtracted["against the past"] = [lag + earlier for earlier in PAST]
    days_ago = sorted(set(adjusted).union(*subtracted.values()))
    group, controls = _adjustment(inbox, lag, randomised)
    # An app may prompt only while the device is worn, and wear foretells steps. A friend may write
    # in answer to a low day that has no count, so such messages get a coefficient of their own.
    unworn = 1.0 * np.isnan(inbox.diary.earlier(inbox.diary.steps, lag))
    controls.append(unworn if randomised else unworn * inbox.received(lag))
    columns = np.vstack([*map(inbox.received, days_ago), *controls, outcome])
    days = ~np.isnan(columns.sum(axis=0))
    person, date = inbox.diary.person[days], pd.factorize(inbox.diary.day[days])[0]
    regression = Regression(
        columns if days.all() else columns[:, days],
        _weights(inbox)[person],
        person,
        group[days],
        date,
    )

    # The first columns count the messages of one kind that came some days ago.
    ago, kind = np.repeat(days_ago, len(inbox.kinds)), np.tile(inbox.kinds, len(days_ago))
    estimate, error, freedom = np.transpose(
        [
            regression.contrast(
                (kind == this) * ((ago == lag) - np.isin(ago, others) / max(len(others), 1)),
                left_out=np.flatnonzero(~np.isin(ago, adjusted + others)),
            )
            for this, others in product(inbox.kinds, subtracted.values())
        ]
    )
    half = error * stats.t.ppf((1 + level) / 2, freedom)
    return pd.DataFrame(
        {
            "estimate": estimate,
            "standard_error": error,
            "lower": estimate - half,
            "upper": estimate + half,
        },
        pd.MultiIndex.from_product(
            [inbox.kinds, [lag], list(subtracted)], names=["kind", "lag", "comparison"]
        ),
    )


def _weights(inbox: Inbox) -> Floats:
    """Return each person's weight, which is 1 unless she would have too much say.

    Her say in a slope is the variance of her daily messages. One person who gets thirty a day
    would outweigh hundreds, though the thirtieth message of a day hardly acts like the first.
    """
    daily = pd.Series(inbox.received(0).sum(axis=0)).groupby(inbox.diary.person)
    variance = daily.var(ddof=0).reindex(range(len(inbox.diary.people)))
    most = _MOST_SAY * variance[variance > 0].quantile(0.75)
    return (most / variance).fillna(1).clip(upper=1).to_numpy()


def _adjustment(inbox: Inbox, lag: int, randomised: bool) -> tuple[Ints, list[Floats]]:
    """Return each day's group, which gets an effect of its own, and what else to adjust for."""
    # People write in answer to the same day's steps; a random message can only have changed them.
    diary, latest = inbox.diary, lag + 1 if randomised else max(lag, 1)
    n_days = np.bincount(diary.person)[diary.person]
    if randomised and (np.median(n_days) < _SHORT_TRIAL or "probability" in diary.table):
        controls = _recent(diary, diary.steps - diary.steps.mean(), latest)
        if "probability" in diary.table:
            # A day on which chance had no say becomes NaN, and so is left out.
            chance = diary.earlier(diary.table["probability"].to_numpy(), lag)
            controls.append(np.where((chance > 0) & (chance < 1), chance, np.nan))
        return 0 * diary.person, controls
    usual = np.bincount(diary.person, diary.steps)[diary.person] / n_days
    received = np.bincount(inbox.receiver[inbox.receiver >= 0], minlength=len(diary.people))
    controls = _recent(diary, diary.steps - usual, latest)
    # The latest day matters most. Its rank lets its effect bend, and the product lets it differ
    # for people who get many messages.
    controls += [
        _or_zero(diary.earlier(diary.rank - 0.5, latest)),
        controls[0] * received[diary.person] / n_days,
    ]
    if randomised:
        return diary.person, controls
    # Earlier messages, like earlier steps, show how keen someone has been of late.
    week = sum(inbox.received(lag + PAST[-1] + 1 + back) for back in range(WEEK))
    return diary.person * WEEK + diary.day % WEEK, [*controls, np.sum(week, axis=0, dtype=float)]


def _recent(diary: Diary, excess: Floats, latest: int) -> list[Floats]:
    """Return the `excess` of three days from `latest` days ago back, and of the week before."""
    week_begins = diary.day - (latest + _RECENT_DAYS + WEEK - 1)
    steps = [diary.earlier(excess, latest + back) for back in range(_RECENT_DAYS)]
    steps.append(diary.mean(excess, diary.person, week_begins, WEEK))
    # A gap costs no row: it stands at the mean, and has a term of its own.
    return [*map(_or_zero, steps), *map(np.isnan, steps)]


def _or_zero(values: Floats) -> Floats:
    return np.where(np.isnan(values), 0.0, values)


def span(comparisons: pd.DataFrame) -> pd.DataFrame:
    """Take the middle estimate, the lowest lower end and the highest upper end."""
    index = comparisons.index.droplevel(-1).unique()
    estimate, lower, upper = (
        comparisons[name].to_numpy().reshape(len(index), -1)
        for name in ["estimate", "lower", "upper"]
    )
    return pd.DataFrame(
        {"estimate": np.median(estimate, 1), "lower": lower.min(1), "upper": upper.max(1)}, index
    )


def verdict(comparisons: pd.DataFrame, lag: int, randomised: bool, level: float) -> str:
    """Say in words what the comparisons of one kind and lag show."""
    if (effect := span(comparisons).iloc[0]).isna().any():
        return f"No evidence either way {when(lag)}: {_WHY_UNKNOWN}."
    figures = quote(effect, f"steps per message {when(lag)}", level) + "."
    if comparisons["lower"].max() > comparisons["upper"].min():
        each = ", ".join(f"{key[-1]} {_signed(x)}" for key, x in comparisons["estimate"].items())
        figures += f" The comparisons disagree ({each}): there is confounding, which may bias all."
    if effect["lower"] <= 0 <= effect["upper"]:
        return f"No evidence of an effect on steps: {figures}"
    way = "more" if effect["lower"] > 0 else "fewer"
    if randomised:
        return f"Evidence that messages cause {way} steps: {figures}"
    same_day = " Writing after a good or bad day would look the same." if lag == 0 else ""
    return f"Evidence that {way} steps follow a message: {figures}{same_day}"


def quote(effect: pd.Series, unit: str, level: float) -> str:
    """Write a row of `span` for a sentence."""
    estimate, lower, upper = map(_signed, effect)
    return f"{estimate} {unit} ({100 * level:g}% interval {lower} to {upper})"


def _signed(value: float) -> str:
    """Round to three figures, which suits steps in any unit."""
    return f"{float(f'{value:.3g}'):+,g}"
