"""The paper's simplest treatment of gaps: fill each with its column's mean."""

import numpy as np

from helpers.bayesnet.networks.model import NetworkModel, Problem, Solution, plain_search


class MeanImputation(NetworkModel):
    """Fill every gap with its column's mean, then learn the network by tabu search on BIC.

    An ordered category gets the level nearest its mean, and any other its commonest level.

    Parameters
    ----------
    tiers, roots, required, forbidden, max_parents, random_state
        As in :class:`StructuralEM`, whose fitted methods this class shares.

    Examples
    --------
    >>> from helpers import bayesnet
    >>> study = bayesnet.synthetic.make_study(random_state=0)
    >>> bayesnet.MeanImputation(study.tiers).fit(study.survey).kind_
    'gaussian'
    """

    def _learn_graph(self, problem: Problem, rng: np.random.Generator) -> Solution:
        filled = problem.values.copy()
        for column, kind in zip(filled.T, problem.layout.levels, strict=True):
            gaps = np.isnan(column)
            answers = np.zeros(1) if gaps.all() else column[~gaps]  # a resample can miss them all
            if kind is None:
                column[gaps] = answers.mean()
            elif kind.ordered:
                column[gaps] = np.round(answers.mean())
            else:
                column[gaps] = np.bincount(answers.astype(int)).argmax()
        statistics, parents = plain_search(filled, problem)
        return Solution(statistics.fit(parents))
