"""What the kernels rely on, checked before they run."""

import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from footfall.errors import SolverError

MOST_NODES = 2**31 - 4
INTEGER_INFINITY = 2**61


def as_numbers(name: str, values: ArrayLike) -> np.ndarray:
    try:
        array = np.asarray(values)
    except ValueError:
        raise SolverError(f"{name} is not a rectangular array") from None
    if array.dtype.kind not in "biuf":
        raise SolverError(f"{name} must hold real numbers of at most 64 bits, not {array.dtype}")
    return array


def common_type(*costs: np.ndarray) -> type[np.generic]:
    """Integers stay integers, so that their optimum is exact."""
    whole = all(array.dtype.kind != "f" or not array.size for array in costs)
    return np.int64 if whole else np.float64


def spread(name: str, array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    try:
        return array if array.shape == shape else np.broadcast_to(array, shape)
    except ValueError:
        raise SolverError(f"{name} has shape {array.shape}, which does not fit {shape}") from None


def packed(array: np.ndarray, kind: type[np.generic]) -> np.ndarray:
    """Give every array of a type the same layout, so that the kernels compile once for it."""
    return np.require(array, kind, ["C", "A", "W", "E"])


def least_cost(name: str, costs: np.ndarray, kind: type[np.generic], nodes: int) -> Any:
    """Return the least of the costs and 0, refusing costs that cannot be added up."""
    if nodes > MOST_NODES:
        raise SolverError(f"{nodes:,} nodes are more than the limit of {MOST_NODES:,}")
    least = costs.min(initial=0)
    if np.isnan(least):
        where = np.argwhere(np.isnan(np.atleast_1d(costs)))[0].tolist()
        raise SolverError(f"{name}{where} is NaN; an infinite cost is the way to forbid a choice")
    if float(least) < -1e290:
        raise SolverError(f"{name} holds {least}, so there is no least cost")
    if kind is np.int64:
        largest = max(-int(least), int(costs.max(initial=0)))
        if largest * (2 * nodes + 1) > INTEGER_INFINITY // 8:
            raise SolverError(f"{name} is too large to add up in 64-bit integers; use floats")
    return kind(least)


def indices(name: str, values: ArrayLike, count: int, things: str = "nodes") -> np.ndarray:
    array = as_numbers(name, values)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise SolverError(f"{name} must be a one-dimensional array of integers")
    if len(array) and (array.min() < 0 or array.max() >= count):
        place = np.argmax((array < 0) | (array >= count))
        raise SolverError(f"{name}[{place}] is {array[place]}, out of range for {count} {things}")
    return array


def whole_number(name: str, value: Any) -> int:
    try:
        if (number := operator.index(value)) >= 0:
            return number
    except TypeError:
        pass
    raise SolverError(f"{name} must be a whole number, 0 or more, not {value!r}")
