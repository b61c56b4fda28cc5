"""A simulated café: people who sit throughout, others who walk between them, and a mannequin."""

import json

import numpy as np
import tomlkit
from scipy.ndimage import gaussian_filter1d

from footfall.core.tracks import Positions
from footfall.geometry.parameters import build_camera
from footfall.simulation.crowd import walk
from footfall.simulation.detector import report_boxes
from footfall.simulation.render import Figures
from footfall.simulation.site import mounted
from footfall.video.writer import write_video

FLOOR = (8, 6)
SEATS = np.array([[1.2, 1.5], [2.6, 4.8], [3.8, 4.9], [6.6, 1.8], [6.8, 4.2]])
MANNEQUIN = np.array([0.8, 4.4])
# The ends of each of the renderer's limbs, as (forward, to the left, up).
_SEATED = np.array([
    [(0.3, 0.1, 0.5), (0.36, 0.11, 0.07)], [(0.3, -0.1, 0.5), (0.36, -0.11, 0.07)],
    [(0, 0.22, 1.0), (0.3, 0.2, 0.66)], [(0, -0.22, 1.0), (0.3, -0.2, 0.66)],
    [(0, 0.07, 0.95), (0.08, 0.06, 0.55)], [(0, -0.07, 0.95), (0.08, -0.06, 0.55)],
    [(0, 0, 1.26), (0, 0, 1.25)], [(0, 0, 1.21), (0, 0, 1.17)],
])  # fmt: skip
_FIDGET = np.array([[0, 0], [0, 0], [1, 4], [1, 4], [1, 0], [1, 0], [2, 2], [2, 2]]) / 100
"""The deviation of each end, in metres: hands move most, and legs not at all."""


def cafe(folder, seconds, fps=4, cameras=1, size=(640, 400), walkers=2, seed=0, boxes=False):
    """Write the scene, and return its file and the truth, which lacks the mannequin."""
    rng, frames = np.random.default_rng(seed), round(seconds * fps)
    moving, staying = walk(FLOOR, walkers, frames, fps, rng), np.vstack([SEATS, MANNEQUIN])
    xy = moving.xy.copy()
    for spot in staying:  # Walkers go round.
        away = xy - spot
        distance = np.linalg.norm(away, axis=1, keepdims=True)
        xy += away / distance * (np.hypot(distance, 0.7 * np.exp(-(distance**2))) - distance)
    crowd = Positions(
        np.append(np.tile(np.arange(frames), len(staying)), moving.frame),
        np.append(np.arange(len(staying)).repeat(frames), moving.id + len(staying)),
        np.vstack([staying.repeat(frames, 0), xy]),
    )
    figures = Figures(crowd, fps, rng)
    for person, (x, y) in enumerate(SEATS):
        facing = np.exp(2j * np.pi * rng.random()) * (_SEATED[..., 0] + 1j * _SEATED[..., 1])
        sway = gaussian_filter1d(rng.normal(size=(frames, 8, 2, 3)), 3 * fps, 0)
        sway[:, 7], sway[:, 5] = sway[:, 6, :1], sway[:, 4]
        sway[:, 6] = sway[:, 7]
        pose = np.dstack([x + facing.real, y + facing.imag, _SEATED[..., 2]])
        figures.joints[crowd.id == person] = pose + sway / sway.std() * _FIDGET[..., None]
    statures = np.where(np.arange(crowd.id.max() + 1) < len(SEATS), 1.35, 1.75)

    folder.mkdir(parents=True, exist_ok=True)
    tables = []
    for number, place in enumerate([(4.5, -4.0, 3.6), (11.5, 7.5, 3.4)][:cameras]):
        parts, name = mounted(np.array(place), np.array([4, 3, 0.3]), size), f"camera{number}"
        camera = build_camera(parts, size)
        (folder / f"{name}.json").write_text(json.dumps(parts))
        write_video(folder / f"{name}.mp4", figures.film(camera, frames, rng), size, fps)
        tables.append({"name": name, "source": f"{name}.mp4", "calibration": f"{name}.json"})
        if boxes:
            ordered = crowd[np.argsort(crowd.frame, kind="stable")]
            report_boxes(camera, ordered, statures, rng).write_csv(folder / f"{name}.csv")
            tables[-1]["boxes"] = f"{name}.csv"
    area = [[0, 0], [FLOOR[0], 0], list(FLOOR), [0, FLOOR[1]]]
    (scene := folder / "scene.toml").write_text(tomlkit.dumps({"area": area, "camera": tables}))
    return scene, crowd[crowd.id != len(SEATS)]
