"""The options that every reader takes."""

import encodings
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict
from zoneinfo import available_timezones

from pandas.api.types import is_list_like

from helpers import checks
from helpers.errors import InputError

type Codes = float | str | Sequence[float | str]


class ReadOptions(TypedDict, total=False):
    """The options that every ``read_*`` function takes.

    Parameters
    ----------
    where : dict
        The rows to read, by your name for a column, such as ``{"Year": 2019}`` or
        ``{"Site": ["Leeds", "York"]}``.
    sheet : str
        The sheet of a workbook, or the object in an R file, where several fit.
    missing : list or dict
        Codes that mean "no value", such as ``[99, -9]``; or a list per column, such as
        ``{"age": [999], "score": []}``. An empty list says that every value is a measurement.
    dayfirst : bool
        Whether 3/4/2020 is the third of April, where no row settles it.
    decimal : "." or ","
        The decimal mark, where no cell settles whether 1.234 is above a thousand.
    encoding : str
        The text's encoding, if it is not Unicode or Western European.
    timezone : str
        Where the study's days begin, such as ``"Europe/London"``, which Unix times,
        times in UTC and times from several zones need.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import cascades
    >>> diary = pd.DataFrame({"id": ["ann", "bo"], "date": "3/4/2024", "steps": [8100, 6200]})
    >>> cascades.read_steps(diary, where={"id": "ann"}, dayfirst=True)
      person       date   steps
    0    ann 2024-04-03  8100.0
    """

    where: Mapping[str, Any]
    sheet: str
    missing: Codes | Mapping[str, Codes]
    dayfirst: bool
    decimal: str
    encoding: str
    timezone: str


def check_options(options: ReadOptions) -> None:
    for option in options:
        checks.require_choice("A reader's option", option, ReadOptions.__annotations__)
    checks.require_choice("decimal", options.get("decimal"), [".", ",", None])
    checks.require_choice("dayfirst", options.get("dayfirst"), [True, False, None])
    if not isinstance(options.get("where") or {}, Mapping):
        raise InputError('where= takes a column and its value, as in where={"Year": 2019}.')
    if (name := options.get("encoding")) and not encodings.search_function(str(name).lower()):
        raise InputError(f'encoding={name!r} does not exist. Name one like "cp1250" or "utf-16".')
    if (zone := options.get("timezone")) and zone not in available_timezones():
        raise InputError(f'{zone!r} is not a time zone. Name one like "Europe/London".')


def listed(values: Any) -> list[Any]:
    return list(values) if is_list_like(values) else [values]
