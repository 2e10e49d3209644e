import pytest
from matplotlib.figure import Figure

from helpers import cascades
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
    assert cells[1, 0].startswith(f"{model.influence_.iat[0, 1]:.2f}\n(")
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
    assert len(ax.collections[-1].get_offsets()) == 123


def test_a_model_without_roles_can_be_drawn(small_seen, ax):
    model = cascades.InfluenceBlocks(1, random_state=0).fit(small_seen)
    assert plots.communities(model, ax=ax).get_legend_handles_labels()[1] == ["no role"]
    ax.clear()
    assert plots.membership(model, ax=ax).get_legend_handles_labels()[1] == ["0: everyone"]
