"""Discrete networks: each variable has a table of probabilities given its parents."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from helpers.bayesnet.data.layout import Layout, rows_in_common
from helpers.bayesnet.networks import counting
from helpers.bayesnet.networks.elimination import GAP, GONE, infer
from helpers.errors import InputError

IMAGINARY_SAMPLE_SIZE = 1.0  # the paper's uniform prior
N_COMPLETIONS = 8  # their noise adds an eighth to the variance that the gaps have anyway
N_VOTES = 200  # tells apart two levels whose probabilities differ by a few per cent
PEOPLE_PER_VOTE = 2_000  # at a time, to bound the memory


@dataclass(frozen=True)
class DiscreteNetwork:
    """For each node, counts by the parents' configuration (last parent fastest) and own level."""

    layout: Layout
    parents: np.ndarray
    counts: list[np.ndarray]

    @property
    def n_parameters(self) -> int:
        return sum(counts.size - len(counts) for counts in self.counts)

    @cached_property
    def tables(self) -> list[np.ndarray]:
        """Posterior means under a uniform prior."""
        padded = (counts + IMAGINARY_SAMPLE_SIZE / counts.size for counts in self.counts)
        return [counts / counts.sum(axis=1, keepdims=True) for counts in padded]


def check_table_sizes(layout: Layout, parents: np.ndarray) -> None:
    """Refuse a graph with a table that is too large to count."""
    sizes = np.where(parents, layout.n_levels, 1.0).prod(axis=1) * layout.n_levels
    if sizes.max() > counting.MAX_TABLE_CELLS:
        raise InputError(
            f"The table of {layout.names[sizes.argmax()]!r} would have {sizes.max():,.0f} cells. "
            "Require fewer arcs into it, or set max_parents."
        )


