"""footfall init."""

import shlex
from pathlib import Path

import footfall
from footfall.cli.app import Output, app


@app.command
def init(*sources: Path, output: Output = Path("scene.toml"), fps: float | None = None) -> None:
    """Write a scene file for your footage, or for WILDTRACK, MultiviewX or PETS 2009.

    Parameters
    ----------
    sources
        A video or a folder for each camera, or one folder that holds them all.
    output
        The scene file to write.
    fps
        Frames a second. Images need it, and so do videos whose timestamps are wrong.
    """
    from footfall.io.scene_file import read_scene_file

    cameras = read_scene_file(footfall.init(sources, output, fps=fps)).camera
    print(f"Wrote {output}, with the cameras {', '.join(camera.name for camera in cameras)}. Next:")
    steps = [["calibrate", str(output), c.name] for c in cameras if not c.calibration]
    for step in [*steps, ["check", str(output)], ["track", str(output), "-o", "out"]]:
        print(f"  footfall {shlex.join(step)}")
