"""footfall render."""

import footfall
from footfall.cli.app import Output, app
from footfall.cli.display import progress_display
from footfall.cli.results import Shown, TracksFile


@app.command
def render(
    tracks: TracksFile, /, *, output: Output, footage: bool = True, shown: Shown = Shown()
) -> None:
    """Make a video of the cameras' views, with identities and trails, beside the floor.

    Parameters
    ----------
    output
        The MP4 file to write.
    footage
        Draw over the cameras' pictures, and not over a sketch of the floor.
    """
    with progress_display() as progress:
        footfall.render(tracks, output, footage=footage, progress=progress, **shown.options())
    print(f"Wrote {output}")
