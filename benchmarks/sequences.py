"""The sequences of DATA/mot, and copies as a moving camera or a slower one would see them."""

import os
import time
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from scipy.signal import lfilter

from footfall.core.boxes import feet
from footfall.core.ranges import ragged_ranges
from footfall.core.tracks import Positions
from footfall.io.detections import read_detections
from footfall.io.sequence import file_within, read_sequence_info
from footfall.io.table_file import read_table
from footfall.io.tracks import truth_of
from footfall.metrics.boxes import box_frames
from footfall.metrics.scores import summarise

SETS = ("MOT15", "MOT17-DPM", "MOT17-YOLOX")
MOVED = {  # Every how many frames are kept, and how much motion is added.
    "ADL-Rundle-6": (2, 1),
    "ETH-Bahnhof": (2, 0),
    "TUD-Stadtmitte": (2, 1),
    "KITTI-17": (1, 0.6),
    "PETS09-S2L1": (1, 0.5),
    "MOT17-10-DPM": (2, 0),
    "MOT17-09-DPM": (2, 1),
    "MOT17-02-DPM": (1, 1),
    "MOT17-10": (3, 0),
    "MOT17-09": (2, 1),
    "MOT17-02": (2, 1),
}
MOVING = "ETH-Bahnhof", "MOT17-10"
_MOST_BOXES = 6000


@dataclass(frozen=True, eq=False)
class Sequence:
    group: str
    name: str
    rows: np.ndarray
    """Frame, left, top, width, height and score."""
    truth: Positions
    fps: float
    size: tuple[float, float]

    @property
    def video(self):
        return "MOT17-09" if self.name == "ADL-Rundle-6" else self.name.removesuffix("-DPM")

    @property
    def rows_in_a_table(self):
        """Its set, and for real footage from a moving camera a row of its own."""
        alone = self.video in MOVING and self.group in SETS
        return [self.group, *[f"{self.group}, only {self.video}"] * alone]

    def compared(self, tracks):
        # The YOLOX sets hold only the second half of each video.
        first = int(self.rows[:, 0].min()) if "YOLOX" in self.group else 1
        last = int(max(self.truth.frame.max(), self.rows[:, 0].max()))
        return box_frames(tracks, self.truth, np.arange(first, last + 1))


def load(data, *, moved=False, sets=SETS):
    found = []
    for folder in (path for name in sets for path in sorted((data / "mot" / name).iterdir())):
        boxes, truth = read_detections(folder), truth_of(read_table(file_within(folder, "gt")))
        rows, info = (
            np.column_stack([boxes.frame, boxes.box, boxes.score]),
            read_sequence_info(boxes.source),
        )
        rows = rows[np.argsort(rows[:, 0], kind="stable")]
        found.append(Sequence(folder.parent.name, folder.name, rows, truth, info.fps, info[2:]))
    if moved:
        by_name = {sequence.name: sequence for sequence in found}
        found += [_moved(by_name[name], *MOVED[name], seed) for seed, name in enumerate(MOVED)]
    return found


def pool(comparisons):
    return summarise(comparisons, None, trackeval=True)


def cpu_seconds():
    """Return the CPU time of this process, and of those that it has waited for."""
    return time.process_time() + sum(os.times()[2:4])


def median_seconds(runs, repeats, clock=time.perf_counter):
    """Take turns, so that a busy spell slows all alike. The first turn is not counted."""
    times = defaultdict(list)
    for _ in range(repeats + 1):
        for name, run in runs.items():
            start = clock()
            run()
            times[name].append(clock() - start)
    return {name: float(np.median(seconds[1:])) for name, seconds in times.items()}


