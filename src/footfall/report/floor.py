"""The floor from above, as SVG."""

from collections.abc import Iterable, Mapping
from html import escape

import numpy as np
import shapely

from footfall.scene import Scene

_SIDE, _MARGIN = 1000, 60
_INVISIBLE_DETAIL = 1.0


def colour(identity: int) -> str:
    """Steps of the golden angle keep people who appear together apart in hue."""
    return f"hsl({identity * 137.508 % 360:.0f} 70% 46%)"


def draw_floor(scene: Scene, stretches: Mapping[int, list[np.ndarray]]) -> str:
    """Draw the area, and each identity's unbroken stretches of positions."""
    low, high = np.reshape(scene.area.bounds, (2, 2))
    scale = _SIDE / (high - low).max()

    def place(metres: np.ndarray | tuple) -> np.ndarray:
        return (np.asarray(metres) - (low[0], high[1])) * (scale, -scale) + _MARGIN

    def path(lines: Iterable, kind: str = "") -> str:
        moves = []
        for points in map(place, lines):
            line = shapely.linestrings(np.repeat(points, 2, 0))
            corners = shapely.get_coordinates(
                shapely.simplify(line, _INVISIBLE_DETAIL, preserve_topology=False)
            )
            moves.append("M" + " ".join(f"{x:.0f},{y:.0f}" for x, y in corners))
        return f'<path class="{kind}" d="{"".join(moves)}"/>'

    def label(metres: tuple, text: str, style: str = "") -> str:
        x, y = place(metres)
        return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(text)}</text>'

    spacing = next(step for step in (1, 2, 5, 10, 20, 50) if step * scale > 70)
    xs, ys = (
        np.arange(np.ceil(a / spacing), b // spacing + 1) * spacing
        for a, b in zip(low, high, strict=True)
    )
    grid = [[(x, low[1]), (x, high[1])] for x in xs] + [[(low[0], y), (high[0], y)] for y in ys]
    shapes = [path(grid, "grid"), path(_outlines(scene.area), "area")]
    shapes += [label((x, low[1]), f"{x + 0:.0f}", 'dy="28" text-anchor="middle"') for x in xs]
    shapes += [label((low[0], y), f"{y + 0:.0f}", 'dx="-10" dy="6" text-anchor="end"') for y in ys]
    shapes.append(path(_outlines(scene.obstacles), "obstacle"))
    marks = [(zone.name, zone.polygon + zone.polygon[:1]) for zone in scene.file.zone]
    for name, points in marks + [(line.name, line.points) for line in scene.file.line]:
        shapes += [path([points], "zone"), label(points[0], name, 'dx="6" dy="-6"')]
    for identity, parts in stretches.items():
        x, y = place(parts[0][0])
        shapes.append(
            f'<g class="track" color="{colour(identity)}"><title>Track {identity}</title>'
            f'{path(parts)}<circle cx="{x:.0f}" cy="{y:.0f}" r="5"/></g>'
        )
    width, height = (high - low) * scale + 2 * _MARGIN
    opening = (
        f'<svg viewBox="0 0 {width:.0f} {height:.0f}" role="img" aria-label="Tracks on the floor">'
    )
    return "\n".join([opening, *shapes, "</svg>"])


def _outlines(shape: shapely.Geometry) -> list[np.ndarray]:
    return [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(shape))]
