"""The re-detection curves as an SVG picture."""

from collections.abc import Sequence

from footfall.metrics.redetection import Redetection
from footfall.viz.templates import TEMPLATES


def draw_curves(curves: Sequence[Redetection]) -> str:
    """Draw precision against recall, a line for each delta."""
    lines = [(curve, _corners(curve)) for curve in curves]
    return TEMPLATES.get_template("curves.svg").render(curves=lines)


def _corners(curve: Redetection) -> list[str]:
    """Return a curve's distinct pixels on the template's axes."""
    points = zip(64 + 4 * curve.recall, 444 - 4 * curve.precision, strict=True)
    return list(dict.fromkeys(f"{x:.0f},{y:.0f}" for x, y in points))
