"""From messages and daily steps to exposures."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import logit

from helpers import checks, ordering
from helpers.cascades.data._diary import WEEK, Diary, Inbox, make_inbox, when
from helpers.cascades.data._indexing import (
    distinct_pairs,
    places,
    positions_in,
)
from helpers.cascades.data._tracing import chain_activations
from helpers.cascades.data.checking import (
    MAX_LAG,
    Bools,
    Ints,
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
    diary, inbox
        The steps and the messages behind the trials.
    is_whole : bool
        False for a part that `split` made.
    """

    lag: int
    randomised: bool
    diary: Diary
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
        rank = places(self.id_order)[self.days["person"]]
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
        rows = self._chain(window)
        frame = pd.DataFrame(
            {
                "trace": rows[:, 0],
                "level": rows[:, 1],
                "person": self.people[rows[:, 2]],
                "date": as_dates(rows[:, 3]),
                "parent": pd.Series(self.people[rows[:, 4]], dtype=object).where(rows[:, 1] > 0),
            }
        )
        return frame.sort_values(["trace", "level"], kind="stable", ignore_index=True)

    def count_traces(self, window: int) -> int:
        return int((self._chain(window)[:, 1] == 0).sum())

    def _chain(self, window: int) -> Ints:
        checks.require_whole("window", window, 1, 10_000)
        active = self.days.iloc[self.activation_day]
        return chain_activations(
            active["person"].to_numpy(),
            active["day"].to_numpy(),
            self.start,
            self.source[self.arc],
            window,
        )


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
    strangers = messages["receiver"][~has_steps].unique().tolist()
    messages = messages[has_steps]

    people = _ordered_people(walkers, messages, steps)
    diary, inbox = Diary(steps, people), make_inbox(messages, people)
    days, trial_of_row = _trials(diary)
    trial = trial_of_row[diary.find(inbox.receiver, inbox.day + lag)]
    usable = trial >= 0
    if not usable.any():
        raise InputError(
            "There is no usable exposure: no message reached someone with step counts on both "
            f"days that it is judged by. Messages run from {inbox.dates}, and steps from "
            f"{diary.dates}."
        )
    sender = positions_in(people, messages["sender"])
    contact_day, sender = distinct_pairs(trial[usable], sender[usable], len(people))
    report = [
        f"Each message is judged by the steps {when(lag)} (lag={lag}).",
        *notes,
        *counted(
            {
                f"Messages to people with no steps ({checks.some(strangers)}), left out": int(
                    (~has_steps).sum()
                ),
                "Messages without a count on both days, left out": int((~usable).sum()),
                "Further messages from one sender on one day, merged": int(usable.sum())
                - len(sender),
                "Senders with no steps, kept as senders": len(people) - len(walkers),
            }
        ),
    ]
    return MessageExposures(
        **tally(people, days, contact_day, sender, report),
        lag=lag,
        randomised=randomised,
        diary=diary,
        inbox=inbox,
    )


def _ordered_people(walkers: pd.Index, messages: pd.DataFrame, steps: pd.DataFrame) -> pd.Index:
    senders = pd.Index(messages["sender"].unique())
    others = senders[walkers.get_indexer(senders) < 0]
    ids = pd.Index(walkers.tolist() + others.tolist())
    sender, receiver = (
        positions_in(ids, messages["sender"]),
        positions_in(ids, messages["receiver"]),
    )
    # Ranks, so that the unit of the steps changes nothing.
    rank = pd.factorize(steps["steps"], sort=True)[0]
    walked = ordering.fingerprint(day_numbers(steps["date"]), rank)
    wrote = ordering.fingerprint(day_numbers(messages["time"]))
    own = ordering.total_by(positions_in(ids, steps["person"]), walked, len(ids))
    own += ordering.total_by(sender, wrote, len(ids))
    return ids[np.lexsort((ids.astype(str), ordering.refine(own, sender, receiver)))]


def _trials(diary: Diary) -> tuple[pd.DataFrame, Ints]:
    """Return the trials, and the trial of each row of the diary or -1, and a -1 for no row."""
    standing = logit(diary.rank)
    today = 1 + np.flatnonzero((np.diff(diary.person) == 0) & (np.diff(diary.day) == 1))
    person, day = diary.person[today], diary.day[today]
    days = pd.DataFrame(
        {
            "person": person,
            "day": day,
            "success": diary.steps[today] >= diary.steps[today - 1],
            "yesterday": standing[today - 1],
            # With no count in that week, the person's median is the best guess.
            "week_before": np.nan_to_num(diary.mean(standing, person, day - 7, days=6, least=1)),
        }
    )
    trial_of_row = np.full(len(diary.day) + 1, -1)
    trial_of_row[today] = np.arange(len(today))
    return days, trial_of_row
