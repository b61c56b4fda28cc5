"""The appearance embedding and visibility of each detection in one view."""

import cv2
import numpy as np

from footfall.core.body import WIDTH
from footfall.flownet.model.views import EncoderView

_BANDS = np.array([0.25, 0.5, 0.75, 1.0, 1.2, 1.4, 1.6])
"""Heights in metres, from the shins to the head."""
_PATCH_UP = np.array([-0.06, 0, 0.06])
_PATCH_ACROSS = np.array([-0.09, -0.03, 0.03, 0.09])
FEATURES = len(_BANDS) * 3


def describe_people(
    picture: np.ndarray, view: EncoderView, people: np.ndarray, score: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return (n, FEATURES) embeddings and (n,) visibilities for (n, 2) floor positions.

    An embedding is the mean log RGB in each band up the body. Visibility is the product of (1 -
    occlusion) over the detections in front, and 0 for anyone partly out of the picture.
    """
    if not len(people):
        return np.empty((0, FEATURES), np.float32), np.empty(0, np.float32)
    spine, visible = view.project(people[:, None], (_BANDS[:, None] + _PATCH_UP).ravel())
    ends = view.camera.project(people[:, None], np.array([0.4, 1.4]))[0]
    up = ends[:, 1] - ends[:, 0]
    across = np.column_stack([-up[:, 1], up[:, 0]])  # A metre sideways, in pixels.
    samples = spine[:, :, None] + _PATCH_ACROSS[:, None] * across[:, None, None]
    samples = samples.reshape(len(people), -1, 2).astype(np.float32)
    colours = cv2.remap(picture, samples, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    # In logarithms a change of light is a shift, and dark clothes differ as much as bright ones.
    bands = np.log(colours + np.float32(12)).reshape(len(people), len(_BANDS), -1, 3).mean(2)

    # Where each person's torso falls on each other person's outline: sideways, and upwards.
    torsos = spine[:, len(_PATCH_UP) * 3, None]
    offset = (torsos - ends[:, 0]) / np.maximum((up**2).sum(1), 1)[:, None]
    sideways, upwards = np.abs((offset * across).sum(2)), (offset * up).sum(2) + 0.4
    distance = np.linalg.norm(view.camera.rays(people), axis=1)
    in_front = (distance < distance[:, None]) & visible.any(1) & (upwards > -0.3) & (upwards < 2.2)
    occlusion = np.clip(2 - 2 * sideways / WIDTH, 0, 1) * in_front * np.minimum(2 * score, 1)
    visibility = visible.all(1) * (np.abs(up).sum(1) > 1) * (1 - occlusion).prod(1)
    return bands.reshape(len(people), -1), visibility.astype(np.float32)
