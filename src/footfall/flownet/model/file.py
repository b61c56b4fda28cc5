"""A trained network, and its file: one safetensors file with the settings in its header."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from pydantic import BaseModel, Field, PositiveFloat
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from footfall.errors import FileError, file_errors
from footfall.flownet.model.floor import neighbourhood_radius
from footfall.flownet.model.network import FlowNetwork
from footfall.flownet.settings import FORMAT_1, Settings
from footfall.io.files import atomic_write

FORMAT_VERSION = 2
_KEY, _REFERENCE = "footfall", "reference."


class Header(BaseModel):
    """All that a model file says beside its weights. Readers skip keys that they do not know."""

    version: int = FORMAT_VERSION
    settings: Settings
    cameras: list[str]
    """The cameras that it was trained on, in order. Only stacked views are tied to them."""
    step_seconds: PositiveFloat
    """The longest step that it was trained on."""
    trained_on: str = Field(default="", exclude_if=lambda digest: not digest)
    """A digest of the scene and the options, in a model that `track` trained for itself."""


@dataclass(frozen=True, eq=False)
class Model:
    """A flow network and its header."""

    network: FlowNetwork
    header: Header
    references: dict[str, np.ndarray] = field(default_factory=dict)
    """What the cameras looked like when it was taught, for `footfall.health`."""

    @classmethod
    def untrained(cls, settings: Settings, cameras: list[str], step_seconds: float) -> Model:
        """Return a network with random weights, whose flow spans a step of `step_seconds`."""
        network = FlowNetwork(settings, neighbourhood_radius(settings, step_seconds), len(cameras))
        return cls(network, Header(settings=settings, cameras=cameras, step_seconds=step_seconds))

    def save(self, path: Path) -> None:
        """Write the file, whole or not at all."""
        state, plain = self.network.state_dict(), torch.contiguous_format
        weights = {name: value.cpu().clone(memory_format=plain) for name, value in state.items()}
        weights |= {_REFERENCE + k: torch.tensor(v.copy()) for k, v in self.references.items()}
        with atomic_write(path) as scratch:
            scratch.write_bytes(save(weights, {_KEY: self.header.model_dump_json()}))

    @classmethod
    def load(cls, path: Path) -> Model:
        """Read a file that `save` wrote, onto the CPU."""
        with file_errors(path, SafetensorError, cause="not a footfall model"):
            path.open("rb").close()  # For the system's own words on a missing file or a folder.
            with safe_open(path, "pt") as file:
                weights, metadata = file.get_tensors(), file.metadata() or {}
        if _KEY not in metadata:
            raise FileError(path, "is a safetensors file, but not a model from `footfall train`")
        try:
            stored = json.loads(metadata[_KEY])
            if (version := stored["version"]) == 1:
                stored |= {"version": 2, "settings": FORMAT_1 | stored["settings"]}
            if version <= FORMAT_VERSION:
                header = Header.model_validate(stored)
                model = cls.untrained(header.settings, header.cameras, header.step_seconds)
                names = [name for name in weights if name.startswith(_REFERENCE)]
                kept = {n.removeprefix(_REFERENCE): weights.pop(n).numpy() for n in names}
                model.network.load_state_dict(weights)
                return cls(model.network, header, kept)
        except (ValueError, KeyError, TypeError, RuntimeError) as error:
            raise FileError(path, "is damaged: its settings and weights do not agree") from error
        raise FileError(path, f"is a version {version} model; upgrade footfall to read it")
