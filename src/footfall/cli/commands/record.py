"""footfall record."""

from pathlib import Path

from footfall.cli.app import Output, app, named_sources
from footfall.cli.display import progress_display
from footfall.cli.stopping import stop_on_signals
from footfall.errors import FootfallError


@app.command
def record(
    *, output: Output, source: tuple[str, ...] = (), scene: Path | None = None, length: str = "5min"
) -> None:
    """Record live cameras into videos that start together, to calibrate and teach from.

    Parameters
    ----------
    output
        The folder, which gets NAME.mp4 for each camera.
    source
        NAME=ADDRESS: a camera's stream. Repeat it for each camera.
    scene
        A scene's TOML file, for its cameras' addresses and certificates.
    length
        Such as 90s or 10min. Ctrl-C ends it sooner, and keeps the videos.
    """
    from footfall.core.span import length_of_time
    from footfall.jobs.record import record

    if (seconds := length_of_time(length)) is None:
        raise FootfallError(f"--length {length!r} is not a length of time, such as 90s or 10min")
    with stop_on_signals() as stop, progress_display() as progress:
        options: dict = {"sources": named_sources(source), "scene": scene, "seconds": seconds}
        paths = record(output, **options, progress=progress, stop=stop)
    print(f"Wrote {', '.join(map(str, paths))}")
