"""The template on other studies, and the figures on awkward names."""

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest

from helpers import InputError, bayesnet
from helpers.bayesnet import plots
from tests.bayesnet import oracles
from tests.templates import run_template

SETTINGS = """
SURVEY, ID, WAVE, WAVES, VARIABLES = "sleep.xlsx", "Code", None, ["start", "end"], None
READING = {"missing": [-99]}
REFERENCE, OTHER_ROOTS, OUTCOMES, LONGEST_ROUTE = None, [], ["=sleep $_$ <b>_end"], 2
TIERS, CLUSTER, BASELINE, MEDIATORS = None, None, None, []
N_RESAMPLES, OUTPUT = 10, "out/sleep.xlsx"
"""


@pytest.mark.parametrize("arm", ["Allocation", None])
def test_only_the_first_cell_changes_for_another_study(tmp_path, arm):
    names = ["Allocation", "=sleep $_$ <b>_start", "=sleep $_$ <b>_end"]
    study = oracles.trial().set_axis(names, axis=1).fillna(-99).rename_axis("Code")
    as_typed = {"options": {"strings_to_formulas": False}}
    study.to_excel(tmp_path / "sleep.xlsx", engine="xlsxwriter", engine_kwargs=as_typed)
    found = run_template("4_determinants", f"{SETTINGS}ARM = {arm!r}", tmp_path)
    assert set(found["stable"].edges) == {(names[0], names[2]), (names[1], names[2])}
    sheets = pd.read_excel(tmp_path / "out" / "sleep.xlsx", sheet_name=None, engine="calamine")
    assert set(sheets["Stable arcs"]["target"]) == {names[2]}
    assert set(nx.read_graphml(tmp_path / "out" / "sleep.graphml")) == set(names)
    if arm:
        np.testing.assert_allclose(sheets["Effects"]["estimate"], [1, -1], atol=0.25)


def test_a_comparison_counts_pairs_in_either_direction():
    first, second = nx.DiGraph([("a", "b"), ("b", "c")]), nx.DiGraph([("b", "a")])
    ax = plots.network_comparison(first, second, [["a", "b"], ["c"]])
    assert [text.get_text()[-3:] for text in ax.get_legend().get_texts()] == ["(1)", "(1)", "(0)"]
    with pytest.raises(InputError, match="in no tier: 'c'"):
        plots.network(first, [["a", "b"]])
    plt.close("all")


def test_a_discrete_network_and_an_empty_one_can_be_drawn():
    model = bayesnet.StructuralEM().fit(bayesnet.discretise(oracles.chain()))
    for graph in (model.graph_, nx.create_empty_copy(model.graph_)):
        ax = plots.network(graph, [list("abcde")], coefficients=True)
        ax.figure.canvas.draw()
        lines = sum(
            len(part.get_segments()) for part in ax.collections if hasattr(part, "get_segments")
        )
        assert lines == graph.number_of_edges()
    plt.close("all")
