"""Discrete networks: each variable has a table of probabilities given its parents."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np
from scipy import special

from helpers.bayesnet import _counting_kernels as counting
from helpers.bayesnet import _discrete_kernels as kernels
from helpers.bayesnet._search import topological_order
from helpers.bayesnet.data.layout import Layout, rows_in_common
from helpers.errors import InputError

IMAGINARY_SAMPLE_SIZE = 1.0
N_COMPLETIONS = 8  # the bytes of a word
N_VOTES = 200
FIRST_ROOM = 2**14
MAX_TABLE_CELLS = 2**22
_NO_UNIFORMS = np.empty((0, 0))


@dataclass(frozen=True)
class DiscreteNetwork:
    """Counts for every family's table, end to end, with the child's level varying fastest."""

    layout: Layout
    parents: np.ndarray
    tables: kernels.Tables
    counts: np.ndarray

    @property
    def n_parameters(self) -> int:
        n_levels = self.layout.n_levels
        return int((np.diff(self.tables.offset) // n_levels * (n_levels - 1)).sum())

    @cached_property
    def probability(self) -> np.ndarray:
        """Posterior means under a uniform prior, laid out like the counts."""
        sizes, n_levels = np.diff(self.tables.offset), self.layout.n_levels
        counts = self.counts + np.repeat(IMAGINARY_SAMPLE_SIZE / sizes, sizes)
        lengths = np.repeat(n_levels, sizes // n_levels)
        totals = np.add.reduceat(counts, np.cumsum(lengths) - lengths)
        return counts / np.repeat(totals, lengths)

    def table(self, node: int) -> np.ndarray:
        """Levels x configurations of the parents, with the last parent varying fastest."""
        start, end = self.tables.offset[node : node + 2]
        return self.probability[start:end].reshape(-1, self.layout.n_levels[node]).T

    def plausible(self, n_observed: np.ndarray, rng: np.random.Generator) -> "DiscreteNetwork":
        """Draw parameters from their approximate posterior, given each node's number of answers."""
        offset = self.tables.offset
        share = n_observed / np.add.reduceat(self.counts, offset[:-1])
        return replace(self, counts=rng.gamma(self.counts * np.repeat(share, np.diff(offset))))


def lay_out_tables(layout: Layout, parents: np.ndarray) -> kernels.Tables:
    """Where each table of a graph lies. Refuses one that would exhaust the memory."""
    factors = np.where(parents, layout.n_levels, 1).astype(float)
    sizes = factors.prod(axis=1) * layout.n_levels
    if sizes.max() > MAX_TABLE_CELLS:
        raise InputError(
            f"The table of {layout.names[sizes.argmax()]!r} would have {sizes.max():,.0f} cells. "
            "Require fewer arcs into it, or set max_parents."
        )
    stride = sizes[:, None] / factors.cumprod(axis=1) * parents + np.eye(len(parents))
    order = topological_order(parents)[::-1]
    place, column = np.nonzero(np.column_stack([np.ones(len(order), bool), parents[order]]))
    first = np.searchsorted(place, np.argsort(order))
    return kernels.Tables(
        n_levels=layout.n_levels.astype(np.int64),
        order=order.astype(np.uint64),
        child=order[place].astype(np.uint64),
        member=np.where(column, column - 1, order[place]).astype(np.uint64),
        family=np.column_stack([first, first + 1 + parents.sum(axis=1)]).astype(np.uint64),
        stride=stride.astype(np.int64, order="C"),
        offset=np.append(0, np.cumsum(sizes)).astype(np.int64),
    )


@lru_cache(maxsize=1)
def _x_log_x(n_draws: int, weight: float) -> np.ndarray:
    counts = np.arange(n_draws + 1)
    return special.xlogy(weight * counts, counts)


