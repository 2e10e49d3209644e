"""The shapes in which files keep steps: parts of a day, or a column for each day."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from helpers.cascades.data.checking import MAX_DAILY_STEPS
from helpers.tables import Table, looks_like_date

_LONG_RISE = 10  # so many rises without a fall are no accident: one chance in a thousand


def whole_days(table: Table, frame: pd.DataFrame) -> pd.DataFrame:
    """Add up hours or minutes, if most days come in parts that have different times."""
    day = ["person", "date"]
    if not frame.duplicated(day).any():
        return frame
    hour = table.text("hour") if "hour" in table else ""
    parts = frame.assign(time=table.times("date"), hour=hour).drop_duplicates()
    n_times = parts.drop_duplicates([*day, "time", "hour"]).groupby(day).size()
    if (n_times > 1).mean() < 0.5:  # a daily file with a few days twice, which the models judge
        return frame
    change = parts.sort_values("time", kind="stable").groupby(day)["steps"].diff()
    if (change > 0).sum() >= _LONG_RISE and (change < 0).sum() < (change > 0).sum() / _LONG_RISE:
        problem = "the counts rise through each day, like running totals. Keep each day's last row."
        raise table.error("steps", None, problem)
    days = parts.groupby(day, sort=False, as_index=False)["steps"].sum(min_count=1)
    table.note(
        f"Added up {parts['steps'].count():,} counts for parts of a day into {len(days):,} days. "
        f"Blank parts: {parts['steps'].isna().sum():,}. Repeated rows: {len(frame) - len(parts):,}."
    )
    return days


def has_a_column_a_day(header: Sequence[str]) -> bool:
    return sum(map(looks_like_date, header)) >= max(2, len(header) / 2)


def from_a_column_a_day(table: Table) -> pd.DataFrame:
    days = [name for name in table.others if looks_like_date(name)]
    labels = ["person"] if "person" in table else [n for n in table.others if n not in days]
    if len(labels) != 1:
        raise table.error(None, None, 'name the column of ids with columns={"person": ...}.')
    people = table.ids(labels[0])
    return pd.DataFrame(
        {
            "person": people.repeat(len(days)).array,
            "date": np.tile(table.header_dates(days), len(people)),
            "steps": step_counts(table, days),
        }
    )


def step_counts(table: Table, names: list[str]) -> np.ndarray:
    steps = table.number_columns(names)
    values = steps.to_numpy()
    for row, column in np.argwhere((values < 0) | (values > MAX_DAILY_STEPS))[:1]:
        raise table.error(
            names[column],
            steps.index[row],
            f"{values[row, column]:g} steps cannot be a day's count, which is never negative or "
            f"above {MAX_DAILY_STEPS:,}. If it means no count, pass "
            f"missing=[{values[row, column]:g}].",
        )
    # A mean may be fractional, but 8.123 is eight thousand steps written the continental way.
    for row, column in np.argwhere((values % 1 > 0) & (values < MAX_DAILY_STEPS / 1000))[:1]:
        raise table.error(
            names[column],
            steps.index[row],
            f"{values[row, column]:g} is not a whole number of steps. If its mark separates "
            'thousands, name the other mark, with decimal="," or decimal=".".',
        )
    return values.ravel()
