"""Running a trained network along footage."""

import copy
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from footfall.compute.device import fast_precision, mixed_precision
from footfall.compute.workers import Workers
from footfall.core.detections import Appearance, Detections, FloorMaps
from footfall.flownet.inference.appearance import describe_people
from footfall.flownet.inference.decoding import displacement, find_peaks
from footfall.flownet.model.encoder import fold_batch_norms
from footfall.flownet.model.file import Model
from footfall.flownet.model.floor import border_cells, floor_grid
from footfall.flownet.model.flow import Flow
from footfall.flownet.model.incremental import Job, last_refresh, ready_eyes
from footfall.flownet.model.projection import project
from footfall.flownet.model.views import FrameSet, frame_views, read_frame_sets
from footfall.scene import Scene
from footfall.scene.coverage import depth_inside, position_variance

_GPU_BATCH = 8


class _Frames(NamedTuple):
    moments: list[FrameSet]
    floor: Tensor


class _Half(NamedTuple):
    """What a pair of frames says about one of them."""

    moment: FrameSet
    seconds: float
    """Until the other frame; NaN if the flow cannot be trusted over that time."""
    occupancy: np.ndarray
    flow: np.ndarray
    """Towards the other frame."""


class _Step(NamedTuple):
    """The columns of one step's detections, and its maps."""

    time: float
    xy: np.ndarray
    score: np.ndarray
    ahead: np.ndarray
    behind: np.ndarray
    vectors: np.ndarray
    visibility: np.ndarray
    maps: tuple[np.ndarray, np.ndarray] | None


