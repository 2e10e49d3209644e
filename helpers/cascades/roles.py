"""The paper's three roles, read from the influence between groups."""

import numpy as np
import pandas as pd

ROLES = ("influencer", "influenced", "non-influenced")


def assign_roles(influence: pd.DataFrame, threshold: float = 0.25) -> pd.Series:
    """Name each group's role from its strong arcs, those above `threshold` (Figure 6).

    An *influencer* has a strong arc to another group, stronger than any that it receives from
    another. Any other group that receives a strong arc, even from itself, is *influenced*. The
    rest are *non-influenced*.

    Parameters
    ----------
    influence : pandas.DataFrame
        Senders in rows and receivers in columns, missing where no exposure was seen.
    threshold : float

    Returns
    -------
    pandas.Series
        The role of each group.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import cascades
    >>> cascades.assign_roles(pd.DataFrame([[0.1, 0.7, 0], [0, 0.2, 0], [0, 0, 0]])).tolist()
    ['influencer', 'influenced', 'non-influenced']
    """
    # Rounded, so that two arcs of equal strength are equal on every processor.
    values = np.nan_to_num(influence.to_numpy(dtype=float)).round(9)
    between = values * (1 - np.eye(len(values)))
    leads = between.max(axis=1) > np.maximum(threshold, between.max(axis=0))
    follows = values.max(axis=0) > threshold
    role = np.select([leads, follows], ROLES[:2], ROLES[2])
    return pd.Series(role, index=influence.index.rename("block"), name="role")
