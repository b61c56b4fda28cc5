"""Running a trained network along footage."""

import copy
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from footfall.detections import Appearance, Detections, FloorMaps
from footfall.flownet.appearance import describe_people
from footfall.flownet.decoding import displacement, find_peaks
from footfall.flownet.device import mixed_precision
from footfall.flownet.encoder import as_tensor, fold_batch_norms
from footfall.flownet.floor import border_cells, floor_grid
from footfall.flownet.flow import Flow
from footfall.flownet.model import Model
from footfall.flownet.projection import project
from footfall.flownet.views import Moment, frame_views, read_moments
from footfall.flownet.workers import Workers
from footfall.progress import Progress
from footfall.scene import Scene
from footfall.scene.coverage import depth_inside, vagueness


class _Frame(NamedTuple):
    moment: Moment
    floor: Tensor


class _Half(NamedTuple):
    """What a pair of frames says about one of them."""

    moment: Moment
    occupancy: np.ndarray
    flow: np.ndarray
    """Towards the other frame."""


class _Watcher:
    """A network, ready to run on one scene."""

    def __init__(self, scene: Scene, model: Model, device: torch.device) -> None:
        self.network, self.device = copy.deepcopy(model.network).to(device), device
        fold_batch_norms(self.network)
        settings = self.network.settings
        self.grid = floor_grid(scene, settings, model.step_seconds)
        self.live = scene.live_cells(self.grid)
        self.framings = frame_views(scene, settings)
        if not self.network.pooled:
            self.framings.sort(key=lambda framing: model.cameras.index(framing.feed.name))
        heights = np.array(settings.heights)
        self.projections = [project(f.view, self.grid, heights, device) for f in self.framings]
        masks = self.live, border_cells(self.live, self.network.radius)
        self.masks = [torch.tensor(mask, dtype=torch.float32, device=device) for mask in masks]

    def steps(self, times: np.ndarray) -> Iterator[tuple[_Half | None, _Half | None]]:
        """Yield each step's part in the pair before it and the pair after. It is encoded once."""
        moments = read_moments(self.framings, times)
        if len(times) == 1:
            frame = self._encode(next(moments))
            yield None, self._pair((frame, frame))[0]
            return
        earlier = None
        with Workers(self.device) as workers:
            frames = workers.map(self._encode, moments)
            for first, second in workers.map(self._pair, pairwise(frames)):
                yield earlier, first
                earlier = second
        yield earlier, None

    @torch.inference_mode()
    def _encode(self, moment: Moment) -> _Frame:
        network, pictures = self.network, moment.pictures
        present = torch.tensor(moment.present[:, None], dtype=torch.float32, device=self.device)
        with mixed_precision(self.device):
            features = network.encode([as_tensor(one[None], self.device) for one in pictures])
            floor = network.to_floor(features, self.projections, present, self.grid.shape)
            return _Frame(moment, network.describe(floor))

    @torch.inference_mode()
    def _pair(self, frames: tuple[_Frame, _Frame]) -> tuple[_Half, _Half]:
        with mixed_precision(self.device):
            forward, backward = self.network(frames[0].floor, frames[1].floor, *self.masks)
        return self._half(frames[0], forward, backward), self._half(frames[1], backward, forward)

    def _half(self, frame: _Frame, flow: Flow, opposite: Flow) -> _Half:
        occupancy, moves = flow.before, flow.leaving
        if self.network.settings.flow:  # Both directions estimate the same thing (Eq. 3).
            occupancy, moves = (occupancy + opposite.after) / 2, (moves + opposite.arriving) / 2
        return _Half(frame.moment, occupancy[0].cpu().numpy(), moves[0].cpu().numpy())


def detect(
    scene: Scene,
    model: Model,
    times: np.ndarray,
    device: torch.device,
    progress: Progress,
    keep_maps: bool = False,
) -> Detections:
    """Find the people at each of `times`, with their motion and their looks."""
    watcher = _Watcher(scene, model, device)
    settings, radius, grid = model.network.settings, model.network.radius, watcher.grid
    # Over a longer step than it learnt, people outrun the neighbourhood and the flow misleads.
    gaps = np.diff(times, prepend=-np.inf, append=np.inf)
    reach = 1.3 * max(radius * grid.cell / settings.top_speed, model.step_seconds)
    gaps[gaps > reach * settings.flow] = np.nan
    depth, maps = depth_inside(watcher.live, grid.cell), None
    if keep_maps:
        maps = FloorMaps.empty(grid, len(times), radius, depth)

    rows = []
    for step, (back, onward) in enumerate(watcher.steps(times)):
        halves = [half for half in (back, onward) if half]
        occupancy = np.mean([half.occupancy for half in halves], 0) * watcher.live
        moment = halves[0].moment
        peaks = find_peaks(occupancy * moment.present.any(), settings, grid.cell)
        xy = grid.to_metres(peaks.place)
        ahead, behind = (
            displacement(half.flow, peaks, settings, radius) @ grid.axes / seconds
            if half
            else xy * np.nan
            for half, seconds in ((onward, gaps[step + 1]), (back, -gaps[step]))
        )
        looks = [
            describe_people(picture, framing.view, xy, peaks.score)
            for picture, framing in zip(moment.pictures, watcher.framings, strict=True)
        ]
        vectors, clarity = (np.stack(part, 1) for part in zip(*looks, strict=True))
        rows.append(
            (
                np.full(len(xy), step),
                xy,
                peaks.score,
                ahead,
                behind,
                vectors,
                clarity * moment.present,
            )
        )
        if maps:
            maps.occupancy[step] = occupancy
            if onward and step < len(maps.flow):
                maps.flow[step] = onward.flow.reshape(maps.flow.shape[1:])
        progress("Tracking", step + 1, len(times))
    steps, xy, score, ahead, behind, vectors, clarity = map(np.concatenate, zip(*rows, strict=True))
    return Detections(
        times, steps, xy, score, ahead, behind, grid.look_up(depth, xy),
        vagueness=vagueness([framing.feed for framing in watcher.framings], xy, clarity),
        appearance=Appearance(vectors, clarity), maps=maps,
    )  # fmt: skip
