"""Slow, literal versions of the mathematics, and small networks with known truth."""

import itertools

import networkx as nx
import numpy as np
import pandas as pd
from scipy import stats


def chain(n=400, gaps=0.2, seed=0):
    """a -> b -> c -> d with a -> d, and e apart from them."""
    rng = np.random.default_rng(seed)
    a, b, c, d, e = rng.normal(size=(5, n))
    b += 0.8 * a
    c -= 0.7 * b
    d += 0.6 * c + 0.9 * a
    table = pd.DataFrame({"a": a, "b": 10 * b + 50, "c": c, "d": d, "e": e})
    return table.mask(rng.random(table.shape) < gaps)


def trial(n=600, effects=(0.0, 1.0, -1.0), seed=0):
    """Three text arms whose effects are no dose, a baseline score, and an outcome with drop-out."""
    rng = np.random.default_rng(seed)
    arm, before = rng.integers(3, size=n), rng.normal(size=n)
    after = np.take(effects, arm) + 0.6 * before + rng.normal(0, 0.8, n)
    after[rng.random(n) < 0.5 * (before < 0)] = np.nan
    names = np.take(["control", "basic", "plus"], arm)
    return pd.DataFrame({"arm": names, "before": before, "after": after})


def joint_gaussian(model):
    """The mean and covariance that pgmpy derives from the exported model."""
    exported = model.to_pgmpy()
    names = list(nx.topological_sort(exported))
    mean, covariance = exported.to_joint_gaussian()
    return pd.Series(mean, names), pd.DataFrame(covariance, names, names)


def gaussian_posterior(row, mean, covariance):
    """The textbook formulas: the filled row, its covariance, and the answers' log density."""
    seen = ~np.isnan(row)
    if not seen.any():
        return mean, covariance, 0.0
    gain = covariance[:, seen] @ np.linalg.inv(covariance[np.ix_(seen, seen)])
    density = stats.multivariate_normal(mean[seen], covariance[np.ix_(seen, seen)])
    filled = mean + gain @ (row[seen] - mean[seen])
    return filled, covariance - gain @ covariance[seen], density.logpdf(row[seen])


def joint_table(network):
    """The probability of every combination of levels, multiplied out."""
    n_levels = network.layout.n_levels
    joint = np.ones(n_levels)
    for cell in np.ndindex(*n_levels):
        for node, parents in enumerate(network.parents):
            causes = np.flatnonzero(parents)
            column = (
                np.ravel_multi_index([cell[k] for k in causes], n_levels[causes])
                if len(causes)
                else 0
            )
            joint[cell] *= network.tables[node][column, cell[node]]
    return joint


def restricted(joint, row):
    """The joint table with zero wherever it contradicts the row."""
    cells = tuple(slice(None) if np.isnan(value) else int(value) for value in row)
    kept = np.zeros_like(joint)
    kept[cells] = joint[cells]
    return kept


def gaussian_bic(table, child, parents):
    design = np.column_stack([np.ones(len(table)), table[:, parents]])
    residuals = table[:, child] - design @ np.linalg.lstsq(design, table[:, child])[0]
    likelihood = stats.norm(0, residuals.std()).logpdf(residuals).sum()
    return likelihood - (len(parents) + 2) * np.log(len(table)) / 2


def discrete_likelihood(table, child, parents):
    frame = pd.DataFrame(table).assign(everyone=0)
    within = frame.groupby(["everyone", *parents])[child].transform("size")
    alike = frame.groupby([*parents, child])["everyone"].transform("size")
    return np.log(alike / within).sum()


def discrete_bic(table, child, parents):
    n_levels = table.max(axis=0) + 1
    n_parameters = (n_levels[child] - 1) * n_levels[parents].prod()
    return discrete_likelihood(table, child, parents) - n_parameters * np.log(len(table)) / 2


def dags_on(pairs, n_nodes, absent=True):
    """Every acyclic way to direct (or leave out) the pairs, as child x parent matrices."""
    for choice in itertools.product(range(3 if absent else 2), repeat=len(pairs)):
        parents = np.zeros((n_nodes, n_nodes), dtype=bool)
        for (a, b), way in zip(pairs, choice, strict=True):
            parents[a, b], parents[b, a] = way == 0, way == 1
        if not np.linalg.matrix_power(parents.astype(int), n_nodes).any():
            yield parents


def colliders(parents):
    return {
        (a, child, b)
        for child, row in enumerate(parents)
        for a, b in itertools.combinations(np.flatnonzero(row), 2)
        if not (parents[a, b] or parents[b, a])
    }


def equivalence_class(parents, allowed):
    """The union of all allowed graphs with the same skeleton and colliders."""
    same = [
        other
        for other in dags_on(np.argwhere(parents), len(parents), absent=False)
        if colliders(other) == colliders(parents) and not (other & ~allowed).any()
    ]
    return np.any(same, axis=0)


def l1_threshold(strengths):
    """Try every height for the ideal distribution function, and take the best one's quantile."""
    ordered = np.sort(strengths)
    grid = (np.arange(4000) + 0.5) / 4000
    observed = np.searchsorted(ordered, grid, side="right") / len(ordered)
    distances = [np.abs(observed - k / len(ordered)).mean() for k in range(len(ordered) + 1)]
    return np.append(0, ordered)[np.argmin(distances)]


def tree_leaves(codes, target, donors, takers, min_leaf):
    """Grow a Gini tree by trying every split. Yields the donors and takers of each leaf."""

    def impurity(rows):
        return len(rows) - (np.bincount(codes[rows, target]) ** 2).sum() / len(rows)

    best, split = impurity(donors), None
    for cut, column in itertools.product(range(codes.max()), range(codes.shape[1])):
        left = codes[donors, column] <= cut
        if column != target and min(left.sum(), (~left).sum()) >= min_leaf:
            total = impurity(donors[left]) + impurity(donors[~left])
            if total < best - 1e-9:
                best, split = total, codes[:, column] <= cut
    if split is None:
        yield donors, takers
        return
    for side in (split, ~split):
        yield from tree_leaves(codes, target, donors[side[donors]], takers[side[takers]], min_leaf)


def tabu_search(bic, allowed, length=10):
    """The paper's search from the empty graph, trying every move in full at every step."""
    graph = best = np.zeros(allowed.shape, dtype=bool)
    recent, failures = [graph], 0
    while failures < length:
        choice = None
        for child, parent in np.argwhere(allowed):
            toggled = graph.copy()
            toggled[child, parent] ^= True
            turned = toggled.copy()
            turned[parent, child] = True
            for other in [toggled] + [turned] * int(graph[child, parent] & allowed[parent, child]):
                if (
                    (choice is None or bic(other) > bic(choice) + 1e-6)
                    and not any((other == seen).all() for seen in recent[-length:])
                    and not np.linalg.matrix_power(1.0 * other, len(other)).any()
                ):
                    choice = other
        graph, failures = choice, failures + 1
        recent.append(graph)
        if bic(graph) > bic(best) + 1e-6:
            best, failures = graph, 0
    return best
