"""Calibration from people: from boxes alone, then tracked and laid on the truth."""

import time
import tomllib
from dataclasses import replace

import numpy as np
import polars as pl
import shapely
import tomlkit
from protocol import parser
from scipy.spatial import cKDTree
from testbed.uncalibrated import chain, floor_errors, similarity, stripped

import footfall
from footfall.io.tracks import read_positions
from footfall.metrics import score_ground
from footfall.scene import load_scene
from footfall.scene.coverage import points_within

SCENES = {
    "pets": "pets2009/detr.toml",
    "terrace": "terrace/detr.toml",
    "cmc": "cmc/fairmot.toml",
    "wildtrack": "wildtrack/simulated.toml",
    "pets-late": "pets2009/detr.toml",
}
LATE_FRAMES = 133


def aligned(tracks, truth, turn, shift):
    """Refine a turn, scale and shift by nearest matches. Returns them, and each person's error."""
    ours, true = tracks.xy @ (1, 1j), truth.xy @ (1, 1j)
    for reach in (1.5, 1.0, 0.7, 0.5, 0.5, 0.5):
        moved = turn * ours + shift
        tree = cKDTree(np.column_stack([moved.real, moved.imag, 1e3 * tracks.frame]))
        apart, nearest = tree.query(np.column_stack([truth.xy, 1e3 * truth.frame]))
        turn, shift = similarity(ours[nearest[apart < reach]], true[apart < reach])
    return turn, shift, apart


def timed_calibration(scene):
    start = time.process_time()
    placed = footfall.calibrate_from_people(scene)
    return placed, time.process_time() - start


def from_boxes(name, published, folder):
    scene = stripped(published, folder / "scene.toml")
    if name.endswith("late"):
        content, frame = tomllib.loads(scene.read_text()), pl.col("frame")
        boxes = pl.read_csv(content["camera"][1]["boxes"]).filter(frame >= LATE_FRAMES)
        boxes.with_columns(frame - LATE_FRAMES).write_csv(folder / "late.csv")
        content["camera"][1]["boxes"] = "late.csv"
        scene.write_text(tomlkit.dumps(content))
    placed, seconds = timed_calibration(scene)
    tracks, true = footfall.track(scene, folder), load_scene(published)
    truth, frames = read_positions(published.with_name("truth.csv"))
    start = floor_errors(load_scene(scene), true, truth.xy[::10])[:2]
    turn, shift, apart = aligned(tracks, truth, *start)
    xy = (turn * (tracks.xy @ (1, 1j)) + shift).view(float).reshape(-1, 2)
    scores = score_ground(replace(tracks, xy=xy), truth, frames=frames, area=true.area, radius=1.0)
    apart = np.median(apart[shapely.intersects_xy(true.area, *truth.xy.T)])
    stated = np.median([one.uncertainty for one in placed.values()])
    figures = f"{scores.mota:.1f} | {apart:.3f} | {stated:.2f} | {abs(turn):.3f} | {seconds:.1f}"
    print(f"| {name} | {figures} |", flush=True)


def in_a_chain(folder, cameras):
    folder.mkdir(parents=True, exist_ok=True)
    scene = stripped(true := chain(folder, cameras), folder / "bare.toml")
    placed, seconds = timed_calibration(scene)
    true = load_scene(true)
    turn, _, errors = floor_errors(load_scene(scene), true, points_within(true.area))
    stated = np.median([one.uncertainty for one in placed.values()])
    figures = f"{np.median(errors):.3f} | {stated:.2f} | {abs(turn):.3f} | {seconds:.1f}"
    print(f"| {cameras} simulated cameras in a chain | | {figures} |", flush=True)


def unrelated(data, folder):
    tables = []
    for name in ("pets", "cmc"):
        content = tomllib.loads(stripped(data / SCENES[name], folder / "scene.toml").read_text())
        tables.append(content["camera"][0] | {"fps": content["fps"]})
    (folder / "scene.toml").write_text(tomlkit.dumps({"camera": tables}))
    try:
        print("\nPETS with CMC was joined:", *footfall.calibrate_from_people(folder / "scene.toml"))
    except footfall.FootfallError as error:
        print(f"\nPETS with CMC: {error}")


def main():
    arguments, parts = parser(__doc__), [*SCENES, "chain", "unrelated"]
    arguments.add_argument("--parts", nargs="+", default=parts, choices=parts)
    options = arguments.parse_args()
    print("| boxes | MOTA | apart, m | stated, m | scale | CPU, s |\n|---|--:|--:|--:|--:|--:|")
    for name in options.parts:
        folder = options.work / f"people-{name}"
        if name == "chain":
            in_a_chain(folder, 20)
        elif name == "unrelated":
            unrelated(options.data, folder)
        else:
            from_boxes(name, options.data / SCENES[name], folder)


if __name__ == "__main__":
    main()
