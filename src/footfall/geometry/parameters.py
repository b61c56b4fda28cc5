"""From the parts of a calibration, as files give them, to a camera in metres."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from footfall.errors import FootfallError
from footfall.geometry.camera import Camera, Size
from footfall.geometry.lens import COEFFICIENTS, Lens, Model
from footfall.geometry.units import METRES

_MODELS: dict[str, Model] = {"fisheye": "fisheye", "equidistant": "fisheye", "tsai": "tsai"}
_MODELS |= dict.fromkeys(("pinhole", "plumb_bob", "rational_polynomial"), "pinhole")


@dataclass(frozen=True, eq=False)
class Calibration:
    """A camera's calibration as the scene gives it."""

    parts: Mapping[str, Any]
    size: Size
    units: str | None
    scale: float = 1.0
    """A further factor on its lengths, with which a check tries other scales."""

    def camera(self, size: Size) -> Camera:
        """Return the camera for pictures of `size`."""
        camera = build_camera(self.parts, self.size, self.units).resized(size)
        return replace(camera, pose=camera.pose * (1, 1, 1, self.scale))

    def rereadings(self) -> Iterator[tuple[str, Calibration]]:
        """Yield what each common mistake would be, and the calibration with it put right."""
        parts = _factored(self.parts, self.size)
        for units in METRES:
            if units != (self.units or _usual_units(parts)):
                yield f'wrong units: set units = "{units}"', replace(self, units=units)

        def changed(**change: np.ndarray) -> Calibration:
            return replace(self, parts=parts | change)

        if "t" in parts:
            rotation, shift = _rotation(parts), _array(parts, "t", 3)
            parts.pop("rvec", None)
            yield "a transposed rotation: transpose R, or negate rvec", changed(R=rotation.T)
            inverse = changed(R=rotation.T, t=-rotation.T @ shift)
            yield "an inverted pose: R and t must take the world to the camera", inverse
            placed = changed(R=rotation, t=-rotation @ shift)
            yield "an inverted pose: t is the camera's position, and must be -R times it", placed
        else:
            homography = _array(parts, "H", 9).reshape(3, 3)
            yield "a transposed homography: transpose H", changed(H=homography.T)
            inverse = changed(H=np.linalg.inv(homography))
            yield "an inverted homography: H must take the floor to pixels", inverse


def implied_size(parts: Mapping[str, Any], least: np.ndarray) -> Size:
    """Return a size of at least `least`, with the principal point in the middle if it can be."""
    parts = _factored(parts, None)
    if "K" not in parts:
        raise FootfallError("the image size is not known; give the camera a size = [width, height]")
    width, height = np.maximum(2 * _intrinsics(parts)[:2, 2] + 1, least)
    return round(width), round(height)


def principal_point(parts: Mapping[str, Any]) -> np.ndarray | None:
    """Return the pixel on the lens's axis, if the calibration says."""
    parts = _factored(parts, None)
    return _intrinsics(parts)[:2, 2] if "K" in parts else None


def stated_size(parts: Mapping[str, Any]) -> Size | None:
    """Return the image size that a calibration says it was made for."""
    if "size" in parts:
        width, height = _array(parts, "size", 2)
    elif "width" in parts and "height" in parts:
        (width,), (height,) = _array(parts, "width", 1), _array(parts, "height", 1)
    else:
        return None
    if min(width, height) < 1:
        raise FootfallError("the image size is not positive")
    return round(width), round(height)


def build_camera(parts: Mapping[str, Any], size: Size, units: str | None = None) -> Camera:
    """Make a camera from `K`, `R` or `rvec`, `t`, `dist` and `model`, or from `P` or `H`."""
    parts = _factored(parts, size)
    lens, metres = _lens(parts), METRES[units or _usual_units(parts)]
    if "H" in parts and "t" not in parts:
        if "K" not in parts and (any(lens.dist) or lens.model != "pinhole"):
            raise FootfallError("a homography with lens distortion needs K")
        homography = _array(parts, "H", 9).reshape(3, 3) / (metres, metres, 1)
        known = _intrinsics(parts) if "K" in parts else None
        intrinsics, pose = _from_homography(homography, size, known)
    else:
        intrinsics = _intrinsics(parts)
        pose = np.column_stack([_rotation(parts), _array(parts, "t", 3) * metres])
    return Camera(intrinsics, _upright(pose, intrinsics, size), size, lens)


def _usual_units(parts: Mapping[str, Any]) -> str:
    return parts.get("units", "mm" if _lens(parts).model == "tsai" else "m")


def _factored(parts: Mapping[str, Any], size: Size | None) -> dict[str, Any]:
    """Return the parts with a projection matrix P = s K [R | t] replaced by K, R and t.

    A principal point near (0, 0) shows that pixels count from the centre, as DeepStream's do.
    """
    if "P" not in parts or "t" in parts or "H" in parts:
        return dict(parts)
    matrix = _array(parts, "P", 12).reshape(3, 4)
    if not np.tril(matrix[:, :3], -1).any() and not matrix[2, 3]:
        raise FootfallError("P has no pose, as in ROS's camera_info; give R or rvec, and t")
    if np.linalg.matrix_rank(matrix[:, :3]) < 3:
        raise FootfallError("P is singular")
    # The RQ decomposition, from the QR of the rows in reverse.
    upper = np.linalg.qr(matrix[::-1, :3].T).R.T[::-1, ::-1]
    upper = upper * np.sign(upper.diagonal())
    pose, intrinsics = np.linalg.solve(upper, matrix), upper / upper[2, 2]
    rest = {name: part for name, part in parts.items() if name not in ("P", "K", "rvec")}
    rest |= {"R": pose[:, :3], "t": pose[:, 3]}
    if np.abs(intrinsics[:2, 2]).max() < 0.1 * min(intrinsics[0, 0], *(size or (1000,))):
        if size is None:
            return rest
        intrinsics[:2, 2] += np.divide(size, 2)
    return rest | {"K": intrinsics}


