"""What is believed of a camera before its boxes are seen, and what walks and edges add."""

from dataclasses import dataclass, field

import numpy as np

from footfall.calibration.people.model import (
    CX,
    CY,
    FOCAL,
    GIRTH,
    K1,
    PARAMETERS,
    ROLL,
    SPEED,
    STRETCH,
    STRIDE,
    to_floor,
)
from footfall.calibration.people.verticals import NO_EDGES, lean_errors
from footfall.geometry.camera import Size

WALK_SECONDS = 2.0
"""Over which a speed is measured."""
_USUAL = {
    ROLL: (0.0, 0.06),
    FOCAL: (0.0, 0.45),
    K1: (-0.1, 0.15),
    CX: (0.0, 0.015),
    CY: (0.0, 0.05),
    GIRTH: (np.log(0.37), 0.12),
    STRIDE: (0.14, 0.07),
    SPEED: (np.log(1.15), 0.25),
}
"""The centre and the scale of each parameter's heavy-tailed prior."""
_KEYS, (_CENTRE, _SCALE) = list(_USUAL), np.array(list(_USUAL.values())).T
_SPEED_DEVIATION = 0.2
_MOST_VERTICALS = 25
"""How many independent edges a picture's are worth."""
LOOSE, _SQUARE = 0.03, 0.004
"""Scales of the prior on a stretch. Pixels are either exactly square, or far from it."""
_TV_WIDTHS, _TV_HEIGHTS = (176, 352, 360, 704, 720, 960), (120, 144, 240, 288, 480, 576)


def student(error: np.ndarray, freedom: np.ndarray | float) -> np.ndarray:
    """Return the residual r whose r^2 / 2 is the loss (f / 2) log(1 + error^2 / f)."""
    return np.sign(error) * np.sqrt(freedom * np.log1p(error**2 / freedom))


@dataclass(frozen=True, eq=False)
class Prior:
    """Called on a camera, it gives residuals whose halved squares sum to a negative log prior."""

    stretch: float = 0.0
    stretch_scale: float = _SQUARE
    rarity: float = 0.0
    """The nats against a picture of its size having this stretch."""
    walks: np.ndarray = field(default_factory=NO_EDGES.copy)
    """(2, n): the feet, in the picture, at both ends of some straight walks."""
    walk_weight: float = 0.0
    verticals: np.ndarray = field(default_factory=NO_EDGES.copy)
    """(2, n): the ends of upright edges."""

    def __call__(self, camera: np.ndarray) -> np.ndarray:
        start, end = to_floor(camera, self.walks)
        speed = np.log(np.abs(end - start) / WALK_SECONDS + 1e-3)
        leans = (
            student(lean_errors(camera, self.verticals), 3) if self.verticals.size else np.empty(0)
        )
        return np.hstack([
            min(_MOST_VERTICALS / max(len(leans), 1), 1) ** 0.5 * leans,
            student((camera[_KEYS] - _CENTRE) / _SCALE, 6),
            student((camera[STRETCH] - self.stretch) / self.stretch_scale, 2),
            self.walk_weight**0.5 * student((speed - camera[SPEED]) / _SPEED_DEVIATION, 3),
        ])  # fmt: skip

    @property
    def camera(self) -> np.ndarray:
        """The likeliest camera, level and on the floor."""
        camera = np.zeros(PARAMETERS)
        camera[_KEYS], camera[STRETCH] = _CENTRE, self.stretch
        return camera


def is_television(size: Size) -> bool:
    """Say whether a size is one of analogue television's, whose pixels are not square."""
    return size[0] in _TV_WIDTHS and size[1] in _TV_HEIGHTS


def priors(size: Size, aspect: float) -> list[Prior]:
    """Return a prior for each stretch worth trying, the usual one first.

    Recorders store 4:3 and 16:9 views in pictures of other shapes. `aspect` is the boxes' median
    width over their height.
    """
    narrow, wide = np.log(size[0] / size[1] / np.array([4 / 3, 16 / 9]))
    television = is_television(size)
    usual = Prior(narrow, LOOSE) if television else Prior()
    seen = np.log(aspect) - _USUAL[GIRTH][0]
    others = [Prior(wide, LOOSE, 1.0 if television else 2.0), Prior(narrow, LOOSE, 4.0)]
    return [usual] + [
        other
        for other in (*others, Prior(seen, LOOSE, 5.0))
        if abs(other.stretch - usual.stretch) > 0.2
        and abs(other.stretch - seen) < abs(usual.stretch - seen)
    ]
