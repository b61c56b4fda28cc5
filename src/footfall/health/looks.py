"""A close look at one picture: is it the camera's view, and where has that gone?"""

from typing import Literal, NamedTuple, get_args

import cv2
import numpy as np

from footfall.core.config.health import HEALTH
from footfall.geometry.camera import Size
from footfall.health.edges import Comparison, Edges, has_detail, reduced
from footfall.health.light import describe_light, is_night, same_layout, unlikeness
from footfall.health.reference import Reference
from footfall.health.registration import UNMOVED, register, warped

Sight = Literal["sound", "unrecognised", "black", "covered", "blurred", "moved"]
SIGHTS: tuple[Sight, ...] = get_args(Sight)
"""An unrecognised view is in so different a light that nothing can be said, and it is used."""
_FAINT_MATCH = 0.15
"""Of one tile."""
_CAPTION = 0.75


class Look(NamedTuple):
    sight: Sight
    warp: np.ndarray = UNMOVED
    unlike: float = np.nan
    """Over 1 if the light or the furnishing is unlike the reference's."""


def look_at(
    picture: np.ndarray, small: np.ndarray, size: Size, view: Reference | None, warp: np.ndarray
) -> Look:
    """Judge an RGB picture, whose thumbnail is `small`, by a view last seen under `warp`.

    With no `view`, it is looked at in `size`, and only for being blank.
    """
    config, look = HEALTH.look, reduced(picture, view.edges.size if view else size)
    if _is_under(small, config.black / 2):
        return Look("black")
    if view is None:
        return Look("sound" if has_detail(look) else _blank(small))
    seen, warp = locate(view.edges, look, warp)
    match = float(seen.match.mean())
    light = describe_light(small if warp is UNMOVED else warped(small, warp), match)
    # A network that takes fewer pixels than a look has is not troubled by their blur.
    least = config.sharpness * min(picture.shape[1] / (2 * look.shape[1]), 1) ** 2
    if match < config.known:
        if not has_detail(look):
            return Look("blurred" if same_layout(light, view.lights) else _blank(small))
        if _blank(small) == "black" or _is_caption(look):
            return Look(_blank(small))
        if is_night(light, view.lights):
            return Look("unrecognised", warp, unlikeness(light, view.lights))
        is_soft = _sharpness(seen, view) < least and same_layout(light, view.lights)
        return Look("blurred" if is_soft else "covered" if _is_covered(seen, view) else "moved")
    if _sharpness(seen, view) < least:
        return Look("blurred")
    if _is_covered(seen, view):
        return Look("covered")
    return Look("sound", warp, unlikeness(light, view.lights))


def locate(edges: Edges, look: np.ndarray, warp: np.ndarray) -> tuple[Comparison, np.ndarray]:
    """Return a look's best comparison with some edges, and its warp. `warp` is tried first."""
    seen = edges.compare(look if warp is UNMOVED else warped(look, warp))
    match = seen.match.mean()
    if any(match > least and seen.slippage < most for least, most in HEALTH.look.in_place):
        return seen, warp
    # Both searches, as on a tiled floor a wrong shift also fits fairly well.
    for far in (False, True) if match < HEALTH.look.known else (False,):
        if (found := register(edges, look, far)) is not None:
            there = edges.compare(warped(look, found))
            if there.match.mean() > max(seen.match.mean(), HEALTH.look.found):
                seen, warp = there, found
    return seen, warp


def _blank(small: np.ndarray) -> Sight:
    return "black" if _is_under(small, HEALTH.look.black) else "covered"


def _is_under(small: np.ndarray, level: float) -> bool:
    """Say whether nine tenths of a picture are darker than this, noise aside."""
    is_dark = small[::4, ::4].mean() < 3 * level
    return bool(is_dark and (cv2.blur(small, (5, 5)) < level).mean() > 0.9)


def _is_caption(look: np.ndarray) -> bool:
    """Say whether a look is nearly all of one level, as a recorder's "no signal" is."""
    return bool(np.bincount(look.ravel()).max() > _CAPTION * look.size)


def _sharpness(seen: Comparison, view: Reference) -> float:
    """Blur softens every edge, and other light only some, so the sharper ones speak for all."""
    shares = np.sort((seen.sharpness / view.sharpness.clip(0.1))[seen.match > _FAINT_MATCH])
    return float(shares[int(0.7 * len(shares))]) if len(shares) else 0.0


def _is_covered(seen: Comparison, view: Reference) -> bool:
    """Say whether much of the view is gone. It is not covered if the rest has faded too."""
    config, kept = HEALTH.look, seen.strength / view.strength
    if ((seen.match < _FAINT_MATCH) & (kept < config.faded)).mean() < config.lost:
        return False
    rest = kept[seen.match > 2 * _FAINT_MATCH]
    return not len(rest) or np.median(rest) > 2.5 * config.faded
