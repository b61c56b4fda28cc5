"""Arrays and pictures as text, for the page. web/unpack.js reads the arrays back."""

import zlib
from base64 import b64encode
from typing import Any

import cv2
import numpy as np


def pack(values: np.ndarray, unit: float = 1) -> dict[str, Any]:
    """Round to `unit`, and deflate the differences a byte at a time: most of them are tiny."""
    whole = np.rint(np.ravel(values) / unit).astype(np.int64)
    origin = int(whole[0]) if len(whole) else 0
    steps = np.diff(whole, prepend=origin)
    folded = ((steps << 1) ^ (steps >> 63)).astype("<u8", copy=False)
    width = max(-(-int(folded.max(initial=0)).bit_length() // 8), 1)
    planes = folded.view(np.uint8).reshape(-1, 8)[:, :width].T.tobytes()
    deflater = zlib.compressobj(strategy=zlib.Z_RLE)
    data = deflater.compress(planes) + deflater.flush()
    return {"packed": b64encode(data).decode(), "origin": origin, "width": width, "unit": unit}


def picture_address(picture: np.ndarray) -> str:
    """Return a data URL of an RGB or RGBA picture."""
    order = cv2.COLOR_RGBA2BGRA if picture.shape[2] == 4 else cv2.COLOR_RGB2BGR
    _, data = cv2.imencode(".webp", cv2.cvtColor(picture, order), [cv2.IMWRITE_WEBP_QUALITY, 90])
    return "data:image/webp;base64," + b64encode(data.tobytes()).decode()
