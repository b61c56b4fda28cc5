"""The heaviest matching among sparse pairs, for every frame of a sequence at once."""

from itertools import pairwise

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

UNMATCHED = 1e6
"""A distance that no chain of rematches can add up to."""
_GREEDY_ROUNDS = 4
_BLOCK = 128
"""Pairs that are worth one call of the dense solver."""


def heaviest(one: np.ndarray, other: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Return the pairs of most total `weight`, all above 0, that share no `one` and no `other`.

    >>> heaviest(np.array([0, 0, 1]), np.array([0, 1, 0]), np.array([3.0, 2.0, 2.0])).tolist()
    [1, 2]
    """
    taken, left = np.zeros(len(one), bool), np.arange(len(one))
    for _ in range(_GREEDY_ROUNDS):
        # A pair that outweighs all its rivals together is in the best matching.
        rows, columns, own = one[left], other[left], weight[left]
        in_row, in_column = np.bincount(rows, own), np.bincount(columns, own)
        sure = 2.999999 * own > in_row[rows] + in_column[columns]
        taken[left[sure]] = True
        in_row[rows[sure]] = in_column[columns[sure]] = -1
        left = left[(in_row[rows] >= 0) & (in_column[columns] >= 0)]
    if len(left):
        taken[left[_contested(one[left], other[left], weight[left])]] = True
    return np.flatnonzero(taken)


def fullest(one: np.ndarray, other: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """Return as many pairs as can be, and among such matchings the closest."""
    return heaviest(one, other, UNMATCHED - distance)


def _contested(one: np.ndarray, other: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Solve whole groups of rivals, a few at a time."""
    one, other = (np.unique(side, return_inverse=True)[1] for side in (one, other))
    count = one.max() + 1
    graph = coo_array((weight, (one, other + count)), (count + other.max() + 1,) * 2)
    group = connected_components(graph, directed=False)[1][one]
    order = np.argsort(group)
    cuts = np.unique(np.searchsorted(group[order], group[order[::_BLOCK]]))
    taken = np.zeros(len(one), bool)
    for first, last in pairwise([*cuts, len(order)]):
        pairs = order[first:last]
        rows, columns = (np.unique(side[pairs], return_inverse=True)[1] for side in (one, other))
        block, partner = np.zeros((rows.max() + 1, columns.max() + 1)), np.full(len(pairs), -1)
        block[rows, columns] = weight[pairs]
        matched, partners = linear_sum_assignment(block, maximize=True)
        partner[matched] = partners
        taken[pairs] = partner[rows] == columns
    return taken
