"""The file of an audit: the clips that were drawn, and all that the person has typed."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from filelock import FileLock, Timeout
from pydantic import BaseModel, Field, ValidationError, model_validator

from footfall.errors import FileError, file_errors
from footfall.health.audit.sample import Sample
from footfall.io.files import read_text, write_text
from footfall.service.audit.places import Place

type Tally = list[Annotated[int, Field(ge=0, le=9999)]]
"""A line's ins and outs, or a zone's visits."""
type _Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Subject(BaseModel, frozen=True):
    """What a person's counts are of. They hold for any tracks of the same place and footage."""

    kind: str
    points: tuple[tuple[float, float], ...]
    footage: str

    @classmethod
    def of(cls, place: Place) -> Self:
        """Know footage by its times and its files' sizes, which stay when it is moved."""
        scene = place.scene
        sizes = sorted(s.footage.files[0].stat().st_size for s in scene.sources if s.footage)
        start = scene.start and scene.start.replace(tzinfo=None).isoformat()
        known = repr((sizes, start, place.filmed.round().tolist()))
        digest = hashlib.sha256(known.encode()).hexdigest()[:16]
        return cls(kind=place.kind, points=place.path.round(3).tolist(), footage=digest)


class Entry(BaseModel):
    """The audit of one line or zone."""

    name: str
    result: dict[str, Any] = {}
    """For those who read the file. It is worked out again from the rest."""
    subject: Subject
    answers: list[Tally | None] = []
    """For the first clips; None where the person could not tell."""
    changed: set[int] = set()
    """The clips whose answer was changed after it was given."""
    drafts: dict[int, Tally] = {}
    """What is typed for a clip, and not yet given as its answer."""
    clips: list[tuple[float, float, _Positive, _Positive]] = Field(min_length=1)
    """Each one's start, end, size and key."""
    next_key: _Positive | None
    """None if these are all the clips."""

    @model_validator(mode="after")
    def _fits(self) -> Self:
        tallies = [*self.drafts.values(), *(own for own in self.answers if own is not None)]
        if len(self.answers) > len(self.clips) or not all(map(self.takes, tallies)):
            raise ValueError("the answers do not fit the clips")
        return self

    @classmethod
    def drawn(cls, place: Place, sample: Sample) -> Self:
        """Return an audit that has not begun."""
        clips = np.column_stack([sample.spans, sample.size, sample.key[:-1]]).tolist()
        last = sample.key[-1] if sample.key[-1] < np.inf else None
        return cls(name=place.name, subject=Subject.of(place), clips=clips, next_key=last)

    @property
    def sample(self) -> Sample:
        """The clips, in their order."""
        clips = np.array(self.clips)
        return Sample(clips[:, :2], clips[:, 2], np.append(clips[:, 3], self.next_key or np.inf))

    def takes(self, tally: Tally) -> bool:
        """Say whether it has as many numbers as are counted here."""
        return len(tally) == (2 if self.subject.kind == "line" else 1)


class Sheet(BaseModel):
    """Entries stay when their line or zone is moved, so that no count is ever lost."""

    footfall_audit: Literal[1]
    entries: list[Entry]

    @classmethod
    def read(cls, path: Path) -> Self:
        """Return what a file holds; nothing, if there is none."""
        if not path.exists():
            return cls(footfall_audit=1, entries=[])
        try:
            return cls.model_validate_json(read_text(path))
        except ValidationError as error:
            fault = error.errors()[0]
            cause = f"{'.'.join(map(str, fault['loc']))} {fault['msg']}".strip()
            raise FileError(path, f"is not an audit ({cause}); choose another output") from None

    def write(self, path: Path) -> None:
        """Write it whole or not at all."""
        write_text(path, self.model_dump_json(indent=1) + "\n")


@contextmanager
def holding(path: Path) -> Iterator[None]:
    """Keep a second audit from the file, as each would write over the other's counts."""
    lock = FileLock(path.with_name(f".{path.name}.lock"), blocking=False)
    with file_errors(path):
        try:
            lock.acquire()
        except Timeout:
            raise FileError(path, "is open in another footfall audit") from None
    try:
        yield
    finally:
        lock.release()
