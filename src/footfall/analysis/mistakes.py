"""The misses, swaps and false tracks behind the scores."""

from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from footfall.analysis.trajectories import changes, runs
from footfall.core.timeline import Timeline
from footfall.core.tracks import Positions, Tracks
from footfall.metrics.clear import count_clear
from footfall.metrics.comparison import Comparison


class Assessment(NamedTuple):
    truth: Positions
    """The rows that were scored, in order of frame."""
    time: np.ndarray
    mistakes: list[dict[str, Any]]
    """In order of time. A run of frames with the same fault is one."""


def assess(tracks: Tracks, compared: Comparison, timeline: Timeline) -> Assessment:
    """List the misses, false tracks and identity switches of the CLEAR matching."""
    (frames,), true = compared.frames, compared.true
    partner, matched = np.full(len(true), -1), np.zeros(len(tracks), bool)
    ((theirs, ours),) = count_clear([frames], trackeval=compared.of_boxes).pairs
    partner[theirs], matched[ours] = ours, True
    true_rows, found_rows = frames.true.row, frames.found.row

    def entry(kind: str, side: Positions, row: int, length: int, text: str) -> dict[str, Any]:
        place = dict(zip("xy", side.xy[row].tolist(), strict=True))
        if side.box is not None:
            place |= dict(zip(("width", "height"), side.box[row, 2:].tolist(), strict=True))
        if kind != "swap":
            text += f" in {length} frame{'s' * (length > 1)}"
        time = float(np.interp(side.frame[row], timeline.frame, timeline.time))
        who = int(side.id[row]) if side is tracks else None
        return {"kind": kind, "time": time, "frames": length, "text": text, "id": who} | place

    mistakes = [
        entry("miss", true, row, length, f"True person {true.id[row]} has no track")
        for row, length in _runs_of(true, true_rows[partner[true_rows] < 0], compared.numbers)
    ]
    mistakes += [
        entry("false", tracks, row, length, f"Person {tracks.id[row]} matches nobody")
        for row, length in _runs_of(tracks, found_rows[~matched[found_rows]], compared.numbers)
    ]
    followed = _by_person(true, true_rows[partner[true_rows] >= 0])
    who, whom = true.id[followed], tracks.id[partner[followed]]
    for n in np.flatnonzero(changes(whom) & ~changes(who)):
        text = f"True person {who[n]} goes from person {whom[n - 1]} to person {whom[n]}"
        mistakes.append(entry("swap", tracks, partner[followed[n]], 0, text))
    time = np.interp(true.frame[true_rows], timeline.frame, timeline.time)
    return Assessment(true[true_rows], time, sorted(mistakes, key=itemgetter("time")))


def _by_person(side: Positions, rows: np.ndarray) -> np.ndarray:
    return rows[np.lexsort((side.frame[rows], side.id[rows]))]


def _runs_of(side: Positions, rows: np.ndarray, scored: np.ndarray) -> list[tuple[int, int]]:
    """Return the first row and the length of each run of one person in consecutive frames."""
    rows = _by_person(side, rows)
    lag = np.searchsorted(scored, side.frame[rows]) - np.arange(len(rows))
    first, last = runs(changes(side.id[rows]) | changes(lag))
    return list(zip(rows[first].tolist(), (last - first + 1).tolist(), strict=True))
