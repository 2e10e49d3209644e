"""How this chapter's loops are compiled. They allocate nothing: their callers hand them arrays."""

from typing import Any

from numba import njit

# Counting references to arrays, and wrappers that nobody calls, would double the first call's
# wait. numba documents _nrt, underscore and all, under register_jitable.
_LEAN: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}

kernel = njit(cache=True, **_LEAN)
_INNER: dict[str, Any] = _LEAN | {"no_cpython_wrapper": True}
inner_loop = njit(**_INNER)  # only for a kernel in the same file
