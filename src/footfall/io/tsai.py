"""Tsai calibration in the XML of PETS 2009 and EPFL."""

from typing import Any
from xml.etree.ElementTree import Element

import cv2
import numpy as np


def read_tsai(camera: Element) -> dict[str, Any]:
    """Return the same values as an OpenCV file gives, with `model` "tsai"."""

    def value(tag: str, name: str) -> float:
        element = camera.find(tag)
        if element is None or name not in element.attrib:
            raise ValueError(f"<{tag}> has no {name}")
        return float(element.attrib[name])

    focal = value("Intrinsic", "focal")
    angles = np.diag([value("Extrinsic", name) for name in ("rx", "ry", "rz")])
    about_x, about_y, about_z = (cv2.Rodrigues(angle)[0] for angle in angles)
    focal_x = focal * value("Intrinsic", "sx") / value("Geometry", "dpx")
    focal_y = focal / value("Geometry", "dpy")
    return {
        "model": "tsai",
        "K": [[focal_x, 0, value("Intrinsic", "cx")], [0, focal_y, value("Intrinsic", "cy")],
              [0, 0, 1]],
        "R": about_z @ about_y @ about_x,
        "t": [value("Extrinsic", name) for name in ("tx", "ty", "tz")],
        "dist": [value("Intrinsic", "kappa1") * focal**2],
        "width": value("Geometry", "width"),
        "height": value("Geometry", "height"),
    }  # fmt: skip
