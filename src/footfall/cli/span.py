"""The options that choose a span of time."""

from typing import Annotated

from cyclopts import Parameter

Since = Annotated[
    str | None,
    Parameter(help="Leave out what is earlier: 90s, 15min, 09:30, 2026-03-02 or 2026-03-02T09:30."),
]
Until = Annotated[str | None, Parameter(help="Leave out this time, and what is later.")]
