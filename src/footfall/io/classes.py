"""Which rows of a table are people."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from footfall.core.tracks import Positions
from footfall.errors import FileError
from footfall.io.headings import standard_name

logger = logging.getLogger(__name__)
PERSON_NAMES = ("person", "pedestrian", "people", "human")
_KINDS_OF_PEOPLE = (
    *("persons", "pedestrians", "adult", "child", "man", "woman", "male", "female"),
    *("customer", "shopper", "visitor", "passenger", "staff", "employee", "worker"),
    *("personne", "persona", "pessoa", "persoon", "человек", "人", "行人", "사람"),
)
Classes = list[str | int] | tuple[str | int, ...]


def class_labels(columns: Mapping[str, np.ndarray]) -> pl.Series | None:
    """Return each row's class as lower-case text: its name where there is a number too."""
    given = [column for name, column in columns.items() if standard_name(name) == "class"]
    # Ultralytics calls the class's name only "name".
    given += [column for name, column in columns.items() if given and name.lower() == "name"]
    if not given:
        return None
    column = min(given, key=lambda column: column.dtype.kind in "iuf")
    labels = pl.Series(column.tolist() if column.dtype == object else column, strict=False)
    labels = labels.fill_nan(None) if labels.dtype.is_float() else labels
    text = labels.cast(pl.String).fill_null("").str.to_lowercase()
    return text.str.strip_chars(" .").str.strip_suffix(".0")


def of_people(
    source: Path, labels: pl.Series, box: np.ndarray | None, wanted: Classes, advice: str
) -> np.ndarray:
    """Mark the rows of the `wanted` classes, by default people's, and warn of what is left out.

    A row with no class is a person. `advice` says how to settle what is ambiguous.
    """
    present = sorted(set(labels.unique()) - {""})
    listed = ", ".join(present[:8])
    if names := [str(name).lower() for name in wanted]:
        if len(labels) and (absent := set(names) - set(present)):
            raise FileError(source, f"has no class {absent.pop()!r}; it has {listed}")
        return labels.is_in(names).to_numpy()
    names = [name for name in present if name in PERSON_NAMES + _KINDS_OF_PEOPLE]
    if not names and len(present) == 1:
        names = present
        if not present[0].lstrip("-").isdigit():
            logger.warning("%s: taking its only class, %r, for people", source, *present)
    elif not names and present and not (names := _numbered_person(labels, present, box)):
        raise FileError(
            source, f"has the classes {listed}, and does not say which is people; {advice}"
        )
    if others := [name for name in present if name not in names]:
        kept, left = ", ".join(names), ", ".join(others[:8])
        logger.warning("%s: taking class %s for people, and leaving out %s", source, kept, left)
    return labels.is_in([*names, ""]).to_numpy()


def _numbered_person(labels: pl.Series, present: list[str], box: np.ndarray | None) -> list[str]:
    """People are class 0 in YOLO's numbering, and 1 in COCO's, which has no 0.

    A model of one's own may differ, so the boxes must agree: upright, and more so than the rival's.
    """
    usual: list[str] = [name for name in ("0", "1") if name in present]
    if box is None:
        return usual if usual == ["0"] else []
    shape = box[:, 3] / np.maximum(box[:, 2], 1e-9)
    tall = [np.median(shape[(labels == name).to_numpy()]) for name in usual]
    return usual[:1] if usual and tall[0] > max(1, 0.8 * tall[-1]) else []


class PeopleFilter:
    """Picks people, or the `wanted` classes, from frames that come one at a time.

    Of numbered classes, people are 0, or 1 for as long as there has been no 0.
    """

    def __init__(self, wanted: Sequence[str | int] = ()) -> None:
        self._wanted, self._seen = {str(name).lower() for name in wanted}, set[str]()

    def __call__(self, classes: np.ndarray | None, count: int) -> np.ndarray:
        """Mark the rows to keep."""
        if classes is None:
            return np.ones(count, bool)
        labels = [str(label).lower().removesuffix(".0") for label in classes.tolist()]
        first, self._seen = not self._seen, self._seen | set(labels)
        number = "0" if "0" in self._seen else "1"
        names = self._wanted or {*PERSON_NAMES, *_KINDS_OF_PEOPLE, number, "", "nan"}
        if first and labels and not names & self._seen:
            listed = ", ".join(sorted(self._seen))
            logger.warning("leaving out the classes %s; if one is people, give classes=", listed)
        return np.array([label in names for label in labels], bool)


def people_rows(source: Path, rows: Positions, wanted: Classes = ()) -> np.ndarray:
    """Mark the tracks of people, or of the `wanted` classes, by the class of most of their rows."""
    if (labels := class_labels(rows.columns)) is None:
        return np.ones(len(rows), bool)
    marked = of_people(source, labels, rows.box, wanted, "name it with --class")
    track = np.unique(rows.id, return_inverse=True)[1]
    return (2 * np.bincount(track, marked) >= np.bincount(track))[track]
