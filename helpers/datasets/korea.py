"""The Korean family planning study: who talked to whom in 25 villages, and who adopted when."""

from dataclasses import dataclass

import pandas as pd
import rdata

from helpers.datasets.sources import fetch

#: The questions behind the columns ``net11`` to ``net85``, in order. The short names are ours.
QUESTIONS = (
    "talks about family planning",
    "meets most",
    "advice on family planning",
    "informed about family planning",
    "advice on abortion",
    "advice on health",
    "advice on purchases",
    "advice on education",
)
_NOMINEES_PER_QUESTION = 5
#: The file counts the years from 1 (1964) to 10 (1973), and gives 11 for never.
_YEAR_ZERO, _NEVER = 1963, 11


@dataclass(frozen=True)
class Korea:
    """The study in the tables of :mod:`helpers.diffusion`. An id is ``"<village>-<number>"``."""

    #: ``pupil`` (the id), ``group`` (the village), ``number``, and the year ``adopted``.
    women: pd.DataFrame
    #: ``pupil``, ``nominee``, ``question``. Some nominees were not interviewed.
    nominations: pd.DataFrame


def load_korea() -> Korea:
    """Load whom 1,047 women in 25 villages named in 1973, and when each took up family planning.

    Reported by Rogers and Kincaid (1981), and distributed with the R package netdiffuseR under
    the MIT licence. Downloaded on first use.

    Returns
    -------
    Korea
        ``adopted`` runs from 1964 to 1973, as recalled in 1973. It is missing for a woman who
        had not adopted by then.

    Examples
    --------
    >>> from helpers import datasets
    >>> datasets.load_korea().women["group"].nunique()
    25
    """
    survey = rdata.read_rda(fetch("korea/kfamily.rdata"), default_encoding="latin1")["kfamily"]
    survey = survey.reset_index(drop=True)
    village, number = survey["village"].astype(int), survey["id"].astype(int)

    def ids(numbers: pd.Series) -> pd.Series:
        """Numbers start again in each village, and 0 stands for nobody."""
        numbers = numbers.fillna(0).astype(int)
        return (village.astype(str) + "-" + numbers.astype(str)).where(numbers > 0)

    years = survey["toa"].astype(float)
    women = pd.DataFrame({"pupil": ids(number), "group": village.astype(str), "number": number})
    women["adopted"] = _YEAR_ZERO + years.where(years != _NEVER)
    slots = [
        women[["pupil"]].assign(nominee=ids(survey[f"net{asked}{slot + 1}"]), question=question)
        for asked, question in enumerate(QUESTIONS, start=1)
        for slot in range(_NOMINEES_PER_QUESTION)
    ]
    return Korea(women, pd.concat(slots).dropna().sort_index(kind="stable", ignore_index=True))
