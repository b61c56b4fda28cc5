"""Numba's compiler, with its results kept on disk."""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType
from typing import Any, overload

import numpy as np
from numba import njit
from numba.core.caching import FunctionCache


@overload
def kernel[F: Callable](function: F, /, **options: Any) -> F: ...
@overload
def kernel[F: Callable](**options: Any) -> Callable[[F], F]: ...
def kernel(function: Callable | None = None, /, **options: Any) -> Callable:
    """As `njit(cache=True)`, but never stale, and it imports where nothing can be written."""
    if function is None:
        return partial(kernel, **options)
    compiled = njit(**options)(function)
    with suppress(RuntimeError):
        compiled._cache = _Cache(function)
    return compiled


_REORDERING = {"contract", "arcp", "reassoc", "nsz"}
scalar_kernel = kernel(fastmath=_REORDERING, error_model="numpy", _nrt=False, forceinline=True)
"""For inner loops that allocate nothing: counting references would cost more than their sums."""
fast_kernel = kernel(fastmath=_REORDERING, error_model="numpy")
"""Sums may be reordered, and a division by zero is not checked for."""


class _Cache(FunctionCache):
    """Numba watches a function's own file. This also watches all that gets compiled into it."""

    def _index_key(self, signature: Any, codegen: Any) -> tuple:
        facts = repr(list(_compiled_in((self._py_func, *signature), set())))
        return *super()._index_key(signature, codegen), hashlib.sha256(facts.encode()).hexdigest()


def _compiled_in(value: Any, visited: set[FunctionType]) -> Iterator[object]:
    """Yield the code, constants and record layouts that `value` reaches."""
    parts: list[Any] = []
    if hasattr(value, "py_func"):
        parts = [value.py_func, *value.targetoptions.items()]
    elif isinstance(value, FunctionType) and value not in visited:
        visited.add(value)
        parts = [value.__code__, value.__defaults__]
        parts += map(value.__globals__.get, _names(value.__code__))
    elif isinstance(value, CodeType):
        parts = [value.co_code, value.co_names, *value.co_consts]
    elif hasattr(value, "instance_class"):  # Numba's type for a named tuple.
        parts = [value.fields, *getattr(value, "types", ())]
    elif inspect.isclass(value) and issubclass(value, tuple):
        parts = [getattr(value, "_fields", ()), *getattr(value, "_field_defaults", {}).values()]
    elif isinstance(value, tuple):
        parts = list(value)
    elif isinstance(value, set | frozenset):
        parts = sorted(value, key=repr)
    elif isinstance(value, np.ndarray | np.generic):
        yield value.shape, value.dtype.str, value.tobytes()
    elif isinstance(value, int | float | complex | str | bytes):
        yield value
    for part in parts:
        yield from _compiled_in(part, visited)


def _names(code: CodeType) -> list[str]:
    inner = (_names(part) for part in code.co_consts if isinstance(part, CodeType))
    return [*code.co_names, *(name for names in inner for name in names)]


@kernel
def grown(values: np.ndarray, size: int) -> np.ndarray:
    """Return a copy with room for twice `size` values, for kernels that list what they find."""
    more = np.empty(2 * size, values.dtype)
    for place, value in enumerate(values):
        more[place] = value
    return more
