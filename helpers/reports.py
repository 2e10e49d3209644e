"""What a call read, left out and why, in a few lines that a notebook shows."""

from collections.abc import Iterable, Mapping
from typing import Any

from helpers.errors import InputError


class Report(list[str]):
    """Lines of plain text, shown one under the other."""

    def __repr__(self) -> str:
        return "\n".join(self)


def attach_report[Carrier](result: Carrier, lines: Iterable[str]) -> Carrier:
    """Keep ``lines`` with a pandas object or a networkx graph, and return that object."""
    _notes_of(result)["report"] = list(lines)
    return result


def counted(counts: Mapping[str, int]) -> list[str]:
    """A line of a report for each count that is not zero."""
    return [f"{what[0].upper()}{what[1:]}: {count:,}." for what, count in counts.items() if count]


def report(*results: object) -> Report:
    """Say what was read or used to make each result, and what was left out and why.

    Examples
    --------
    >>> from helpers import cascades, datasets, report
    >>> steps = cascades.read_steps(datasets.example_path("1_propagation/steps.csv"))
    >>> report(steps)[0].startswith("steps.csv: read")
    True
    """
    lines = Report()
    for result in results:
        found = _notes_of(result).get("report", _notes_of(result).get("report_"))
        if found is None:
            raise InputError(
                f"This {type(result).__name__} carries no report. "
                "Ask for the report of a table as a reader returned it, before you change it."
            )
        lines.extend(found)
    return lines


def _notes_of(result: Any) -> dict[str, Any]:
    for place in ("attrs", "graph"):
        if isinstance(notes := getattr(result, place, None), dict):
            return notes
    return getattr(result, "__dict__", {})
