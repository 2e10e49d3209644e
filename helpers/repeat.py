"""The one way that work is repeated: a seed per task, joblib and a progress bar."""

import sys
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import TypeVar

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from helpers import checks

Item = TypeVar("Item")
Result = TypeVar("Result")
Seed = int | np.random.Generator | None


def repeat(
    task: Callable[[Item, np.random.Generator], Result],
    items: Iterable[Item],
    *,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    label: str | None = None,
) -> list[Result]:
    """Call ``task(item, rng)`` for every item, and return the results in order.

    Each task has its own spawned generator and one BLAS thread, so the results do not depend
    on ``n_jobs`` or on joblib's backend. Work with a ``label`` shows a progress bar once it has
    taken two seconds.

    Examples
    --------
    >>> repeat(lambda size, rng: len(rng.normal(size=size)), [2, 3], random_state=0)
    [2, 3]
    """
    items = list(items)
    generators = generator(random_state).spawn(len(items))
    with tqdm(total=len(items), desc=label, delay=2, leave=False, **_silence(label)) as bar:
        results = []
        for result in Parallel(n_jobs=n_jobs, return_as="generator")(
            delayed(_run)(task, item, rng) for item, rng in zip(items, generators, strict=True)
        ):
            results.append(result)
            bar.update()
    return results


def whole_seed(random_state: Seed) -> int:
    """A seed as an integer, for a library that takes no generator, or to use more than once."""
    rng = generator(random_state)
    return int(random_state if isinstance(random_state, int | np.integer) else rng.integers(2**31))


def generator(random_state: Seed) -> np.random.Generator:
    """NumPy's generator for a user's ``random_state``."""
    if not isinstance(random_state, np.random.Generator | None):
        checks.require_whole("random_state", random_state, 0, 2**32 - 1)
    return np.random.default_rng(random_state)


def _silence(label: str | None) -> dict[str, bool]:
    # Passing disable=False would override the user's TQDM_DISABLE.
    return {} if label else {"disable": True}


def _run(
    task: Callable[[Item, np.random.Generator], Result], item: Item, rng: np.random.Generator
) -> Result:
    with _thread_pools(len(sys.modules)).limit(limits=1):
        return task(item, rng)


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """Finding the BLAS libraries takes milliseconds, so look again only after an import."""
    return ThreadpoolController()