class Completions:
    """The sufficient statistics: filled rows, which share the weight of ``n_rows`` people.

    ``levels`` is node x draw x row. The tiers after a person's last answer are negative, and count
    for nothing.
    """

    def __init__(self, layout: Layout, n_rows: int, levels: np.ndarray) -> None:
        self.layout, self.levels = layout, np.ascontiguousarray(levels, np.int8)
        self._first = 1 + np.append(0, np.cumsum(layout.n_levels - 1))
        self._cells = np.empty(levels.shape[1:], np.uint32)
        self._weight, self._cost = n_rows / self._cells.size, np.log(n_rows) / 2

    def fit(self, parents: np.ndarray) -> DiscreteNetwork:
        """Count each family's table."""
        check_table_sizes(self.layout, parents)  # an average of graphs can outgrow each of them
        tables = []
        for child, n_levels in enumerate(self.layout.n_levels):
            n_cells = self._find_cells(np.append(parents[child].nonzero()[0], child))
            counts = np.bincount(self._cells.ravel(), minlength=n_cells)[:n_cells]
            tables.append(self._weight * counts.reshape(-1, n_levels))
        return DiscreteNetwork(self.layout, parents, tables)

    def bics(self, family: np.ndarray, wanted: np.ndarray, discount: np.ndarray) -> np.ndarray:
        """The log-likelihood is N log N summed over cells, less that over the parents' cells."""
        (flags, everyone, x_log_x), n_levels = self._for_counting, self.layout.n_levels
        counts = np.zeros((self._find_cells(family) + 1, len(everyone)), np.uint32)
        common = np.bincount(self._cells[0, :: 1 + flags.shape[1] // 100]).argmax()  # in a sample
        counting.add_flags(self._cells, flags, everyone, common, counts)
        counts, bics = counts[:-1], np.zeros(len(wanted))
        table = counts.reshape(-1, n_levels[family[-1]], len(everyone))
        counting.add_x_log_x(counts, self._first, x_log_x, 1.0, bics)
        counting.add_x_log_x(table.sum(1, np.uint32), self._first, x_log_x, -1.0, bics)
        counting.table_bics(counts, n_levels, x_log_x, self._cost, family, wanted, discount, bics)
        return bics

    def _find_cells(self, family: np.ndarray) -> int:
        flat = self.levels.reshape(len(self.levels), -1)
        return counting.find_cells(flat, self.layout.n_levels, family, self._cells.ravel())

    @cached_property
    def _for_counting(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The flags (each person's sum, then their draws), their total, and N log N by count."""
        columns = [np.ones(self._cells.shape, bool)]
        for own, n_levels in zip(self.levels, self.layout.n_levels, strict=True):
            columns += [own == level for level in range(1, n_levels)]
        columns += columns[:1] * (-len(columns) % 8)  # processors add eight columns at a time
        by_draw = np.array(columns).view(np.uint8).transpose(1, 2, 0)
        summed = by_draw.sum(axis=0, dtype=np.uint8, keepdims=True)
        flags = np.ascontiguousarray(np.vstack([summed, by_draw]) if len(by_draw) > 1 else summed)
        counts = np.arange(self._cells.size + 1)
        x_log_x = special.xlogy(self._weight * counts, counts)
        return flags, summed.sum(axis=(0, 1), dtype=int), x_log_x


class DiscreteRows:
    """A table prepared for inference.

    Given each variable's ``tier``, the tiers after a person's last answer drop out of the soft
    E-step. Under any graph they sum to one, and filling them would only dilute new arcs.
    """

    def __init__(
        self, values: np.ndarray, layout: Layout, tier: np.ndarray | None = None, seed: int = 0
    ) -> None:
        self.values, self.layout = values, layout
        gaps, tier = np.isnan(values), np.zeros(values.shape[1], int) if tier is None else tier
        self._gone = tier > np.where(gaps, tier.min(), tier).max(axis=1, keepdims=True)
        self._codes = np.where(gaps, GAP, values).astype(np.int8, order="C")
        # The same random numbers in every round let the rounds settle.
        self._shifts = np.random.default_rng(seed).random(values.shape)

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
        return self.summarise(self._codes[None]).fit(np.zeros((len(self.layout.names),) * 2, bool))

    def expect(self, network: DiscreteNetwork) -> tuple[Completions, float]:
        """The soft E-step, and the mean log-likelihood.

        A search asks about families that the network does not yet have, so each row's exact
        posterior is represented by a few stratified draws.
        """
        codes = np.where(self._gone, GONE, self._codes)
        n_draws = N_COMPLETIONS if (codes == GAP).any() else 1
        log_evidence, draws = infer(network.parents, network.tables, codes, n_draws, self._shifts)
        return Completions(self.layout, len(codes), draws), float(log_evidence.mean())

    def summarise(self, tables: np.ndarray) -> Completions:
        """The statistics of a stack of filled tables, which share each person's weight."""
        return Completions(self.layout, len(self.values), np.concatenate(tables).T[:, None])

    def log_likelihood(self, network: DiscreteNetwork) -> np.ndarray:
        """The log probability of each person's observed cells."""
        return infer(network.parents, network.tables, self._codes, 0, self._shifts)[0]

    def best_guess(self, network: DiscreteNetwork) -> np.ndarray:
        """Each gap's most probable level: the commonest in many draws from its posterior."""
        guesses = self._codes.copy()
        for codes in np.array_split(guesses, 1 + len(guesses) // PEOPLE_PER_VOTE):
            # One shift for all, so that a person's guess does not depend on who else is there.
            draws = infer(
                network.parents, network.tables, codes, N_VOTES, np.full(codes.shape, 0.5 / N_VOTES)
            )[1]
            for column, drawn, n_levels in zip(codes.T, draws, self.layout.n_levels, strict=True):
                votes = drawn[:, column == GAP] == np.arange(n_levels, dtype=np.int8)[:, None, None]
                column[column == GAP] = votes.sum(axis=1, dtype=np.uint8).argmax(axis=0)
        return guesses.astype(float)
