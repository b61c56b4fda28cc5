"""What the commands show."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from footfall.core.progress import Progress

if TYPE_CHECKING:
    from footfall.metrics import Scores

_SECONDS_BETWEEN_LINES = 15


@contextmanager
def progress_display() -> Iterator[Progress]:
    """Draw bars in a terminal; in a log, write a line now and then."""
    if not sys.stderr.isatty():
        last = time.monotonic()

        def write_line(stage: str, done: int, total: int) -> None:
            nonlocal last
            if done == total or time.monotonic() - last > _SECONDS_BETWEEN_LINES:
                print(f"{stage}: {done}/{total}", file=sys.stderr, flush=True)
                last = time.monotonic()

        yield write_line
        return
    from rich import progress as bars
    from rich.console import Console

    columns = "{task.description}", bars.BarColumn(), bars.MofNCompleteColumn()
    remaining = bars.TimeRemainingColumn(elapsed_when_finished=True)
    console = Console(stderr=True)
    with bars.Progress(*columns, remaining, console=console, refresh_per_second=2) as shown:
        tasks: dict[str, bars.TaskID] = {}

        def move_bar(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = shown.add_task(stage, total=total, completed=done)
            shown.update(tasks[stage], completed=done)

        yield move_bar


@contextmanager
def compiling_notice() -> Iterator[None]:
    """Explain, in a terminal, the long wait of a first run."""
    from numba.core import event

    class Notice(event.Listener):
        pending = sys.stderr.isatty()

        def on_start(self, _: object) -> None:
            if self.pending:
                print("Compiling the linker, once; this takes half a minute.", file=sys.stderr)
            self.pending = False

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Notice()):
        yield


def score_table(scores: Scores) -> str:
    """Return the scores as `footfall eval` prints them."""
    rates = {"MODA": scores.moda, "Precision": scores.precision, "Recall": scores.recall}
    rates |= {"MOTA": scores.mota, "IDF1": scores.idf1, "IDP": scores.idp, "IDR": scores.idr}
    rates |= {"HOTA": scores.hota, "DetA": scores.deta, "AssA": scores.assa}
    shares = {"MT": scores.mostly_tracked, "PT": scores.partly_tracked, "ML": scores.mostly_lost}
    counts = {"Switches": scores.switches, "FM": scores.fragments}
    counts |= {"False": scores.false, "Missed": scores.missed}
    by_iou = scores.radius is None
    return "\n".join(
        [
            f"Matching IoU: {scores.iou:g}" if by_iou else f"Matching radius: {scores.radius:g} m",
            *(f"{name:<10}{rate:6.1f}" for name, rate in rates.items()),
            f"{'MOTP':<10}" + (f"{scores.motp:6.1f}" if by_iou else f"{scores.motp:6.3f} m"),
            *(f"{name:<10}{count:6} of {scores.people}" for name, count in shares.items()),
            *(f"{name:<10}{count:6}" for name, count in counts.items()),
            *(
                f"Re-detection after {curve.delta} frames: AP {curve.average_precision:.1f}, "
                f"precision {curve.precision[-1:].sum():.1f}, recall {curve.recall[-1:].sum():.1f}"
                for curve in scores.redetection
            ),
        ]
    )
