"""A pretrained `transformers` object detector, run on chosen pictures."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from torch.utils._pytree import tree_map_only

from footfall.compute.device import mixed_precision
from footfall.compute.hub import hub_file
from footfall.compute.workers import Workers
from footfall.core.progress import Progress
from footfall.core.view_boxes import ViewBoxes
from footfall.detectors.cache import BoxCache
from footfall.detectors.filtering import FAINTEST
from footfall.errors import FootfallError
from footfall.geometry.camera import Size
from footfall.io.classes import PERSON_NAMES
from footfall.scene.source import CameraSource


class Detector:
    """The weights are loaded only when a picture is not in the cache."""

    def __init__(self, name: str, device: torch.device) -> None:
        self.name, self.device = name, device
        self._loading = threading.Lock()
        self._loaded: tuple[Any, Any, torch.Tensor] | None = None

    @cached_property
    def _revision(self) -> str:
        """The hub's commit of a model that is not a folder."""
        if Path(self.name).is_dir():
            return "main"
        return hub_file(self.name, "config.json").parent.name

    @property
    def identity(self) -> str:
        """What tells these weights from others, in the cache."""
        if not (folder := Path(self.name)).is_dir():
            return f"{self.name}@{self._revision}"
        files = sorted((file.name, file.stat()) for file in folder.iterdir())
        return repr([(name, stat.st_size, stat.st_mtime_ns) for name, stat in files])

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        """Return rows of left, top, right and bottom, as shares of the picture, and the score."""
        with self._loading:
            processor, model, people = self._loaded = self._loaded or self._load()
        sides = picture.shape[:2]
        # The picture is already as large as its people need, if the model takes any size.
        free = {"size": {"shortest_edge": min(sides), "longest_edge": max(sides)}}
        inputs = processor(
            np.ascontiguousarray(picture),
            return_tensors="pt",
            input_data_format="channels_last",
            **(free if processor.size.get("shortest_edge") else {}),
        ).to(self.device)
        inputs["pixel_values"] = inputs["pixel_values"].to(memory_format=torch.channels_last)
        with torch.inference_mode():
            outputs = model(**inputs)
        (found,) = processor.post_process_object_detection(outputs, FAINTEST, [(1, 1)])
        rows = torch.column_stack([found["boxes"], found["scores"]])
        return rows[torch.isin(found["labels"], people)].cpu().numpy()

    def _load(self) -> tuple[Any, Any, torch.Tensor]:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        name, revision = self.name, self._revision
        try:
            processor = transformers.AutoImageProcessor.from_pretrained(name, revision=revision)
            model = transformers.AutoModelForObjectDetection.from_pretrained(
                name, revision=revision, dtype=torch.float32
            )
        except (OSError, ValueError, SafetensorError) as error:
            cause = str(error).partition("\n")[0]
            raise FootfallError(f"cannot load the detector {self.name!r}: {cause}") from error
        people = [n for n, name in model.config.id2label.items() if name.lower() in PERSON_NAMES]
        if not people:
            raise FootfallError(f"the detector {self.name!r} has no class called person")
        model.eval().to(self.device, memory_format=torch.channels_last)
        # Nearly all the work is in the backbone. Half precision after it moves boxes by pixels.
        for name, module in model.named_modules():
            if name.endswith("backbone"):
                module.forward = _in_mixed_precision(module.forward, self.device)
                break
        return processor, model, torch.tensor(people, device=self.device)


def _in_mixed_precision(forward: Callable, device: torch.device) -> Callable:
    def widen(values: torch.Tensor) -> torch.Tensor:
        return values.float() if values.is_floating_point() else values

    def narrowed(*arguments: Any, **options: Any) -> Any:
        with mixed_precision(device):
            return tree_map_only(torch.Tensor, widen, forward(*arguments, **options))

    return narrowed


def detect_boxes(
    detector: Detector,
    views: Sequence[tuple[CameraSource, Size]],
    times: np.ndarray,
    progress: Progress,
) -> list[ViewBoxes]:
    """Show the detector each camera's pictures at `times`, at the size that goes with it."""
    found: list[dict[int, np.ndarray]] = [{} for _ in views]
    with closing(BoxCache(detector.identity)) as cache, Workers(detector.device) as workers:

        def pictures() -> Iterator[tuple[int, int, bytes, np.ndarray]]:
            readers = (source.read(times, size) for source, size in views)
            for step, frame_set in enumerate(zip(*readers, strict=True)):
                for view, picture in enumerate(frame_set):
                    if picture is not None:
                        if (rows := cache.get(key := cache.key(picture))) is None:
                            yield step, view, key, picture
                        else:
                            found[view][step] = rows

        for step, view, key, rows in workers.map(lambda it: (*it[:3], detector(it[3])), pictures()):
            cache.put(key, rows)
            found[view][step] = rows
            progress("Finding people", step, len(times))
    progress("Finding people", len(times), len(times))
    return [_as_boxes(source, times, rows) for (source, _), rows in zip(views, found, strict=True)]


def _as_boxes(source: CameraSource, times: np.ndarray, found: dict[int, np.ndarray]) -> ViewBoxes:
    steps = sorted(found)
    rows = np.concatenate([np.empty((0, 5)), *(found[step] for step in steps)])
    frame = np.repeat(np.arange(len(steps)), [len(found[step]) for step in steps])
    return ViewBoxes(times[steps], frame, rows[:, :4] * np.tile(source.camera.size, 2), rows[:, 4])
