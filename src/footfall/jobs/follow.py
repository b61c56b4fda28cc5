"""footfall track, on live cameras."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from footfall.compute.extras import require_runtime
from footfall.core.config import TrackerConfig
from footfall.core.health import Health
from footfall.core.timeline import check_rate
from footfall.core.tracks import Tracks
from footfall.errors import is_address
from footfall.health.live import LiveWatch, kept_health
from footfall.io.scene_file import read_scene_file
from footfall.linking import KSP, Linker, Pipeline, Term, choose_linker
from footfall.linking.online import check_lag, warm_up
from footfall.runtime.inference import check_maps, load_model
from footfall.runtime.tracker import Tracker
from footfall.scene.cameras import with_sources
from footfall.scene.live import Live

DEFAULT_LAG = 2.0


class Update(NamedTuple):
    tracks: Tracks
    """The rows since the last update; none if nobody is there."""
    until: float
    """Every row before this many seconds has now been given."""
    start: datetime
    """The wall-clock time at time 0."""
    health: Health = Health()
    """The cameras' faults and the verdict, over the last ten minutes."""


def is_live(scene: Path | str, sources: Mapping[str, Path | str]) -> bool:
    """Say whether any camera's source is a stream."""
    kept = [t.source for t in read_scene_file(Path(scene)).camera if t.name not in sources]
    return any(map(is_address, chain(sources.values(), *kept)))


def follow(
    scene: Path | str,
    *,
    model: Path | str,
    sources: Mapping[str, Path | str] | None = None,
    lag: float = DEFAULT_LAG,
    linker: str | Linker = "stitch",
    overlap: float | None = None,
    smoothness: float | None = None,
    terms: Sequence[Term] = (),
    config: TrackerConfig = TrackerConfig(),
    fill: bool = True,
    smooth: bool = True,
    rate: float | None = None,
    device: str | None = None,
    output: Path | str | None = None,
    cameras: Live | None = None,
) -> Generator[Update]:
    """Track a scene whose sources are streams, and yield its rows `lag` seconds after the fact.

    It goes on until it is closed. While the caller is busy, pictures are dropped.
    The folder `output` gets summary.json and health.csv, kept up to date. `cameras` is a `Live`
    that is not yet open, for a caller that wants its streams.
    """
    path = Path(scene)
    link = choose_linker(linker, overlap=overlap, smoothness=smoothness, terms=terms)
    check_lag(lag)
    file = with_sources(read_scene_file(path), path, sources or {})
    require_runtime()
    from footfall.flownet.inference.detector import FlowDetector
    from footfall.flownet.model.frame_sets import FrameSet

    network = load_model(Path(model), [table.name for table in file.camera])
    check_rate(rate := network.rate if rate is None else rate)
    warm_up(Pipeline(link, config))
    with cameras or Live(path, file) as live:
        loaded, fps = live.scene(), live.fps
        if isinstance(link, KSP):
            check_maps(loaded, network, round((config.window.live_hindsight + lag) * rate))
        watcher = FlowDetector(loaded, network, device, isinstance(link, KSP))
        framings = watcher.framings
        sizes = {framing.source.name: framing.scaled for framing in framings}
        watch = LiveWatch(loaded, network.references, 1 / min(rate, fps), _causes(live))

        def moments() -> Iterator[FrameSet]:
            for time, found in live.steps(sizes, rate, fps):
                ready = watch.pictures(time, found)
                yield FrameSet.of(time, framings, [ready[f.source.name] for f in framings])

        tracker = Tracker(loaded, lag, linker=link, config=config, fill=fill, smooth=smooth)
        with closing(watcher.watch(moments())) as steps, kept_health(watch, output) as health:
            for step in steps:
                watch.detected(step)
                # A little early, as the next chance comes only with the next step.
                until, now = tracker.until, live.now + 1 / min(rate, fps)
                tracks = tracker.feed(step, now=now, fps=fps)
                if tracker.until > until:
                    yield Update(tracks, tracker.until, live.start, health(tracks, tracker.until))
            until, tracks = tracker.until, tracker.flush()
            if tracker.until > until:
                yield Update(tracks, tracker.until, live.start, health(tracks, tracker.until))


def _causes(live: Live) -> Callable[[str], str]:
    return lambda name: next(stream.cause for stream in live.streams if stream.name == name)
