import networkx as nx
import numpy as np
import pandas as pd
import pytest

from helpers import InputError, datasets, diffusion, report

PUPILS = pd.DataFrame({"pupil": list("abcde"), "group": list("11123")})


def table(*rows):
    return pd.DataFrame([tuple(row) for row in rows], columns=["pupil", "nominee", "question"])


def test_weights_are_shares_of_the_chosen_questions_and_arcs_point_at_the_nominator():
    nominations = table("abx", "aby", "acz", "bax")
    network = diffusion.build_network(nominations, PUPILS)
    weights = nx.get_edge_attributes(network, "weight")
    assert weights == {("b", "a"): 2 / 3, ("c", "a"): 1 / 3, ("a", "b"): 1 / 3}
    network = diffusion.build_network(nominations, PUPILS, ["x", "y"])
    assert nx.get_edge_attributes(network, "weight") == {("b", "a"): 1, ("a", "b"): 0.5}
    assert dict(network.nodes(data="group")) == dict(PUPILS.to_numpy())


def test_faulty_nominations_are_left_out_and_counted():
    rows = table("abx", "abx", "aax", "bbx", "adx", "a?x", "?ax", ("c", None, None))
    network = diffusion.build_network(rows, PUPILS)
    assert list(network.edges(data="weight")) == [("b", "a", 1)]
    assert report(network)[1:] == [
        "Rows left out, with no nominee: 1.",
        "Nominations left out, by or of someone not in the pupils table: 2.",
        "Self-nominations left out: 2.",
        "Nominations left out, of a pupil in another class: 1.",
        "Repeated nominations counted once: 1.",
        "Pupils who name no classmate: 4.",
    ]


def test_classes_can_come_from_the_nominations():
    nominations = table("abx", "cdx", "cbx", "ebx").assign(group=list("1221"))
    groups = dict(diffusion.build_network(nominations).nodes(data="group"))
    assert groups == {"a": "1", "b": "1", "e": "1", "c": "2", "d": "2"}
    with pytest.raises(InputError, match="'a' is in more than one class"):
        diffusion.build_network(table("abx", "bax", "acx", "cax").assign(group=list("1122")))


@pytest.mark.parametrize(
    ("nominations", "questions", "message"),
    [
        (table("aXx", "aYx", "abx"), None, "Most nominations name someone .* 'X', 'Y'"),
        (table((1, 2, "x")), None, "not in the pupils table: 1"),
        (table("adx"), None, "No nomination joins two pupils of the same class"),
        (table("abx"), ["y"], "question must be one of 'x'"),
        (table("abx"), [], "questions is empty"),
        (table("abx").drop(columns="question"), ["x"], "needs a 'question' column"),
        (table("abx").drop(columns="nominee"), None, "no column 'nominee'"),
        (table(("a", "b", None)), None, "'question' is blank"),
    ],
)
def test_unusable_nominations_are_refused(nominations, questions, message):
    with pytest.raises(InputError, match=message):
        diffusion.build_network(nominations, PUPILS, questions)


def test_densities_and_distances_by_hand():
    nominations = table("abx", "bcx", "aby", "cay", "cby")
    networks = {q: diffusion.build_network(nominations, PUPILS, [q]) for q in "xy"}
    densities = diffusion.class_densities(networks)
    assert densities.to_numpy().tolist() == [[2 / 6, 3 / 6], [0, 0], [0, 0]]
    assert diffusion.hamming_distances(networks)["x vs y"].tolist() == [3 / 6, 0, 0]
    with pytest.raises(InputError, match="same pupils table"):
        diffusion.hamming_distances(networks | {"z": diffusion.build_network(nominations)})


def test_the_simulated_study_has_the_papers_tables_1_and_2():
    study = diffusion.synthetic.make_study(influence=False, random_state=5)
    networks = {
        name: diffusion.build_network(study.nominations, study.pupils, questions)
        for name, questions in diffusion.synthetic.QUESTIONS.items()
    }
    # Half an arc in the smallest class; Table 2 also carries the rounding of Table 1.
    for ours, name, tolerance in [
        (diffusion.class_densities(networks), "2_table1", 0.5 / (9 * 8)),
        (diffusion.hamming_distances(networks), "2_table2", 0.016),
    ]:
        published = datasets.load_published(name).drop(columns="group")
        np.testing.assert_allclose(ours[published.columns], published, atol=tolerance)