@dataclass(frozen=True)
class Completions:
    """Filled rows, as variable x row x draw. They share the weight of ``n_rows`` people.

    The tiers after a person's last answer are negative, and count for nothing.
    """

    layout: Layout
    n_rows: int
    codes: np.ndarray

    @cached_property
    def _first(self) -> np.ndarray:
        return np.append(0, np.cumsum(self.layout.n_levels - 1))

    @cached_property
    def _words(self) -> np.ndarray:
        return self.codes.view(np.uint64).reshape(self.codes.shape[:2])

    def for_search(self) -> tuple[Callable[..., None], counting.Draws]:
        width, n_draws = 32 * -(-self._first[-1] // 32), self.codes[0].size
        flags = np.zeros((2, self.codes.shape[1], width), dtype=np.uint8)
        counting.flag_levels(self._first, self._words, flags)
        return counting.score_toggles, counting.Draws(
            n_rows=self.n_rows,
            first=self._first,
            codes=self._words,
            flags=flags.view(np.uint64),
            x_log_x=_x_log_x(n_draws, self.n_rows / n_draws),
            entries=np.empty((3, n_draws + 1), dtype=np.uint64),
            cells=np.empty(3 * MAX_TABLE_CELLS, dtype=np.int64),
            packed=np.zeros(width // 8, dtype=np.uint64),
            counts=np.empty((2, width), dtype=np.uint32),
            sums=np.empty((2, len(self.codes))),
        )

    def fit(self, parents: np.ndarray) -> DiscreteNetwork:
        tables, n_draws = lay_out_tables(self.layout, parents), self.codes[0].size
        counts, lengths = (np.empty(k * tables.offset[-1], dtype=np.int64) for k in (1, 2))
        entries = np.empty((3, n_draws + 1), dtype=np.uint64)
        for node, (start, end) in enumerate(pairwise(tables.offset.tolist())):
            family = np.array([*parents[node].nonzero()[0], node])
            table = counts[start:end], lengths[2 * start : 2 * end]
            counting.count_cells(self._first, self._words, family, *table, entries)
        return DiscreteNetwork(self.layout, parents, tables, counts * (self.n_rows / n_draws))


class DiscreteRows:
    """A table prepared for inference. It is fastest in ``canonical_order``.

    Given each variable's ``tier``, the tiers after a person's last answer drop out of the soft
    E-step. Under any graph they sum to one, and filling them would only dilute new arcs.
    """

    def __init__(self, values: np.ndarray, layout: Layout, tier: np.ndarray | None = None) -> None:
        self.values, self.layout = values, layout
        gaps, tier = np.isnan(values), np.zeros(values.shape[1], int) if tier is None else tier
        self._gone = tier > np.where(gaps, tier.min(), tier).max(axis=1, keepdims=True)
        self._codes = np.where(gaps, kernels.GAP, values).astype(np.int8, order="C")
        self._room = FIRST_ROOM
        self._uniforms: dict[int, np.ndarray] = {}

    def penalty_shares(self) -> np.ndarray:
        """Child x parent: of the rows that count for the child, the share with both observed.

        BIC is so severe on large tables that drop-out would cost many true arcs. So an arc of four
        or more parameters also pays only for the share of people who stayed, down to one half.
        """
        n_stayed = np.maximum((~self._gone).sum(axis=0), 1)[:, None]
        large = np.outer(self.layout.n_levels - 1, self.layout.n_levels - 1) >= 4
        relief = np.where(large, np.maximum(n_stayed / len(self.values), 0.5), 1)
        return relief * rows_in_common(self.values) / n_stayed

    def start(self) -> DiscreteNetwork:
        """The empty graph, with the observed frequencies."""
        counts = [
            np.bincount(column[column >= 0], minlength=n_levels)
            for column, n_levels in zip(self._codes.T, self.layout.n_levels, strict=True)
        ]
        parents = np.zeros((len(counts), len(counts)), dtype=bool)
        tables = lay_out_tables(self.layout, parents)
        return DiscreteNetwork(self.layout, parents, tables, np.concatenate(counts).astype(float))

    def expect(self, network: DiscreteNetwork, seed: int = 0) -> tuple[Completions, float]:
        """The soft E-step for a search, and the mean log-likelihood.

        A search asks about families that the network does not yet have, so each row's exact
        posterior is represented by stratified draws. One seed for all rounds lets them settle.
        """
        codes = np.where(self._gone, kernels.GONE, self._codes)
        if seed not in self._uniforms:
            self._uniforms[seed] = _stratified((codes == kernels.GAP).sum(), N_COMPLETIONS, seed)
        log_evidence, _, draws = self._infer(kernels.DRAW, network, codes, self._uniforms[seed])
        return Completions(self.layout, len(codes), draws), float(log_evidence.mean())

    def improve(self, network: DiscreteNetwork) -> tuple[DiscreteNetwork, float]:
        """One round of exact EM for the parameters; and the mean log-likelihood before it."""
        log_evidence, counts, _ = self._infer(kernels.COUNT, network, self._codes)
        return replace(network, counts=counts), float(log_evidence.mean())

    def summarise(self, tables: np.ndarray) -> Completions:
        """The statistics of a stack of filled tables, which share each person's weight."""
        codes = tables.reshape(-1, tables.shape[-1]).astype(np.int8)
        return Completions(self.layout, len(self.values), _copies(codes, N_COMPLETIONS))

    def log_likelihood(self, network: DiscreteNetwork) -> np.ndarray:
        """The log probability of each person's observed cells."""
        return self._infer(kernels.SCORE, network, self._codes)[0]

    def best_guess(self, network: DiscreteNetwork) -> np.ndarray:
        """Each gap's most probable level, given the person's observed cells.

        No gap can drop out here, so a dense network can make the exact answer too dear for those
        who left early. They get the commonest level in many exact draws.
        """
        modes = self._infer(kernels.GUESS, network, self._codes)[2][:, :, 0].T
        left = (modes < 0).any(axis=1)
        if left.any():
            uniforms = _stratified(modes.shape[1], N_VOTES, 0)
            votes = self._infer(kernels.VOTE, network, self._codes[left], uniforms)[2]
            modes[left] = votes[:, :, 0].T
        return modes.astype(float)

    def draw(self, network: DiscreteNetwork, rng: np.random.Generator) -> np.ndarray:
        """One table with the gaps drawn from their posterior."""
        uniforms = rng.random(((self._codes < 0).sum(), 1))
        return self._infer(kernels.DRAW, network, self._codes, uniforms)[2][:, :, 0].T.astype(float)

    def _infer(
        self,
        task: int,
        network: DiscreteNetwork,
        codes: np.ndarray,
        uniforms: np.ndarray = _NO_UNIFORMS,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each row's log-likelihood, the expected counts, and the filled cells."""
        n_draws = uniforms.shape[1]
        n_copies = {kernels.DRAW: n_draws, kernels.GUESS: 1, kernels.VOTE: 1}.get(task, 0)
        while self._room <= MAX_TABLE_CELLS:
            room = FIRST_ROOM if task == kernels.GUESS else self._room
            scratch = _scratch(self.layout.n_levels, room, n_draws)
            results = np.empty(len(codes)), np.zeros(len(network.counts)), _copies(codes, n_copies)
            tables, probability = network.tables, network.probability
            if kernels.infer(task, tables, probability, *scratch, codes, uniforms, *results):
                return results
            self._room *= 16
        raise InputError(
            "Some rows have so many linked gaps that exact inference would exhaust the memory. "
            "Set max_parents=2, use fewer levels, or drop the emptiest columns."
        )


def _copies(codes: np.ndarray, n_copies: int) -> np.ndarray:
    """Rows x variables, as variable x row x copy."""
    if n_copies != N_COMPLETIONS:
        return np.repeat(codes.T[:, :, None], n_copies, axis=2)
    words = np.multiply(codes.T.view(np.uint8), counting.EVERY_BYTE, order="C")
    return words[:, :, None].view(np.int8)


def _stratified(n_gaps: int, n_draws: int, seed: int) -> np.ndarray:
    """For each gap, one uniform number from each equal slice of [0, 1), in a random order."""
    rng = np.random.default_rng(seed)
    strata = (np.arange(n_draws)[:, None] + rng.random(n_gaps)) / n_draws
    return np.ascontiguousarray(rng.permuted(strata, axis=0).T)


def _scratch(n_levels: np.ndarray, room: int, n_draws: int) -> tuple[kernels.Plan, kernels.Work]:
    n_nodes = len(n_levels)
    plan = kernels.Plan(
        n_missing=np.zeros(n_nodes, dtype=np.int64),
        relevant=np.zeros(n_nodes, dtype=bool),
        gaps=np.zeros(n_nodes, dtype=np.uint64),
        pruned=np.zeros(n_nodes, dtype=np.uint64),
        open=np.zeros(n_nodes, dtype=np.uint64),
        linked=np.zeros((n_nodes, n_nodes), dtype=bool),
        cells=np.zeros(n_nodes),
        step_of=np.zeros(n_nodes, dtype=np.int64),
        scope=np.zeros((n_nodes, n_nodes), dtype=np.uint64),
        scope_size=np.zeros(n_nodes, dtype=np.int64),
        receiver=np.zeros(n_nodes, dtype=np.int64),
        message_stride=np.zeros((n_nodes, n_nodes), dtype=np.int64),
        start=np.zeros(n_nodes + 1, dtype=np.int64),
    )
    return plan, kernels.Work(
        buckets=np.empty(room),
        message=np.empty(room),
        places=np.empty(room, dtype=np.uint32),
        base=np.empty(n_nodes, dtype=np.uint64),
        drawn=np.zeros((n_nodes, n_draws), dtype=np.uint32),
        shares=np.zeros(n_levels.max()),
    )
