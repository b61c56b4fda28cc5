"""Calibrate from random points: are slips named, and is a floor that is far out always said to be?

The cameras are simulated. Given the folder of data, those of its real scenes are tried too.
"""

import argparse
import logging
import tempfile
import time
import tomllib
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import polars as pl
import shapely
import tomlkit
from testbed.boxed import square

import footfall
from footfall.calibration.points.fit import Known, Slip, fit_camera
from footfall.errors import FootfallError
from footfall.geometry.parameters import build_camera
from footfall.scene import load_scene
from footfall.scene.coverage import points_within, sees_well
from footfall.simulation.site import mounted

SCENES = ("pets2009/seven-views", "terrace/detr", "wildtrack/simulated", "cmc/rcnn")
SLIPS = ("a metre", "a digit", "x for y", "centimetres", "another spot")


def simulated(rng):
    """Return a camera on a pole beside a floor of 6 to 20 m, or a fisheye above it."""
    floor = rng.uniform(6, 20) * np.array([1, rng.uniform(0.5, 1)])
    middle, bearing = np.append(floor / 2, 0), rng.uniform(0, 2 * np.pi)
    away = np.array([np.cos(bearing), np.sin(bearing), 0])
    if fisheye := rng.random() < 0.1:
        size, place = (1280, 1280), middle + 0.2 * away + (0, 0, rng.uniform(3, 5))
    else:
        size = (1280, 720)
        place = middle + away * (np.hypot(*floor) / 2 + 1) + (0, 0, rng.uniform(2.5, 7))
    parts = mounted(place, middle, size)
    focal = 1280 * (0.32 if fisheye else rng.uniform(0.55, 1.4))
    centre = np.divide(size, 2) + rng.normal(0, 12, 2)
    parts["K"] = [[focal, 0, centre[0]], [0, focal, centre[1]], [0, 0, 1]]
    bend = rng.uniform(0, 0.3)
    parts |= {"model": "fisheye", "dist": [-0.02]} if fisheye else {"dist": [-bend, bend**2]}
    return build_camera(parts, size), shapely.box(0, 0, *floor)


