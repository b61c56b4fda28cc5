"""The command line: arguments in, progress and one-line errors out."""

import atexit
import gc
import logging
import os
import pkgutil
import sys
from importlib import import_module

from footfall.cli import commands
from footfall.cli.app import app
from footfall.errors import FootfallError


def main() -> None:
    """Run the command in `sys.argv`."""
    # Torch and Numba load many lasting objects, and searching them for cycles is time lost.
    gc.set_threshold(100_000)
    atexit.register(_skip_last_collection)
    handler = logging.StreamHandler(_Stderr())
    logger = logging.getLogger("footfall")
    logger.handlers, logger.level = [handler], logging.INFO
    for module in pkgutil.iter_modules(commands.__path__):
        import_module(f"{commands.__name__}.{module.name}")  # It adds itself to the app.
    try:
        app()
    except FootfallError as error:
        sys.exit(f"footfall: {error}")
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)


def _skip_last_collection() -> None:
    # Torch's optimisers load triton, which lists every object that it is left with as a leak.
    if "triton" not in sys.modules:
        gc.freeze()


class _Stderr:
    """Looks up the stream at each write, so that messages appear above a progress bar."""

    def write(self, text: str) -> None:
        sys.stderr.write(text)
