"""The one way that work is repeated: a seed per task, joblib and a progress bar."""

import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache, partial

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from helpers import checks
from helpers.errors import InputError

Seed = int | np.random.Generator | None


def repeat[Item, Result](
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
    if n_jobs is not None and (not isinstance(n_jobs, int | np.integer) or n_jobs == 0):
        raise InputError(f"n_jobs must be a number of processes, or -1 for all, not {n_jobs!r}.")
    items = list(items)
    generators = generator(random_state).spawn(len(items))
    # Workers get large arrays copy-on-write: numba would compile again for read-only ones.
    parallel = Parallel(n_jobs=n_jobs, return_as="generator", mmap_mode="c")
    run = delayed(partial(_run, in_worker=effective_n_jobs(n_jobs) > 1))
    bar = tqdm(total=len(items), desc=label, delay=2, leave=False, **_silence(label))
    # Tasks on threads share this process's limit, so it must outlast them all.
    with bar, _one_thread():
        results = []
        for result in parallel(run(task, *pair) for pair in zip(items, generators, strict=True)):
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


def _run[Item, Result](
    task: Callable[[Item, np.random.Generator], Result],
    item: Item,
    rng: np.random.Generator,
    in_worker: bool,
) -> Result:
    # On Dask, joblib would hand a task's own repeats to the cluster, which is already full.
    with _one_thread(), parallel_config(backend="sequential") if in_worker else nullcontext():
        return task(item, rng)


def _one_thread() -> AbstractContextManager:
    return _thread_pools(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """Finding the BLAS libraries takes milliseconds, so look again only after an import."""
    return ThreadpoolController()
