"""footfall render."""

import footfall
from footfall.cli.app import Output, app
from footfall.cli.display import progress_display
from footfall.cli.results import Shown, TracksFile
from footfall.cli.span import Since, Until


@app.command
def render(
    tracks: TracksFile,
    /,
    *,
    output: Output,
    footage: bool = True,
    since: Since = None,
    until: Until = None,
    shown: Shown = Shown(),
) -> None:
    """Make a video of the cameras' views, with identities and trails, beside the floor.

    Parameters
    ----------
    output
        The MP4 file to write.
    footage
        Draw over the cameras' pictures, and not over a sketch of the floor.
    """
    options: dict = shown.options() | {"since": since, "until": until}
    with progress_display() as progress:
        footfall.render(tracks, output, footage=footage, progress=progress, **options)
    print(f"Wrote {output}")
