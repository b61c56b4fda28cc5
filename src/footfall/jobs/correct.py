"""footfall correct."""

from pathlib import Path

from footfall.analysis import results
from footfall.analysis.corrections import corrected
from footfall.core.tracks import Tracks
from footfall.errors import FootfallError, file_errors
from footfall.io.corrections import read_corrections
from footfall.io.files import atomic_write, check_output
from footfall.io.recording import meta_file, write_recording
from footfall.io.table_file import check_format
from footfall.io.tracks import write_boxes, write_tracks
from footfall.scene import Scene


def correct(
    tracks: Path | str | Tracks,
    corrections: Path | str,
    output: Path | str | None = None,
    *,
    scene: Path | str | Scene | None = None,
    fps: float | None = None,
    fill: bool = True,
) -> Tracks:
    """Apply the corrections that a report saved, and return the new tracks.

    They are written to `output`, in the format of its name, and never over the originals. `fill`
    adds rows across the gap of a new link; with a `scene`, not for someone who had left its area.
    `fps` serves tracks with no times.
    """
    source, corrections = results.tracks_file(tracks), Path(corrections)
    if output is not None:
        inputs = [source, meta_file(source), corrections]
        check_output(Path(output), inputs + (results.scene_inputs(scene) if scene else []))
        check_format(Path(output))
    changes, found = read_corrections(corrections), results.find_results(tracks, scene, fps)
    timeline, area = results.own_timeline(source, found), scene and results.scene_area(scene)
    with file_errors(corrections, FootfallError):
        fixed = corrected(found, changes, timeline, area=area, fill=fill)
    if output is not None:
        with atomic_write(Path(output)) as scratch:
            if fixed.box is None:
                write_tracks(scratch, fixed, fixed.recording.start if fixed.recording else None)
            else:
                write_boxes(scratch, fixed, timed=True)
        write_recording(Path(output), fixed.recording)
    return fixed
