"""footfall demo."""

from pathlib import Path
from typing import Any

from footfall.compute.extras import require_vision
from footfall.core.progress import Progress, silent
from footfall.errors import FileError
from footfall.io.files import atomic_write, check_output, read_text
from footfall.jobs.evaluate import evaluate
from footfall.jobs.track import track
from footfall.jobs.train import train
from footfall.jobs.write_report import write_report
from footfall.metrics import Scores
from footfall.scene import load_scene
from footfall.simulation import SIGNATURE, simulate

_FRAMES, _LABELLED, _STEPS = 720, 400, 1000
MARKS = """
[[line]]
name = "crossing"
points = [[6, 0], [6, 8]]  # "in" is from the left of this direction to its right

[[zone]]
name = "display"
polygon = [[1.5, 1.5], [4.5, 1.5], [4.5, 4.5], [1.5, 4.5]]
"""


def demo(
    output: Path | str, *, seed: int = 0, device: str | None = None, progress: Progress = silent
) -> Scores:
    """Simulate a scene in the folder `output`, learn its start, then track and score the rest."""
    scene, model = prepare(output := Path(output), seed, device, progress)
    track(
        scene, output, model=model, frames=slice(_LABELLED, None), device=device, progress=progress
    )
    truth = output / "truth.csv"
    write_report(
        output, output / "report.html", scene=scene, footage=True, truth=truth, progress=progress
    )
    return evaluate(output / "tracks.csv", truth, scene=scene)


def prepare(
    output: Path, seed: int, device: str | None, progress: Progress, *, reuse: bool = False
) -> tuple[Path, Path]:
    """Simulate a scene and learn its start, unless an earlier demo's are there to `reuse`.

    Return the files of the scene and the model.
    """
    scene, model = output / "scene.toml", output / "model.safetensors"
    check_output(scene)
    ours = scene.exists() and read_text(scene).startswith(SIGNATURE)
    if output.exists() and any(output.iterdir()) and not ours:
        raise FileError(
            output, "holds other files, which the demo could overwrite; use a new folder"
        )
    if not (reuse and model.exists()):
        require_vision()
        simulate(output, frames=_FRAMES, labelled=_LABELLED, seed=seed, progress=progress)
        with atomic_write(scene) as scratch:
            scratch.write_text(read_text(scene) + MARKS, encoding="utf-8")
        train(scene, model, steps=_STEPS, seed=seed, device=device, progress=progress)
    return scene, model


def serve_demo(scene: Path, model: Path, **options: Any) -> None:
    """Run `serve`, with these options, on the footage that the demo's model has not seen."""
    from footfall.jobs.serve import serve
    from footfall.simulation.cameras import as_live_cameras

    with as_live_cameras(load_scene(scene), slice(_LABELLED, None)) as sources:
        serve(
            scene, scene.with_name("live"), model=model, sources=sources, pictures=True, **options
        )
