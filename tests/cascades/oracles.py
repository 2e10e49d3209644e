"""Slow, literal versions of the mathematics, on dictionaries and loops."""

from collections import Counter, defaultdict
from itertools import product
from math import factorial, log, prod

import numpy as np
import pandas as pd

DAY = pd.Timedelta(days=1)


def message_trials(messages, steps, lag):
    """(receiver, senders, success) for every person and day with two counts in a row."""
    count = {(p, d): n for p, d, n in steps.dropna().itertuples(index=False)}
    wrote = defaultdict(set)
    for sender, receiver, time in messages.itertuples(index=False):
        if sender != receiver:
            wrote[receiver, time.normalize() + lag * DAY].add(sender)
    return [
        (person, wrote[person, date], n >= count[person, date - DAY])
        for (person, date), n in count.items()
        if (person, date - DAY) in count
    ]


def cascade_trials(network, events, min_delay=0, max_delay=np.inf):
    trials = []
    for _, rows in events.groupby("cascade"):
        time = dict(zip(rows["person"], rows["time"], strict=True))
        for person in network:
            active = [v for v in network.predecessors(person) if v in time]
            delay = {v: time.get(person, np.inf) - time[v] for v in active}
            failed = {v for v in active if person not in time or delay[v] > max_delay}
            parents = {v for v in active if v not in failed and delay[v] >= min_delay}
            if time.get(person) == min(time.values()):
                parents = set()
            trials += [(person, failed, False), (person, parents, True)]
    return trials


def arc_counts(trials):
    counts = defaultdict(lambda: [0, 0])
    for receiver, senders, success in trials:
        for sender in senders:
            counts[sender, receiver][not success] += 1
    return dict(counts)


def responsibilities(trials, p, cpp):
    """(arc, responsibility) of every exposure that the model counts."""
    for receiver, senders, success in trials:
        arcs = [(sender, receiver) for sender in senders]
        if success:
            total = sum(p[a] for a in arcs) if cpp else 1 - prod(1 - p[a] for a in arcs)
            yield from ((arc, p[arc] / total) for arc in arcs)
        elif not cpp:
            yield from ((arc, 0.0) for arc in arcs)


def em(trials, rounds, cpp):
    p = dict.fromkeys(arc_counts(trials), 1.0)
    for _ in range(rounds):
        shares = defaultdict(list)
        for arc, share in responsibilities(trials, p, cpp):
            shares[arc].append(share)
        p = {arc: np.mean(shares[arc]) if shares[arc] else 0.0 for arc in p}
    return p


def cut_fit(shares, community):
    """Eq. 7 and Eq. 6 for a map from person to community."""
    cells = defaultdict(list)
    for (sender, receiver), share in shares:
        cells[community[sender], community[receiver]].append(share)
    p = {cell: sum(values) / len(values) for cell, values in cells.items()}
    fit = sum(
        share * log(p[cell]) + (1 - share) * log(1 - p[cell])
        for cell, values in cells.items()
        for share in values
        if 0 < p[cell] < 1
    )
    return fit, p


def greedy_cuts(shares, paths):
    """The fit of each cut on the greedy path of a full binary tree, recomputed from nothing."""
    community = dict(paths)
    fits = [cut_fit(shares, community)[0]]
    while len(cut := set(community.values())) > 1:
        options = [
            {person: c[:-1] if c[:-1] == left[:-1] else c for person, c in community.items()}
            for left in sorted(cut)
            if left.endswith("L") and left[:-1] + "R" in cut
        ]
        community = max(options, key=lambda option: cut_fit(shares, option)[0])
        fits.append(cut_fit(shares, community)[0])
    return fits[::-1]


def exact_two_block_posterior(trials, people, background, nodes=10):
    """Enumerate the blocks and integrate the four probabilities by Gauss-Legendre quadrature.

    Returns the posterior means of the sum of the four probabilities and of the size of the
    larger block, neither of which depends on the blocks' names.
    """
    x, w = np.polynomial.legendre.leggauss(nodes)
    grid = np.meshgrid(*[(x + 1) / 2] * 4, indexing="ij", sparse=True)
    weight = prod(np.meshgrid(*[w / 2] * 4, indexing="ij", sparse=True))
    total = summed = largest = 0.0
    kinds = Counter((r, frozenset(s), ok) for r, s, ok in trials if s)
    for blocks in product([0, 1], repeat=len(people)):
        block, ones = dict(zip(people, blocks, strict=True)), sum(blocks)
        mass = weight * factorial(ones) * factorial(len(people) - ones) / factorial(len(people) + 1)
        for (receiver, senders, success), n in kinds.items():
            stay = prod(1 - grid[2 * block[sender] + block[receiver]] for sender in senders)
            mass = mass * (1 - (1 - background) * stay if success else stay) ** n
        total += mass.sum()
        summed += (mass * sum(grid)).sum()
        largest += mass.sum() * max(ones, len(people) - ones)
    return summed / total, largest / total
