"""Wrong input is refused by name, by every model."""

import numpy as np
import pandas as pd
import pytest

from helpers import InputError, bayesnet
from helpers.bayesnet import MeanImputation, MultipleImputation, StructuralEM
from helpers.bayesnet.data import checking
from tests.bayesnet import oracles

SURVEY = oracles.chain(gaps=0.1)
MAKERS = [StructuralEM, StructuralEM.as_published, MeanImputation, MultipleImputation]


def with_cell(value, dtype=float):
    survey = SURVEY.astype({"c": dtype})
    survey.loc[7, "c"] = value
    return survey


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tiers": [["a", "b", "z"], ["c", "d", "e"]]}, "tiers names .* survey: 'z'"),
        ({"tiers": [["a", "b", "c"], ["c", "d", "e"]]}, "more than one place for 'c'"),
        ({"tiers": [["a", "b"], ["c", "d"]]}, "in no tier: 'e'"),
        ({"tiers": ["a", "b"]}, "list of lists"),
        ({"roots": "a"}, "roots must be a list"),
        ({"roots": ["z"]}, "roots names .* survey: 'z'"),
        ({"required": ("a", "b")}, "pairs"),
        ({"forbidden": [("a", "z")]}, "forbidden names .* survey: 'z'"),
        ({"required": [("a", "b")], "forbidden": [("a", "b")]}, "also forbidden"),
        ({"required": [("a", "b")], "roots": ["b"]}, "into a root"),
        ({"required": [("a", "a")]}, "loop"),
        ({"required": [("e", "a")], "tiers": [["a", "b"], ["c", "d", "e"]]}, "backwards"),
        ({"required": [("a", "b"), ("b", "c"), ("c", "a")]}, "cycle"),
        ({"required": [("a", "c"), ("b", "c")], "max_parents": 1}, "max_parents"),
        ({"e_step": "firm"}, "e_step"),
        ({"search": "best"}, "search"),
        ({"max_iter": 0}, "max_iter"),
        ({"tol": -1}, "tol"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(InputError, match=message):
        StructuralEM(**settings).fit(SURVEY)


@pytest.mark.parametrize("make", MAKERS)
@pytest.mark.parametrize(
    ("survey", "message"),
    [
        (with_cell("refused", object), "'c', row 7: 'refused' is not a number"),
        (with_cell(np.inf), "'c', row 7: inf is infinite"),
        (with_cell(1e200), "'c'.*Rescale"),
        (SURVEY.assign(c=np.nan), "'c': it is empty"),
        (SURVEY.assign(c=None), "'c': it is empty"),
        (SURVEY.assign(c=0.1), "'c': it is constant"),
        (SURVEY.assign(c="yes"), "'c': it is constant"),
        (SURVEY.assign(f=SURVEY["a"]), "exact function of '[af]'"),
        (SURVEY.assign(f=SURVEY["a"] - 2 * SURVEY["e"]), "exact function of '[aef]', '[aef]',"),
        (SURVEY.assign(f=(SURVEY["a"] + SURVEY["e"]).round(2)), "exact function"),
        (bayesnet.discretise(SURVEY.assign(f=SURVEY["a"])), "exact function of '[af]'"),
        (SURVEY.assign(id=range(400)), "'id': this is an id"),
        (SURVEY.assign(who=[f"P{k}" for k in range(400)]), "'who'.*make it the index"),
        (SURVEY.assign(day=pd.date_range("2020", periods=400)), "'day'"),
        (SURVEY[:12], "too few rows"),
        (SURVEY[:0], "too few rows"),
        (SURVEY[["a"]], "two columns"),
        (SURVEY[["a", "a", "b"]], "more than one column 'a'"),
        (SURVEY.to_numpy(), "must be a pandas DataFrame"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_surveys(make, survey, message):
    with pytest.raises(InputError, match=message):
        make().fit(survey)


@pytest.mark.parametrize("make", MAKERS)
def test_a_total_is_found_when_no_row_is_complete(make):
    study = bayesnet.synthetic.make_study(random_state=0)
    survey = study.survey.assign(total=study.survey["pros_T1"] + study.survey["habit_T2"])
    survey.iloc[::2, 3] = survey.iloc[1::2, 4] = np.nan
    with pytest.raises(InputError, match="exact function"):
        make([*study.tiers, ["total"]]).fit(survey)


def test_the_bootstrap_refuses_a_copy_too():
    with pytest.raises(InputError, match="exact function"):
        bayesnet.bootstrap_arcs(StructuralEM(), SURVEY.assign(f=SURVEY["a"]), 2)


def test_a_later_category_beside_scores_names_discretise():
    with pytest.raises(InputError, match=r"'arm'.*discretise"):
        StructuralEM([["before"], ["arm", "after"]]).fit(oracles.trial())


def test_a_required_arc_that_cannot_be_estimated():
    survey = SURVEY.copy()
    survey.loc[200:, "a"] = survey.loc[:199, "b"] = np.nan
    with pytest.raises(InputError, match="rows in common"):
        StructuralEM(required=[("a", "b")]).fit(survey)


def test_new_rows_are_checked_too():
    survey = oracles.trial()
    model = StructuralEM().fit(survey)
    for rows, message in [
        (survey.assign(arm="sham"), "not met the level 'sham'"),
        (survey.drop(columns="after"), "no column 'after'"),
        (survey[:0], "no rows"),
    ]:
        with pytest.raises(InputError, match=message):
            model.score(rows)


def test_a_missing_value_code_is_not_fitted_in_silence():
    with pytest.warns(UserWarning, match="99 looks like a code"):
        StructuralEM().fit(with_cell(99))


def test_size_is_refused_before_any_work():
    with pytest.raises(InputError, match="limit"):
        StructuralEM().fit(pd.DataFrame(np.zeros((1, checking.MAX_VARIABLES + 1))))
