"""A researcher's survey file, long or wide, as one row per person."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import pandas as pd

from helpers import checks
from helpers.bayesnet.data._answers import read_answers
from helpers.bayesnet.data.checking import MAX_VARIABLES
from helpers.bayesnet.data.waves import to_wide
from helpers.errors import InputError
from helpers.reports import report
from helpers.tables import MISSING_WORDS, ReadOptions, Source, Table, as_text, open_table

# REDCap's own columns and event names, in its raw export and in its export of labels.
_REPEAT_FORM = ["redcap_repeat_instrument", "Repeat Instrument"]
_REPEAT_NUMBER = ["redcap_repeat_instance", "Repeat Instance"]
_EVENT_AND_ARM = r"^(?P<event>.+?)(?:_arm_(?=\d+$)| +\(Arm \d+: (?=.+\)$))(?P<arm>.+?)\)?$"
# What Qualtrics records about every response, some of which identifies the person.
_QUALTRICS = [
    *["StartDate", "EndDate", "RecordedDate", "Status", "Progress", "Finished", "ResponseId"],
    *["Duration (in seconds)", "DistributionChannel", "UserLanguage", "ExternalReference"],
    *["RecipientLastName", "RecipientFirstName", "RecipientEmail", "IPAddress"],
    *["LocationLatitude", "LocationLongitude"],
]
_ROW_NAMES = "column 1"  # what a table calls the unheaded column that R and pandas write first


def read_survey(
    path: Source,
    id: str | None = "id",
    wave: str | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    variables: Sequence[str] | None = None,
    categories: Sequence[str] = (),
    codes: Mapping[str, Any] | None = None,
    waves: Sequence | None = None,
    **options: Unpack[ReadOptions],
) -> pd.DataFrame:
    """Read a survey as one row per person.

    Exports of Qualtrics and REDCap are read as they come. Qualtrics' own columns, such as
    ``IPAddress``, are left out unless ``variables`` names them. The rows of REDCap's repeating
    forms are left out, and its events are parted into the wave and a column ``arm``.

    Parameters
    ----------
    path : path or DataFrame
        A CSV, TSV, Excel, SPSS, Stata, R or Parquet file, or a table that you have loaded.
    id : str or None
        The column that says who answered. With None, each row is a person.
    wave : str, optional
        For a file with one row per visit, the column that says when. See :func:`to_wide`.
    columns : dict, optional
        New names for the file's columns, as ``{"our name": "their name"}``.
    variables : list of str, optional
        The columns to read, if not all. For a long file, name them without a wave.
    categories : list of str
        Columns whose numbers are only labels, such as marital status. They take their SPSS or
        Stata labels, as does any column with a label such as "control" or "placebo". A factor in
        R, or a category in a DataFrame, is a category already.
    codes : dict, optional
        Scores for answers in words, such as ``{"Disagree": 1, "Agree": 2, "Don't know": None}``.
        They apply to every column that uses one of the words, whatever its case, and another word
        there is refused. To score chosen columns, give ``{"column": {"Disagree": 1, ...}}``.
    waves : list, optional
        The waves, earliest first, where their labels do not show the order.
    **options
        ``where``, ``sheet``, ``missing`` and the rest of `helpers.tables.ReadOptions`.

    Returns
    -------
    DataFrame
        A column for each question at each wave, indexed by id, with NaN for a missing answer.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import bayesnet
    >>> long = pd.DataFrame({"id": ["a", "a", "b"], "wave": [0, 6, 0], "fit": ["no", "yes", "no"]})
    >>> bayesnet.read_survey(long, wave="wave", codes={"no": 0, "yes": 1}).to_dict("list")
    {'fit_0': [0.0, 0.0], 'fit_6': [1.0, nan]}
    """
    for setting, names in {
        "variables": variables,
        "categories": categories,
        "waves": waves,
    }.items():
        if isinstance(names, str):
            raise InputError(f"{setting} must be a list, such as [{names!r}].")
    if wave and not id:
        raise InputError("wave= needs id=, the column that says whose visit each row is.")
    keys = [key for key in (id, wave) if key]
    named = dict.fromkeys([*(variables or ()), *(columns or ()), *categories])
    needed = [*keys, *named]
    table = open_table(path, [needed or any], columns, **options)
    for form in set(_REPEAT_FORM) & set(table.others):
        table.drop(table.text(form, MISSING_WORDS).notna(), "belong to a repeating form")
    bookkeeping = [_ROW_NAMES, "Unnamed: 0", *_REPEAT_FORM, *_REPEAT_NUMBER]
    bookkeeping += _QUALTRICS if "RecordedDate" in table else []
    if left_out := [name for name in table.others if variables is not None or name in bookkeeping]:
        table.note(f"Left out these columns, which variables= can name: {checks.some(left_out)}.")
    wanted = [name for name in [*named, *table.others] if name not in [*keys, *left_out]]
    checks.require_size("columns", len(wanted), 4 * MAX_VARIABLES)
    if not wanted:
        raise table.error(None, None, "there is no column of answers besides the id.")
    answers = read_answers(table, wanted, categories, codes or {})
    if id or _ROW_NAMES in table:
        people = table.ids(id or _ROW_NAMES).rename(id or "id")
    else:
        people = pd.Series(range(1, len(answers) + 1), answers.index, name="id").astype(str)
    if id and wave:
        survey = _by_wave(table, pd.concat([people, answers], axis=1), id, wave, waves)
    else:
        table.refuse(
            id,
            again := people.duplicated(),
            f"{people[again.idxmax()]!r} appears again. If the file has one row per visit, "
            "name the column of waves with wave=; otherwise keep one row.",
        )
        survey = answers.set_axis(pd.Index(people))
    n_missing = int(survey.isna().to_numpy().sum())
    table.note(f"{len(survey):,} people, {survey.shape[1]} variables, {n_missing:,} missing cells.")
    return table.finish(survey)


def _by_wave(
    table: Table, long: pd.DataFrame, id: str, wave: str, waves: Sequence | None
) -> pd.DataFrame:
    """One row per person, with the waves in the order that the file or ``waves`` gives."""
    long[wave] = labels = table.ids(wave)
    parts = pd.Index(labels.unique()).to_series().str.extract(_EVENT_AND_ARM)
    arm = labels.map(parts["arm"])
    # Where people pass from one REDCap arm to the next, the arms are stages and not treatments.
    if arm.notna().all() and arm.groupby(long[id]).nunique().max() == 1:
        long[wave] = labels.map(parts["event"])
        waves = waves and list(dict.fromkeys(parts["event"].get(name, name) for name in waves))
        if arm.nunique() > 1:
            long.insert(1, "redcap_arm" if "arm" in long else "arm", arm.astype("category"))
    known, stored = table.value_labels(wave), table.dtype(wave)
    order = (
        stored.categories if getattr(stored, "ordered", False) else map(known.get, sorted(known))
    )
    if long[wave].isin(order := as_text(pd.Series(list(order))).unique()).all():
        long[wave] = pd.Categorical(long[wave], order, ordered=True)
    checks.require_unique(long, [id, wave], table.source)
    survey = to_wide(long, id, wave, waves)
    for line in report(survey):
        table.note(line)
    return survey
