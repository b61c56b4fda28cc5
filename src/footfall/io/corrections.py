"""The file of corrections that the report saves."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from footfall.errors import FileError
from footfall.io.files import read_text
from footfall.io.scene_file import Point

VERSION = 1
_LARGEST = 2**62


class Correction(BaseModel):
    """One change of identities, which are as the corrections before it left them.

    `swap` exchanges `id` and `other` from `frame` on. `split` gives `id` the new identity `other`
    from `frame` on. `join` makes all of `other` part of `id`. `delete` removes `id`.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    action: Literal["swap", "join", "split", "delete"]
    id: int = Field(ge=0, lt=_LARGEST)
    other: int | None = Field(None, ge=0, lt=_LARGEST)
    frame: int | None = Field(None, gt=-_LARGEST, lt=_LARGEST)
    at: Point | None = None
    """A place on the floor where `id` is at some time. Other tracks fail this."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.action != "delete" and self.other in (None, self.id):
            raise ValueError(f"a {self.action} needs an other, which differs from its id")
        if self.action in ("swap", "split") and self.frame is None:
            raise ValueError(f"a {self.action} needs a frame")
        if self.action == "delete" and self.other is not None:
            raise ValueError("a delete takes one id, and no other")
        if self.action in ("join", "delete") and self.frame is not None:
            raise ValueError(f"a {self.action} is of a whole track; for a part, split it first")
        return self


class _File(BaseModel):
    version: int = VERSION
    corrections: list[Correction]


def read_corrections(path: Path) -> list[Correction]:
    """Read the corrections, in the order in which they were made."""
    try:
        file = _File.model_validate_json(read_text(path))
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ")
        if len(where := first["loc"]) < 2:
            raise FileError(path, f"is not the corrections that a report saves: {cause}") from None
        said = [f"correction {int(where[1]) + 1}", *map(str, where[2:3]), cause]
        raise FileError(path, ": ".join(said)) from None
    if file.version > VERSION:
        raise FileError(path, "is from a later footfall; upgrade to read it")
    return file.corrections
