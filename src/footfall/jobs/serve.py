"""footfall serve."""

import logging
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from footfall.compute.extras import require_runtime
from footfall.core.config import TrackerConfig
from footfall.core.timeline import check_rate
from footfall.errors import FileError
from footfall.io.scene_file import read_scene_file
from footfall.jobs.follow import DEFAULT_LAG, follow, is_live
from footfall.linking import Linker, choose_linker
from footfall.linking.online import check_lag
from footfall.runtime.inference import load_model
from footfall.scene.cameras import with_sources
from footfall.scene.live import Live
from footfall.service.live.cameras import count_live, picture
from footfall.service.live.service import DEFAULT_KEEP, DEFAULT_PORT, service
from footfall.video.stream import stream_address

logger = logging.getLogger(__name__)


def serve(
    scene: Path | str,
    output: Path | str,
    *,
    model: Path | str,
    sources: Mapping[str, Path | str] | None = None,
    host: str = "127.0.0.1",
    port: int = DEFAULT_PORT,
    token: str | None = None,
    allow_host: Sequence[str] = (),
    mqtt: str | None = None,
    keep: float = DEFAULT_KEEP,
    pictures: bool = False,
    lag: float = DEFAULT_LAG,
    rate: float | None = None,
    linker: str | Linker = "stitch",
    config: TrackerConfig = TrackerConfig(),
    device: str | None = None,
    ready: Callable[[str], object] = partial(logger.info, "Serving %s"),
    stop: threading.Event | None = None,
) -> None:
    """Count a scene's live cameras into a store in the folder `output`, until `stop` is set.

    `ready` is given the page's address. Tracks are kept for `keep` seconds. Any `host` but
    loopback needs a `token`. `mqtt` is a broker's address. With `pictures`, the page can show them.
    """
    path = Path(scene)
    file = with_sources(read_scene_file(path), path, sources or {})
    if not is_live(path, sources or {}):
        advice = "give each camera's stream as --source NAME=ADDRESS; track is for recordings"
        raise FileError(path, f"has no live camera; {advice}")
    for table in file.camera:
        stream_address(table)
    check_lag(lag)
    choose_linker(linker)
    require_runtime()
    network = load_model(Path(model), [table.name for table in file.camera])
    check_rate(rate := network.rate if rate is None else rate)
    sizes: dict = {}
    live = Live(path, file, patient=True, sizes=sizes)
    with service(
        path, file, Path(output), host=host, port=port, token=token, allow_host=allow_host,
        mqtt=mqtt, keep=keep, pictures=partial(picture, live) if pictures else None,
    ) as (counter, address):  # fmt: skip
        with counter.ledger.reading() as store:
            sizes |= store.sizes
        updates = follow(
            path, model=model, sources=sources, lag=lag, rate=rate, linker=linker, config=config,
            device=device, cameras=live,
        )  # fmt: skip
        ready(address)
        count_live(counter, live, updates, lag, stop or threading.Event())
