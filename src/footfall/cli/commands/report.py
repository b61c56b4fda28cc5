"""footfall report."""

from pathlib import Path

import footfall
from footfall.cli.app import Output, app
from footfall.cli.display import progress_display
from footfall.cli.results import Shown, TracksFile
from footfall.cli.span import Since, Until


@app.command
def report(
    tracks: TracksFile,
    /,
    *,
    output: Output,
    footage: bool = False,
    truth: Path | None = None,
    since: Since = None,
    until: Until = None,
    shown: Shown = Shown(),
) -> None:
    """Make the page that plays tracks back, from a file of them.

    Parameters
    ----------
    output
        The HTML file to write.
    footage
        Put the cameras' pictures in the page. Anyone who gets it will see the people in them.
    truth
        True tracks: adds the scores, and a list of the mistakes.
    """
    options: dict = shown.options() | {"footage": footage, "truth": truth}
    options |= {"since": since, "until": until}
    with progress_display() as progress:
        footfall.write_report(tracks, output, progress=progress, **options)
    print(f"Wrote {output}")
