"""Track people under your own cameras, and count them.

    python examples/own_cameras.py FOLDER

FOLDER holds NAME.mp4 and its calibration NAME.json for each camera. If each also has a detector's
boxes in NAME.csv, those are used; otherwise footfall first teaches itself the scene.
"""

import sys
from pathlib import Path

import tomlkit

import footfall

folder = Path(sys.argv[1])
cameras = []
for video in sorted(folder.glob("*.mp4")):
    camera = {"name": video.stem, "source": video.name, "calibration": f"{video.stem}.json"}
    if video.with_suffix(".csv").exists():
        camera["boxes"] = f"{video.stem}.csv"
    cameras.append(camera)

# In metres, in the calibrations' world: put your own here.
lines = [{"name": "gate", "points": [[3, 0], [3, 5]]}]
zones = [{"name": "till", "polygon": [[1, 1], [5, 1], [5, 4], [1, 4]]}]

results = folder / "results"
scene = folder / "example-scene.toml"
scene.write_text(tomlkit.dumps({"camera": cameras, "line": lines, "zone": zones}), "utf-8")
tracks = footfall.track(scene, results)
counts = footfall.count(tracks, results / "counts.csv", scene=scene, interval=60)
print(counts.totals.select("name", "in", "out", "visits", "mean_dwell"))
print(f"Open {results / 'report.html'}")
