"""A trained network, and its file: one safetensors file with the settings in its header."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from pydantic import BaseModel, Field, PositiveFloat
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from footfall.core.timeline import NETWORK_RATE
from footfall.errors import FileError, file_errors
from footfall.flownet.model.floor import neighbourhood_radius
from footfall.flownet.model.network import FlowNetwork
from footfall.flownet.settings import FORMAT_1, Settings
from footfall.io.files import atomic_write

FORMAT_VERSION = 2
_KEY, _REFERENCE = "footfall", "reference."


class Origin(BaseModel):
    """Footage that a model learnt from. Paths are relative to the model's folder."""

    scene: str
    sources: dict[str, str]
    size: int
    """Of its files together, in bytes."""
    seconds: tuple[float, float]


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
    origins: list[Origin] = []


@dataclass(frozen=True, eq=False)
class Model:
    """A flow network's header and weights."""

    header: Header
    weights: dict[str, np.ndarray]
    references: dict[str, np.ndarray] = field(default_factory=dict)
    """What the cameras looked like when it was taught, for `footfall.health`."""

    @property
    def network(self) -> FlowNetwork:
        """The layers that the weights belong to."""
        settings = self.header.settings
        radius = neighbourhood_radius(settings, self.header.step_seconds)
        return FlowNetwork(settings, radius, len(self.header.cameras))

    @property
    def rate(self) -> float:
        """The steps a second at which it tracks by default: no fewer than it was trained at."""
        return max(NETWORK_RATE, 1 / self.header.step_seconds)

    @classmethod
    def untrained(
        cls, settings: Settings, cameras: list[str], step_seconds: float, seed: int = 0
    ) -> Model:
        """Return a network with random weights, whose flow spans a step of `step_seconds`."""
        model = cls(Header(settings=settings, cameras=cameras, step_seconds=step_seconds), {})
        rng = np.random.default_rng(seed)
        for name, (mean, deviation) in model.network.weights().items():
            model.weights[name] = rng.normal(mean, deviation).astype(np.float32)
        return model

    def save(self, path: Path) -> None:
        """Write the file, whole or not at all."""
        arrays = self.weights | {_REFERENCE + k: v for k, v in self.references.items()}
        arrays = {name: values.copy("C") for name, values in arrays.items()}
        with atomic_write(path) as scratch:
            scratch.write_bytes(save(arrays, {_KEY: self.header.model_dump_json()}))

    @classmethod
    def load(cls, path: Path) -> Model:
        """Read a file that `save` wrote."""
        with file_errors(path, SafetensorError, cause="not a footfall model"):
            path.open("rb").close()  # For the system's own words on a missing file or a folder.
            with safe_open(path, "numpy") as file:
                if _KEY not in (metadata := file.metadata() or {}):
                    cause = "is a safetensors file, but not a model from `footfall train`"
                    raise FileError(path, cause)
                arrays = file.get_tensors()
        try:
            stored = json.loads(metadata[_KEY])
            if (version := stored["version"]) == 1:
                stored |= {"version": 2, "settings": FORMAT_1 | stored["settings"]}
            if version <= FORMAT_VERSION:
                names = [name for name in arrays if name.startswith(_REFERENCE)]
                references = {n.removeprefix(_REFERENCE): arrays[n] for n in names}
                model = cls(Header.model_validate(stored), {}, references)
                for name, start in model.network.weights().items():
                    if arrays[name].shape != start.mean.shape:
                        raise ValueError(name)
                    model.weights[name] = arrays[name]
                return model
        except (ValueError, KeyError, TypeError) as error:
            raise FileError(path, "is damaged: its settings and weights do not agree") from error
        raise FileError(path, f"is a version {version} model; upgrade footfall to read it")
