import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from helpers import InputError, cascades
from helpers.cascades import plots


@pytest.fixture
def ax():
    axes = Figure().subplots()
    yield axes
    axes.figure.draw_without_rendering()


def test_histograms_count_everyone(study, ax):
    assert plots.recorded_days(study.steps, ax=ax) is ax
    plots.inboxes(study.messages, ax=ax)
    assert sum(bar.get_height() for bar in ax.patches) == 2 * 123


def test_influence_prints_each_estimate_in_its_cell(model, ax):
    cells = {text.get_position(): text.get_text() for text in plots.influence(model, ax=ax).texts}
    assert cells[1.5, 0.5].startswith(f"{model.influence_.iat[0, 1]:.2f}\n(")
    assert [label.get_text() for label in ax.get_yticklabels()][:2] == [
        "0: influencer",
        "1: influenced",
    ]


def test_communities_draws_only_the_strong_arcs(study, model, ax):
    assert len(plots.communities(model, study.steps, threshold=0.25, ax=ax).patches) == 1


def test_by_role_draws_each_roles_weekly_mean(study, ax):
    line = plots.by_role(study.steps, "steps", study.roles, ax=ax).lines[0]
    first_week = study.steps[study.steps["date"] < "2010-10-11"]
    influencers = first_week[first_week["person"].map(study.roles) == "influencer"]
    assert line.get_label() == "influencer"
    assert line.get_ydata()[0] == pytest.approx(influencers["steps"].mean())


def test_the_tree_has_a_fork_for_each_merge_and_the_network_a_dot_for_each_person(study, seen, ax):
    plots.hierarchy(study.clusters.astype(str), study.clusters, ax=ax)
    plots.network(seen.arcs, study.clusters, ax=ax)
    assert len(ax.collections[0].get_segments()) == 122
    assert len(ax.collections[1].get_offsets()) == 123


def test_a_network_in_several_parts_does_not_shrink_to_dots(ax):
    n_people = 60
    graph = nx.barabasi_albert_graph(n_people, 3, seed=0)
    graph.add_edges_from([(-1, -2), (-3, -4)])
    arcs, labels = nx.to_pandas_edgelist(graph), pd.Series(0, list(graph))
    dots, again = (
        plots.network(arcs, labels, ax=ax).collections[-2].get_offsets().data for _ in range(2)
    )
    assert np.array_equal(dots, again)
    assert len(np.unique((100 * dots / np.ptp(dots)).round(), axis=0)) > n_people / 4
    with pytest.raises(InputError, match="no label for -1"):
        plots.network(arcs, labels.drop(-1), ax=ax)


def test_recovery_shows_studies_that_tie_side_by_side(ax):
    table = pd.DataFrame({"messages": [1000] * 4 + [4000], "ari": [0, 0, 0, 0, 0.8]})
    x, y = plots.recovery(table, ax=ax).collections[0].get_offsets().data.T
    assert len(set(x)) == 5 and np.allclose(x, table["messages"], rtol=0.15)
    assert y.tolist() == table["ari"].tolist()


def test_a_model_without_roles_can_be_drawn(small_seen, ax):
    model = cascades.InfluenceBlocks(1, random_state=0).fit(small_seen)
    assert plots.communities(model, ax=ax).get_legend_handles_labels()[1] == ["no role"]
    ax.clear()
    assert plots.membership(model, ax=ax).get_legend_handles_labels()[1] == ["0: everyone"]


def test_comparisons_stand_side_by_side_over_the_interval_that_spans_them(ax):
    tables = cascades.synthetic.make_programme(confounders=["coach"])
    compared, effect = cascades.effect_by_comparison(*tables), cascades.effect_on_steps(*tables)
    band = plots.comparisons(compared, ax=ax).patches[0]
    assert [band.get_x(), band.get_x() + band.get_width()] == pytest.approx(effect.iloc[0, 1:])
    points = np.array([bars.lines[0].get_xydata()[0] for bars in ax.containers[1:]])
    assert points[:, 0] == pytest.approx(compared["estimate"]) and len(set(points[:, 1])) == 3