def retaken(sequence, rng):
    """Return a random stretch, perhaps backwards, at a lower rate or from a moving camera."""
    frames = sequence.rows[:, 0]
    length = min(_MOST_BOXES / len(frames), 1) * np.ptp(frames)
    stride = rng.integers(1, max(sequence.fps // 10, 1) + 1)
    length = min(length * stride, np.ptp(frames))
    first = int(frames.min() + rng.random() * (np.ptp(frames) - length))
    last, backwards = first + int(length), rng.random() < 0.5

    def renumbered(frame):
        return stride + (last - frame if backwards else frame - first)

    rows = sequence.rows[(frames >= first) & (frames <= last)]
    truth = sequence.truth[(sequence.truth.frame >= first) & (sequence.truth.frame <= last)]
    rows[:, 0] = renumbered(rows[:, 0])
    stretch = replace(sequence, rows=rows, truth=replace(truth, frame=renumbered(truth.frame)))
    still = sequence.video in MOVING or rng.random() < 0.5
    return _moved(stretch, stride, 0 if still else rng.uniform(0.3, 1), rng.integers(2**31))


def with_faint_boxes(sequence, seed=0):
    """Add half as many false boxes again, in steady spells of up to 3 s, scoring below the rest."""
    rng, rows = np.random.default_rng(seed), sequence.rows
    lengths = rng.integers(1, 3 * sequence.fps, round(len(rows) / (3 * sequence.fps)))
    spells = rows[rng.integers(0, len(rows), len(lengths))]
    spells[:, 1] = rng.uniform(0, sequence.size[0] - spells[:, 3])
    lowest = rows[:, 5].min()
    spells[:, 5] = rng.uniform(0.05, 0.35, len(spells)) + (lowest - 0.4 if lowest < 0 else 0)
    spell, age = ragged_ranges(0 * lengths, lengths)
    false = spells[spell] + rng.normal(0, 0.02, (len(spell), 6)) * (0, 0, 0, 0, 0, 1)
    false[:, 0] += age
    false[:, 1:5] += rng.normal(0, 0.03, (len(spell), 4)) * false[:, [3, 4, 3, 4]]
    false[:, 5] = np.maximum(false[:, 5], 0.01 if lowest >= 0 else -np.inf)
    false = false[(false[:, 0] <= rows[:, 0].max()) & (rng.random(len(spell)) > 0.1)]
    rows = np.concatenate([rows, false])
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    return replace(sequence, group=f"{sequence.group}, with faint boxes", rows=rows)


def _moved(sequence, stride, strength, seed):
    """Pan, shake, roll and zoom the boxes of the detector and of the truth alike."""
    rng, fps, (width, height) = np.random.default_rng(seed), sequence.fps, sequence.size
    count = int(max(sequence.rows[:, 0].max(), sequence.truth.frame.max())) + 1
    window = np.hanning(int(0.3 * fps) + 3)

    def drift(seconds):
        kept, noise = np.exp(-1 / fps / seconds), rng.normal(size=count)
        noise[1:] *= np.sqrt(1 - kept**2)
        return np.convolve(lfilter([1], [1, -kept], noise), window / window.sum(), "same")

    across = strength * width * (0.12 * np.cumsum(drift(1)) / fps + 0.004 * drift(0.15))
    down = height * (0.015 * strength * drift(0.3) + 0.001 * rng.normal(size=count))
    turn = np.exp(0.12 * np.sin(np.arange(count) / fps / 2 + seed) + 0.01j * drift(0.5))

    def warped(frame, box):
        if not strength:
            return box
        middle, size = complex(width, height) / 2, box[:, 2:] * np.abs(turn[frame, None])
        centre = ((box[:, :2] + box[:, 2:] / 2) @ (1, 1j) - middle) * turn[frame] + middle
        centre = np.column_stack([centre.real + across[frame], centre.imag + down[frame]])
        return np.column_stack([centre - size / 2, size])

    rows = sequence.rows[sequence.rows[:, 0] % stride == 0]
    truth = sequence.truth[sequence.truth.frame % stride == 0]
    box, seen = warped(truth.frame, truth.box), warped(rows[:, 0].astype(int), rows[:, 1:5])
    return replace(
        sequence,
        group=f"{sequence.group}, moved",
        rows=np.column_stack([rows[:, 0] // stride, seen, rows[:, 5]]),
        truth=replace(truth, frame=truth.frame // stride, xy=feet(box), box=box),
        fps=fps / stride,
    )
