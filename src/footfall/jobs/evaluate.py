"""footfall eval."""

from pathlib import Path

from footfall.errors import FileError
from footfall.formats.tracks import read_positions
from footfall.metrics import Scores, score_ground


def evaluate(
    tracks: Path | str, truth: Path | str, *, scene: Path | str | None = None, radius: float = 0.5
) -> Scores:
    """Score the frames that `truth` has, inside the scene's area, matching within `radius` metres.

    Both tables have the columns frame, id, x and y.
    """
    found, _ = read_positions(Path(tracks))
    true, frames = read_positions(Path(truth))
    if not len(frames):
        raise FileError(truth, "has no rows, so there is no frame to score")
    area = None
    if scene is not None:
        from footfall.scene import load_area

        area = load_area(scene)
    return score_ground(found, true, radius=radius, frames=frames, area=area)
