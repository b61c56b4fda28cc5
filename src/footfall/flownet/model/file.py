"""A trained network, and its file: one safetensors file with the settings in its header."""

import json
from dataclasses import dataclass
from pathlib import Path

import torch
from pydantic import BaseModel, PositiveFloat
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from footfall.errors import FileError, file_errors
from footfall.flownet.model.floor import neighbourhood_radius
from footfall.flownet.model.network import FlowNetwork
from footfall.flownet.settings import Settings
from footfall.io.files import atomic_write

FORMAT_VERSION = 1
_KEY = "footfall"


class _Header(BaseModel):
    version: int
    settings: Settings
    cameras: list[str]
    step_seconds: PositiveFloat


@dataclass(frozen=True, eq=False)
class Model:
    network: FlowNetwork
    cameras: list[str]
    """The cameras that it learnt from, in order. Only stacked views are tied to them."""
    step_seconds: float
    """The longest step that it learnt."""

    @classmethod
    def untrained(cls, settings: Settings, cameras: list[str], step_seconds: float) -> Model:
        radius = neighbourhood_radius(settings, step_seconds)
        return cls(FlowNetwork(settings, radius, len(cameras)), cameras, step_seconds)

    @property
    def header(self) -> str:
        return _Header(
            version=FORMAT_VERSION,
            settings=self.network.settings,
            cameras=self.cameras,
            step_seconds=self.step_seconds,
        ).model_dump_json()

    def save(self, path: Path) -> None:
        write_tensors(path, self.network.state_dict(), {_KEY: self.header})

    @classmethod
    def load(cls, path: Path) -> Model:
        weights, notes = read_tensors(path)
        if _KEY not in notes:
            raise FileError(path, "is a safetensors file, but not a model from `footfall train`")
        try:
            content = json.loads(notes[_KEY])
            if content["version"] > FORMAT_VERSION:
                cause = f"is a version {content['version']} model; upgrade footfall to read it"
                raise FileError(path, cause)
            header = _Header.model_validate(content)
            model = cls.untrained(header.settings, header.cameras, header.step_seconds)
            model.network.load_state_dict(weights)
        except FileError:
            raise
        except (ValueError, KeyError, TypeError, RuntimeError) as error:
            raise FileError(path, "is damaged: its settings and weights do not agree") from error
        return model


def write_tensors(path: Path, tensors: dict[str, Tensor], notes: dict[str, str]) -> None:
    plain = torch.contiguous_format
    tensors = {
        name: value.detach().cpu().clone(memory_format=plain) for name, value in tensors.items()
    }
    with atomic_write(path) as scratch:
        scratch.write_bytes(save(tensors, notes))


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    with file_errors(path, SafetensorError, cause="not a footfall model"):
        path.open("rb").close()  # For the system's own words on a missing file or a folder.
        with safe_open(path, "pt") as file:
            return {name: file.get_tensor(name) for name in file.keys()}, file.metadata() or {}  # noqa: SIM118
