"""Running a trained network along footage."""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import batched, chain, islice, pairwise
from os import process_cpu_count

import numpy as np

from footfall.compute.runtime import in_order
from footfall.core.detections import Appearance, Detections, FloorMaps
from footfall.core.memory import reuse_freed_memory
from footfall.flownet.inference.appearance import describe_people
from footfall.flownet.inference.decoding import displacement, find_peaks
from footfall.flownet.inference.floors import Floors, Frame, last_refresh
from footfall.flownet.inference.pairs import Half, SparseFlow
from footfall.flownet.model.file import Model
from footfall.flownet.model.floor import border_cells, floor_grid
from footfall.flownet.model.flow import convolved_flow, matched_flow, neighbourhood
from footfall.flownet.model.frame_sets import FrameSet, Reader, read_frame_sets
from footfall.flownet.model.views import frame_views
from footfall.scene import Scene
from footfall.scene.coverage import depth_inside, position_covariance, viewpoints

type _Side = tuple[Half, float]
"""With the seconds until the other frame; NaN if the flow cannot be trusted over that time."""


class FlowDetector:
    """A trained network, set up for one scene.

    Footage gives the same detections however it is split into chunks: a chunk starts encoding at
    the last refresh before it, which is one step earlier if it starts at a multiple of `REFRESH`.
    """

    def __init__(
        self, scene: Scene, model: Model, device: str | None = None, keep_maps: bool = False
    ) -> None:
        self.network, header = model.network, model.header
        settings, step, radius = header.settings, header.step_seconds, self.network.radius
        self.grid, self.keep_maps = floor_grid(scene, settings, step), keep_maps
        self.live = scene.live_cells(self.grid)
        self.border = border_cells(self.live, radius).ravel()
        self.near = neighbourhood(self.live.shape, radius)
        self.depth = depth_inside(self.live, self.grid.cell)
        self.framings = frame_views(scene, settings)
        if not self.network.pooled:
            self.framings.sort(key=lambda f: header.cameras.index(f.source.name))
        self.seen = self.live & [f.source.sees(self.grid.centres()) for f in self.framings]
        self.floors = Floors(model, self.framings, self.grid, device)
        # Over a longer step than it learnt, people outrun the neighbourhood and the flow misleads.
        longest = max(radius * self.grid.cell / settings.top_speed, step)
        self.longest_step = 1.3 * longest * settings.flow

    def chunks(
        self, times: np.ndarray, start: int, stop: int, size: int, read: Reader = read_frame_sets
    ) -> Iterator[Detections]:
        """Yield the detections at `times[start:stop]`, `size` steps at a time."""
        first = last_refresh(start - 1)
        with closing(self._steps(read(self.framings, times[first : stop + 1]), first)) as steps:
            for chunk in batched(islice(steps, start - first, stop - first), size, strict=False):
                yield self._with_variance(Detections.joined(chunk))

    def watch(self, frame_sets: Iterator[FrameSet]) -> Generator[Detections]:
        """Yield the detections of each live frame set, once the next one has come."""
        with closing(self._steps(frame_sets, 0, live=True)) as steps:
            yield from map(self._with_variance, steps)

    def _steps(
        self, sets: Iterator[FrameSet], first: int, live: bool = False
    ) -> Generator[Detections]:
        """Each frame set is encoded once, and used in the pair before it and the pair after."""
        reuse_freed_memory()
        with ThreadPoolExecutor(process_cpu_count(), "footfall") as pool:
            # Live, working ahead would mean waiting for pictures that are yet to be taken.
            work = map if live else partial(in_order, pool)
            frames = self.floors.frames(sets, first, work)
            if (opening := next(frames, None)) is None:
                return
            # The first frame is paired with itself, which is all that a lone one has.
            both = pairwise(chain([opening, opening], frames))
            pairs = (map if self.network.matching else work)(self._pair, both)
            frame_set, earlier = opening.frame_set, None
            _, alone, _ = next(pairs)
            for later, onward, back in pairs:
                yield self._decode(frame_set, earlier, onward)
                frame_set, earlier = later, back
        yield self._decode(frame_set, earlier, None if earlier else alone)

    def _pair(self, frames: tuple[Frame, Frame]) -> tuple[FrameSet, _Side, _Side]:
        """Return the later frame set, and what the pair says of the earlier and of the later."""
        first, second = (frame.frame_set for frame in frames)
        onward, back = self._halves(frames[0].floor, frames[1].floor)
        seconds = second.time - first.time
        seconds = seconds if 0 < seconds <= self.longest_step else np.nan
        return (
            second,
            (onward, seconds if second.present.any() else np.nan),
            (back, -seconds if first.present.any() else np.nan),
        )

    def _halves(self, first: np.ndarray, second: np.ndarray) -> list[Half]:
        flows, entering, live = [], [], self.live.ravel()
        for own, other in ((first, second), (second, first)):
            if self.network.matching:
                both = own.reshape(len(live), -1), other.reshape(len(live), -1)
                cells, leaving = matched_flow(np, *both, live, self.near)
            else:
                logits = self.floors.compare(own, other).reshape(len(live), -1)
                leaving, from_beyond = convolved_flow(np, logits, live, self.near)
                cells = np.arange(len(live))
                entering.append(from_beyond * self.border)
            flows.append(SparseFlow.of(cells, leaving, self.near))
        halves = []
        for side, (own_flow, back) in enumerate((flows, flows[::-1])):
            occupancy = own_flow.before
            if entering and self.network.settings.flow:
                occupancy = (occupancy + back.arrived + entering[1 - side]) / 2
            halves.append(Half(own_flow, back, occupancy))
        return halves

    def _decode(self, frame_set: FrameSet, back: _Side | None, onward: _Side | None) -> Detections:
        settings, radius, grid = self.network.settings, self.network.radius, self.grid
        halves = [side[0] for side in (back, onward) if side]
        # Floor that only an absent camera sees is not in the loss, so its occupancy is arbitrary.
        watched = self.seen[frame_set.present].any(0)
        occupancy = (halves[0].occupancy + halves[-1].occupancy).reshape(grid.shape) * watched / 2
        peaks = find_peaks(occupancy, settings, grid.cell)
        xy = grid.to_metres(peaks.place)

        def velocity(side: _Side | None) -> np.ndarray:
            if side is None or not len(xy):
                return xy * np.nan
            flow = partial(side[0].flow, near=self.near)
            return displacement(flow, peaks, grid.shape, settings, radius) @ grid.axes / side[1]

        described = [
            describe_people(picture, framing.view, xy, peaks.score)
            for picture, framing in zip(frame_set.pictures, self.framings, strict=True)
        ]
        vectors, visibility = (np.stack(part, 1) for part in zip(*described, strict=True))
        maps = None
        if self.keep_maps:
            flow = halves[-1].flow(np.arange(self.live.size), self.near) * bool(onward)
            flow = flow.reshape(1, *grid.shape, 2 * radius + 1, -1)
            maps = FloorMaps(grid, occupancy[None].astype("f4"), flow.astype("f2"), self.depth)
        return Detections(
            np.array([frame_set.time]), np.zeros(len(xy), int), xy, peaks.score,
            velocity(onward), velocity(back), grid.look_up(self.depth, xy),
            appearance=Appearance(vectors, visibility * frame_set.present), maps=maps,
            blind=np.array([not frame_set.present.any()]),
        )  # fmt: skip

    def _with_variance(self, found: Detections) -> Detections:
        assert found.appearance is not None
        sources, visibility = [f.source for f in self.framings], found.appearance.visibility
        covariance = position_covariance(sources, found.xy, visibility)
        return replace(found, covariance=covariance, viewpoints=viewpoints(sources, found.xy))


def detect(
    scene: Scene,
    model: Model,
    times: np.ndarray,
    device: str | None = None,
    keep_maps: bool = False,
) -> Detections:
    """Return the detections at each of `times`, in seconds, with velocities and appearance."""
    detector = FlowDetector(scene, model, device, keep_maps)
    (found,) = detector.chunks(times, 0, len(times), len(times))
    return found
