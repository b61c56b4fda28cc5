"""footfall demo."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import footfall
from footfall.cli.app import Device, Output, Seed, app
from footfall.cli.display import progress_display, score_table
from footfall.cli.stopping import stop_on_signals


@app.command
def demo(
    *,
    output: Output = Path("demo"),
    live: Annotated[bool, Parameter(negative=())] = False,
    port: int = 8410,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Render a small simulated scene, train on it, track it and score it.

    Parameters
    ----------
    output
        A new folder for the videos, the scene file and the results.
    live
        Play the scene as live cameras, and run `footfall serve` on them until stopped. The model
        of an earlier demo in the folder is used again.
    port
        The port of the page, with --live.
    """
    if live:
        from footfall.jobs.demo import prepare, serve_demo

        with progress_display() as progress:
            files = prepare(output, seed, device, progress, reuse=True)
        with stop_on_signals() as stop:
            serve_demo(*files, port=port, device=device, stop=stop)
        return
    with progress_display() as progress:
        scores = footfall.demo(output, seed=seed, device=device, progress=progress)
    print(f"Scores on simulated footage that the model has not seen:\n{score_table(scores)}")
    print(f"Open {output / 'report.html'}. For your own cameras, copy {output / 'scene.toml'}.")
