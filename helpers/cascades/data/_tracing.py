"""Chains of effective messages: the paper's traces (section 2.1)."""

from itertools import groupby
from operator import itemgetter

import numpy as np

from helpers.cascades.data.checking import Ints


def chain_activations(person: Ints, day: Ints, start: Ints, senders: Ints, window: int) -> Ints:
    """Give each activation a trace, day by day.

    Returns rows of trace, level, person, day and parent, with one more row for each root.
    """
    # By person: the day on which she last became active, her trace, and her level in it.
    latest: dict[int, tuple[int, int, int]] = {}
    members: list[set[int]] = []
    rows, bounds, writers = [], start.tolist(), senders.tolist()
    activations = sorted(zip(day.tolist(), range(len(day)), person.tolist(), strict=True))
    for today, same_day in groupby(activations, itemgetter(0)):
        # Days are the unit of time, so today's receivers can pass it on only from tomorrow.
        activated = {}
        for _, i, receiver in same_day:
            wrote = writers[bounds[i] : bounds[i + 1]]
            recent = (v for v in wrote if v in latest and today - latest[v][0] <= window)
            able = (v for v in recent if receiver not in members[latest[v][1]])
            if (parent := max(able, key=lambda v: latest[v][0], default=-1)) < 0:
                parent, latest[wrote[0]] = wrote[0], (today, len(members), 0)
                rows.append((len(members), 0, parent, today, parent))
                members.append({parent})
            _, trace, level = latest[parent]
            members[trace].add(receiver)
            activated[receiver] = today, trace, level + 1
            rows.append((trace, level + 1, receiver, today, parent))
        latest.update(activated)
    return np.array(rows, dtype=np.int64).reshape(-1, 5)
