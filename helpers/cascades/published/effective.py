"""The paper's first steps: whom to keep, and which messages were effective."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from helpers import checks
from helpers.cascades.data._diary import Diary, line_up
from helpers.cascades.data._indexing import positions_in
from helpers.cascades.data.checking import MAX_LAG, Ints, check_study
from helpers.errors import InputError
from helpers.reports import attach_report, counted


def select_participants(
    messages: pd.DataFrame, steps: pd.DataFrame, min_days: int = 80
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Keep the people with `min_days` recorded days who both send and receive (section 3.1).

    Leaving one person out can take away another's only correspondent, so the rule is applied
    until it holds for everyone who remains.

    Parameters
    ----------
    messages, steps : pandas.DataFrame
        As for `exposures_from_messages`.
    min_days : int

    Returns
    -------
    messages, steps : pandas.DataFrame
        The rows of those people. ``helpers.report`` of either says what was left out.

    Examples
    --------
    >>> from helpers import cascades
    >>> study = cascades.synthetic.make_study(n_messages=10_000, random_state=0)
    >>> messages, steps = cascades.select_participants(study.messages, study.steps)
    >>> steps["person"].nunique()
    123
    """
    checks.require_whole("min_days", min_days, 0, 100_000)
    messages, steps, notes = check_study(messages, steps)
    recorded = steps["person"].value_counts().loc[lambda days: days > 0]
    ends = np.array([positions_in(recorded.index, messages[end]) for end in ["sender", "receiver"]])
    kept = np.flatnonzero(recorded >= min_days)
    while True:
        among = np.isin(ends, kept).all(axis=0)
        if len(both := np.intersect1d(*ends[:, among])) == len(kept):
            break
        kept = both
    if not len(kept):
        raise InputError(
            f"Nobody has {min_days} recorded days and both sends to and receives from such "
            f"people. The longest record has {recorded.max()} days. Lower min_days, or skip this "
            "filter: the models do not need it."
        )
    counts = {
        f"People with fewer than {min_days} recorded days": (recorded < min_days).sum(),
        "People who do not both send and receive": (recorded >= min_days).sum() - len(kept),
        "Messages from or to people who were not kept": (~among).sum(),
    }
    lines = [
        f"Kept {len(kept):,} of the {len(recorded):,} people with steps.",
        *counted(counts),
        *notes,
    ]
    return (
        attach_report(messages[among].reset_index(drop=True), lines),
        attach_report(
            steps[steps["person"].isin(recorded.index[kept])].reset_index(drop=True), lines
        ),
    )


def effective_messages(
    messages: pd.DataFrame, steps: pd.DataFrame, days: int = 1, lag: int = 1
) -> pd.DataFrame:
    """Mark the messages after which the receiver walked at least as much as before.

    Parameters
    ----------
    messages, steps : pandas.DataFrame
        As for `exposures_from_messages`.
    days : int
        The paper's Δt: the length of the two windows. They are compared by their mean over
        recorded days, so that a day without a count is not a day of zero steps.
    lag : int
        The later window starts this many days after the message. The paper's rule is 0.

    Returns
    -------
    pandas.DataFrame
        The messages with a column ``effective``, which is missing unless half of the days of
        each window were recorded.

    Examples
    --------
    >>> from helpers import cascades
    >>> study = cascades.synthetic.make_benchmark(3000, n_people=24)
    >>> cascades.effective_messages(study.messages, study.steps).columns.tolist()
    ['sender', 'receiver', 'time', 'effective']
    """
    checks.require_whole("lag", lag, 0, MAX_LAG)
    inbox, notes = line_up(messages, steps)
    rose = _rose(inbox.diary, inbox.receiver, inbox.day + lag, days)
    unjudged = counted({"Messages with too few recorded days to judge": rose.isna().sum()})
    lines = [f"{len(rose):,} messages.", *notes, *unjudged]
    return attach_report(inbox.table.assign(effective=rose), lines)


def effectiveness(
    messages: pd.DataFrame, steps: pd.DataFrame, days: Iterable[int] = (1,), lag: int = 1
) -> pd.DataFrame:
    """Compare the share of effective messages with the same rule on any day (Figure 1).

    Parameters
    ----------
    messages, steps : pandas.DataFrame
        As for `exposures_from_messages`.
    days : list of int
        The lengths of window to try.
    lag : int
        As in `effective_messages`.

    Returns
    -------
    pandas.DataFrame
        For each Δt in `days`, the share of rises ``after a message`` and ``on any day``.

    Examples
    --------
    >>> from helpers import cascades
    >>> study = cascades.synthetic.make_benchmark(3000, n_people=24)
    >>> cascades.effectiveness(study.messages, study.steps, [1, 7]).shape
    (2, 2)
    """
    checks.require_whole("lag", lag, 0, MAX_LAG)
    inbox, _ = line_up(messages, steps)
    shares = {
        span: [
            _rose(inbox.diary, inbox.receiver, inbox.day + lag, span).mean(),
            _rose(inbox.diary, inbox.diary.person, inbox.diary.day, span).mean(),
        ]
        for span in days
    }
    table = pd.DataFrame(shares, ["after a message", "on any day"], dtype="Float64")
    return table.T.astype(float).rename_axis("days")


def _rose(diary: Diary, person: Ints, day: Ints, days: int) -> pd.arrays.BooleanArray:
    """Say whether the window from `day` has at least the mean steps of the window before."""
    checks.require_whole("days", days, 1, 10_000)
    half = (days + 1) // 2
    after, before = (diary.mean(diary.steps, person, x, days, half) for x in (day, day - days))
    # Rounded, so that two equal windows tie whatever the unit of the steps.
    return pd.arrays.BooleanArray((after - before).round(5) >= 0, mask=np.isnan(after - before))
