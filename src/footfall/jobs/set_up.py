"""What `track` does first with bare videos, or with cameras that have no calibration."""

import hashlib
import json
import logging
import os
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomlkit

from footfall.calibration.people.footage import open_sources
from footfall.calibration.saving import numbered
from footfall.core.progress import Progress
from footfall.errors import FileError, FootfallError, file_errors
from footfall.io.files import check_output, read_text, write_text
from footfall.io.scene_file import SceneFile, read_scene_file
from footfall.io.scene_text import SceneText
from footfall.jobs.calibrate_from_people import MAKER, Surveyor, write_floor
from footfall.jobs.init import find_layout
from footfall.scene.layouts.own import is_footage

logger = logging.getLogger(__name__)
_HEADING = "# Written by footfall track. Paths are relative to this file.\n"


def set_up(
    inputs: Sequence[Path],
    output: Path,
    surveyor: Surveyor,
    *,
    fps: float | None,
    for_model: bool,
    device: str | None,
    progress: Progress,
) -> list[Path]:
    """Return a scene file for each floor: the input if it is complete, and else one in `output`.

    With the same inputs it returns the earlier files, and so keeps any changes made to them.
    `for_model` says that a model or other footage was given, which go with a complete scene.
    """
    scene, record = output / "scene.toml", output / "calibration" / "survey.json"
    if is_footage(inputs):
        path, file = scene, _describe(inputs, output, fps)
    elif fps is not None:
        raise FootfallError("--fps is for videos; a scene has its own fps")
    else:
        path, file = inputs[0], read_scene_file(inputs[0])
    if complete := all(table.calibration for table in file.camera):
        if surveyor != Surveyor(detector=surveyor.detector):
            raise FootfallError("every camera has a calibration, and those set the scale")
        if not is_footage(inputs):
            return [path]
    elif for_model:
        raise FootfallError(
            "--model and --source need calibrated cameras; "
            "give the scene.toml that track wrote, and name new footage with --source"
        )
    check_output(scene, inputs)
    sources = open_sources(file, path)
    stats = [own.stat() for source in sources for own in source.files]
    facts = file.model_dump_json(), [(s.st_size, s.st_mtime_ns) for s in stats], surveyor
    digest = hashlib.sha256(repr(facts).encode()).hexdigest()[:32]

    done: dict[str, Any] = {}
    with suppress(FileError, ValueError):
        done = dict(json.loads(read_text(record)))
    if done.get("digest") == digest and all((output / s).exists() for s in done["scenes"]):
        logger.info("Using %s, which was calibrated on this footage", scene)
    else:
        done = {"digest": digest, "scenes": [scene.name], "faults": []}
        if complete:
            _write_scene(scene, _moved(file, path, output, [t.name for t in file.camera]))
        else:
            found = surveyor.survey(file, path, sources, device, progress)
            floors, done["faults"] = found.survey.floors, found.survey.faults
            if not floors:
                raise FootfallError(". ".join(done["faults"]))
            done["scenes"] += [f"floor-{n}/{scene.name}" for n in range(2, len(floors) + 1)]
            for name, floor in zip(done["scenes"], floors, strict=True):
                document = _moved(
                    file, path, (output / name).parent, floor.names, name != scene.name
                )
                write_floor(document, (output / name).parent, floor, found)
                _write_scene(output / name, document)
        write_text(record, json.dumps(done, indent=2))
    scenes = [output / name for name in done["scenes"]]
    for fault in done["faults"]:
        logger.warning("%s", fault)
    for own in scenes if done["faults"] else ():
        names = ", ".join(table.name for table in read_scene_file(own).camera)
        logger.warning("The floor of %s is tracked by itself, in %s", names, own.parent)
    return scenes


def _describe(inputs: Sequence[Path], output: Path, fps: float | None) -> SceneFile:
    """Return the scene that `init` would write in `output`, with no labels."""
    layout = find_layout(inputs, fps)
    cameras = [dict(camera) for camera in layout.cameras]
    for camera in cameras:
        # One of our own, found beside the videos, is of no use without its offset.
        if isinstance(found := camera.get("calibration"), Path) and MAKER in read_text(found):
            camera["calibration"] = None
    with file_errors(output):
        output.mkdir(parents=True, exist_ok=True)
    text = replace(layout, cameras=cameras).scene_text(output, None)
    with file_errors(inputs[0], ValueError):
        return SceneFile.model_validate(tomllib.loads(text))


def _moved(
    file: SceneFile, path: Path, folder: Path, names: Sequence[str], bare: bool = False
) -> SceneText:
    """Return the scene at `path` as a file in `folder` would have it, with only some cameras.

    A `bare` one has nothing that is placed on the first floor.
    """

    def spelt(value: Any) -> Any:
        if isinstance(value, list):
            return spelt(value[0]) if len(value) == 1 else list(map(spelt, value))
        if not isinstance(value, str) or Path(value).expanduser().is_absolute():
            return value
        parent = (path.parent / value).parent.resolve()
        return Path(os.path.relpath(parent, folder.resolve()), Path(value).name).as_posix()

    placed = {"area", "obstacles", "labels", "plan", "line", "zone"} if bare else set()
    content = file.model_dump(exclude=placed, exclude_unset=True, exclude_none=True)
    content["camera"] = [table for table in content["camera"] if table["name"] in names]
    for table in (content, content.get("plan", {}), *content["camera"]):
        for key in table.keys() & {"labels", "image", "source", "boxes", "calibration"}:
            table[key] = spelt(table[key])
    return SceneText(_HEADING + tomlkit.dumps(content))


def _write_scene(path: Path, document: SceneText) -> None:
    """Keep a different file that is there under a numbered name, as it may have been edited."""
    text = str(document)
    with file_errors(path):
        if path.exists() and path.read_bytes().replace(b"\r\n", b"\n") != text.encode():
            spare = next(name for name in numbered(path) if not name.exists())
            logger.info("The earlier scene is now %s", path.rename(spare))
    write_text(path, text)
