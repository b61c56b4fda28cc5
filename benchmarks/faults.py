"""Plant faults in the first two cameras of the real scenes, and see what check says."""

import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import cv2
import numpy as np
import tomlkit
from unlabelled import relocated

import footfall
from footfall.scene import load_scene

SCENES = ("pets2009/detr", "pets2009/seven-views", "terrace/detr", "wildtrack/simulated")


def plants(scene, view):
    """Yield the words that name a fault, the camera's keys that plant it, and any offset."""
    source, content = load_scene(scene).sources[view], relocated(scene)
    table, parts = content["camera"][view], source.calibration.parts
    shift = np.array(str(parts["t"]).strip("[]").replace(",", " ").split(), float)
    rotation = (
        parts["R"] if "R" in parts else cv2.Rodrigues(np.fromstring(parts["rvec"], sep=" "))[0]
    )

    def posed(turn, move):
        pose = {"rvec": cv2.Rodrigues(turn)[0].ravel().tolist(), "t": move.tolist()}
        return {"calibration": [*table["calibration"], pose]}

    yield "wrong units", {"units": "m"}, None
    yield "transposed", posed(rotation.T, shift), None
    yield "inverted", posed(rotation.T, -rotation.T @ shift), None
    yield "image size", {"size": [1280, 720]}, None
    yield "frame rate", {"fps": content["fps"] * 1.2}, None
    yield "swapped", {}, None
    step = np.median(np.diff(source.times))
    for steps in (3, -8):
        yield "out of step", {"offset": float(steps * step)}, step


def subtler(scene):
    """Yield a fault's name, the kind of finding that names it, and each camera's new pose."""
    loaded = load_scene(scene)
    poses = [source.camera.pose for source in loaded.sources]
    for factor in (1.25, 0.75):
        yield "the scale 25% off", "scale", [pose * (1, 1, 1, factor) for pose in poses]
    (x, _), metres = loaded.area.centroid.coords[0], np.eye(4)
    for view in (0, 1):
        before, own, after = poses[:view], poses[view], poses[view + 1 :]
        yield "one camera's scale 25% off", "scale", [*before, own * (1, 1, 1, 1.25), *after]
        mirror = np.diag([-1.0, 1, 1, 1]) + np.outer(metres[0], metres[3]) * 2 * x
        yield "one camera mirrored", "mirror", [*before, own @ mirror, *after]
        for degrees in (-4, 4):
            turn = cv2.Rodrigues(np.radians([degrees, 0, 0] if view else [0, degrees, 0]))[0]
            yield "one camera turned by 4°", "turn", [*before, turn @ own, *after]


def plant_subtler(data, planted):
    tally = defaultdict(Counter)
    for name in SCENES:
        scene = data / f"{name}.toml"
        for fault, kind, poses in subtler(scene):
            content = relocated(scene)
            for table, pose in zip(content["camera"], poses, strict=True):
                table["calibration"].append(
                    {"rvec": pose[:, :3].tolist(), "t": pose[:, 3].tolist()}
                )
                table["units"] = "m"
            planted.write_text(tomlkit.dumps(content))
            findings = [f for f in footfall.check(planted).findings if f.kind != "still"]
            kinds = {finding.kind for finding in findings}
            tally[fault].update(planted=1, noticed=bool(kinds), named=kind in kinds)
            tally[fault].update(misnamed=bool(kinds - {kind, "disagreement"}))
            if kind not in kinds or kinds - {kind, "disagreement"}:
                print(f"{fault} in {name}: {list(map(str, findings))}", file=sys.stderr)
    print("\n| fault | planted | noticed | named | with a wrong cause |\n|---|--:|--:|--:|--:|")
    for fault, counts in tally.items():
        print(f"| {fault} |", *(f"{count:d} |" for count in counts.values()))


def plant_plain(data, planted):
    print("| scene | findings as it is | planted | named | worst error of an offset, steps |")
    print("|---|--:|--:|--:|--:|")
    for name in SCENES:
        scene, named, errors = data / f"{name}.toml", [], []
        for view in (0, 1):
            for words, keys, step in plants(scene, view):
                cameras = (content := relocated(scene))["camera"]
                own, other = cameras[view], cameras[-1 if len(cameras) > 2 else 1 - view]
                own |= keys
                if words == "swapped":
                    own["calibration"], other["calibration"] = (
                        other["calibration"],
                        own["calibration"],
                    )
                planted.write_text(tomlkit.dumps(content))
                found = footfall.check(planted)
                said = [str(finding) for finding in found.findings]
                named.append(any(words in text and repr(own["name"]) in text for text in said))
                if not named[-1]:
                    print(f"missed {words} in {name}, {own['name']}: {said}", file=sys.stderr)
                if step:
                    offsets = [found.cameras[camera["name"]].offset for camera in (own, other)]
                    needed = offsets[0] - offsets[1] * (len(cameras) == 2)
                    errors.append(abs(needed + keys["offset"]) / step)
        faults = ", ".join(f.kind for f in footfall.check(scene).findings) or "none"
        print(
            f"| {name} | {faults} | {len(named)} | {sum(named)} | {max(errors):.1f} |", flush=True
        )


if __name__ == "__main__":
    for plant in (plant_plain, plant_subtler):
        plant(Path(sys.argv[1]), Path(tempfile.mkdtemp()) / "scene.toml")