def _array(parts: Mapping[str, Any], name: str, *counts: int) -> np.ndarray:
    if name not in parts:
        raise FootfallError(f"{name} is missing; give K, R or rvec, and t; or give P or H")
    value = parts[name]
    cells = value.replace(",", " ").split() if isinstance(value, str) else value
    try:
        array = np.array(cells, float)
    except TypeError, ValueError:
        raise FootfallError(f"{name} is not an array of numbers") from None
    if not np.isfinite(array).all():
        raise FootfallError(f"{name} holds a value that is not finite")
    if counts and array.size not in counts:
        wanted = " or ".join(map(str, counts))
        raise FootfallError(f"{name} has {array.size} numbers, and needs {wanted}")
    return array.ravel()


def _lens(parts: Mapping[str, Any]) -> Lens:
    flagged = str(parts.get("fisheye", "")).strip().lower() in ("1", "true")
    name = str(parts.get("model", "fisheye" if flagged else "pinhole")).strip().strip('"').lower()
    if name not in _MODELS:
        raise FootfallError(f"model {name!r} is not pinhole or fisheye")
    model = _MODELS[name]
    dist = np.trim_zeros(_array(parts, "dist"), "b") if "dist" in parts else np.empty(0)
    if len(dist) > COEFFICIENTS[model]:
        raise FootfallError(f"a {model} lens has at most {COEFFICIENTS[model]} numbers in dist")
    return Lens(model, tuple(dist))


def _intrinsics(parts: Mapping[str, Any]) -> np.ndarray:
    matrix = _array(parts, "K", 9).reshape(3, 3)
    if not np.allclose(matrix[2], (0, 0, 1)) or matrix[0, 0] * matrix[1, 1] == 0:
        raise FootfallError("K is not [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]; is it transposed?")
    return matrix


def _rotation(parts: Mapping[str, Any]) -> np.ndarray:
    values = _array(parts, "rvec" if "rvec" in parts else "R", 3, 9)
    matrix = cv2.Rodrigues(values)[0] if len(values) == 3 else values.reshape(3, 3)
    if not np.allclose(matrix @ matrix.T, np.eye(3), atol=0.02):
        raise FootfallError("R is not a rotation matrix")
    return matrix


def _from_homography(
    homography: np.ndarray, size: Size, intrinsics: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Split H into intrinsics and a pose. The floor maps exactly as H says, whatever is guessed."""
    if np.linalg.det(homography) == 0 or np.linalg.matrix_rank(homography[:, :2]) < 2:
        raise FootfallError("H is singular")
    has_heights = True
    if intrinsics is None:
        centred = np.array([[1, 0, (size[0] - 1) / 2], [0, 1, (size[1] - 1) / 2], [0, 0, 1]])
        focal = _implied_focal_length(np.linalg.solve(centred, homography), max(size))
        has_heights = focal is not None
        intrinsics = centred * (focal or max(size), focal or max(size), 1)
    x_axis, y_axis, origin = np.linalg.solve(intrinsics, homography).T
    normal = np.cross(x_axis, y_axis)
    scale = np.sqrt(np.linalg.norm(normal))
    z_axis = normal / scale * has_heights
    return intrinsics, np.column_stack([x_axis, y_axis, z_axis, origin]) / scale


def _implied_focal_length(centred: np.ndarray, side: int) -> float | None:
    """Find the focal length at which the floor's axes are square and equal, if one is plausible."""
    axes = centred[:, 0] + 1j * centred[:, 1]
    across, along = axes[0] ** 2 + axes[1] ** 2, axes[2] ** 2
    if along == 0:
        return None
    squared = -(across / along).real
    if not (0.15 * side) ** 2 < squared < (15 * side) ** 2:
        return None
    skew = abs(across + squared * along) / (np.abs(axes) ** 2 @ (1, 1, squared))
    return float(np.sqrt(squared)) if skew < 0.2 else None


def _upright(pose: np.ndarray, intrinsics: np.ndarray, size: Size) -> np.ndarray:
    """Put heads on the camera's side of the floor and the floor in front, in any handedness."""
    normal = np.cross(pose[:, 0], pose[:, 1])
    side = normal @ pose[:, 3]
    if side == 0:
        raise FootfallError("the camera lies in the floor plane, z = 0")
    down = normal / np.linalg.norm(normal) * np.sign(side)
    pose = pose * (1, 1, -1 if pose[:, 2] @ down > 0 else 1, 1)
    lowest_ray = np.linalg.solve(intrinsics, (size[0] / 2, size[1], 1))
    faces_away = lowest_ray @ down < 0 and down[2] < np.sin(np.radians(5))
    return -pose if faces_away else pose
