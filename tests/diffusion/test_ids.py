"""Pupils who are numbered from 1, in the school or in each class."""

import pandas as pd
import pytest

from benchmarks.troubles.diffusion import survey
from helpers import InputError, diffusion
from helpers.diffusion import plots

SIZE = 22


def number(ids):
    return (ids - 1) % SIZE + 1


@pytest.fixture(scope="module")
def both():
    """One survey with ids of its own, and as files in which each class counts from 1."""
    own = survey(0, n_classes=6, pull=0.4)
    pupils = own.pupils.assign(pupil=number(own.pupils["pupil"]), later=own.followup.to_numpy())
    named = number(own.nominations).assign(group=(own.nominations["pupil"] - 1) // SIZE + 1)
    return own, pupils, named


def test_numbers_per_class_give_the_results_of_unique_ids(both, model):
    own, table, named = both
    pupils, later = (
        diffusion.read_pupils(table),
        diffusion.read_followup(table, {"activity": "later"}),
    )
    network = diffusion.build_network(diffusion.read_nominations(named), pupils)
    pd.testing.assert_frame_equal(
        diffusion.peer_effect(network, pupils, later), diffusion.peer_effect(*own.waves)
    )
    allowed = own.pupils["sex"] == "girl"
    ours = diffusion.recommend(network, pupils, later, eligible=pupils[allowed])
    expected = diffusion.recommend(*own.waves, eligible=own.pupils[allowed])
    assert ours["pupil"].astype(int).tolist() == number(expected["pupil"]).tolist()
    days = model.simulate(network, pupils, ours)
    assert (days.to_numpy() == model.simulate(*own.waves[:2], expected).to_numpy()).all()
    assert days.columns[SIZE] == ("2", "1")
    assert diffusion.pupils_of(network).equals(pupils[["pupil", "group"]])
    drawn = plots.class_network(network, "2", later, ours).collections
    assert (
        drawn[-2].get_array().tolist() == later["2"].tolist() and len(drawn[-1].get_offsets()) == 4
    )


def test_one_class_of_such_a_school_takes_only_its_own_nominations(both, model):
    _, table, named = both
    second = table[table["group"] == 2]
    assert diffusion.build_network(named, second).number_of_edges() == 4 * SIZE
    assert model.simulate(diffusion.build_network(named, table), second).shape[1] == SIZE


def test_a_number_without_its_class_is_refused(both):
    _, table, named = both
    network = diffusion.build_network(named, table)
    for call in (
        lambda: diffusion.build_network(named.drop(columns="group"), table),
        lambda: diffusion.recommend(network, table, eligible=[1, 2]),
        lambda: diffusion.calibrate(network, table, table.set_index("pupil")["later"]),
    ):
        with pytest.raises(InputError, match="Numbers start again in each class"):
            call()


def test_a_class_column_that_is_not_named_merges_nobody(both):
    _, table, named = both
    slots = named.assign(slot=named.groupby(["group", "pupil"]).cumcount() + 1)
    wide = slots.pivot(index=["group", "pupil"], columns="slot", values="nominee")
    for read, file in [
        (diffusion.read_nominations, named),
        (diffusion.read_nominations, wide.add_prefix("friend").reset_index()),
        (diffusion.read_followup, table),
    ]:
        file = file.rename(columns={"group": "village"})
        with pytest.raises(InputError, match=r'name the class with columns=\{"group"'):
            read(file)
        assert len(read(file, {"group": "village"})) in (len(named), len(table))


def test_a_follow_up_may_be_indexed_by_ids_from_1_to_n(both):
    network, pupils, followup = both[0].waves
    expected = diffusion.calibrate(network, pupils, followup, n_rewirings=0).errors
    for index in (pd.RangeIndex(1, len(pupils) + 1), followup.index.astype(str)):
        fit = diffusion.calibrate(network, pupils, followup.set_axis(index), n_rewirings=0)
        assert fit.errors.equals(expected)
    with pytest.raises(InputError, match="not indexed by the ids"):
        diffusion.calibrate(network, pupils, followup.reset_index(drop=True))