def picked(camera, seen, count, rng, pattern="anywhere"):
    """Return pixels with one of error in 1,000 across, and places with a centimetre."""
    first, last = seen[rng.choice(len(seen), 2, replace=False)]
    if pattern == "along a wall":
        wall = shapely.LineString([first, last])
        near = np.argsort(shapely.distance(wall, shapely.points(seen)))[: 4 * count]
        floor = np.vstack([seen[rng.choice(near, count - 1, replace=False)], rng.choice(seen)])
    elif pattern == "in a patch":
        near = np.argsort(np.hypot(*(seen - first).T))[: len(seen) // 4]
        floor = seen[rng.choice(near, count, replace=False)]
    elif pattern == "spread":
        floor = first[None]
        while len(floor) < count:
            apart = np.linalg.norm(seen[:, None] - floor, axis=2).min(1)
            floor = np.vstack([floor, rng.choice(seen[apart > 0.8 * apart.max()])])
    else:
        floor = seen[rng.choice(len(seen), count, replace=False)]
    pixels = camera.project(floor)[0] + rng.normal(0, max(camera.size) / 1000, floor.shape)
    return pixels.clip(0, np.add(camera.size, -1)), floor + rng.normal(0, 0.01, floor.shape)


def slipped(pixels, floor, kind, size, rng):
    """Make one mistake of at least half a metre, or 25 pixels in 1,000. Returns its row."""
    while True:
        row, axis, sign = rng.integers(len(floor)), rng.integers(2), rng.choice([-1, 1])
        place = floor[row].copy()
        if kind == "another spot":
            move = rng.uniform(25, 80) * max(size) / 1000 * np.exp(2j * np.pi * rng.random())
            pixel = pixels[row] + (move.real, move.imag)
            if ((pixel > 0) & (pixel < size)).all():
                pixels[row] = pixel
                return row
            continue
        place[axis] += sign * {"a metre": 1, "a digit": rng.integers(2, 7)}.get(kind, 0)
        place = {"x for y": place[::-1], "centimetres": 100 * place}.get(kind, place)
        if np.hypot(*(place - floor[row])) > 0.5:
            floor[row] = place
            return row


def outcome(camera, area, seen, pixels, floor):
    """Return what was said of the points, the rows that were blamed, and the worst error."""
    try:
        fit = fit_camera(pixels, floor, camera.size, Known(area=area))
    except Slip as slip:
        return "slip", slip.rows, np.nan
    except FootfallError:
        return "refused", (), np.nan
    if fit.suspects:
        return "slip", fit.suspects, np.nan
    apart = np.hypot(*(fit.camera.to_floor(camera.project(seen)[0]) - seen).T)
    said = "warned" if fit.notes else "trusted"
    return said if fit.usable else "refused", (), np.nan_to_num(apart, nan=np.inf).max()


def measure(name, draw, trials, rng):
    def cases(count):
        for number in range(count):
            camera, area = draw(rng)
            seen = points_within(area, 1500)
            yield number, camera, area, seen[sees_well(camera, seen)]

    quiet = []
    for pattern in ("spread", "anywhere"):
        tally = Counter()
        for number, camera, area, seen in cases(trials):
            pixels, floor = picked(camera, seen, 6, rng, pattern)
            row = slipped(pixels, floor, SLIPS[number % len(SLIPS)], camera.size, rng)
            said, rows, error = outcome(camera, area, seen, pixels, floor)
            tally.update({"first": rows[:1] == (row,), "named": row in rows[:3]})
            quiet += [error] if said == "trusted" else []
        print(
            f"{name}, six points {pattern}, one slip: named first in {tally['first']} of {trials}, "
            f"and among the first three in {tally['named']}"
        )
    for pattern in ("spread", "anywhere", "along a wall", "in a patch"):
        tally = Counter()
        for number, camera, area, seen in cases(trials):
            count = (6, 8, 12)[number % 3] if pattern == "spread" else rng.integers(4, 11)
            said, _, error = outcome(camera, area, seen, *picked(camera, seen, count, rng, pattern))
            tally.update({said: 1, "over 0.5 m out": int(error > 0.5)})
            quiet += [error] if said == "trusted" else []
        print(f"{name}, right points {pattern}: {dict(sorted(tally.items()))}")
    wrong = sum(error > 0.5 for error in quiet)
    print(f"{name}: of {len(quiet)} saved with no warning, {wrong} are over 0.5 m out anywhere;")
    print(f"  the worst is {max(quiet):.2f} m out", flush=True)


def squeezed(name, scene, truth, sizes, draws, rng):
    """Calibrate from six points at each size of picture, fuse the boxes, and print the MOTA."""
    loaded, folder = load_scene(scene, with_boxes=True), Path(tempfile.mkdtemp())
    seen, scores = points_within(loaded.area, 1500), defaultdict(list)
    cameras, own = [source.camera for source in loaded.sources], folder / "scene.toml"

    def mota(path):
        tracks = footfall.link(footfall.fuse(path), scene=load_scene(path))
        return footfall.evaluate(tracks, truth, scene=path, radius=1.0).mota

    for _ in range(draws):
        pairs = [picked(c, seen[sees_well(c, seen)], 6, rng, "spread") for c in cameras]
        for size in (None, *sizes):
            content = tomllib.loads(scene.read_text())
            for table, camera, (pixels, floor) in zip(
                content["camera"], cameras, pairs, strict=True
            ):
                stretch = np.divide(size or camera.size, camera.size)
                pl.read_csv(scene.parent / table["boxes"]).with_columns(
                    pl.col("left", "width") * stretch[0], pl.col("top", "height") * stretch[1]
                ).write_csv(boxes := folder / f"{table['name']}.csv")
                rows = np.hstack([(pixels + 0.5) * stretch - 0.5, floor])
                np.savetxt(f"{boxes}.txt", rows, "%.3f", ",", header="u,v,x,y", comments="")
                for key in ("calibration", "source"):
                    table.pop(key, None)
                table |= {"boxes": boxes.name, "boxes_size": list(size or camera.size)}
            own.write_text(tomlkit.dumps(content))
            for table in content["camera"]:
                footfall.calibrate(own, table["name"], points=folder / f"{table['boxes']}.txt")
            scores["{} x {}".format(*size) if size else "its own size"].append(mota(own))
    print(f"{name} with its given calibrations: MOTA {mota(scene):.1f}")
    for size, found in scores.items():
        print(f"{name} at {size}: MOTA", *(f"{value:.1f}" for value in found), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--squeezed", action="store_true", help="pixels that are not square")
    options, start = parser.parse_args(), time.process_time()
    rng = np.random.default_rng(options.seed)
    if options.squeezed:
        logging.disable(logging.WARNING)
        scene = square(Path(tempfile.mkdtemp()))
        sizes = (704, 576), (960, 1080), (1440, 1080), (960, 576)
        squeezed("simulated", scene, scene.with_name("truth.csv"), sizes, 3, rng)
        if options.data:
            scene, truth = options.data / "pets2009/detr.toml", options.data / "pets2009/truth.csv"
            squeezed("PETS", scene, truth, [(704, 576), (704, 288), (960, 576)], 3, rng)
        return
    measure("simulated", simulated, options.trials, rng)
    if options.data:
        scenes = [load_scene(options.data / f"{name}.toml") for name in SCENES]
        real = [(source.camera, scene.area) for scene in scenes for source in scene.sources]
        real = [(own, area) for own, area in real if sees_well(own, points_within(area)).any()]
        measure("real cameras", lambda rng: real[rng.integers(len(real))], options.trials, rng)
    print(f"{time.process_time() - start:.0f} s of CPU")


if __name__ == "__main__":
    main()
