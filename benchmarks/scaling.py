"""Time and memory of each linker on a simulated crowd, and on one ten times as long."""

import time
import tracemalloc

import numpy as np
from protocol import FLOOR_LINKERS
from testbed.crowds import noisy_crowd

from footfall.core.timeline import Timeline
from footfall.linking import KSP, make_tracks


def measure(detections, linker):
    line = Timeline(detections.times, np.arange(len(detections.times), dtype=float))
    seconds = []
    for _ in range(2 if isinstance(linker, KSP) else 4):
        start = time.perf_counter()
        make_tracks(detections, line, linker)
        seconds.append(time.perf_counter() - start)
    tracemalloc.start()
    make_tracks(detections, line, linker)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([min(seconds), peak / 1e6])


def main():
    crowds = noisy_crowd(2_000)[0], noisy_crowd(20_000)[0]
    print(
        "| linker | 2,000 steps | 20,000 steps | time ratio | memory ratio |\n|---|--:|--:|--:|--:|"
    )
    for name, linker in FLOOR_LINKERS.items():
        short, long = (measure(crowd, linker) for crowd in crowds)
        sizes = " | ".join(f"{seconds:.2f} s, {peak:.0f} MB" for seconds, peak in (short, long))
        print(
            f"| {name} | {sizes} | {long[0] / short[0]:.1f} | {long[1] / short[1]:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
