"""What a call read, left out and why, in a few lines that a notebook shows."""

from collections.abc import Iterable, Mapping, Sized
from typing import Any

from helpers.errors import InputError


class Report(list[str]):
    """Lines of plain text, shown one under the other."""

    def __repr__(self) -> str:
        return "\n".join(self)


def attach_report[Carrier](result: Carrier, lines: Iterable[str]) -> Carrier:
    """Keep ``lines`` with a pandas object or a networkx graph, and return that object."""
    _notes_of(result).update(report=list(lines), reported_size=_size(result))
    return result


def counted(counts: Mapping[str, int]) -> list[str]:
    """A line of a report for each count that is not zero."""
    return [f"{what[0].upper()}{what[1:]}: {count:,}." for what, count in counts.items() if count]


def report(*results: object) -> Report:
    """Say what was read or used to make each result, and what was left out and why.

    Parameters
    ----------
    *results
        Tables as a reader returned them, networks, fitted models or their results.

    Returns
    -------
    list of str
        The lines, which a notebook shows one under the other. If a table has lost or gained rows
        since, the first line says so.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import cascades, report
    >>> report(cascades.read_friendships(pd.DataFrame({"id": [1, 2], "friend": [2, None]})))
    The DataFrame: read 2 rows.
    Left out 1 rows that name no friend (row 2).
    """
    lines = Report()
    for result in results:
        notes = _notes_of(result)
        if (found := notes.get("report", notes.get("report_"))) is None:
            raise InputError(
                f"This {type(result).__name__} carries no report. "
                "Ask for the report of a table as a reader returned it, before you change it."
            )
        if (now := _size(result)) != (then := notes.get("reported_size", now)):
            lines.append(
                f"This {type(result).__name__} was changed, from {then:,} to {now:,} rows or "
                "nodes. What follows describes it before that change."
            )
        lines.extend(found)
    return lines


def _size(result: object) -> int:
    return len(result) if isinstance(result, Sized) else 0


def _notes_of(result: Any) -> dict[str, Any]:
    places = (getattr(result, place, None) for place in ("attrs", "graph", "__dict__"))
    return next((notes for notes in places if isinstance(notes, dict)), {})
