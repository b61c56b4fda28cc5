"""The options of the commands that take a tracks file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from footfall.cli.app import Frames, frame_span, named_sources

TracksFile = Annotated[
    Path, Parameter(help="The folder that track or serve wrote, or a file such as tracks.csv.")
]
Scene = Annotated[Path | None, Parameter(help="The TOML file of the scene that was tracked.")]
Sources = Annotated[
    tuple[str, ...], Parameter(help="NAME=PATH: as given to track, if it tracked other footage.")
]
Video = Annotated[
    Path | None, Parameter(help="For box tracks: their video, or their folder of images.")
]
Fps = Annotated[float | None, Parameter(help="Frames a second, for tracks that have no times.")]
Classes = Annotated[
    tuple[str, ...],
    Parameter(name="--class", help="A class to keep, in place of people. Repeat it for several."),
]


@Parameter(name="*")
@dataclass(frozen=True)
class Shown:
    """What `report` and `render` show the tracks in."""

    scene: Scene = None
    frames: Frames = ":"
    source: Sources = ()
    video: Video = None
    fps: Fps = None
    classes: Classes = ()
    boxes_size: Annotated[
        tuple[int, int] | None,
        Parameter(help="W H: the size of the picture that boxes are in, if not the video's."),
    ] = None

    def options(self) -> dict[str, Any]:
        """Return them as the keywords of `write_report` and `render`."""
        parsed = {"frames": frame_span(self.frames), "sources": named_sources(self.source)}
        return {name: value for name, value in vars(self).items() if name != "source"} | parsed
