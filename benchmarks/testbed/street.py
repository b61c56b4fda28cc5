"""A simulated street, and what a detector of bodies or heads might make of it."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from footfall.core.boxes import feet
from footfall.core.tracks import Positions
from footfall.metrics.boxes import box_frames
from footfall.metrics.scores import summarise

WIDTH, HORIZON, FOCAL, CAMERA_HEIGHT = 1280, 100, 1000, 4.0
CALIBRATION = {
    "K": [[FOCAL, 0, WIDTH / 2], [0, FOCAL, HORIZON], [0, 0, 1]],
    "R": [[1, 0, 0], [0, 0, -1], [0, 1, 0]],
    "t": [0, CAMERA_HEIGHT, 0],
    "size": [WIDTH, 720],
}


def street(seed=0, *, seconds=20, fps=15, people=6, shake=0.0):
    """Return the true boxes of about `people` at a time. `shake` is in pixels a frame."""
    rng, frames, rows = np.random.default_rng(seed), round(seconds * fps), []
    camera = np.cumsum(gaussian_filter1d(rng.normal(0, 2 * shake, (frames, 2)), 1.2, 0), 0)
    camera *= (1, 0.2)
    for person in range(round(people * (seconds + 14) / 14)):
        start, depth, way = rng.uniform(-14, seconds), rng.uniform(8, 18), rng.choice([-1, 1])
        frame = np.arange(max(int(start * fps), 0), min(int((start + 30) * fps), frames))
        time = frame / fps - start
        x = way * (rng.uniform(0.9, 1.5) * time - depth * WIDTH / 2 / FOCAL)
        y = depth + np.sin(time / 4 + rng.uniform(0, 6))
        height, column = rng.uniform(1.55, 1.9) * FOCAL / y, WIDTH / 2 + FOCAL * x / y
        corner = np.column_stack(
            [column - height / 5, HORIZON + FOCAL * CAMERA_HEIGHT / y - height]
        )
        row = np.column_stack(
            [frame + 1, 0 * frame + person, corner + camera[frame], 0.4 * height, height]
        )
        rows.append(row[(column > 0) & (column < WIDTH)])
    rows = np.concatenate(rows)
    return Positions(*rows[:, :2].T.astype(int), feet(rows[:, 2:]), box=rows[:, 2:])


def drive(seed, fps, speed, turning, density, seconds=20):
    """Return the true boxes from a camera that moves in m/s, and turns in radians a second."""
    rng, time = np.random.default_rng(seed), np.arange(seconds * fps) / fps
    heading = np.exp(1j * np.cumsum(turning * np.sin(time / 2.5 + seed) ** 3) / fps)
    camera, count = np.cumsum(speed * heading) / fps, int(density * (speed * seconds + 40))
    met = rng.integers(0, len(time), (count, 1))
    aside = rng.choice([-1, 1], met.shape) * rng.uniform(0.5 + speed / 2, 5 + speed, met.shape)
    pace = rng.choice([-1.3, 0, 1.3], met.shape) * np.exp(1j * rng.normal(0, 0.3, met.shape))
    own = rng.uniform(4, 30, met.shape) + 1j * aside + pace * (time - time[met])
    place = (camera[met] + heading[met] * own - camera) / heading
    who, frame = np.nonzero(
        (place.real > 2.5) & (place.real < 30) & (abs(place.imag) < 0.6 * place.real)
    )
    metre, bob = (
        FOCAL / place.real[who, frame],
        gaussian_filter1d(rng.normal(0, 8, len(time)), fps / 10),
    )
    height = metre * rng.uniform(1.55, 1.9, count)[who]
    left, top = WIDTH / 2 + metre * place.imag[who, frame] - height / 5, 300 + 1.5 * metre - height
    box = np.column_stack([left, top + bob[frame], 0.4 * height, height])
    return Positions(frame + 1, who, feet(box), box=box)


def heads(truth):
    left, top, width, height = truth.box.T
    box = np.column_stack([left + width / 2 - height / 14, top, height / 7, height / 7])
    return Positions(truth.frame, truth.id, feet(box), box=box)


def detect(truth, seed=0, *, jitter=0.02, missed=0.05, false=0.1, faint=0.0, duplicates=0.0):
    """Return rows of frame, left, top, width, height and score.

    `false` boxes come in spells of up to 20 frames, and a share `faint` of the people score as
    low as those do. `duplicates` are larger boxes round a share of the people.
    """
    rng = np.random.default_rng([seed, 1])
    dim = (rng.random(truth.id.max() + 1) < faint)[truth.id]
    real = np.column_stack([truth.frame, truth.box, np.where(dim, 0.35, 0.8)])
    copies = real[(rng.random(truth.id.max() + 1) < duplicates)[truth.id]] * (
        1,
        1,
        1,
        1.4,
        1.4,
        0.9,
    )
    copies[:, 1:3] -= copies[:, 3:5] / 7
    spells = real[rng.integers(0, len(real), round(false * len(real) / 7))]
    spells[:, 1], spells[:, 5] = rng.uniform(0, WIDTH, len(spells)), 0.3
    lengths = rng.integers(1, 21, len(spells))
    ghosts = np.repeat(spells, lengths, 0)
    ghosts[:, 0] += np.arange(len(ghosts)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    rows = np.concatenate([real, copies, ghosts[ghosts[:, 0] <= truth.frame.max()]])
    rows = rows[rng.random(len(rows)) >= np.where(rows[:, 5] < 0.5, 0.35, missed)]
    rows[:, 1:5] += rng.normal(0, jitter, (len(rows), 4)) * rows[:, [3, 4, 3, 4]]
    rows[:, 5] = np.clip(rows[:, 5] + rng.normal(0, 0.1, len(rows)), 0.01, 0.99)
    return rows[np.argsort(rows[:, 0], kind="stable")]


def scored(tracks, truth):
    frames = np.arange(1, truth.frame.max() + 1)
    return summarise([box_frames(tracks, truth, frames)], None, trackeval=True)
