"""What a live run prints and keeps."""

import logging
import sys
from collections.abc import Generator
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import polars as pl

from footfall.errors import file_errors
from footfall.io.tracks import tracks_csv, tracks_table
from footfall.jobs.follow import Update


def relay(updates: Generator[Update], output: Path | None) -> None:
    """Print each row as a line of JSON, and add it to a new table in the folder `output`."""
    with ExitStack() as stack, suppress(KeyboardInterrupt, BrokenPipeError):
        file = None
        for tracks, _, start, _ in stack.enter_context(closing(updates)):
            if output is not None:
                with file_errors(output):
                    if header := file is None:
                        output.mkdir(parents=True, exist_ok=True)
                        path = output / f"live-{start:%Y%m%d-%H%M%S}.csv"
                        file = stack.enter_context(path.open("xb", buffering=0))
                        logging.getLogger(__name__).info("Keeping the rows in %s", path)
                    assert file is not None
                    file.write(tracks_csv(tracks, start, header=header).encode())
            sys.stdout.write(pl.DataFrame(tracks_table(tracks, start)).write_ndjson())
            sys.stdout.flush()
