"""Counts from our tracks beside those from the truth, both at the truth's frames.

The lines and zones come from the area's shape alone. Tracks are read from the work folder, where
`footfall track` is run on the second half if they are not there.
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


def tracks_of(run):
    folder = run.model.with_suffix("")
    if not (folder / "tracks.csv").exists():
        if not run.model.exists():
            footfall.train(run.scene, run.model, frames=slice(SPLITS[run.name]), seed=run.seed)
        footfall.track(run.scene, folder, model=run.model, frames=slice(SPLITS[run.name], None))
    return pl.read_csv(folder / "tracks.csv")


def compare(runs, scratch):
    corners = np.array(read_scene_file(runs[0].scene).area)
    low, high = corners.min(0), corners.max(0)
    scene = marked_scene(runs[0].scene, low, high, scratch / "scene.toml")
    truth = pl.read_csv(runs[0].truth)
    frames = truth.select("frame").unique()
    inside = [pl.col(axis).is_between(a, b) for axis, a, b in zip("xy", low, high, strict=True)]

    def totals(table):
        rows = table.select("frame", "id", "x", "y").filter(inside)
        frames.join(rows, "frame", "left").write_csv(scratch / "rows.csv")
        return footfall.count(scratch / "rows.csv", scene=scene).totals

    true, found = totals(truth), [totals(tracks_of(run)) for run in runs]
    print(f"| {runs[0].name} | truth |" + "".join(f" seed {run.seed} |" for run in runs))
    print("|---|--:|" + "--:|" * len(runs))
    for row, mark in enumerate(true.iter_rows(named=True)):
        for column in (*COUNTS, "mean_dwell"):
            if (wanted := mark[column]) is None:
                continue
            cells = [f"{mark['name']}, {column.replace('_', ' ')}", f"{wanted:.3g}"]
            for ours in (table[column][row] for table in found):
                missed = column in COUNTS and abs(ours - wanted) > max(0.05 * wanted, 1)
                cells.append(f"**{ours:.3g}**" if missed else f"{ours:.3g}")
            print(f"| {' | '.join(cells)} |")
    print("\nBold counts are out by more than 5% and more than one person.\n")


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    options = arguments.parse_args()
    for name in SPLITS:
        with TemporaryDirectory() as scratch:
            runs = [Run(options.data, options.work, name, seed) for seed in options.seeds]
            compare(runs, Path(scratch))


if __name__ == "__main__":
    main()
