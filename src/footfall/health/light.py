"""A few numbers for a picture's light, and how unlike the light of other pictures it is."""

import cv2
import numpy as np

from footfall.core.config.health import HEALTH

_PARTS = (8, 6)
"""Columns and rows of mean colours, far too few to show a person."""
_DARK = 12.0
"""Levels added before a logarithm, under which a camera shows mostly noise."""


def describe_light(thumbnail: np.ndarray, match: float) -> np.ndarray:
    """Return logarithms: of the edges' `match`, the grain, and each part's brightness and hues."""
    parts = np.log(cv2.resize(thumbnail, _PARTS, interpolation=cv2.INTER_AREA) + np.float32(_DARK))
    red, green, blue = parts.reshape(-1, 3).T
    fine = np.abs(cv2.Laplacian(thumbnail[..., 1], cv2.CV_16S)[::2, ::2]).ravel()
    grain = np.partition(fine, len(fine) // 4)[len(fine) // 4]  # Where the picture is plain.
    first = np.log([max(match, 0.01), grain + 4], dtype=np.float32)
    return np.concatenate([first, (red + green + blue) / 3, red - green, blue - green])


def unlikeness(light: np.ndarray, taught: np.ndarray) -> float:
    """Return how far a light is from the nearest of (n, features) others: over 1 is unlike them."""
    limits, change = HEALTH.light, light - taught
    brightness, red, blue = np.split(change[:, 2:], 3, 1)
    overall = brightness.mean(1)
    pattern = np.sort(np.abs(brightness - overall[:, None]))[:, 3 * brightness.shape[1] // 4]
    kinds = (
        -change[:, 0] / limits.edges,
        np.abs(change[:, 1]) / limits.grain,
        np.abs(overall) / limits.brightness,
        pattern / limits.pattern,
        np.hypot(red, blue).mean(1) / limits.colour,
    )
    return float(np.max(kinds, 0).min())


def is_night(light: np.ndarray, taught: np.ndarray) -> bool:
    """Say whether a light is much darker or greyer than the middle of (n, features) others."""
    brightness, red, blue = np.split(np.array([light, np.median(taught, 0)])[:, 2:], 3, 1)
    changes = np.diff([brightness.mean(1), np.log(np.hypot(red, blue).mean(1) + 0.01)])
    return bool(changes.max() > np.log(HEALTH.look.other_light))


def same_layout(light: np.ndarray, taught: np.ndarray) -> bool:
    """Say whether a picture is bright and dark where others are, as a blurred one is."""
    brightness = np.split(np.array([light, np.median(taught, 0)])[:, 2:], 3, 1)[0]
    ours, theirs = brightness - brightness.mean(1, keepdims=True)
    return bool(ours @ theirs > 0.85 * np.linalg.norm(ours) * np.linalg.norm(theirs) + 1e-3)
