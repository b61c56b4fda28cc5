"""Corrections applied to tracks. viz/web/edits.js shows the same changes in the report."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from footfall.analysis.trajectories import changes, runs
from footfall.core.config import TrackerConfig
from footfall.core.ranges import ragged_ranges
from footfall.core.timeline import Timeline
from footfall.core.tracks import Tracks
from footfall.errors import FootfallError
from footfall.io.corrections import Correction

DELETED = -1
_SAME_PLACE = 0.02
"""Metres: twice what the report rounds a position to."""


def identities(tracks: Tracks, corrections: Sequence[Correction]) -> np.ndarray:
    """Return each row's identity after the corrections, or DELETED.

    Where two joined tracks both have a row, that of `id` is kept.
    """
    identity = tracks.id.copy()
    renamed: dict[int | None, int | None] = {}
    for number, change in enumerate(corrections, 1):
        if change.action == "split":
            # A report of a part of the tracks does not know which numbers the rest have taken.
            free = max(identity.max(initial=0), tracks.id.max(initial=0)) + 1
            taken = (identity == change.other).any() or (tracks.id == change.other).any()
            renamed[change.other] = int(free) if taken else change.other
        names = {"id": change.id, "other": change.other}
        change = change.model_copy(update={k: renamed.get(v, v) for k, v in names.items()})
        own, others = (np.flatnonzero(identity == who) for who in (change.id, change.other))
        if fault := _fault(tracks, change, own, others):
            advice = "was it made in the report of these tracks?"
            raise FootfallError(f"correction {number}, a {change.action}: {fault}; {advice}")
        if change.action == "delete":
            identity[own] = DELETED
        elif change.action == "join":
            doubled = np.isin(tracks.frame[others], tracks.frame[own])
            identity[others] = np.where(doubled, DELETED, change.id)
        else:
            identity[own[tracks.frame[own] >= change.frame]] = change.other
            identity[others[tracks.frame[others] >= change.frame]] = change.id
    return identity


def _fault(tracks: Tracks, change: Correction, own: np.ndarray, others: np.ndarray) -> str | None:
    if not len(own):
        return f"there is no person {change.id}"
    at = change.at if tracks.box is None else None
    if at and np.abs(tracks.xy[own] - at).max(1).min() > _SAME_PLACE:
        return f"person {change.id} is never at {at[0]:g}, {at[1]:g}"
    if change.action == "split":
        first, last = tracks.frame[own[[0, -1]]]
        if not first < change.frame <= last:
            return f"person {change.id} has the frames {first} to {last}, so none to part with"
    elif change.action != "delete" and not len(others):
        return f"there is no person {change.other}"
    elif change.action == "swap" and tracks.frame[max(own[-1], others[-1])] < change.frame:
        return f"neither person has a row from frame {change.frame} on"
    return None


def corrected(
    tracks: Tracks,
    corrections: Sequence[Correction],
    timeline: Timeline,
    *,
    area: shapely.Geometry | None = None,
    fill: bool = True,
    config: TrackerConfig = TrackerConfig(),
) -> Tracks:
    """Return the tracks with the corrections made. Everyone else's rows stay as they are.

    Rows that were filled in along a link that is undone are dropped. With `fill`, each new link
    gets rows on a straight line at the moments of `timeline`, if the linker would have bridged it.
    """
    identity = identities(tracks, corrections)
    order = np.lexsort((tracks.frame, tracks.id))
    was, identity = tracks[order], identity[order]
    # A link is known by the pieces on either side: rows of one old and one new identity.
    cut = changes(identity) & ~changes(was.id)
    first, last = runs(changes(was.id) | changes(was.observed))
    touched = np.logical_or.reduceat(cut | np.roll(cut, -1), first) if len(was) else cut
    guessed = np.repeat(touched, last - first + 1) & ~was.observed
    piece = np.cumsum(cut | changes(was.id))
    kept = np.flatnonzero((identity != DELETED) & ~guessed)
    kept = kept[np.lexsort((was.frame[kept], identity[kept]))]
    rows = replace(was, id=identity, optimality=None)[kept]
    links = np.flatnonzero(changes(piece[kept]) & ~changes(rows.id)) - 1
    if fill and len(links):
        between = _between(rows, links, timeline, area, config)
        rows = replace(Tracks.joined([rows, between]), recording=tracks.recording)
    return rows[np.lexsort((rows.id, rows.frame))]


def _between(
    rows: Tracks,
    links: np.ndarray,
    timeline: Timeline,
    area: shapely.Geometry | None,
    config: TrackerConfig,
) -> Tracks:
    """Return rows for the moments between each of the rows `links` and the next."""
    seconds = rows.time[links + 1] - rows.time[links]
    longest = np.full(len(links), config.ground.longest_gap)
    if area is not None:
        ends = shapely.points(rows.xy[[links, links + 1]])
        left = shapely.dwithin(area.boundary, ends, config.postprocess.edge).all(0)
        longest[left] = config.postprocess.absence
    links = links[seconds <= longest]
    link, moment = ragged_ranges(
        np.searchsorted(timeline.frame, rows.frame[links], "right"),
        np.searchsorted(timeline.frame, rows.frame[links + 1]),
    )
    before, after, time = rows[links[link]], rows[links[link] + 1], timeline.time[moment]
    seconds = (after.time - before.time)[:, None]
    share = (time - before.time)[:, None] / seconds
    return replace(
        before,
        frame=timeline.frame[moment].astype(np.int64),
        time=time,
        xy=before.xy + share * (after.xy - before.xy),
        box=None if before.box is None else before.box + share * (after.box - before.box),
        velocity=(after.xy - before.xy) / seconds,
        score=before.score + share[:, 0] * (after.score - before.score),
        observed=np.zeros(len(time), bool),
    )
