"""Discrete networks: each variable has a table of probabilities given its parents."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from helpers.bayesnet import _discrete_kernels as kernels
from helpers.bayesnet._layout import Layout, rows_in_common
from helpers.bayesnet._search import topological_order
from helpers.errors import InputError

IMAGINARY_SAMPLE_SIZE = 1.0
N_COMPLETIONS = 8
N_VOTING_BATCHES = 25
FIRST_ROOM = 2**14
MAX_TABLE_CELLS = 2**22


@dataclass(frozen=True)
class DiscreteNetwork:
    """Counts for every family's table, end to end, with the child's level varying fastest."""

    layout: Layout
    parents: np.ndarray
    counts: np.ndarray

    @property
    def n_parameters(self) -> int:
        n_levels = self.layout.n_levels
        return int((np.diff(self.tables.offset) // n_levels * (n_levels - 1)).sum())

    @cached_property
    def tables(self) -> kernels.Tables:
        """Posterior means under a uniform prior, laid out for inference."""
        tables = _empty_tables(self.layout, self.parents)
        sizes = np.diff(tables.offset)
        counts = self.counts + np.repeat(IMAGINARY_SAMPLE_SIZE / sizes, sizes)
        lengths = np.repeat(tables.n_levels, sizes // tables.n_levels)
        totals = np.add.reduceat(counts, np.cumsum(lengths) - lengths)
        return tables._replace(probability=counts / np.repeat(totals, lengths))

    def table(self, node: int) -> np.ndarray:
        """Levels x configurations of the parents, with the last parent varying fastest."""
        start, end = self.tables.offset[node : node + 2]
        return self.tables.probability[start:end].reshape(-1, self.layout.n_levels[node]).T

    def plausible(self, n_observed: np.ndarray, rng: np.random.Generator) -> "DiscreteNetwork":
        """Draw parameters from their approximate posterior, given each node's number of answers."""
        offset = self.tables.offset
        share = n_observed / np.add.reduceat(self.counts, offset[:-1])
        return replace(self, counts=rng.gamma(self.counts * np.repeat(share, np.diff(offset))))


def _empty_tables(layout: Layout, parents: np.ndarray) -> kernels.Tables:
    n_nodes = len(parents)
    factors = np.where(parents, layout.n_levels, 1).astype(float)
    sizes = factors.prod(axis=1) * layout.n_levels
    if sizes.max() > MAX_TABLE_CELLS:
        raise InputError(
            f"The table of {layout.names[sizes.argmax()]!r} would have {sizes.max():,.0f} cells. "
            "Require fewer arcs into it, or set max_parents."
        )
    stride = (sizes[:, None] / factors.cumprod(axis=1) * parents + np.eye(n_nodes)).astype(np.int64)
    members = np.argsort(-(2 * np.eye(n_nodes, dtype=int) + parents), axis=1, kind="stable")
    return kernels.Tables(
        n_levels=layout.n_levels.astype(np.int64),
        order=topological_order(parents),
        family=np.ascontiguousarray(members),
        family_size=parents.sum(axis=1) + 1,
        stride=np.ascontiguousarray(stride),
        offset=np.append(0, np.cumsum(sizes)).astype(np.int64),
        probability=np.empty(0),
    )


