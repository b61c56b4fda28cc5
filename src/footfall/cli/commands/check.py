"""footfall check."""

import sys
from pathlib import Path

import footfall
from footfall.cli.app import Detector, Device, Output, app
from footfall.cli.display import progress_display
from footfall.core.body import HEIGHT
from footfall.detectors import DEFAULT_DETECTOR


@app.command
def check(
    scene: Path,
    /,
    *,
    output: Output = Path("check"),
    detect: bool = True,
    height: float = HEIGHT,
    detector: Detector = DEFAULT_DETECTOR,
    device: Device = "auto",
) -> None:
    """Find what is wrong with a scene's calibrations and clocks. A fault gives a non-zero exit.

    Parameters
    ----------
    scene
        The scene's TOML file.
    output
        The folder for a picture of each view, and the coverage map.
    detect
        Find people in a few clips, for cameras with no boxes. Without it, only geometry is checked.
    height
        People's mean height in metres, by which the scale is judged.
    """
    with progress_display() as progress:
        found = footfall.check(
            scene, output, detect=detect, height=height, detector=detector, device=device,
            progress=progress,
        )  # fmt: skip
    width = max(map(len, ["Camera", *found.cameras]))
    if found.cameras:
        print(f"{'Camera':<{width}}  Confirmed   Apart   Offset")
    for name, measures in found.cameras.items():
        figures = (
            (measures.agreement, "{:.0%}"),
            (measures.distance, "{:.2f} m"),
            (measures.offset, "{:+.2f} s"),
        )
        share, apart, offset = (form.format(v) if v == v else "-" for v, form in figures)
        print(f"{name:<{width}}  {share:>9}  {apart:>6}  {offset:>7}")
    for finding in found.findings:
        print(f"{'Fault' if finding.fault else 'Doubt'}: {finding}")
    for cause in found.unchecked:
        print(f"Not checked: {cause}")
    sound = "" if found.findings or found.unchecked else "Found nothing wrong. "
    print(f"{sound}Look at the pictures in {output}")
    if found.faults:
        sys.exit(1)
