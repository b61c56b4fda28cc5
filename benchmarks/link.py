"""footfall link beside the trackers of the `trackers` package, on DATA/mot.

python benchmarks/link.py DATA accuracy|faint|online|speed|scaling

The peers keep their defaults but for the frame rate. They get scores that are not probabilities
through a sigmoid, and their tracks get gap filling and smoothing. Only their `update` is timed.
"""

import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
import supervision
import trackers
from scipy.ndimage import gaussian_filter1d
from sequences import SETS, cpu_seconds, load, median_seconds, pool, with_faint_boxes

import footfall
from footfall.core.boxes import feet
from footfall.core.tracks import Positions

PEERS = {
    "SORT": trackers.SORTTracker,
    "ByteTrack": trackers.ByteTrackTracker,
    "OC-SORT": trackers.OCSORTTracker,
    "BoT-SORT": lambda **options: trackers.BoTSORTTracker(enable_cmc=False, **options),
}
TIMED = ("MOT17-04-DPM", "TUD-Campus")
FILLED_SECONDS, SMOOTHED_SECONDS = 1.0, 0.1


def frames_for_peers(sequence):
    frame, box, score = sequence.rows[:, 0], sequence.rows[:, 1:5], sequence.rows[:, 5]
    score = score if 0 <= score.min() <= score.max() <= 1 else 1 / (1 + np.exp(-score))
    corners = np.column_stack([box[:, :2], box[:, :2] + box[:, 2:]])
    return {
        n: supervision.Detections(corners[frame == n], confidence=score[frame == n])
        for n in range(int(frame.min()), int(frame.max()) + 1)
    }


def run_peer(name, frames, fps):
    tracker = PEERS[name](frame_rate=fps)
    return {number: tracker.update(found) for number, found in frames.items()}


def finished(results, fps):
    by_identity = defaultdict(list)
    for frame, found in results.items():
        for identity, corners in zip(found.tracker_id, found.xyxy, strict=True) if found else ():
            by_identity[identity].append([frame, *corners])
    rows = [np.empty((0, 6))]
    for identity, track in by_identity.items():
        track = np.array(track if identity >= 0 else []).reshape(-1, 5)
        for part in np.split(
            track, np.flatnonzero(np.diff(track[:, 0]) > FILLED_SECONDS * fps) + 1
        ):
            if len(part):
                frames = np.arange(part[0, 0], part[-1, 0] + 1)
                corners = [np.interp(frames, part[:, 0], side) for side in part[:, 1:].T]
                corners = gaussian_filter1d(corners, SMOOTHED_SECONDS * fps, mode="nearest")
                rows.append(np.column_stack([frames, 0 * frames + identity, *corners]))
    rows = np.concatenate(rows)
    box = np.column_stack([rows[:, 2:4], rows[:, 4:] - rows[:, 2:4]])
    return Positions(*rows[:, :2].T.astype(int), feet(box), box=box)


def accuracy(data):
    results = defaultdict(lambda: defaultdict(list))
    for sequence in load(data, moved=True):
        frames, fps = frames_for_peers(sequence), sequence.fps
        found = {"footfall": footfall.link(sequence.rows, fps=fps)}
        found |= {name: finished(run_peer(name, frames, fps), fps) for name in PEERS}
        for name, tracks in found.items():
            for row in sequence.rows_in_a_table:
                results[row][name].append(sequence.compared(tracks))
    print(
        "| HOTA / MOTA / IDF1 | footfall |", " | ".join(PEERS), "|\n|" + "---|" * (len(PEERS) + 2)
    )
    for group, own in sorted(results.items()):
        print(f"| {group} |", " | ".join(map(cells, own.values())), "|")


def cells(comparisons):
    scores = pool(comparisons)
    return f"{scores.hota:.1f} / {scores.mota:.1f} / {scores.idf1:.1f}"


def faint(data):
    print("| HOTA / MOTA / IDF1 | as it is | with simulated faint boxes |\n|---|---|---|")
    for group in (*SETS, "Faint-YOLOX"):
        plain = load(data, sets=[group])
        linked = (
            cells([s.compared(footfall.link(s.rows, fps=s.fps)) for s in own])
            for own in (plain, map(with_faint_boxes, plain))
        )
        print(f"| {group} |", " | ".join(linked), "|")


