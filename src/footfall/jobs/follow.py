"""footfall track, on live cameras."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from footfall.core.detections import Appearance, Detections
from footfall.core.timeline import DEFAULT_RATE, Timeline, check_rate
from footfall.core.tracks import Tracks
from footfall.errors import FootfallError, is_address
from footfall.io.scene_file import read_scene_file
from footfall.jobs import require_vision
from footfall.linking import KSP, Linker, choose_linker, make_tracks
from footfall.linking.windows import Recipe, SlidingWindowTracker
from footfall.runtime.inference import load_model
from footfall.scene.live import Live
from footfall.scene.scene import with_sources

DEFAULT_LAG = 2.0
_LONGEST_LAG = 60.0
_HINDSIGHT = 30.0
_UPDATES_IN_A_LAG = 8


class Update(NamedTuple):
    tracks: Tracks
    """The rows since the last update; none if nobody is there."""
    until: float
    """Every row before this many seconds has now been given."""
    start: datetime
    """The wall-clock time at time 0."""


def is_live(scene: Path | str, sources: Mapping[str, Path | str]) -> bool:
    kept = [t.source for t in read_scene_file(Path(scene)).camera if t.name not in sources]
    return any(map(is_address, chain(sources.values(), *kept)))


def follow(
    scene: Path | str,
    *,
    model: Path | str,
    sources: Mapping[str, Path | str] | None = None,
    lag: float = DEFAULT_LAG,
    linker: str | Linker = "stitch",
    fill: bool = True,
    smooth: bool = True,
    rate: float = DEFAULT_RATE,
    device: str | None = None,
) -> Iterator[Update]:
    """Track a scene whose sources are streams, and yield its rows `lag` seconds after the fact.

    It goes on until it is closed. While the caller is busy, pictures are dropped.
    """
    path, link = Path(scene), choose_linker(linker)
    if not 0 <= lag <= _LONGEST_LAG:
        raise FootfallError(f"the lag must be from 0 to {_LONGEST_LAG:g} seconds, not {lag:g}")
    check_rate(rate)
    file = with_sources(read_scene_file(path), path, sources or {})
    require_vision()
    from footfall.compute.device import choose_device
    from footfall.flownet.inference.detector import FlowDetector
    from footfall.flownet.model.views import FrameSet

    network, place = load_model(Path(model), [t.name for t in file.camera]), choose_device(device)
    if not isinstance(link, KSP):
        _rehearse(link)
    with Live(path, file) as live:
        loaded, fps = live.scene(), live.fps
        watcher = FlowDetector(loaded, network, place, isinstance(link, KSP))
        framings = watcher.framings
        moments = (
            FrameSet.of(time, framings, [found.get(framing.source.name) for framing in framings])
            for time, found in live.steps({f.source.name: f.scaled for f in framings}, rate, fps)
        )
        rolling = SlidingWindowTracker(Recipe(link, loaded.reported, fill, smooth), _HINDSIGHT)
        pause, newest = lag / _UPDATES_IN_A_LAG, -np.inf

        def update(until: float) -> Update:
            frames = np.arange(round(rolling.earliest * fps), round(rolling.latest * fps) + 1.0)
            return Update(rolling.settle(until, Timeline(frames / fps, frames)), until, live.start)

        with closing(watcher.watch(moments)) as steps:
            for step in steps:
                rolling.add(step)
                newest, due = step.times[-1] + 0.5 / fps, live.now - lag
                # A little early, as the next chance comes only with the next step.
                if due + 1 / min(rate, fps) > rolling.settled:
                    yield update(min(due + 1 / min(rate, fps) + pause, newest))
        if newest > rolling.settled:
            yield update(newest)


def _rehearse(linker: Linker) -> None:
    """Link two made-up walkers, so that no footage is lost while the linker loads or compiles."""
    times, rng = np.arange(40) / 8, np.random.default_rng(0)
    step, lane = np.divmod(np.arange(80), 2)
    xy, ones = np.column_stack([times[step], 3 * lane]), np.ones(80)
    velocity = np.column_stack([ones, 0 * ones])
    looks = rng.normal(9 * lane, 1, (4, 1, 80)).T.astype(np.float32)
    walkers = Detections(
        times, step, xy, 0.9 * ones, velocity, velocity, ones.astype(np.float32),
        position_variance=ones, appearance=Appearance(looks, np.ones((80, 1), np.float32)),
    )  # fmt: skip
    make_tracks(walkers, Timeline(times, np.arange(40.0)), linker)
