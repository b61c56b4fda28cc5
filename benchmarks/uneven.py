"""PETS 2009's boxes thinned to uneven frames, beside an even thinning with as many frames.

Each thinning is linked by `footfall.link` at its defaults, and scored on the frames that it kept.
A cell is the mean IDF1 over every phase of its pattern, or over six seeds.
"""

import argparse
from pathlib import Path

import numpy as np

import footfall
from footfall.io.detections import read_detections
from footfall.io.sequence import file_within
from footfall.io.table_file import read_table
from footfall.io.tracks import truth_of

SEQUENCES = "MOT15/PETS09-S2L1", "Milan/PETS2009-S2L1", "Milan/PETS2009-S2L2"
FPS = 7
GAPS = {2: [(1, 3), (1, 2, 3)], 3: [(2, 4), (4, 1, 4)]}
"""Repeating gaps between the frames that are kept, by their mean."""


def repeating(frames, gaps):
    for phase in range(sum(gaps)):
        yield frames[np.isin((frames + phase) % sum(gaps), np.cumsum(gaps) % sum(gaps))]


def at_random(frames, mean):
    for seed in range(6):
        yield np.sort(np.random.default_rng(seed).choice(frames, len(frames) // mean, False))


def mean_idf1(rows, truth, thinnings):
    scores = []
    for kept in thinnings:
        tracks = footfall.link(rows[np.isin(rows[:, 0], kept)], fps=FPS)
        scores.append(footfall.evaluate(tracks, truth[np.isin(truth.frame, kept)]).idf1)
    return np.mean(scores)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    for name in SEQUENCES:
        found = read_detections(data / "mot" / name)
        truth = truth_of(read_table(file_within(data / "mot" / name, "gt")))
        rows = np.column_stack([found.frame, found.box, found.score])
        frames = np.arange(found.frames[0], found.frames[-1] + 1)
        ways = {}
        for mean, patterns in GAPS.items():
            ways |= {f"even, 1 in {mean}": repeating(frames, [mean])}
            ways |= {", ".join(map(str, gaps)): repeating(frames, gaps) for gaps in patterns}
            ways |= {f"random, 1 in {mean}": at_random(frames, mean)}
        if name == SEQUENCES[0]:
            print("| boxes |", " | ".join(ways), "|\n|---|" + "--:|" * len(ways))
        cells = (f"{mean_idf1(rows, truth, thinnings):.1f}" for thinnings in ways.values())
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
