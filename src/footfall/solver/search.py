"""The one search behind every problem: shortest augmenting paths on an assignment.

Each node has a side that leaves and a side that arrives. A leaving side is matched to a later
node's arriving side (a link), to its own (the node is unused, which refunds its cost) or to the
HUB (an exit); an arriving side matched to the HUB is an entry. A search starts at one unmatched
side and never passes through the hub, so it stays local however long the sequence is.

The search is symmetric: swapping the two sides and reversing the arcs runs it back in time.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from footfall.core.jit import kernel

FREE, HUB = -1, -2
ONE_MORE, ONE_FEWER = -3, -4
"""Roots that stand for a search from every track at once, to change their number."""
_BLOCK, _LEVELS_A_BLOCK = 1024, 4
"""The first levels of roots are taken a block at a time, while its arcs are in the cache."""


class Arcs(NamedTuple):
    """Listed arcs, by tail; or, if there are `offsets`, the same moves from every node."""

    first: np.ndarray
    head: np.ndarray
    cost: np.ndarray
    offsets: np.ndarray
    cost_start: np.ndarray
    """Where each node's move costs start in `cost`; empty if all nodes share them."""
    reversed: bool


class Side(NamedTuple):
    match: np.ndarray
    dual: np.ndarray
    hub_cost: np.ndarray


@njit(inline="always")
def _at(index: Any) -> Any:
    # An unsigned index spares the test for a negative one in the innermost loops.
    return np.uint64(index)


@njit(inline="always")
def _wide(index: Any) -> Any:
    return np.int64(index)


@njit(inline="always")
def _push(
    keys: np.ndarray, items: np.ndarray, slots: np.ndarray, slot: int, key: Any, item: int
) -> None:
    while slot > 0:
        parent = (slot - 1) >> 2
        if keys[_at(parent)] <= key:
            break
        keys[_at(slot)], items[_at(slot)] = keys[_at(parent)], items[_at(parent)]
        slots[_at(items[_at(slot)])] = slot
        slot = parent
    keys[_at(slot)], items[_at(slot)], slots[_at(item)] = key, item, slot


@njit(inline="always")
def _pop(keys: np.ndarray, items: np.ndarray, slots: np.ndarray, size: int) -> None:
    """Remove the top of a four-way heap, leaving `size` items."""
    key, item, slot = keys[_at(size)], items[_at(size)], 0
    while 4 * slot + 1 < size:
        child = 4 * slot + 1
        least = keys[_at(child)]
        for other in range(child + 1, min(child + 4, size)):
            smaller = keys[_at(other)] < least
            child = other if smaller else child
            least = keys[_at(other)] if smaller else least
        if least >= key:
            break
        keys[_at(slot)], items[_at(slot)] = least, items[_at(child)]
        slots[_at(items[_at(slot)])] = slot
        slot = child
    keys[_at(slot)], items[_at(slot)], slots[_at(item)] = key, item, slot


@njit(inline="always")
def _cheapest_move(
    i: int, arcs: Arcs, node: np.ndarray, near_hub: np.ndarray, far_dual: np.ndarray
) -> tuple[Any, int]:
    """Return the least reduced cost of a side with listed arcs, and where it leads."""
    least, target = near_hub[_at(i)], _wide(HUB)
    if -node[_at(i)] - far_dual[_at(i)] < least:
        least, target = -node[_at(i)] - far_dual[_at(i)], i
    for arc in range(_at(arcs.first[_at(i)]), _at(arcs.first[_at(i + 1)])):
        to = np.uint32(arcs.head[arc])
        length = arcs.cost[arc] - far_dual[to]
        target = _wide(to) if length < least else target
        least = length if length < least else least
    return least, target


@kernel(nogil=True)
def augment(
    roots: np.ndarray,
    arcs: Arcs,
    node: np.ndarray,
    near: Side,
    far: Side,
    never: Any,
    within: tuple[int, int],
) -> Any:
    """Match each root of the near side at least cost, keeping the duals feasible and tight.

    Returns the length of the last path, or `never` if there is none. A root stays free if its
    search meets a near side that is not `within` that start and stop.
    """
    count, first, moves = len(node), arcs.first, len(arcs.offsets)
    widest = moves if moves else np.diff(first).max() if count else 0
    lists, found = np.empty((5, count), np.int32), np.empty(widest + 1, np.int64)
    distance, keys = np.full(count, never), np.empty(count, node.dtype)
    lengths = np.empty(widest + 1, node.dtype)
    room = distance, keys, lists[0], lists[1], lists[2], lists[3], lists[4], found, lengths
    zero = np.zeros(1, node.dtype)[0]
    return _search(roots, arcs, node, near, far, never, within, zero, room)


