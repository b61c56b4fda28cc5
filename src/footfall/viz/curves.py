"""The re-detection curves as an SVG picture."""

from collections.abc import Sequence

import numpy as np

from footfall.metrics.redetection import Redetection

_LEFT, _TOP, _SIDE = 64, 44, 400


def draw_curves(curves: Sequence[Redetection]) -> str:
    """Draw precision against recall, a line for each delta."""
    right, bottom = _LEFT + _SIDE, _TOP + _SIDE
    shapes = [
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{_LEFT}" y="26" font-size="16">Re-detection after Δt frames</text>',
        f'<text x="{_LEFT + _SIDE / 2}" y="{bottom + 42}" text-anchor="middle">Recall, %</text>',
        f'<text transform="translate(22 {_TOP + _SIDE / 2}) rotate(-90)" text-anchor="middle">'
        "Precision, %</text>",
    ]
    for percent in range(0, 101, 20):
        x, y = _LEFT + _SIDE * percent // 100, bottom - _SIDE * percent // 100
        shapes += [
            f'<path d="M{x} {_TOP}V{bottom}M{_LEFT} {y}H{right}" stroke="#ddd"/>',
            f'<text x="{x}" y="{bottom + 20}" text-anchor="middle">{percent}</text>',
            f'<text x="{_LEFT - 8}" y="{y + 4}" text-anchor="end">{percent}</text>',
        ]
    for place, curve in enumerate(curves):
        colour, y = f"hsl({230 + 250 * place // len(curves)},70%,42%)", _TOP + 12 + 22 * place
        points = np.column_stack([curve.recall, -curve.precision]) * _SIDE / 100 + (_LEFT, bottom)
        corners = list(dict.fromkeys(f"{x:.0f},{y:.0f}" for x, y in points))
        shapes += [  # A round cap shows a curve that is one point.
            f'<polyline points="{" ".join(corners[:1] + corners)}" fill="none" stroke="{colour}" '
            f'stroke-width="{2 if len(corners) > 1 else 8}" stroke-linecap="round"/>',
            f'<text x="{right + 20}" y="{y}" fill="{colour}">'
            f"Δt = {curve.delta}: AP {curve.average_precision:.1f}</text>",
        ]
    size = f'width="{right + 180}" height="{max(bottom + 56, _TOP + 22 * len(curves))}"'
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    return "\n".join([opening, *shapes, "</svg>\n"])
