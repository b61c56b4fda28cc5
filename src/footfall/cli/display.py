"""What the commands show."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich import progress as bars
from rich.console import Console

from footfall.progress import Progress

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
    columns = "{task.description}", bars.BarColumn(), bars.MofNCompleteColumn()
    remaining = bars.TimeRemainingColumn(elapsed_when_finished=True)
    with bars.Progress(
        *columns, remaining, console=Console(stderr=True), refresh_per_second=2
    ) as shown:
        tasks: dict[str, bars.TaskID] = {}

        def move_bar(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = shown.add_task(stage, total=total, completed=done)
            shown.update(tasks[stage], completed=done)

        yield move_bar


def score_table(scores: "Scores") -> str:
    rates = {"MODA": scores.moda, "Precision": scores.precision, "Recall": scores.recall}
    rates |= {"MOTA": scores.mota, "IDF1": scores.idf1, "IDP": scores.idp, "IDR": scores.idr}
    return "\n".join(
        [
            f"Matching radius: {scores.radius:g} m",
            *(f"{name:<10}{rate:6.1f}" for name, rate in (rates | {"HOTA": scores.hota}).items()),
            f"{'MOTP':<10}{scores.motp:6.3f} m",
            f"{'MT':<10}{scores.mostly_tracked:6} of {scores.people}",
            f"{'ML':<10}{scores.mostly_lost:6} of {scores.people}",
            f"{'Switches':<10}{scores.switches:6}",
            f"{'False':<10}{scores.false:6}",
            f"{'Missed':<10}{scores.missed:6}",
        ]
    )
