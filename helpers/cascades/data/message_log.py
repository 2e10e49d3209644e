"""From messages and daily steps to exposures."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import logit

from helpers import checks, ordering
from helpers.cascades.data._diary import WEEK, Diary, Inbox, when
from helpers.cascades.data._indexing import (
    distinct_pairs,
    positions_in,
    sorted_by_id,
)
from helpers.cascades.data._tracing import chain_activations
from helpers.cascades.data.checking import (
    MAX_LAG,
    Bools,
    as_dates,
    check_study,
    day_numbers,
)
from helpers.cascades.data.trials import TrialExposures, tally
from helpers.errors import InputError
from helpers.reports import counted


@dataclass(frozen=True, eq=False, repr=False)
class MessageExposures(TrialExposures):
    """Exposures in which a trial is a person's day: were the steps at least yesterday's?

    `exposures_from_messages` makes them, and has an example.

    Attributes
    ----------
    lag : int
    randomised : bool
    inbox
        The messages and the diary behind the trials. ``days`` is indexed by the diary's rows.
    is_whole : bool
        False for a part that `split` made.
    """

    lag: int
    randomised: bool
    inbox: Inbox
    is_whole: bool = True

    def _background_terms(self) -> tuple[pd.DataFrame, pd.MultiIndex]:
        weekday = (self.days["day"] + 3) % WEEK  # day 0 was a Thursday
        routine = pd.MultiIndex([self.people, range(WEEK)], [self.days["person"], weekday])
        return self.days[["yesterday", "week_before"]], routine

    @property
    def trials(self) -> pd.DataFrame:
        """One row for each trial.

        ``person``, ``date``, ``success``, the number of people who wrote (``senders``), and
        the logit of the rank among the person's own days of ``yesterday`` and of the
        ``week_before``.
        """
        frame = self.days.rename(columns={"day": "date"}).assign(
            person=self.people[self.days["person"]], date=as_dates(self.days["day"].to_numpy())
        )
        rank = sorted_by_id(self.people).argsort()[self.days["person"]]
        return frame.iloc[np.argsort(rank, kind="stable")].reset_index(drop=True)

    def subset(self, keep: Bools) -> MessageExposures:
        return replace(super().subset(keep), is_whole=False)

    def traces(self, window: int = 7) -> pd.DataFrame:
        """Chain the effective messages into traces.

        An activation extends the trace of whichever of its senders became active last, at most
        `window` days earlier, unless the receiver is already in that trace: levels share
        nobody. Otherwise one of the senders starts a new trace, at level 0.

        Parameters
        ----------
        window : int
            The paper's ``w``, in days.

        Returns
        -------
        pandas.DataFrame
            ``trace``, ``level``, ``person``, ``date`` and ``parent`` (missing at level 0).

        Examples
        --------
        >>> from helpers import cascades
        >>> study = cascades.synthetic.make_benchmark(3000, n_people=24)
        >>> seen = cascades.exposures_from_messages(study.messages, study.steps)
        >>> seen.traces().columns.tolist()
        ['trace', 'level', 'person', 'date', 'parent']
        """
        checks.require_whole("window", window, 1, 10_000)
        person, day = self.days.loc[self.is_activation, ["person", "day"]].to_numpy().T
        rows = chain_activations(person, day, self.start, self.source[self.arc], window)
        return pd.DataFrame(
            {
                "trace": rows[:, 0],
                "level": rows[:, 1],
                "person": self.people[rows[:, 2]],
                "date": as_dates(rows[:, 3]),
                "parent": pd.Series(self.people[rows[:, 4]], dtype=object).where(rows[:, 1] > 0),
            }
        ).sort_values(["trace", "level"], kind="stable", ignore_index=True)

    def count_traces(self, window: int) -> int:
        return self.traces(window)["trace"].nunique()


def exposures_from_messages(
    messages: pd.DataFrame, steps: pd.DataFrame, lag: int = 1, randomised: bool = False
) -> MessageExposures:
    """Turn messages and daily steps into the exposures that the models read.

    There is one trial for each person and day with a count on that day and the day before. It
    succeeds if the steps are at least yesterday's. Each person who wrote `lag` days earlier is
    one exposure, however many messages they sent. Trials without messages are kept: they show
    what happens anyway.

    Parameters
    ----------
    messages : pandas.DataFrame
        ``sender``, ``receiver``, ``time``.
    steps : pandas.DataFrame
        ``person``, ``date``, ``steps``. A day without a count is left out, never taken as zero.
    lag : int
        1 credits a message with the next day's steps. 0 is the paper's rule, the same day,
        under which congratulations on a good day look like its cause.
    randomised : bool
        As in `effect_on_steps`, whose interval decides whether there is any influence.

    Returns
    -------
    MessageExposures

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import cascades
    >>> days = pd.date_range("2024-03-01", periods=3)
    >>> steps = pd.DataFrame({"person": "B", "date": days, "steps": [4000, 6500, 5000]})
    >>> messages = pd.DataFrame({"sender": "A", "receiver": "B", "time": days[:2]})
    >>> cascades.exposures_from_messages(messages, steps).arcs
      source target  successes  failures
    0      A      B          1         1
    """
    checks.require_whole("lag", lag, 0, MAX_LAG)
    checks.require_choice("randomised", randomised, [False, True])
    messages, steps, notes = check_study(messages, steps)
    walkers = pd.Index(steps["person"].unique())
    has_steps = positions_in(walkers, messages["receiver"]) >= 0
    strangers = checks.some(messages["receiver"][~has_steps].unique().tolist())
    people = _ordered_people(walkers, messages[has_steps], steps)
    inbox = Inbox(messages[has_steps], Diary(steps, people))
    days = _trials(inbox.diary)
    trial = days.index.get_indexer(inbox.row(lag))
    if not (usable := trial >= 0).any():
        raise InputError(
            "There is no usable exposure: no message reached someone with step counts on both "
            f"days that it is judged by. {inbox.periods()}"
        )
    sender = positions_in(people, inbox.table["sender"])
    contact_day, sender = distinct_pairs(trial[usable], sender[usable], len(people))
    counts = {
        f"Messages to people with no steps ({strangers}), left out": (~has_steps).sum(),
        "Messages without a count on both days, left out": (~usable).sum(),
        "Further messages from one sender on one day, merged": usable.sum() - len(sender),
        "Senders with no steps, kept as senders": len(people) - len(walkers),
    }
    notes = [
        f"Each message is judged by the steps {when(lag)} (lag={lag}).",
        *notes,
        *counted(counts),
    ]
    return MessageExposures(
        **tally(people, days, contact_day, sender, notes),
        lag=lag,
        randomised=randomised,
        inbox=inbox,
    )


def _ordered_people(walkers: pd.Index, messages: pd.DataFrame, steps: pd.DataFrame) -> pd.Index:
    """List everyone in an order that their data decide, so that their names change no result."""
    ids = pd.Index(list(dict.fromkeys([*walkers, *messages["sender"].unique()])))
    sender, receiver = (positions_in(ids, messages[end]) for end in ["sender", "receiver"])
    # Ranks, so that the unit of the steps changes nothing.
    walked = ordering.fingerprint(
        day_numbers(steps["date"]), steps["steps"].factorize(sort=True)[0]
    )
    own = ordering.total_by(positions_in(ids, steps["person"]), walked, len(ids))
    own += ordering.total_by(sender, ordering.fingerprint(day_numbers(messages["time"])), len(ids))
    return ids[np.lexsort((ids.astype(str), ordering.refine(own, sender, receiver)))]


def _trials(diary: Diary) -> pd.DataFrame:
    """List the days that follow a day with a count, by their row of the diary."""
    standing = logit(diary.rank)
    today = 1 + np.flatnonzero((np.diff(diary.person) == 0) & (np.diff(diary.day) == 1))
    person, day = diary.person[today], diary.day[today]
    return pd.DataFrame(
        {
            "person": person,
            "day": day,
            "success": diary.steps[today] >= diary.steps[today - 1],
            "yesterday": standing[today - 1],
            # With no count in that week, the person's median is the best guess.
            "week_before": np.nan_to_num(diary.mean(standing, person, day - 7, days=6)),
        },
        index=today,
    )
