"""Names that a reader can use, for lifestyles and for clusters of categories."""

import pandas as pd


def name_by_largest(weights: pd.DataFrame) -> list[str]:
    """Name each row after its two heaviest columns, numbering any name that would repeat."""
    alphabetical = weights.rename(columns=str).sort_index(axis=1).round(9)
    names = pd.Series(
        ", ".join(row[row > 0].nlargest(2).index) for _, row in alphabetical.iterrows()
    )
    uses = names.groupby(names).cumcount() + 1
    return [name if use == 1 else f"{name} ({use})" for name, use in zip(names, uses, strict=True)]
