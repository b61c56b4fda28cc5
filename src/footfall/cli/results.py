"""The options of the commands that take a tracks file."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

TracksFile = Annotated[
    Path, Parameter(help="The folder that track wrote, or a file of tracks such as tracks.csv.")
]
Scene = Annotated[Path | None, Parameter(help="The TOML file of the scene that was tracked.")]
Sources = Annotated[
    tuple[str, ...], Parameter(help="NAME=PATH: as given to track, if it tracked other footage.")
]
Video = Annotated[
    Path | None, Parameter(help="For box tracks: their video, or their folder of images.")
]
Fps = Annotated[float | None, Parameter(help="Frames a second, for tracks that have no times.")]