@dataclass(frozen=True)
class Completions:
    """Filled tables, stacked and stored variable by variable. They share each person's weight.

    The tiers after a person's last answer hold -1, and count for nothing.
    """

    layout: Layout
    n_rows: int
    codes: np.ndarray

    def for_search(self) -> dict:
        first = np.append(0, np.cumsum(self.layout.n_levels))
        n_completed = self.codes.shape[1]
        bits = np.zeros((first[-1], 8 * -(-n_completed // 64)), dtype=np.uint8)
        for node, column in enumerate(self.codes):
            levels = np.arange(self.layout.n_levels[node], dtype=np.int8)
            packed = np.packbits(column == levels[:, None], axis=1)
            bits[first[node] : first[node + 1], : packed.shape[1]] = packed
        return {
            "n_rows": self.n_rows,
            "first": first,
            "bits": bits.view(np.uint64),
            "row_weight": self.n_rows / n_completed,
        }

    def fit(self, parents: np.ndarray) -> DiscreteNetwork:
        tables = _empty_tables(self.layout, parents)
        counts = []
        for node, (stride, size) in enumerate(
            zip(tables.stride, np.diff(tables.offset), strict=True)
        ):
            cells = sum(
                np.int32(stride[member]) * self.codes[member] for member in stride.nonzero()[0]
            )
            counts.append(np.bincount(np.compress(self.codes[node] >= 0, cells), minlength=size))
        weight = self.n_rows / self.codes.shape[1]
        return DiscreteNetwork(self.layout, parents, np.concatenate(counts) * weight)


class DiscreteRows:
    """A table prepared for inference. It is fastest in ``canonical_order``.

    Given each variable's ``tier``, the tiers after a person's last answer drop out of the soft
    E-step. Under any graph they sum to one, and filling them would only dilute new arcs.
    """

    def __init__(self, values: np.ndarray, layout: Layout, tier: np.ndarray | None = None) -> None:
        self.values, self.layout = values, layout
        tier = np.zeros(values.shape[1], dtype=int) if tier is None else tier
        self._gone = tier > np.where(np.isnan(values), -1, tier).max(axis=1, keepdims=True)
        self._codes = np.nan_to_num(values, nan=-1).astype(np.int8, order="C")
        self._n_gaps = int((self._codes < 0).sum())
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
        return DiscreteNetwork(self.layout, parents, np.concatenate(counts).astype(float))

    def expect(self, network: DiscreteNetwork, seed: int = 0) -> tuple[Completions, float]:
        """The soft E-step for a search, and the mean log-likelihood.

        A search asks about families that the network does not yet have, so each row's exact
        posterior is represented by stratified draws. One seed for all rounds lets them settle.
        """
        if seed not in self._uniforms:
            self._uniforms[seed] = self._stratified(np.random.default_rng(seed))
        log_evidence, _, draws, _ = self._infer(network, uniforms=self._uniforms[seed])
        draws[:, self._gone] = -1
        return self.summarise(draws), float(log_evidence.mean())

    def improve(self, network: DiscreteNetwork) -> tuple[DiscreteNetwork, float]:
        """One round of exact EM for the parameters; and the mean log-likelihood before it."""
        log_evidence, counts, _, _ = self._infer(network, count=True)
        return replace(network, counts=counts), float(log_evidence.mean())

    def summarise(self, tables: np.ndarray) -> Completions:
        """The statistics of a stack of filled tables, which share each person's weight."""
        codes = tables.reshape(-1, tables.shape[-1]).T.astype(np.int8, order="C")
        return Completions(self.layout, len(self.values), codes)

    def log_likelihood(self, network: DiscreteNetwork) -> np.ndarray:
        """The log probability of each person's observed cells."""
        return self._infer(network)[0]

    def best_guess(self, network: DiscreteNetwork) -> np.ndarray:
        """Each gap's most probable level, given the person's observed cells.

        No gap can drop out here, so a dense network can make the exact answer too dear for those
        who left early. They get the commonest level in many exact draws.
        """
        modes = self._infer(network, guess=True)[3]
        left = (modes < 0).any(axis=1)
        if left.any():
            modes[left] = DiscreteRows(self.values[left], self.layout)._commonest_draw(network)
        return modes.astype(float)

    def _commonest_draw(self, network: DiscreteNetwork) -> np.ndarray:
        rng, levels = np.random.default_rng(0), range(self.layout.n_levels.max())
        votes = np.zeros((len(levels), *self._codes.shape), dtype=np.int16)
        for _ in range(N_VOTING_BATCHES):
            draws = self._infer(network, uniforms=self._stratified(rng))[2]
            for level in levels:
                votes[level] += (draws == level).sum(axis=0, dtype=np.int16)
        return votes.argmax(axis=0)

    def _stratified(self, rng: np.random.Generator) -> np.ndarray:
        """Draws x gaps: for each gap, one uniform number from each equal slice of [0, 1)."""
        n_draws = N_COMPLETIONS if self._n_gaps else 1
        strata = (np.arange(n_draws)[:, None] + rng.random(self._n_gaps)) / n_draws
        return np.ascontiguousarray(rng.permuted(strata, axis=0))

    def draw(self, network: DiscreteNetwork, rng: np.random.Generator) -> np.ndarray:
        """One table with the gaps drawn from their posterior."""
        return self._infer(network, uniforms=rng.random((1, self._n_gaps)))[2][0].astype(float)

    def _infer(
        self,
        network: DiscreteNetwork,
        count: bool = False,
        uniforms: np.ndarray | None = None,
        guess: bool = False,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        uniforms = np.empty((0, 0)) if uniforms is None else uniforms
        plan = _blank_plan(len(network.parents))
        while self._room <= MAX_TABLE_CELLS:
            room = FIRST_ROOM if guess else self._room
            work, index = np.empty((2, room)), np.empty(room, dtype=np.int64)
            log_evidence = np.empty(len(self._codes))
            counts = np.zeros(len(network.counts) if count else 0)
            draws = np.repeat(self._codes[None], len(uniforms), axis=0)
            modes = self._codes[: None if guess else 0].copy()
            outputs = (log_evidence, counts, draws, uniforms, modes)
            if kernels.infer(network.tables, plan, work, index, self._codes, *outputs):
                return log_evidence, counts, draws, modes
            self._room *= 16
        raise InputError(
            "Some rows have so many linked gaps that exact inference would exhaust the memory. "
            "Set max_parents=2, use fewer levels, or drop the emptiest columns."
        )


def _blank_plan(n_nodes: int) -> kernels.Plan:
    return kernels.Plan(
        relevant=np.zeros(n_nodes, dtype=bool),
        linked=np.zeros((n_nodes, n_nodes), dtype=bool),
        waiting=np.zeros(n_nodes, dtype=np.int64),
        step_of=np.zeros(n_nodes, dtype=np.int64),
        scope=np.zeros((n_nodes, n_nodes), dtype=np.int64),
        scope_size=np.zeros(n_nodes, dtype=np.int64),
        message_stride=np.zeros((n_nodes, n_nodes), dtype=np.int64),
        start=np.zeros(n_nodes + 1, dtype=np.int64),
    )
