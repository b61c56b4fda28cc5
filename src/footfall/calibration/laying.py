"""Laying a site on a floor plan.

Nothing in the scene moves: a model holds only for the heading and the scale that it learnt at.
The plan keeps the similarity from the scene's metres to its own.
"""

import cmath
import math
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field, PositiveInt

from footfall.calibration.subject import Row
from footfall.errors import FootfallError
from footfall.geometry.similarity import Similarity
from footfall.io.scene_file import Plan, Point, Rate

_MOST_FACTOR = 2.0
"""By which a plan's scale may differ from the site's."""
_NEAREST = 0.3
"""Metres within which spots are too close together to give a heading."""


class Laying(BaseModel):
    """What a user says of a plan. Pixels are those of its picture, with whole centres."""

    size: tuple[PositiveInt, PositiveInt]
    earlier: Plan
    """As the scene has it, or with only the name of a new image."""
    pairs: Annotated[list[Row], Field(max_length=100)] = []
    """u and v on the plan, and x and y in the scene."""
    ends: tuple[Point, Point] | None = None
    metres: Rate | None = None
    """The distance between the two pixels of `ends`."""
    zero: Point | None = None
    """The pixel at the plan's origin."""


def lay(laying: Laying, right_handed: bool | None) -> tuple[Plan, np.ndarray]:
    """Return the plan as it is placed, and the metres by which each pair misses.

    `right_handed` is None if no camera is calibrated. The plan's axes then become the scene's.
    """
    earlier, size = laying.earlier, np.array(laying.size)
    pixels, places = np.hsplit(np.reshape(laying.pairs, (-1, 4)), 2)
    paired, misses = len(places) > 1, np.full(len(places), np.nan)
    # Rows are x and y: at the left and the bottom, and then at the right and the top.
    edges = np.reshape(earlier.extent or (0, size[0], 0, size[1]), (2, 2)).astype(float)
    if paired and right_handed not in (None, np.diff(edges).prod() > 0):
        edges[1] = edges[1, ::-1].copy()

    def metres(pixel: Any) -> np.ndarray:
        share = (np.add(pixel, 0.5) / size) * (1, -1) + (0, 1)
        return edges[:, 0] + share * np.diff(edges)[:, 0]

    given, frame = earlier.model_fields_set, earlier.frame
    measured = earlier.extent is not None and ("scale" in given or "origin" not in given)
    if laying.ends and laying.metres:
        if math.dist(*laying.ends) < 2:
            raise FootfallError("the ends of the length are one spot; click them far apart")
        factor, measured = laying.metres / math.dist(*metres(laying.ends)), True
        edges *= factor
        frame = Similarity(frame.turn * factor, frame.shift * factor)
    if paired:
        if np.ptp(places, axis=0).max() < _NEAREST or np.ptp(pixels, axis=0).max() < 2:
            raise FootfallError("the spots are too close together; pick some far apart")
        frame = Similarity.fitted(places, metres(pixels))
        if not measured and frame.scale:
            edges /= frame.scale
            frame = Similarity(frame.turn / frame.scale, frame.shift / frame.scale)
    elif earlier.extent is None and (right_handed is not None or not measured):
        return Plan(image=earlier.image), misses
    if laying.zero:
        zero = metres(laying.zero)
        edges -= zero[:, None]
        frame = Similarity(frame.turn, frame.shift - complex(*zero))
    values: dict[str, Any] = {"image": earlier.image, "extent": edges.round(4).ravel().tolist()}
    if paired or (right_handed is not None and frame != Similarity()):
        if not 1 / _MOST_FACTOR < frame.scale < _MOST_FACTOR:
            raise FootfallError(
                f"a metre of the site would be {frame.scale:.3g} m on the plan; "
                "check the pairs, and that the length is in metres"
            )
        values["origin"] = round(frame.shift.real, 4), round(frame.shift.imag, 4)
        values["heading"] = round(math.degrees(cmath.phase(frame.turn)), 8)
        values |= {"scale": round(frame.scale, 10)} if measured else {}
    if paired:
        misses = np.linalg.norm(frame(places) - metres(pixels), axis=1)
    return Plan(**values), misses
