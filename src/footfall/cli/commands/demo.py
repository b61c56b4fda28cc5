"""footfall demo."""

import footfall
from footfall.cli.app import Device, Output, Seed, app
from footfall.cli.display import progress_display, score_table


@app.command
def demo(*, output: Output, seed: Seed = 0, device: Device = "auto") -> None:
    """Render a small simulated scene, train on it, track it and score it.

    Parameters
    ----------
    output
        A new folder for the videos, the scene file and the results.
    """
    with progress_display() as progress:
        scores = footfall.demo(output, seed=seed, device=device, progress=progress)
    print(f"Scores on simulated footage that the model has not seen:\n{score_table(scores)}")
    print(f"Open {output / 'report.html'}. For your own cameras, copy {output / 'scene.toml'}.")
