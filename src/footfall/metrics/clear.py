"""The CLEAR counts, by the rules of py-motmetrics or of TrackEval."""

from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from footfall.metrics.assignment import UNMATCHED
from footfall.metrics.frames import Frames, Matches, best_matches


class Clear(NamedTuple):
    matches: int
    switches: int
    fragments: int
    people: int
    mostly_tracked: int
    mostly_lost: int
    total_distance: float
    pairs: list[Matches]
    """Each sequence's matches, as rows of the truth and rows of the tracks."""


def count_clear(sequences: list[Frames], *, trackeval: bool = False) -> Clear:
    """Count matches, switches and fragments; a person keeps a partner that stays in reach.

    In py-motmetrics they do so however long ago that was, and in TrackEval only from the frame
    before. TrackEval also passes over frames that are empty on one side.
    """
    counts, total, pairs = np.zeros(6, int), 0.0, []
    for frames in sequences:
        true, found, (one, other, distance) = frames.true, frames.found, frames.close()
        before = _before(frames, trackeval)
        matched = _matched(frames, before, trackeval)
        one, other = one[matched], other[matched]
        by_person = np.argsort(true.id[one], kind="stable")
        who, whom = true.id[one[by_person]], found.id[other[by_person]]
        again = who[1:] == who[:-1]
        switches = again & (whom[1:] != whom[:-1])
        fragments = again & (before[one[by_person[1:]]] != one[by_person[:-1]])
        present = np.bincount(true.id)
        share = np.bincount(who, minlength=len(present)) / present
        mostly = (share > 0.8 if trackeval else share >= 0.8).sum(), (share < 0.2).sum()
        counts += len(one), switches.sum(), fragments.sum(), len(present), *mostly
        total += distance[matched].sum()
        pairs.append((true.row[one], found.row[other]))
    return Clear._make([*counts.tolist(), float(total), pairs])


def _before(frames: Frames, trackeval: bool) -> np.ndarray:
    """Return the true position that each follows on from, or -1."""
    true, found = frames.true, frames.found
    shared = np.isin(true.step, found.step) if trackeval else np.ones(len(true.step), bool)
    rows = np.flatnonzero(shared)
    tick = np.cumsum(np.diff(true.step[rows], prepend=-1) > 0)
    order = np.argsort(true.id[rows], kind="stable")
    follows = np.diff(true.id[rows[order]]) == 0
    if trackeval:
        follows &= np.diff(tick[order]) == 1
    before = np.full(len(true.step), -1)
    before[rows[order[1:][follows]]] = rows[order[:-1][follows]]
    return before


def _matched(frames: Frames, before: np.ndarray, trackeval: bool) -> np.ndarray:
    """Mark the close pairs that match. Only those with a rival are gone through, in order."""
    one, other, distance = frames.close()
    whom = frames.found.id[other]
    matched = (np.bincount(one)[one] == 1) & (np.bincount(other)[other] == 1)
    partners = np.full(len(before) + 1, -1)
    partners[one[matched]] = whom[matched]
    partner, earlier, pairs = partners.tolist(), before.tolist(), np.flatnonzero(~matched)

    def last_partner(row: int) -> int:
        last = earlier[row]
        while not trackeval and last >= 0 and partner[last] < 0:
            last = earlier[last]
        earlier[row] = last
        return partner[last]

    columns = frames.true.step[one[pairs]], pairs, one[pairs], other[pairs], whom[pairs]
    for _, rivals in groupby(zip(*(c.tolist() for c in columns), strict=True), itemgetter(0)):
        rest, taken = [], set()
        for _, pair, row, column, name in rivals:
            if last_partner(row) == name and column not in taken:
                matched[pair], partner[row] = True, name
                taken.add(column)
            else:
                rest.append((pair, row, column))
        if free := [pair for pair, row, column in rest if partner[row] < 0 and column not in taken]:
            for pair in _closest(free, one, other, distance, 2 if trackeval else UNMATCHED):
                matched[pair], partner[one[pair]] = True, whom[pair]
    return matched


def _closest(
    pairs: list[int], one: np.ndarray, other: np.ndarray, distance: np.ndarray, unmatched: float
) -> np.ndarray:
    rows, columns = (np.unique(side[pairs], return_inverse=True)[1] for side in (one, other))
    which = np.full((rows.max() + 1, columns.max() + 1), -1)
    which[rows, columns] = pairs
    return which[best_matches(np.where(which < 0, np.inf, distance[which]), unmatched)]
