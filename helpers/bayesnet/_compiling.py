"""How the kernels are compiled. They allocate nothing: their callers hand them scratch arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import cfunc, njit, typeof, void

# A literal argument is passed as np.int64, or numba would compile the function once more for it.
Whole = int | np.int64

# Counting references to the arrays would cost more than the loops' work. numba documents _nrt,
# underscore and all, under register_jitable.
_NO_COUNTING: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
# Every wrapper that nobody calls adds to the first call's wait.
_FOR_PYTHON: dict[str, Any] = _NO_COUNTING | {"no_cfunc_wrapper": True}
_FOR_KERNELS: dict[str, Any] = _FOR_PYTHON | {"no_cpython_wrapper": True}

entry_point = njit(cache=True, **_FOR_PYTHON)
inner_loop = njit(**_FOR_KERNELS)
inlined = njit(forceinline=True, **_FOR_KERNELS)


def callback(kernel: Callable[..., None], *like: object) -> Any:
    """Compile a kernel for arguments ``like`` these, to be handed to another as a pointer.

    A direct call would compile it again inside every caller, whose cache would miss its edits.
    """
    return cfunc(void(*map(typeof, like)), cache=True, **_NO_COUNTING)(kernel)
