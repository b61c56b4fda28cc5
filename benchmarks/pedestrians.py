"""Flow, density and mean speed beside PedPy's, on two experiments of Forschungszentrum Jülich.

Each program reads the PeTrack file itself. A line and a zone lie across each passage.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import pedpy
import tomlkit
from testbed.oracles.pedestrians import pedpy_measures

import footfall

PASSAGES = {
    "bottleneck": ([(-0.4, 0), (0.4, 0)], [(-0.4, 0.5), (0.4, 0.5), (0.4, 1.3), (-0.4, 1.3)]),
    "corridor": ([(0, -0.2), (0, 4.3)], [(-2, -0.2), (2, -0.2), (2, 4.3), (-2, 4.3)]),
}
AREA = [(-8, -8), (8, -8), (8, 8), (-8, 8)]
MEASURES = {"flow": 0, "density": 1, "mean_speed": 1}
"""The row that has each: the line's or the zone's."""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with juelich/")
    folder = parser.parse_args().data / "juelich"
    print("| | footfall | PedPy | difference | in the worst 10 s |\n|---|--:|--:|--:|--:|")
    for name, (line, zone) in PASSAGES.items():
        content = {"area": AREA, "camera": [{"name": "above", "source": "none.mp4"}]}
        content["line"] = [{"name": "line", "points": line}]
        content["zone"] = [{"name": "zone", "polygon": zone}]
        with TemporaryDirectory() as scratch:
            (scene := Path(scratch, "scene.toml")).write_text(tomlkit.dumps(content))
            counts = footfall.count(path := folder / f"{name}.txt", scene=scene, interval=10)
        given = pedpy.load_trajectory(trajectory_file=path), line, zone
        whole, parts = (pedpy_measures(*given, e) for e in (counts.edges[[0, -1]], counts.edges))
        for column, row in MEASURES.items():
            ours, theirs = counts.overall[column][row], whole[column][0]
            each = counts.measures[column].slice(row * len(parts), len(parts))
            worst = ((each - parts[column]).abs() / parts[column]).fill_nan(0).max()
            label, apart = f"{name}, {column.replace('_', ' ')}", ours / theirs - 1
            print(f"| {label} | {ours:.4f} | {theirs:.4f} | {apart:+.2%} | {worst:.2%} |")


if __name__ == "__main__":
    main()