def as_given(results):
    frame = np.repeat(list(results), [len(found) for found in results.values()])
    identity, box = (
        np.concatenate([getattr(found, name) for found in results.values() if found])
        for name in ("tracker_id", "xyxy")
    )
    box[:, 2:] -= box[:, :2]
    return Positions(frame, identity, feet(box), box=box)[identity >= 0]


def run_ours(frames, fps):
    tracker = footfall.BoxTracker()
    return {number: tracker.update(number / fps, found) for number, found in frames.items()}


def online(data):
    """Frame by frame, on the same `supervision.Detections`, with no gaps filled. Time is CPU's."""
    print("| HOTA / MOTA / IDF1 | BoxTracker | ByteTrack | times as fast |\n|---|---|---|--:|")
    footfall.BoxTracker().update(0, [[0, 0, 1, 1]])
    for group in (*SETS, "Faint-YOLOX"):
        compared, seconds = ([], []), np.zeros(2)
        for sequence in load(data, sets=[group]):
            frames = frames_for_peers(sequence)
            for who, run in enumerate((run_ours, partial(run_peer, "ByteTrack"))):
                start = time.process_time()
                results = run(frames, sequence.fps)
                seconds[who] += time.process_time() - start
                compared[who].append(sequence.compared(as_given(results)))
        print(
            f"| {group} |", " | ".join(map(cells, compared)), f"| {seconds[1] / seconds[0]:.1f} |"
        )


def speed(data):
    output = Path(tempfile.mkdtemp()) / "tracks.txt"
    for sequence in (s for s in load(data) if s.name in TIMED):
        folder, frames = data / "mot" / sequence.group / sequence.name, frames_for_peers(sequence)
        runs = {
            "footfall.link, an array": lambda s=sequence: footfall.link(s.rows, fps=s.fps),
            "the same again, with warm caches": lambda s=sequence: footfall.link(s.rows, fps=s.fps),
            "footfall.link, file to file": lambda f=folder: footfall.link(f, output),
            "footfall.link, no overlap term": lambda s=sequence: footfall.link(
                s.rows, fps=s.fps, overlap=0
            ),
        }
        runs |= {n: lambda n=n, f=frames, s=sequence: run_peer(n, f, s.fps) for n in PEERS}
        seconds = median_seconds(runs, 3 if len(frames) > 500 else 30, cpu_seconds)
        command = [sys.executable, "-m", "footfall", "link", folder, "-o", output]
        starts = {"footfall link, start-up included": command}
        starts["importing trackers"] = [sys.executable, "-c", "import trackers"]
        seconds |= median_seconds(
            {
                n: lambda c=c: subprocess.run(c, check=True, capture_output=True)
                for n, c in starts.items()
            },
            3,
            cpu_seconds,
        )
        print(
            f"\n| {sequence.name} | ms | frames a second | times ByteTrack's |\n|---|--:|--:|--:|"
        )
        for name, taken in seconds.items():
            rate, ratio = len(frames) / taken, seconds["ByteTrack"] / taken
            print(f"| {name} | {taken * 1e3:.1f} | {rate:,.0f} | {ratio:.1f} |")


def scaling(data):
    """Play a sequence forwards and backwards, over and over."""
    sequence = next(s for s in load(data) if s.name == TIMED[0])
    frame, length = sequence.rows[:, 0], sequence.rows[:, 0].max()
    print("| frames | boxes | seconds | peak MB |\n|--:|--:|--:|--:|")
    for repeats in (1, 10):
        rows = np.tile(sequence.rows, (repeats, 1))
        turns = [n * length + (length + 1 - frame if n % 2 else frame) for n in range(repeats)]
        rows[:, 0] = np.concatenate(turns)
        rows = rows[np.argsort(rows[:, 0], kind="stable")]
        (seconds,) = median_seconds(
            {"": lambda r=rows: footfall.link(r, fps=sequence.fps)}, 5, cpu_seconds
        ).values()
        tracemalloc.start()
        footfall.link(rows, fps=sequence.fps)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"| {repeats * length:,.0f} | {len(rows):,} | {seconds:.3f} | {peak / 1e6:.0f} |")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, faint, online, speed, scaling)}
    parts[sys.argv[2]](Path(sys.argv[1]))