@kernel(_nrt=False)
def _search(
    roots: np.ndarray,
    arcs: Arcs,
    node: np.ndarray,
    near: Side,
    far: Side,
    never: Any,
    within: tuple[int, int],
    zero: Any,
    room: tuple,
) -> Any:
    """It allocates nothing, and so counts no references, which would cost more than most roots."""
    distance, keys, items, slots, source, settled, seeds, found, lengths = room
    first, head, cost, offsets, cost_start, backwards = arcs
    near_match, near_dual, near_hub = near
    far_match, far_dual, far_hub = far
    count, best = len(node), zero
    for root in roots:
        if root >= 0 and not len(offsets):  # Most sides take their first choice, with no search.
            best, j = _cheapest_move(root, arcs, node, near_hub, far_dual)
            if best < never / 2 and (j == HUB or far_match[_at(j)] < 0):
                near_dual[root], near_match[root] = best, j
                if j >= 0:
                    far_match[_at(j)] = root
                continue
        size, done, waiting = 0, 0, 0
        best, last_near, last_far = never, -1, HUB
        if root >= 0:
            near_dual[root], seeds[0], waiting = zero, root, 1
        elif root == ONE_FEWER:
            for i in range(count):
                if near_match[i] == HUB:
                    seeds[waiting], waiting = i, waiting + 1
        else:
            for j in range(count):
                length = far_hub[j] - far_dual[j]
                if far_match[j] >= 0 and length < never / 2:
                    distance[j], source[j] = length, HUB
                    _push(keys, items, slots, size, length, j)
                    size += 1
        seeded, strayed = waiting, False
        while True:
            if waiting:
                waiting -= 1
                i = _wide(seeds[waiting])
                base = -near_dual[_at(i)]
            elif size and keys[0] < best:
                j, size = _wide(items[0]), size - 1
                _pop(keys, items, slots, size)
                slots[_at(j)], settled[done], done = -1, j, done + 1
                i = _wide(far_match[_at(j)])
                if i < within[0] or i >= within[1]:
                    strayed = True
                    break
                base = distance[_at(j)] - near_dual[_at(i)]
            else:
                break
            if root != ONE_FEWER and base + near_hub[_at(i)] < best:
                best, last_near, last_far = base + near_hub[_at(i)], i, HUB

            # Shortlist without branching, since few arcs pass and which ones is unpredictable.
            found[0], lengths[0] = i, base - node[_at(i)] - far_dual[_at(i)]
            listed = 1
            if len(offsets):
                for move in range(len(offsets)):
                    j = i + offsets[move]
                    start = cost_start[_at(j if backwards else i)] if len(cost_start) else 0
                    length = base + cost[_at(start + move)] - far_dual[_at(j)]
                    found[_at(listed)], lengths[_at(listed)] = j, length
                    listed += length < min(best, distance[_at(j)])
            else:
                for arc in range(_at(first[_at(i)]), _at(first[_at(i + 1)])):
                    to = np.uint32(head[arc])
                    length = base + cost[arc] - far_dual[to]
                    found[_at(listed)], lengths[_at(listed)] = to, length
                    listed += length < min(best, distance[to])
            for place in range(listed):
                j, length = found[_at(place)], lengths[_at(place)]
                if length >= min(best, distance[_at(j)]):
                    continue
                if far_match[_at(j)] < 0:
                    if root != ONE_MORE:
                        best, last_near, last_far = length, i, j
                    continue
                if distance[_at(j)] == never:
                    slots[_at(j)], size = size, size + 1
                if slots[_at(j)] >= 0:  # Rounding must not reopen a settled node.
                    distance[_at(j)], source[_at(j)] = length, i
                    _push(keys, items, slots, _wide(slots[_at(j)]), length, j)
        for j in items[:size]:
            distance[_at(j)] = never
        if strayed:
            for j in settled[:done]:
                distance[_at(j)] = never
            continue
        if best >= never / 2:
            return never

        for j in settled[:done]:
            gain = best - distance[_at(j)]
            far_dual[_at(j)] -= gain
            near_dual[_at(far_match[_at(j)])] += gain
            distance[_at(j)] = never
        for i in seeds[:seeded]:
            near_dual[_at(i)] += best
        if root == ONE_MORE:
            for j in range(count):
                far_hub[j] -= best
                if far_match[j] == HUB:
                    far_dual[j] = far_hub[j]
        elif root == ONE_FEWER:
            for i in range(count):
                near_hub[i] += best

        i, j = last_near, last_far
        while True:
            released, near_match[i] = near_match[i], j
            if j >= 0:
                far_match[j] = i
            if released < 0:
                break
            i, j = source[released], released
            if i == HUB:
                far_match[j] = HUB
                break
    return best


@kernel
def free_sides(match: np.ndarray) -> np.ndarray:
    """Return the unmatched sides in pseudo-random levels, in order within each.

    In plain order every search would reach the same frontier. Levels spread the searches as a
    shuffle would, while memory is still read in order.
    """
    free = np.flatnonzero(match == FREE)
    ordered, waiting, placed = np.empty_like(free), len(free), 0
    state, block = np.uint64(1), _BLOCK
    while waiting:
        kept = 0
        for start in range(0, waiting, block):
            part = free[start : min(start + block, waiting)]
            for _ in range(_LEVELS_A_BLOCK):  # Each level takes about half of those that are left.
                left = 0
                for side in part:
                    state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                    taken = _wide(state >> np.uint64(63))
                    ordered[placed] = part[left] = side
                    placed, left = placed + taken, left + 1 - taken
                part = part[:left]
            for side in part:
                free[kept], kept = side, kept + 1
        waiting = kept
    return ordered


@kernel
def trace_paths(entries: np.ndarray, leaving: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the nodes of all paths end to end, and where each path starts and the last ends."""
    nodes, bounds = np.empty(len(leaving), np.int64), np.zeros(len(entries) + 1, np.int64)
    filled = 0
    for path, node in enumerate(entries):
        while node >= 0:
            nodes[filled], filled, node = node, filled + 1, leaving[node]
        bounds[path + 1] = filled
    return nodes[:filled], bounds
