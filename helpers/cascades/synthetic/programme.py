"""A programme in which every message adds a known number of steps."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from helpers import checks
from helpers.cascades.data.checking import Floats
from helpers.cascades.synthetic import _draws
from helpers.cascades.synthetic.study import require_design
from helpers.repeat import Seed, generator


def make_programme(
    effect: float | Mapping[int, float] = 400,
    *,
    n_people: int = 200,
    n_days: int = 120,
    n_messages: int = 7_000,
    confounders: Collection[str] = (),
    circumstances: Floats | float = 0.0,
    spread: float = 2_500,
    random_state: Seed = 0,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Simulate a programme in which every message adds a known number of steps.

    People walk about 8,000 steps a day, and a tenth of their days have no count.

    Parameters
    ----------
    effect : float or dict
        The steps that a message adds to the next day, or a dict of those by lag.
    n_people, n_days : int
    n_messages : int
        The expected number. Without confounders they come at random.
    confounders : collection of str
        "drift": keenness comes and goes over weeks, and the keen walk more and get more messages.
        "coach": messages are four times as likely after a low day. "congratulations": they are
        four times as likely on a good day.
    circumstances : people x days array
        A confounder of your own. Each unit adds 1,500 steps and doubles the rate of messages, as
        one standard deviation of keenness does.
    spread : float
        The standard deviation of one person's daily steps.
    random_state : int, Generator or None

    Returns
    -------
    messages, steps : pandas.DataFrame

    Examples
    --------
    >>> from helpers import cascades
    >>> messages, steps = cascades.synthetic.make_programme(n_people=20, n_days=30)
    >>> steps["person"].nunique(), steps["date"].nunique()
    (20, 30)
    """
    require_design(n_people, n_days, n_messages, confounders, ["drift", "coach"])
    checks.require_between("spread", spread, 1, 20_000)
    rng, shape = generator(random_state), (n_people, n_days)
    keenness = ("drift" in confounders) * _draws.wander(shape, 0.95, rng) + circumstances
    swing = 1500 * keenness + spread * _draws.wander(shape, 0.3, rng)
    rate = 2**keenness * rng.lognormal(0, 0.5, (n_people, 1))
    rate[:, 1:] *= np.where(("coach" in confounders) & (swing[:, :-1] < -spread / 2), 4, 1)
    rate *= np.where(("congratulations" in confounders) & (swing > spread / 2), 4, 1)
    count = rng.poisson(n_messages * rate / rate.sum())
    for lag, added in effect.items() if isinstance(effect, Mapping) else [(1, effect)]:
        swing[:, lag:] += added * count[:, : n_days - lag]
    walked = (rng.normal(8000, 1500, (n_people, 1)) + swing).clip(100).round()

    dates = pd.date_range("2024-03-04", periods=n_days, unit="s")
    receiver, day = np.divmod(np.repeat(np.arange(count.size), count.ravel()), n_days)
    sender = (receiver + rng.integers(1, 6, len(day))) % n_people
    time = dates[day] + _draws.clock(len(day), rng)
    walker, worn = np.nonzero(rng.random(shape) >= 0.1)
    return (
        pd.DataFrame({"sender": sender, "receiver": receiver, "time": time}),
        pd.DataFrame({"person": walker, "date": dates[worn], "steps": walked[walker, worn]}),
    )
