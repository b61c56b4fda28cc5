"""Each command is a thin call of the public function of the same name."""

import dataclasses
import json
import re
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

import footfall
from footfall.cli.display import progress_display, score_table
from footfall.errors import FootfallError

app = App(
    name="footfall",
    help="Each person's path across the floor, in metres, from a few fixed cameras.",
    default_parameter=Parameter(negative_iterable=()),
    error_formatter=lambda error: f"footfall: {error}",
)

Output = Annotated[Path, Parameter(name=["--output", "-o"])]
Frames = Annotated[
    str, Parameter(help="A:B, from frame A up to but not including B; either may be left out.")
]
Rate = Annotated[float, Parameter(help="The most steps a second that the network runs on.")]
Seed = Annotated[int, Parameter(help="The same seed gives the same model.")]
Device = Annotated[str, Parameter(help="cpu, cuda or cuda:N; auto takes CUDA if there is one.")]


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


@app.command
def train(
    scene: Path,
    /,
    *,
    output: Output,
    frames: Frames = ":",
    preset: str = "fast",
    rate: Rate = 8.0,
    steps: int | None = None,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Learn a scene from its labels. If it is interrupted, the same command carries on.

    Parameters
    ----------
    scene
        The scene's TOML file.
    output
        The model file to write.
    preset
        fast, for a CPU; or paper, the published network, for a GPU.
    steps
        Train for this many steps in place of the preset's schedule.
    """
    with progress_display() as progress:
        footfall.train(
            scene, output, frames=_span(frames), preset=preset, rate=rate, steps=steps, seed=seed,
            device=device, progress=progress,
        )  # fmt: skip
    print(f"Wrote {output}")


@app.command
def track(
    scene: Path,
    /,
    *,
    output: Output,
    model: Path | None = None,
    frames: Frames = ":",
    source: tuple[str, ...] = (),
    linker: str = "stitch",
    fill: bool = True,
    smooth: bool = True,
    rate: Rate = 8.0,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Track the people in a scene's footage.

    Parameters
    ----------
    scene
        The scene's TOML file.
    output
        The folder for tracks.csv and report.html.
    model
        A file from `footfall train`. Without it, a model is first trained and kept in the folder.
    source
        NAME=PATH: other footage for the camera NAME. Repeat it for each camera.
    linker
        stitch, mussp, mussp-flow, ksp, ksp-flow or sort.
    fill
        Add rows where a person was missed.
    smooth
        Smooth positions and velocities.
    """
    sources = dict(map(_named_source, source))
    if len(sources) < len(source):
        raise FootfallError("--source names a camera twice; for several videos, use a glob")
    with progress_display() as progress:
        tracks = footfall.track(
            scene, output, model=model, frames=_span(frames), sources=sources, linker=linker,
            fill=fill, smooth=smooth, rate=rate, seed=seed, device=device, progress=progress,
        )  # fmt: skip
    count = tracks.id.max(initial=0)
    print(f"Wrote {output / 'tracks.csv'} and {output / 'report.html'} (tracks: {count})")


@app.command(name="eval")
def evaluate(
    tracks: Path,
    truth: Path,
    /,
    *,
    scene: Path | None = None,
    radius: float = 0.5,
    as_json: Annotated[bool, Parameter(name="--json", negative=())] = False,
) -> None:
    """Score tracks on the frames that the truth has.

    Parameters
    ----------
    tracks
        A table with the columns frame, id, x and y.
    truth
        A table with the same columns.
    scene
        Score only inside this scene's area.
    radius
        Metres within which a position matches a person.
    as_json
        Print JSON in place of the table.
    """
    scores = footfall.evaluate(tracks, truth, scene=scene, radius=radius)
    # JSON has no NaN.
    values = {name: v if v == v else None for name, v in dataclasses.asdict(scores).items()}
    print(json.dumps(values) if as_json else score_table(scores))


def _span(text: str) -> slice:
    if not (match := re.fullmatch(r"\s*(-?\d{1,18})?\s*:\s*(-?\d{1,18})?\s*", text)):
        raise FootfallError(f"--frames {text!r} is not A:B, such as 100:200, :200 or 100:")
    return slice(*(None if end is None else int(end) for end in match.groups()))


def _named_source(text: str) -> tuple[str, str]:
    name, _, path = text.partition("=")
    if not name or not path:
        raise FootfallError("--source takes NAME=PATH, with the camera's name from the scene file")
    return name, path
