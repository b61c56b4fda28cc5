"""The CLEAR counts, by the rules of py-motmetrics or of TrackEval."""

from typing import NamedTuple

import numpy as np

from footfall.metrics.frames import Frame, Matches, appearances, best_matches, closest_matches


class Clear(NamedTuple):
    matches: int
    switches: int
    fragments: int
    total_distance: float
    mostly_tracked: int
    mostly_lost: int
    pairs: list[Matches]
    """Each frame's matches, as rows of the truth and rows of the tracks."""


def count_clear(frames: list[Frame], *, trackeval: bool = False) -> Clear:
    """A person keeps their last partner while it stays in reach.

    In py-motmetrics they do so however long ago that was, and in TrackEval only from the frame
    before. TrackEval also passes over frames that are empty on one side.
    """
    present, _ = appearances(frames)
    partner, kept = np.full((2, len(present)), -1)
    tracked, runs = np.zeros((2, len(present)), int)
    switches, total, pairs = 0, 0.0, []
    for true, found, distance, found_rows, true_rows in frames:
        if trackeval and not distance.size:
            continue
        keeping = kept if trackeval else partner
        rows, columns = np.nonzero((keeping[true][:, None] == found) & (distance <= 1))
        columns, first = np.unique(columns, return_index=True)
        rows = rows[first]
        rest = distance.copy()
        rest[rows] = rest[:, columns] = np.inf
        new_rows, new_columns = (closest_matches if trackeval else best_matches)(rest)
        rows, columns = np.append(rows, new_rows), np.append(columns, new_columns)
        pairs.append((true_rows[rows], found_rows[columns]))
        who, whom = true[rows], found[columns]
        switches += int(((partner[who] >= 0) & (partner[who] != whom)).sum())
        runs[who] += kept[who] < 0
        kept[slice(None) if trackeval else true] = -1
        kept[who] = partner[who] = whom
        tracked[who] += 1
        total += distance[rows, columns].sum()
    share = tracked / present
    mostly = int((share > 0.8 if trackeval else share >= 0.8).sum()), int((share < 0.2).sum())
    fragments = int(np.maximum(runs - 1, 0).sum())
    return Clear(int(tracked.sum()), switches, fragments, float(total), *mostly, pairs)
