"""How every kernel is compiled."""

from collections.abc import Callable
from typing import Any

import numba

# Everything in fastmath but the promise of no NaN and no infinity: both carry meaning here.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"nsz", "arcp", "contract", "reassoc"},
}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, and keep the machine code wherever a folder can be written."""
    try:
        compiled: Any = numba.njit(cache=True, **_OPTIONS)(function)
        compiled._cache._impl.locator.ensure_cache_path()
    except (RuntimeError, OSError):
        compiled = numba.njit(**_OPTIONS)(function)
    return compiled


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A small helper of kernels, which costs no call."""
    return numba.njit(forceinline=True, **_OPTIONS)(function)
