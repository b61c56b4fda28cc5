"""Crossings and visits as rows arrive, by the rules of `events`, in memory that does not grow.

Of each journey it keeps the last row, and for each line or zone the few stays that later rows are
judged against. So any way of cutting the rows into pieces finds what `footfall count` does.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from footfall.analysis import events
from footfall.analysis.events import Crossings, Journeys, Stays, Visits
from footfall.analysis.trajectories import Trajectories, changes
from footfall.core.tracks import Tracks
from footfall.io.scene_file import Line, Zone


class Found(NamedTuple):
    """What some rows have settled, for each line or zone."""

    crossings: list[Crossings]
    ended: list[Visits]
    ongoing: list[Visits]
    """The visits in progress, up to their latest moments inside."""


class RunningCount:
    """Counts rows that are `step` seconds apart."""

    def __init__(
        self, lines: Sequence[Line], zones: Sequence[Zone], area: shapely.Geometry, step: float
    ) -> None:
        self._lines, self._zones, self._area, self._step = lines, zones, area, step
        self._latest = Tracks.empty()
        self._stays: list[Stays | None] = [None] * (len(lines) + len(zones))

    @property
    def idle(self) -> bool:
        """Whether every journey has ended."""
        return not len(self._latest)

    def add(self, tracks: Tracks, now: float) -> Found:
        """Take the next rows. No row before `now` is still to come; infinity ends all journeys."""
        rows = Tracks.joined([self._latest, tracks])
        rows = rows[np.lexsort((rows.time, rows.id))]
        breaks = changes(rows.id) | (np.diff(rows.time, prepend=-np.inf) > 1.5 * self._step)
        journeys = events.find_journeys(Trajectories(rows, breaks, self._step), self._area, now)
        # A row that was here before only leads on to the next, or out over the edge.
        again = journeys.time <= self._latest.time.max(initial=-np.inf)
        fresh = ~again | (journeys.added & ~journeys.opens)
        self._latest = rows[np.roll(changes(rows.id), -1) & np.isin(rows.id, journeys.ongoing)]

        found = Found([], [], [])
        for slot, line in enumerate(self._lines):
            stays = self._joined(slot, events.beside_line(journeys, line.points).take(fresh))
            crossings, firm = events.crossings_of(stays, journeys)
            found.crossings.append(crossings)
            anchors = np.maximum.accumulate(np.arange(len(firm)) * (firm | stays.opens))
            self._keep(slot, stays, journeys, anchors[events.still_going(stays, journeys)])
        for slot, zone in enumerate(self._zones, len(self._lines)):
            stays = self._joined(slot, events.beside_zone(journeys, zone.polygon).take(fresh))
            visits, ends, going = events.visits_of(stays, journeys)
            found.ended.append(Visits(*(column[~going] for column in visits)))
            found.ongoing.append(Visits(*(column[going] for column in visits)))
            self._keep(slot, stays, journeys, ends[going])
        return found

    def _joined(self, slot: int, stays: Stays) -> Stays:
        if (kept := self._stays[slot]) is not None:
            stays = Stays(*map(np.concatenate, zip(kept, stays, strict=True)))
        return stays.take(np.argsort(stays.id, kind="stable")).merged()

    def _keep(self, slot: int, stays: Stays, journeys: Journeys, needed: np.ndarray) -> None:
        chosen = np.union1d(needed, np.flatnonzero(events.still_going(stays, journeys)))
        # The turns of the stays that are let go pass to the next one that is kept.
        turn = np.diff(np.cumsum(stays.turn)[chosen], prepend=0)
        opens = changes(stays.id[chosen])
        self._stays[slot] = stays.take(chosen)._replace(opens=opens, turn=turn * ~opens)
