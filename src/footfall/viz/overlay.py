"""The video of `footfall render`: the cameras' views beside the floor."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from footfall.analysis.counts import Counts
from footfall.analysis.trajectories import Trajectories
from footfall.core.progress import Progress
from footfall.core.recording import ROUNDING, UNDATED
from footfall.core.timeline import Timeline, wall_clock
from footfall.core.tracks import Tracks
from footfall.geometry.camera import resizing
from footfall.geometry.floor_lines import outlines
from footfall.video.writer import write_video
from footfall.viz import drawing
from footfall.viz.labels import Labels
from footfall.viz.mosaic import Mosaic
from footfall.viz.palette import BACK, BLACK, GROUND, INK, RULE, SOFT, Colour, colour_of
from footfall.viz.person_boxes import person_boxes, pixels_of
from footfall.viz.site import Site, SiteView, anchor, inward

_ROOM, _LONE_ROOM, _LEAST_HEIGHT = (1920, 864), (1920, 1080), 720
_TRAIL_SECONDS, _TRAIL_POINTS = 5, 24
_PAUSE = 1.0
"""Seconds to which time with no data is cut."""


class _Crowd(NamedTuple):
    """Everyone at one moment."""

    id: list[int]
    colour: list[Colour]
    velocity: np.ndarray
    trail: np.ndarray
    """(n, points, 2), ending where each person is."""
    box: np.ndarray | None


def write_overlay(
    path: Path, site: Site, timeline: Timeline, tracks: Tracks, progress: Progress
) -> None:
    """Write a picture for each moment of `timeline`."""
    trajectories = Trajectories.of(tracks)
    room = _LONE_ROOM if site.in_pixels else site.room_for_views(_ROOM)
    mosaic = Mosaic(site.views, room, most_zoom=1 if site.in_pixels else 1.5)
    cameras = [_Camera(site, *pair) for pair in zip(site.views, mosaic.tiles, strict=True)]
    (left, wall_height), floor = mosaic.size, None
    width, height = mosaic.size
    if not site.in_pixels:
        height = max(height, _LEAST_HEIGHT)
        floor = _Floor(site, site.count(trajectories.rows, timeline), height)
        width += floor.backdrop.shape[1]
    top, backdrop = (height - wall_height) // 2, np.full((height, width, 3), BACK, np.uint8)

    def pictures() -> Iterator[np.ndarray]:
        walls = mosaic.pictures(timeline.time, "Rendering", progress)
        crowds = _crowds(trajectories, timeline.time)
        moments = zip(walls, crowds, timeline.time, timeline.frame, strict=True)
        for wall, crowd, time, frame in moments:
            for camera in cameras:
                camera.draw(wall, crowd)
            whole = backdrop.copy()
            whole[top : top + wall_height, :left] = wall
            if floor:
                whole[:, left:] = floor.draw(crowd, time)
            caption = f"{_clock(site, time)}   frame {frame:.0f}   {len(crowd.id)} here"
            drawing.label(whole, caption, (width, height), INK, BACK)
            yield whole

    gaps = np.diff(timeline.time, prepend=timeline.time[0])
    unwatched = tracks.recording is not None and ~tracks.recording.holds(timeline.time - gaps / 2)
    times = timeline.time - np.cumsum(np.maximum(gaps - _PAUSE, 0) * unwatched)
    write_video(path, pictures(), (width, height), times, threads=2)


def _crowds(trajectories: Trajectories, times: np.ndarray) -> Iterator[_Crowd]:
    rows, samples = trajectories.rows, trajectories.at(times)
    xy, velocity = samples.of(rows.xy), samples.of(rows.velocity)
    box = None if rows.box is None else samples.of(rows.box)
    earliest = trajectories.stretches[0][np.cumsum(trajectories.breaks) - 1]
    length = min(_TRAIL_SECONDS / trajectories.step, len(rows))
    back = np.linspace(length, 0, _TRAIL_POINTS).round().astype(int)
    for here in samples.by_moment(len(times)):
        row = samples.row[here]
        trail = rows.xy[np.maximum(row[:, None] - back, earliest[row, None])]
        trail[:, -1], who = xy[here], rows.id[row].tolist()
        boxes = None if box is None else box[here]
        yield _Crowd(who, list(map(colour_of, who)), velocity[here], trail, boxes)


def _draw_trail(picture: np.ndarray, trail: np.ndarray, colour: Colour) -> None:
    drawing.stroke(picture, [trail[: _TRAIL_POINTS // 2 + 1]], colour, 1)
    drawing.stroke(picture, [trail[_TRAIL_POINTS // 2 :]], colour, 2)


def _outlined(picture: np.ndarray, paths: list[np.ndarray], colour: Colour) -> None:
    """Draw lines that show on any plan or footage."""
    drawing.stroke(picture, paths, BLACK, 3)
    drawing.stroke(picture, paths, colour)


def _clock(site: Site, time: float) -> str:
    if site.start is None:
        return f"{time:.1f} s"
    now = wall_clock(site.start, time + ROUNDING)
    return (f"{now:%Y-%m-%d }" * (now.year > UNDATED.year) + f"{now:%H:%M:%S %Z}").strip()


class _Camera:
    def __init__(self, site: Site, view: SiteView, tile: list[int]) -> None:
        left, top, width, height = tile
        self.view, self.tile = view, np.s_[top : top + height, left : left + width]
        self.resizing = resizing(view.size, (width, height))
        self.grid, self.area, self.marks = (
            list(map(self.place, view.trace(paths)))
            for paths in ([] if view.read else site.grid, outlines(site.area), site.paths)
        )

    def place(self, pixels: np.ndarray) -> np.ndarray:
        return pixels * self.resizing.diagonal()[:2] + self.resizing[:2, 2]

    def draw(self, wall: np.ndarray, crowd: _Crowd) -> None:
        picture, camera = wall[self.tile], self.view.camera
        drawing.stroke(picture, self.grid, RULE)
        _outlined(picture, self.area, SOFT)
        _outlined(picture, self.marks, INK)
        if camera is None:
            assert crowd.box is not None
            trails, corners = crowd.trail, np.cumsum(crowd.box.reshape(-1, 2, 2), 1)
        else:
            trails = pixels_of(camera, crowd.trail)
            corners = person_boxes(camera, crowd.trail[:, -1])[:, 2:].reshape(-1, 2, 2)
        trails, corners = self.place(trails), self.place(corners)
        in_view = ((corners[:, 1] > 0) & (corners[:, 0] < picture.shape[1::-1])).all(1)
        far_to_near = sorted(np.flatnonzero(in_view), key=lambda n: corners[n, 1, 1])
        for n in far_to_near:
            _draw_trail(picture, trails[n], crowd.colour[n])
        for n in far_to_near:
            (left, top), (right, bottom) = corners[n]
            ring = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
            drawing.stroke(picture, [np.array(ring)], crowd.colour[n], 2)
        labels = Labels(picture)
        labels.write(self.view.name, (0, 0), INK, BACK)
        for n in reversed(far_to_near):
            above = corners[n, :, 0].mean(), corners[n, 0, 1] - 10
            labels.write(str(crowd.id[n]), above, BLACK, crowd.colour[n], 0.45)


class _Floor:
    def __init__(self, site: Site, counts: Counts, height: int) -> None:
        sides = np.ptp(site.bounds, axis=0)
        width = int(height * site.shape) // 2 * 2
        self.site, self.tallies = site, counts.tallies
        self.scale = (np.array([width, height]) / sides).min() * np.array([1, -1])
        self.origin = np.array([width, height]) / 2 - site.bounds.mean(0) * self.scale
        self.backdrop = np.full((height, width, 3), BACK, np.uint8)
        self._draw_ground(self.backdrop)
        self.labels = Labels(self.backdrop)
        self._draw_fittings(self.backdrop)

    def place(self, metres: np.ndarray) -> np.ndarray:
        return metres * self.scale + self.origin

    def draw(self, crowd: _Crowd, time: float) -> np.ndarray:
        picture, trails = self.backdrop.copy(), self.place(crowd.trail)
        labels = Labels(picture, self.labels.taken)
        for number, (name, path) in enumerate(self.site.marks):
            up, down = (np.searchsorted(part, time + ROUNDING) for part in self.tallies[number])
            tally = f"{up} in, {down} out" if number < len(self.site.lines) else up - down
            x, y = self.place(anchor(path))
            labels.write(f"{name}: {tally}", (x, y - 13), BLACK, SOFT)
        for trail, colour in zip(trails, crowd.colour, strict=True):
            _draw_trail(picture, trail, colour)
        radius = np.clip(0.25 * self.scale[0], 11, 15)
        for who, at, velocity in zip(crowd.id, trails[:, -1], crowd.velocity, strict=True):
            colour = colour_of(who)
            if (speed := np.hypot(*velocity)) > 0.2:
                reach = radius + min(speed, 3) * min(0.6 * self.scale[0], 30)
                drawing.arrow(picture, at, at + velocity / speed * (reach, -reach), colour)
            drawing.disc(picture, at, radius, colour)
            size = radius / 24 * min(2.2 / len(str(who)), 1)
            drawing.label(picture, str(who), at, BLACK, scale=size)
        return picture

    def _draw_ground(self, picture: np.ndarray) -> None:
        site, area = self.site, list(map(self.place, outlines(self.site.area)))
        drawing.fill(picture, area, GROUND)
        if site.plan:
            left, right, bottom, top = site.plan.extent
            near, far = self.place(np.array([(left, top), (right, bottom)]))
            size = np.clip(np.abs(far - near), 1, site.plan.picture.shape[1::-1]).astype(int)
            dimmed = site.plan.picture // 3 * 2
            plan = cv2.resize(dimmed, size.tolist(), interpolation=cv2.INTER_AREA)
            placing = np.column_stack([np.diag((far - near) / size), near])
            whole = picture.shape[1::-1]
            cv2.warpAffine(plan, placing, whole, picture, borderMode=cv2.BORDER_TRANSPARENT)
        else:
            drawing.stroke(picture, map(self.place, site.grid), RULE)
        drawing.fill(picture, map(self.place, outlines(site.obstacles)), RULE)
        _outlined(picture, area, SOFT)

    def _draw_fittings(self, picture: np.ndarray) -> None:
        site, base = self.site, len(picture) - 12
        length = site.spacing * self.scale[0] / site.scale
        _outlined(picture, [np.array([(12, base), (12 + length, base)])], INK)
        self.labels.write(f"{site.spacing:g} m", (length + 40, base), SOFT, BACK)
        _outlined(picture, list(map(self.place, site.paths)), INK)
        for path in site.paths[: len(site.lines)]:
            middle, way = inward(path)
            tail, tip = self.place(middle), self.place(middle) + way * (22, -22)
            drawing.arrow(picture, tail + 1, tip + 1, BLACK)
            drawing.arrow(picture, tail, tip, INK)
        stands = {view.name: stand for view in site.views if (stand := site.stand(view))}
        for at, heading in stands.values():
            drawing.disc(picture, at := self.place(at), 7, BLACK)
            drawing.disc(picture, at, 6, SOFT)
            drawing.arrow(picture, at, at + heading * (24, -24), SOFT)
            self.labels.taken.append((*(at - 7), *(at + 7)))
        for name, (at, heading) in stands.items():
            self.labels.write(name, self.place(at) + np.copysign((0, 24), heading), SOFT, BACK)
