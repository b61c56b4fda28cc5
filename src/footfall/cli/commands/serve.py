"""footfall serve."""

import os
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from footfall.cli.app import Device, Output, app, named_sources
from footfall.cli.stopping import stop_on_signals
from footfall.errors import FootfallError


@app.command
def serve(
    scene: Path,
    /,
    *,
    output: Output,
    model: Path | None = None,
    source: tuple[str, ...] = (),
    port: int = 8410,
    host: str = "127.0.0.1",
    allow_host: tuple[str, ...] = (),
    mqtt: str | None = None,
    keep: str = "7d",
    pictures: Annotated[bool, Parameter(negative=())] = False,
    lag: float = 2.0,
    rate: float | None = None,
    linker: str = "stitch",
    device: Device = "auto",
) -> None:
    """Count people on live cameras until stopped, with a page, an API, metrics and MQTT.

    Parameters
    ----------
    scene
        The scene's TOML file, with its lines and zones.
    output
        The folder of the store. Totals carry on from what it holds.
    model
        A file from `footfall train` or `footfall track`.
    source
        NAME=ADDRESS: the stream of the camera NAME. Repeat it for each camera.
    port
        With 0, a free one is chosen.
    host
        The address to listen on. Any but loopback needs a token, in FOOTFALL_TOKEN.
    allow_host
        A further name by which the service is reached, as through a proxy. It needs a token.
    mqtt
        A broker, as in mqtt://USER:PASSWORD@HOST:PORT/PREFIX.
    keep
        How long tracks are kept, such as 12h or 30d; 0 keeps none. Counts always stay.
    pictures
        Let the page show the cameras' pictures. None is ever stored.
    lag
        The seconds from a picture to its rows.
    rate
        The most steps a second; by default, the rate that the model learnt at.
    linker
        As for track.
    """
    with stop_on_signals() as stop:
        from footfall.core.span import length_of_time
        from footfall.jobs.serve import serve
        from footfall.service.live.guard import TOKEN_VARIABLE

        if model is None:
            raise FootfallError("live cameras need a --model; train one on a recording of them")
        if (seconds := length_of_time(keep)) is None or (seconds and not keep[-1].isalpha()):
            raise FootfallError(f"--keep {keep!r} is not a length of time, such as 12h or 30d")
        serve(
            scene, output, model=model, sources=named_sources(source), host=host, port=port,
            token=os.environ.get(TOKEN_VARIABLE), allow_host=allow_host, mqtt=mqtt, keep=seconds,
            pictures=pictures, lag=lag, rate=rate, linker=linker, device=device, stop=stop,
        )  # fmt: skip
