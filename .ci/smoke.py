"""A quick run through each extra, on a small simulated scene: train, track on Dask, and link."""

import sys
import tempfile
from pathlib import Path

from transformers import AutoImageProcessor, AutoModelForObjectDetection  # noqa: F401

import footfall
from footfall.flownet.settings import Settings
from footfall.simulation import simulate

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        scene = simulate(folder, frames=180, labelled=120, people=3, floor=(6, 5), size=(256, 160))
        model = footfall.train(
            scene, folder / "model", preset=Settings(person_pixels=44, redressing=0.9), steps=400
        )
        footfall.track(scene, folder / "out", model=model, workers=1)
        footfall.link(folder / "out/tracks.csv", folder / "linked.csv")
        mota = footfall.evaluate(folder / "linked.csv", folder / "truth.csv", scene=scene).mota
    print(f"Python {sys.version.split()[0]}: MOTA {mota:.1f} on simulated people")
    sys.exit(mota < 80)
