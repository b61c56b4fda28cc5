"""Seven simulated 1080p videos, of WILDTRACK's real trajectories through its real cameras."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import tomlkit
from headline import command
from protocol import parser
from unlabelled import relocated

import footfall
from footfall.core.tracks import Positions
from footfall.io.labels import positions_table
from footfall.io.tracks import read_positions
from footfall.scene import load_scene
from footfall.simulation.render import Figures
from footfall.video.writer import write_video

FPS, FRAMES, SPLIT = 8, 800, 480


def filmed(data, folder):
    """Write the scene: the first 100 s, with the trajectories' 2 fps interpolated."""
    boxed, scene = data / "wildtrack/simulated.toml", folder / "scene.toml"
    if scene.exists():
        return scene
    folder.mkdir(parents=True, exist_ok=True)
    true, rows = read_positions(boxed.with_name("truth.csv"))[0], []
    true = true[np.lexsort((true.frame, true.id))]
    cuts = np.flatnonzero((np.diff(true.id) != 0) | (np.diff(true.frame) > 5)) + 1
    for own in np.split(np.arange(len(true)), cuts):
        known = true.frame[own] * FPS // 10
        frames = np.arange(known[0], min(known[-1] + 1, FRAMES))
        places = (np.interp(frames, known, axis) for axis in true.xy[own].T)
        rows.append(np.column_stack([frames, 0 * frames + true.id[own[0]], *places]))
    table = np.concatenate(rows)
    crowd, rng = Positions(*table[:, :2].astype(int).T, table[:, 2:]), np.random.default_rng(0)
    table = positions_table(crowd, np.arange(FRAMES))
    table.filter(table["frame"] < SPLIT).drop("id").write_csv(folder / "labels.csv")
    table.filter(table["frame"] >= SPLIT).write_csv(folder / "truth.csv")
    content, figures = relocated(boxed), Figures(crowd, FPS, rng)
    for camera, source in zip(content["camera"], load_scene(boxed).sources, strict=True):
        del camera["boxes"]
        camera["source"] = f"{source.name}.mp4"
        pictures = figures.film(source.camera, FRAMES, rng)
        write_video(folder / camera["source"], pictures, source.camera.size, FPS, g=2 * FPS)
    scene.write_text(tomlkit.dumps(content | {"fps": FPS, "labels": "labels.csv"}))
    return scene


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--tools", type=Path, help="has paper_yardstick.py")
    options = arguments.parse_args()
    scene = filmed(options.data, folder := options.work / "filmed")
    if not (model := folder / "model.safetensors").exists():
        print("train: {:.0f} s, {:.1f} GB".format(*command("train", scene, "-o", model)))
    track = "track", "-o", folder / "out", "--model", model
    seconds, peak = command(*track, scene)
    scores = footfall.evaluate(folder / "out/tracks.csv", folder / "truth.csv", scene=scene)
    print(f"MOTA {scores.mota:.1f}, IDF1 {scores.idf1:.1f} at 0.5 m")
    print(f"{FRAMES / seconds:.1f} steps a second, {peak:.1f} GB", flush=True)
    if options.tools:
        step = subprocess.check_output([sys.executable, options.tools / "paper_yardstick.py", "7"])
        print(f"{FRAMES / seconds * float(step):.1f} times the published network", flush=True)
    content = tomlkit.parse(scene.read_text()).unwrap()
    for count in (7, 14, 21):
        cameras = [content["camera"][n % 7] | {"name": str(n)} for n in range(count)]
        (many := folder / "many.toml").write_text(tomlkit.dumps(content | {"camera": cameras}))
        seconds, peak = command(*track, many, "--frames", ":100")
        print(f"{count} cameras, 100 steps: {seconds:.1f} s, {peak:.1f} GB", flush=True)


if __name__ == "__main__":
    main()
