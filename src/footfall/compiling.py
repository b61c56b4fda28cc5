"""Numba's compiler, with its results kept on disk."""

from collections.abc import Callable
from functools import partial
from typing import Any

from numba import njit


def kernel(function: Callable | None = None, **options: Any) -> Any:
    """As `njit(cache=True)`, which alone would refuse to import where nothing can be written."""
    if function is None:
        return partial(kernel, **options)
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:
        return njit(**options)(function)
