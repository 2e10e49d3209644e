"""Chains of effective messages: the paper's traces (section 2.1)."""

from typing import NamedTuple

import numpy as np

from helpers.cascades.data.checking import Ints


class _Place(NamedTuple):
    """When a person last became active, and where in which trace."""

    day: int
    trace: int
    level: int


def chain_activations(person: Ints, day: Ints, start: Ints, senders: Ints, window: int) -> Ints:
    """Give each activation a trace, day by day.

    Returns rows of trace, level, person, day and parent, with one more row for each root.
    """
    latest: dict[int, _Place] = {}
    members: list[set[int]] = []
    rows: list[tuple[int, int, int, int, int]] = []
    receivers, bounds, writers = person.tolist(), start.tolist(), senders.tolist()
    order = np.argsort(day, kind="stable")
    for same_day in np.split(order, np.flatnonzero(np.diff(day[order])) + 1):
        # Days are the unit of time, so today's receivers can pass it on only from tomorrow.
        activated: dict[int, _Place] = {}
        for i, today in zip(same_day.tolist(), day[same_day].tolist(), strict=True):
            receiver, wrote = receivers[i], writers[bounds[i] : bounds[i + 1]]
            able = [
                sender
                for sender in wrote
                if sender in latest
                and today - latest[sender].day <= window
                and receiver not in members[latest[sender].trace]
            ]
            if able:
                parent = max(able, key=lambda sender: latest[sender].day)
            else:
                parent = wrote[0]
                latest[parent] = _Place(today, len(members), 0)
                rows.append((len(members), 0, parent, today, parent))
                members.append({parent})
            _, trace, level = latest[parent]
            members[trace].add(receiver)
            activated[receiver] = _Place(today, trace, level + 1)
            rows.append((trace, level + 1, receiver, today, parent))
        latest.update(activated)
    return np.array(rows, dtype=np.int64).reshape(-1, 5)
