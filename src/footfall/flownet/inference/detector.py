"""Running a trained network along footage."""

import copy
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import batched, chain, islice, pairwise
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
from footfall.flownet.model.flow import FlowField
from footfall.flownet.model.frame_sets import FrameSet, Reader, read_frame_sets
from footfall.flownet.model.incremental import Job, encoder_factory, last_refresh
from footfall.flownet.model.projection import project
from footfall.flownet.model.views import frame_views
from footfall.scene import Scene
from footfall.scene.coverage import depth_inside, position_covariance, viewpoints

_GPU_BATCH = 8


class _Batch(NamedTuple):
    frame_sets: Sequence[FrameSet]
    floor: Tensor


class _Half(NamedTuple):
    """The network's output on a pair of frame sets, for one of the two."""

    frame_set: FrameSet
    seconds: float
    """Until the other frame; NaN if the flow cannot be trusted over that time."""
    occupancy: np.ndarray
    flow: np.ndarray
    """Towards the other frame."""


class FlowDetector:
    """A trained network, set up for one scene.

    Footage gives the same detections however it is split into chunks: a chunk starts encoding at
    the last refresh before it, which is one step earlier if it starts at a multiple of `REFRESH`.
    """

    def __init__(
        self, scene: Scene, model: Model, device: torch.device, keep_maps: bool = False
    ) -> None:
        self.network, header = copy.deepcopy(model.network).to(device), model.header
        self.device, self.batch = device, _GPU_BATCH if device.type == "cuda" else 1
        fold_batch_norms(self.network)
        settings, step, radius = header.settings, header.step_seconds, model.network.radius
        self.new_encoder = encoder_factory(self.network.encoder, settings, device)
        for layer in self.network.modules():
            if isinstance(layer, torch.nn.Conv2d):  # Once, and not at every step.
                layer.to(fast_precision(device))
        self.grid, self.keep_maps = floor_grid(scene, settings, step), keep_maps
        self.live = scene.live_cells(self.grid)
        self.depth = depth_inside(self.live, self.grid.cell)
        self.framings = frame_views(scene, settings)
        if not self.network.pooled:
            self.framings.sort(key=lambda f: header.cameras.index(f.source.name))
        self.seen = self.live & [f.source.sees(self.grid.centres()) for f in self.framings]
        heights = np.array(settings.heights)
        self.bands = [(n, band) for n, f in enumerate(self.framings) for band in f.bands]
        self.projections = [project(b.view, self.grid, heights, device) for _, b in self.bands]
        masks = self.live, border_cells(self.live, radius)
        self.masks = [torch.tensor(mask, dtype=torch.float32, device=device) for mask in masks]
        # Over a longer step than it learnt, people outrun the neighbourhood and the flow misleads.
        longest = max(radius * self.grid.cell / settings.top_speed, step)
        self.longest_step = 1.3 * longest * settings.flow

    def chunks(
        self, times: np.ndarray, start: int, stop: int, size: int, read: Reader = read_frame_sets
    ) -> Iterator[Detections]:
        """Yield the detections at `times[start:stop]`, `size` steps at a time."""
        first = last_refresh(start - 1)
        frame_sets = read(self.framings, times[first : stop + 1])
        with closing(self._steps(frame_sets, first, self.batch)) as steps:
            for chunk in batched(islice(steps, start - first, stop - first), size, strict=False):
                yield self._with_variance(Detections.joined(chunk))

    def watch(self, frame_sets: Iterator[FrameSet]) -> Generator[Detections]:
        """Yield the detections of each live frame set, once the next one has come."""
        with closing(self._steps(frame_sets, 0, 1)) as steps:
            yield from map(self._with_variance, steps)

    def _steps(self, sets: Iterator[FrameSet], first: int, batch: int) -> Generator[Detections]:
        """Each frame set is encoded once, and used in the pair before it and the pair after."""
        encoders = [self.new_encoder(first) for _ in self.bands]

        def queued(some: Sequence[FrameSet]) -> tuple[Sequence[FrameSet], list[Job]]:
            views = ([band.cut(s.pictures[n]) for s in some] for n, band in self.bands)
            return some, [encode(view) for encode, view in zip(encoders, views, strict=True)]

        # On a GPU one thread waits for a batch's results while the other queues the next.
        with Workers(self.device, on_gpu=2) as workers:
            frames = workers.map(self._describe, map(queued, batched(sets, batch, strict=False)))
            if (opening := next(frames, None)) is None:
                return
            # The first frame is paired with itself, which is all that a lone one has.
            itself = _Batch(opening.frame_sets[:1], opening.floor[:1])
            found = workers.map(self._pairs, pairwise(chain([itself, opening], frames)))
            pairs, earlier = chain.from_iterable(found), None
            alone, _ = next(pairs)
            for onward, back in pairs:
                yield self._decode(earlier, onward)
                earlier = back
        yield self._decode(earlier, None if earlier else alone)

    @torch.inference_mode()
    def _describe(self, queued: tuple[Sequence[FrameSet], list[Job]]) -> _Batch:
        frame_sets, jobs = queued
        present = np.stack([frame_set.present for frame_set in frame_sets], 1, dtype=np.float32)
        present = present[[camera for camera, _ in self.bands]]
        mask = torch.from_numpy(present).to(self.device, non_blocking=True)
        features = [job() for job in jobs]
        with mixed_precision(self.device):
            floor = self.network.to_floor(features, self.projections, mask, self.grid.shape)
            return _Batch(frame_sets, self.network.describe(floor))

    @torch.inference_mode()
    def _pairs(self, frames: tuple[_Batch, _Batch]) -> list[tuple[_Half, _Half]]:
        """Pair each frame of the second batch with the one before it."""
        previous, (later, floor) = frames
        earlier, before = [previous.frame_sets[-1], *later[:-1]], previous.floor[-1:]
        before = torch.cat([before, floor[:-1]]) if len(later) > 1 else before
        with mixed_precision(self.device):
            forward, backward = self.network(before, floor, *self.masks)
        onward = self._halves(earlier, later, forward, backward)
        return list(zip(onward, self._halves(later, earlier, backward, forward), strict=True))

    def _halves(
        self, own: Sequence[FrameSet], others: Sequence[FrameSet], flow: FlowField, back: FlowField
    ) -> Iterator[_Half]:
        occupancy, moves = flow.before, flow.leaving
        if self.network.settings.flow:  # Both directions estimate the same thing (Eq. 3).
            occupancy, moves = (occupancy + back.after) / 2, (moves + back.arriving) / 2
        maps = zip(occupancy.cpu().numpy(), moves.cpu().numpy(), strict=True)
        for frame_set, other, its_maps in zip(own, others, maps, strict=True):
            seconds = other.time - frame_set.time
            trusted = 0 < abs(seconds) <= self.longest_step and other.present.any()
            yield _Half(frame_set, seconds if trusted else np.nan, *its_maps)

    def _decode(self, back: _Half | None, onward: _Half | None) -> Detections:
        settings, radius, grid = self.network.settings, self.network.radius, self.grid
        halves = [half for half in (back, onward) if half]
        frame_set = halves[0].frame_set
        # Floor that only an absent camera sees is not in the loss, so its occupancy is arbitrary.
        watched = self.seen[frame_set.present].any(0)
        occupancy = np.mean([half.occupancy for half in halves], 0) * watched
        peaks = find_peaks(occupancy, settings, grid.cell)
        xy = grid.to_metres(peaks.place)
        ahead, behind = (
            displacement(half.flow, peaks, settings, radius) @ grid.axes / half.seconds
            if half
            else xy * np.nan
            for half in (onward, back)
        )
        described = [
            describe_people(picture, framing.view, xy, peaks.score)
            for picture, framing in zip(frame_set.pictures, self.framings, strict=True)
        ]
        vectors, visibility = (np.stack(part, 1) for part in zip(*described, strict=True))
        maps = None
        if self.keep_maps:
            flow = halves[-1].flow.reshape(1, *grid.shape, 2 * radius + 1, -1) * bool(onward)
            maps = FloorMaps(grid, occupancy[None].astype("f4"), flow.astype("f2"), self.depth)
        time, step = np.array([frame_set.time]), np.zeros(len(xy), int)
        found = Detections(time, step, xy, peaks.score, ahead, behind, grid.look_up(self.depth, xy))
        appearance = Appearance(vectors, visibility * frame_set.present)
        blind = np.array([not frame_set.present.any()])
        return replace(found, appearance=appearance, maps=maps, blind=blind)

    def _with_variance(self, found: Detections) -> Detections:
        assert found.appearance is not None
        sources, visibility = [f.source for f in self.framings], found.appearance.visibility
        covariance = position_covariance(sources, found.xy, visibility)
        return replace(found, covariance=covariance, viewpoints=viewpoints(sources, found.xy))


def detect(
    scene: Scene, model: Model, times: np.ndarray, device: torch.device, keep_maps: bool = False
) -> Detections:
    """Return the detections at each of `times`, in seconds, with velocities and appearance."""
    detector = FlowDetector(scene, model, device, keep_maps)
    (found,) = detector.chunks(times, 0, len(times), len(times))
    return found
