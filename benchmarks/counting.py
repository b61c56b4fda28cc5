"""Counts and journeys from our tracks beside those from the truth, both at the truth's frames.

The lines and zones come from the area's shape alone. Unless `--results` names folders of tracks,
they are read from the work folder, where `footfall track` is run on the second half if need be.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import tomlkit
from protocol import SPLITS, Run, parser

import footfall
from footfall.io.scene_file import read_scene_file

LINES = {
    "across x": [(0.5, 0), (0.5, 1)],
    "across y": [(0, 0.5), (1, 0.5)],
    "diagonal": [(0, 1), (1, 0)],
}
ZONES = {
    "middle": [(0.25, 0.25), (0.75, 0.25), (0.75, 0.75), (0.25, 0.75)],
    "corner": [(0, 0), (0.5, 0), (0.5, 0.5), (0, 0.5)],
}
"""In shares of the area's sides."""
COUNTS = ("in", "out", "visits", "peak_occupancy", "mean_occupancy")


def marked_scene(scene, low, high, path):
    def placed(marks, key):
        return [{"name": n, key: (low + (high - low) * p).tolist()} for n, p in marks.items()]

    content = tomlkit.parse(scene.read_text()).unwrap()
    content |= {"line": placed(LINES, "points"), "zone": placed(ZONES, "polygon")}
    path.write_text(tomlkit.dumps(content))
    return path


def tracked(run):
    folder = run.model.with_suffix("")
    if not (folder / "tracks.csv").exists():
        if not run.model.exists():
            footfall.train(run.scene, run.model, frames=slice(SPLITS[run.name]), seed=run.seed)
        footfall.track(run.scene, folder, model=run.model, frames=slice(SPLITS[run.name], None))
    return folder


def counted(run, folders, scratch):
    """Return the counts of the truth, and then of each folder's tracks."""
    corners = np.array(read_scene_file(run.scene).area)
    low, high = corners.min(0), corners.max(0)
    scene = marked_scene(run.scene, low, high, scratch / "scene.toml")
    frames = pl.read_csv(run.truth).select("frame").unique()
    inside = [pl.col(axis).is_between(a, b) for axis, a, b in zip("xy", low, high, strict=True)]

    def counts(path):
        rows = pl.read_csv(path).select("frame", "id", "x", "y").filter(inside)
        frames.join(rows, "frame", "left").write_csv(scratch / "rows.csv")
        return footfall.count(scratch / "rows.csv", scene=scene)

    return [counts(run.truth), *(counts(folder / "tracks.csv") for folder in folders)]


def print_totals(name, labels, true, *found):
    print(f"| {name} | truth | {' | '.join(labels)} |\n|---|--:|{'--:|' * len(labels)}")
    for row, mark in enumerate(true.totals.iter_rows(named=True)):
        for column in (*COUNTS, "mean_dwell"):
            if (wanted := mark[column]) is None:
                continue
            cells = [f"{mark['name']}, {column.replace('_', ' ')}", f"{wanted:.3g}"]
            for ours in (counts.totals[column][row] for counts in found):
                missed = column in COUNTS and abs(ours - wanted) > max(0.05 * wanted, 1)
                cells.append(f"**{ours:.3g}**" if missed else f"{ours:.3g}")
            print(f"| {' | '.join(cells)} |")
    print("\nBold counts are out by more than 5% and more than one person.\n")


def print_journeys(name, labels, true, *found):
    """A cell is a pair of places that anyone went between, by the truth or by the tracks."""
    print(f"| {name}, journeys | column | cells | the truth's sum | equal | out by 1 | by more |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for label, counts in zip(labels, found, strict=True):
        both = true.journeys.join(counts.journeys, ["from", "to"], "full").fill_null(0)
        for column in ("people", "direct", "trips"):
            wanted, ours = both[column], both[f"{column}_right"]
            out = (ours - wanted).abs().filter(ours + wanted > 0)
            more = f"{(out > 1).sum()}, up to {out.max()}" if out.max() > 1 else 0
            cells = label, column, len(out), wanted.sum(), (out == 0).sum(), (out == 1).sum(), more
            print(f"| {' | '.join(map(str, cells))} |")
    print()


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    given = "a scene's name, then folders that footfall track wrote for it; may be repeated"
    arguments.add_argument("--results", nargs="+", action="append", metavar="NAME", help=given)
    options = arguments.parse_args()
    for name, *folders in options.results or ([name] for name in SPLITS):
        runs = [Run(options.data, options.work, name, seed) for seed in options.seeds]
        labels = [Path(folder).name for folder in folders] or [f"seed {run.seed}" for run in runs]
        with TemporaryDirectory() as scratch:
            counts = counted(runs[0], map(Path, folders or map(tracked, runs)), Path(scratch))
        print_totals(name, labels, *counts)
        print_journeys(name, labels, *counts)


if __name__ == "__main__":
    main()
