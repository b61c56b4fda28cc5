"""Boxes from pictures."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:  # The command line's help loads this, and must be quick.
    import numpy as np

DEFAULT_DETECTOR = "facebook/detr-resnet-50"
type AnyDetector = str | Path | Callable[[np.ndarray], Any]
"""A `transformers` model's name or folder, an ONNX file, or a function of an RGB picture."""


class PictureDetector(Protocol):
    """What `detect_boxes` runs."""

    @property
    def identity(self) -> str | None:
        """What tells it from other detectors in the cache; None if it must not be cached."""

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        """Return rows of left, top, right and bottom, as shares of the picture, and the score."""