class FlowDetector:
    """A network, ready to run on one scene.

    Footage can be watched in any pieces with the same result: each looks back to where the eyes
    were last refreshed, which is one step if it starts at a multiple of `REFRESH`.
    """

    def __init__(
        self, scene: Scene, model: Model, device: torch.device, keep_maps: bool = False
    ) -> None:
        self.network, self.device = copy.deepcopy(model.network).to(device), device
        self.batch = _GPU_BATCH if device.type == "cuda" else 1
        fold_batch_norms(self.network)
        settings, radius = self.network.settings, self.network.radius
        self.new_eye = ready_eyes(self.network.encoder, settings, device)
        for layer in self.network.modules():
            if isinstance(layer, torch.nn.Conv2d):  # Once, and not at every step.
                layer.to(fast_precision(device))
        self.grid, self.keep_maps = floor_grid(scene, settings, model.step_seconds), keep_maps
        self.live = scene.live_cells(self.grid)
        self.depth = depth_inside(self.live, self.grid.cell)
        self.framings = frame_views(scene, settings)
        if not self.network.pooled:
            self.framings.sort(key=lambda framing: model.cameras.index(framing.source.name))
        heights = np.array(settings.heights)
        self.projections = [project(f.view, self.grid, heights, device) for f in self.framings]
        masks = self.live, border_cells(self.live, radius)
        self.masks = [torch.tensor(mask, dtype=torch.float32, device=device) for mask in masks]
        # Over a longer step than it learnt, people outrun the neighbourhood and the flow misleads.
        longest = max(radius * self.grid.cell / settings.top_speed, model.step_seconds)
        self.reach = 1.3 * longest * settings.flow

    def chunks(self, times: np.ndarray, start: int, stop: int, size: int) -> Iterator[Detections]:
        """Yield the people of the steps from `start` up to `stop`, `size` steps at a time."""
        first = last_refresh(start - 1)
        moments = read_frame_sets(self.framings, times[first : stop + 1])
        with closing(self._steps(moments, first, self.batch)) as steps:
            wanted = islice(steps, start - first, stop - first)
            while chunk := list(islice(wanted, size)):
                yield self._gather(chunk)

    def watch(self, moments: Iterator[FrameSet]) -> Generator[Detections]:
        """Yield each moment's people, once the moment after it has come."""
        with closing(self._steps(moments, 0, 1)) as steps:
            yield from (self._gather([step]) for step in steps)

    def _steps(self, moments: Iterator[FrameSet], first: int, batch: int) -> Generator[_Step]:
        """Each frame is encoded once, and has a part in the pair before it and the pair after."""
        eyes = [self.new_eye(first) for _ in self.framings]

        def glance(some: list[FrameSet]) -> tuple[list[FrameSet], list[Job]]:
            return some, [eye([m.pictures[view] for m in some]) for view, eye in enumerate(eyes)]

        # On a GPU one thread waits for a batch's results while the other queues the next.
        with Workers(self.device, on_gpu=2) as workers:
            batches = iter(lambda: list(islice(moments, batch)), [])
            frames = workers.map(self._describe, map(glance, batches))
            if (opening := next(frames, None)) is None:
                return
            # The first frame is paired with itself, which is all that a lone one has.
            itself = _Frames(opening.moments[:1], opening.floor[:1])
            found = workers.map(self._pairs, pairwise(chain([itself, opening], frames)))
            pairs, earlier = chain.from_iterable(found), None
            alone, _ = next(pairs)
            for onward, back in pairs:
                yield self._decode(earlier, onward)
                earlier = back
        yield self._decode(earlier, None if earlier else alone)

    @torch.inference_mode()
    def _describe(self, glance: tuple[list[FrameSet], list[Job]]) -> _Frames:
        moments, jobs = glance
        present = np.stack([moment.present for moment in moments], 1, dtype=np.float32)
        there = torch.from_numpy(present).to(self.device, non_blocking=True)
        features = [job() for job in jobs]
        with mixed_precision(self.device):
            floor = self.network.to_floor(features, self.projections, there, self.grid.shape)
            return _Frames(moments, self.network.describe(floor))

    @torch.inference_mode()
    def _pairs(self, frames: tuple[_Frames, _Frames]) -> list[tuple[_Half, _Half]]:
        """Pair each frame of the second batch with the one before it."""
        previous, (later, floor) = frames
        earlier, before = [previous.moments[-1], *later[:-1]], previous.floor[-1:]
        before = torch.cat([before, floor[:-1]]) if len(later) > 1 else before
        with mixed_precision(self.device):
            forward, backward = self.network(before, floor, *self.masks)
        onward = self._halves(earlier, later, forward, backward)
        return list(zip(onward, self._halves(later, earlier, backward, forward), strict=True))

    def _halves(
        self, moments: list[FrameSet], others: list[FrameSet], flow: Flow, opposite: Flow
    ) -> Iterator[_Half]:
        occupancy, moves = flow.before, flow.leaving
        if self.network.settings.flow:  # Both directions estimate the same thing (Eq. 3).
            occupancy, moves = (occupancy + opposite.after) / 2, (moves + opposite.arriving) / 2
        maps = zip(occupancy.cpu().numpy(), moves.cpu().numpy(), strict=True)
        for moment, other, its_maps in zip(moments, others, maps, strict=True):
            seconds = other.time - moment.time
            trusted = 0 < abs(seconds) <= self.reach and other.present.any()
            yield _Half(moment, seconds if trusted else np.nan, *its_maps)

    def _decode(self, back: _Half | None, onward: _Half | None) -> _Step:
        settings, radius, grid = self.network.settings, self.network.radius, self.grid
        halves = [half for half in (back, onward) if half]
        occupancy = np.mean([half.occupancy for half in halves], 0) * self.live
        moment = halves[0].moment
        peaks = find_peaks(occupancy * moment.present.any(), settings, grid.cell)
        xy = grid.to_metres(peaks.place)
        ahead, behind = (
            displacement(half.flow, peaks, settings, radius) @ grid.axes / half.seconds
            if half
            else xy * np.nan
            for half in (onward, back)
        )
        looks = [
            describe_people(picture, framing.view, xy, peaks.score)
            for picture, framing in zip(moment.pictures, self.framings, strict=True)
        ]
        vectors, visibility = (np.stack(part, 1) for part in zip(*looks, strict=True))
        maps = None
        if self.keep_maps:
            flow = halves[-1].flow.reshape(*grid.shape, 2 * radius + 1, -1) * bool(onward)
            maps = occupancy.astype(np.float32), flow.astype(np.float16)
        visibility = visibility * moment.present
        return _Step(moment.time, xy, peaks.score, ahead, behind, vectors, visibility, maps)

    def _gather(self, steps: list[_Step]) -> Detections:
        times, *columns, maps = zip(*steps, strict=True)
        xy, score, ahead, behind, vectors, visibility = map(np.concatenate, columns)
        step = np.repeat(np.arange(len(steps)), [len(one.xy) for one in steps])
        floor = None
        if self.keep_maps:
            occupancy, flow = map(np.stack, zip(*maps, strict=True))
            floor = FloorMaps(self.grid, occupancy, flow, self.depth)
        return Detections(
            np.array(times), step, xy, score, ahead, behind, self.grid.look_up(self.depth, xy),
            position_variance=position_variance([f.source for f in self.framings], xy, visibility),
            appearance=Appearance(vectors, visibility), maps=floor,
        )  # fmt: skip


def detect(
    scene: Scene, model: Model, times: np.ndarray, device: torch.device, keep_maps: bool = False
) -> Detections:
    """Find the people at each of `times`, with their motion and their looks."""
    (found,) = FlowDetector(scene, model, device, keep_maps).chunks(
        times, 0, len(times), len(times)
    )
    return found
