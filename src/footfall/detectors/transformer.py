"""A pretrained `transformers` object detector."""

import threading
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError

from footfall.compute.hub import hub_file
from footfall.detectors.filtering import FAINTEST
from footfall.detectors.precision import speed_up
from footfall.errors import FootfallError
from footfall.io.classes import PERSON_NAMES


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
        speed_up(model.eval().to(self.device), self.device)
        return processor, model, torch.tensor(people, device=self.device)
