"""The CLEAR counts, with the rules of py-motmetrics."""

from typing import NamedTuple

import numpy as np

from footfall.metrics.frames import Frame, appearances, best_matches


class Clear(NamedTuple):
    matches: int
    switches: int
    total_distance: float
    mostly_tracked: int
    mostly_lost: int


def count_clear(frames: list[Frame]) -> Clear:
    """A person keeps their last partner, however long ago that was, while it stays in reach."""
    present, _ = appearances(frames)
    partner, tracked = np.full(len(present), -1), np.zeros(len(present), int)
    switches, total = 0, 0.0
    for true, found, distance in frames:
        rows, columns = np.nonzero((partner[true][:, None] == found) & (distance <= 1))
        columns, first = np.unique(columns, return_index=True)
        rows = rows[first]
        rest = distance.copy()
        rest[rows] = rest[:, columns] = np.inf
        new_rows, new_columns = best_matches(rest)
        switches += int((partner[true[new_rows]] >= 0).sum())
        partner[true[new_rows]] = found[new_columns]
        rows, columns = np.append(rows, new_rows), np.append(columns, new_columns)
        tracked[true[rows]] += 1
        total += distance[rows, columns].sum()
    share = tracked / present
    mostly = int((share >= 0.8).sum()), int((share < 0.2).sum())
    return Clear(int(tracked.sum()), int(switches), float(total), *mostly)
