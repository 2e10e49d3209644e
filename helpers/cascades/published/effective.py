"""The paper's first steps: whom to keep, and which messages were effective."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from helpers import checks
from helpers.cascades.data._diary import line_up
from helpers.cascades.data._indexing import positions_in
from helpers.cascades.data.checking import MAX_LAG, check_study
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
    walker, people = pd.factorize(steps["person"])
    sender = positions_in(people, messages["sender"])
    receiver = positions_in(people, messages["receiver"])
    recorded = np.bincount(walker)
    # The extra last place stands for everyone without steps, whose code is -1.
    kept = np.append(recorded >= min_days, False)
    n_recorded = int(kept.sum())
    while True:
        among = kept[sender] & kept[receiver]
        sends = np.bincount(sender[among], minlength=len(kept)) > 0
        receives = np.bincount(receiver[among], minlength=len(kept)) > 0
        if np.array_equal(kept, sends & receives):
            break
        kept = sends & receives
    if not kept.any():
        raise InputError(
            f"Nobody has {min_days} recorded days and both sends to and receives from such "
            f"people. The longest record has {recorded.max()} days. Lower min_days, or skip this "
            "filter: the models do not need it."
        )
    lines = [
        f"Kept {kept.sum():,} of the {len(people):,} people with steps.",
        *counted(
            {
                f"People with fewer than {min_days} recorded days": len(people) - n_recorded,
                "People who do not both send and receive": n_recorded - int(kept.sum()),
                "Messages from or to people who were not kept": int((~among).sum()),
            }
        ),
        *notes,
    ]
    tables = messages[among].reset_index(drop=True), steps[kept[walker]].reset_index(drop=True)
    for table in tables:
        attach_report(table, lines)
    return tables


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
    checks.require_whole("days", days, 1, 10_000)
    checks.require_whole("lag", lag, 0, MAX_LAG)
    messages, diary, inbox, notes = line_up(messages, steps)
    rose = diary.rose(inbox.receiver, inbox.day + lag, days)
    marked = messages.assign(effective=pd.array(rose, dtype="Float64").astype("boolean"))
    unjudged = counted({"Messages with too few recorded days to judge": int(np.isnan(rose).sum())})
    attach_report(marked, [f"{len(marked):,} messages.", *notes, *unjudged])
    return marked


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
    _, diary, inbox, _ = line_up(messages, steps)
    shares = {}
    for span in days:
        checks.require_whole("days", span, 1, 10_000)
        shares[span] = {
            "after a message": pd.Series(diary.rose(inbox.receiver, inbox.day + lag, span)).mean(),
            "on any day": pd.Series(diary.rose(diary.person, diary.day, span)).mean(),
        }
    return pd.DataFrame.from_dict(shares, orient="index").rename_axis("days")
