"""Row order, column order and the names of pupils and classes change no result."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from helpers import diffusion


def results(nominations, pupils, followup):
    network, model = diffusion.build_network(nominations, pupils), diffusion.DiffusionModel()
    lists = [
        diffusion.select_targets(model, network, pupils, name) for name in diffusion.STRATEGIES
    ]
    lists += [diffusion.recommend(network, pupils, later, 0.1) for later in (None, followup)]
    numbers = [
        diffusion.compare_strategies(
            model, network, pupils, ["random", "optimal"], [0.1], noise=0.1
        ).set_index("strategy"),
        diffusion.calibrate(network, pupils, followup).errors,
        diffusion.calibrate_as_published(network, pupils, followup).path["error"],
    ]
    return lists, numbers


@pytest.mark.parametrize(("seed", "questions"), [(0, ["friend"]), (1, ["friend", "advice"])])
def test_shuffling_and_renaming(seed, questions):
    rng = np.random.default_rng(seed)
    study = diffusion.synthetic.make_study(3, random_state=seed)
    nominations = study.nominations[study.nominations["question"].isin(questions)]
    ids = study.pupils["pupil"]
    new = dict(zip(ids, rng.permutation(len(ids)).astype(str), strict=True))
    new_class = {"1": "z", "2": "a", "3": "m"}

    def shuffled(table):
        renamed = table.replace({"pupil": new, "nominee": new, "group": new_class})
        return renamed.sample(frac=1, random_state=rng).iloc[:, ::-1]

    lists, numbers = results(nominations, study.pupils, study.followup)
    other_lists, other_numbers = results(
        shuffled(nominations), shuffled(study.pupils), study.followup.rename(new)[::-1]
    )
    for ours, theirs in zip(lists, other_lists, strict=True):
        ours = ours.replace({"pupil": new, "group": new_class})
        ours = ours.sort_values("group", kind="stable", ignore_index=True)
        pd.testing.assert_frame_equal(ours, theirs, check_dtype=False)
    for ours, theirs in zip(numbers, other_numbers, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-9)


def test_inputs_are_never_changed(model):
    study = diffusion.synthetic.make_study(3, random_state=0)
    tables = study.nominations, study.pupils, study.followup
    copies = [table.copy() for table in tables]
    results(*tables)
    assert all(
        a.equals(b) and not a.attrs.get("report") for a, b in zip(tables, copies, strict=True)
    )
    network = diffusion.build_network(study.nominations, study.pupils)
    before = network.copy()
    model.simulate(network, study.pupils)
    diffusion.calibrate(network, study.pupils, study.followup)
    assert nx.utils.graphs_equal(network, before)


def test_n_jobs_changes_nothing(model, network, study):
    def run(n_jobs):
        inputs = network, study.pupils
        gains = diffusion.compare_strategies(
            model, *inputs, fractions=0.1, noise=0.1, n_jobs=n_jobs
        )
        errors = diffusion.calibrate(*inputs, study.followup, n_jobs=n_jobs).errors
        return gains, errors, diffusion.recommend(*inputs, n_jobs=n_jobs)

    assert all(one.equals(two) for one, two in zip(run(1), run(2), strict=True))


def test_a_choice_by_centrality_ignores_the_other_columns(model, network, study):
    bare, full = (
        diffusion.select_targets(model, network, pupils, "degree")
        for pupils in (study.pupils[["pupil", "group"]], study.pupils)
    )
    assert bare.equals(full)
