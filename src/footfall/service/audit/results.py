"""What a person's counts say of the counter, as figures, tables and words."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from footfall.core.config.results import AuditConfig
from footfall.health.audit.accuracy import Counted
from footfall.health.audit.sample import tally
from footfall.service.audit.places import Place
from footfall.service.audit.sheet import Entry

_RATIOS = [f"{name}{end}" for name in ("accuracy", "bias") for end in ("", "_low", "_high")]
_RESULTS = pl.Schema(
    {"name": pl.String, "kind": pl.String}
    | dict.fromkeys(_RATIOS, pl.Float64)
    | dict.fromkeys(("clips", "people", "skipped", "changed", "more"), pl.Int64)
    | {"advice": pl.String}
)
_CLIPS = pl.Schema(
    {"name": pl.String, "event": pl.String, "start": pl.Float64, "end": pl.Float64}
    | {"chance": pl.Float64, "person": pl.Int64, "footfall": pl.Int64}
)


@dataclass(frozen=True, eq=False)
class Audit:
    """The lines and zones, each with what has been counted of it."""

    parts: list[tuple[Place, Entry]]
    config: AuditConfig

    @property
    def results(self) -> pl.DataFrame:
        """A row for each line or zone. Accuracy and bias are shares, with their 95% intervals."""
        return pl.DataFrame([result(*part, self.config) for part in self.parts], _RESULTS)

    @property
    def clips(self) -> pl.DataFrame:
        """A row for each counted clip and direction, with the person's count and ours."""
        rows = []
        for place, entry in self.parts:
            sample, seen, numbers, counter, person = _counted(place, entry)
            clips = np.column_stack([sample.spans, sample.chances(seen)])[numbers].tolist()
            for (clip, way), theirs in np.ndenumerate(person):
                counts = int(theirs), int(counter[clip, way])
                rows.append((place.name, list(place.events)[way], *clips[clip], *counts))
        return pl.DataFrame(rows, _CLIPS, orient="row")

    def lines(self) -> Iterator[str]:
        """Yield a line of text for each line or zone."""
        for row in self.results.iter_rows(named=True):
            text = f"{row['name']}: people {row['people']}, clips {row['clips']}"
            text += "".join(f", {key} {row[key]}" for key in ("skipped", "changed") if row[key])
            if row["accuracy"] is not None:
                figures = "; accuracy {:.1%} ({:.1%} to {:.1%}), bias {:+.1%} ({:+.1%} to {:+.1%})"
                text += figures.format(*(row[key] for key in _RATIOS))
            yield f"{text}. {row['advice']}"


def result(place: Place, entry: Entry, config: AuditConfig) -> dict[str, Any]:
    """Return a row of `Audit.results`."""
    counted = _counted(place, entry)
    found, more = counted.estimates(config), counted.more(config)
    ratios = [*found[0], *found[1]] if found else [None] * len(_RATIOS)
    row = {"name": place.name, "kind": place.kind, **dict(zip(_RATIOS, ratios, strict=True))}
    row |= {"clips": len(counted.rows), "people": int(counted.person.sum())}
    row |= {"skipped": counted.seen - len(counted.rows), "changed": len(entry.changed)}
    return row | {"more": more, "advice": _advice(counted, more, config)}


def _counted(place: Place, entry: Entry) -> Counted:
    given = {clip: answer for clip, answer in enumerate(entry.answers) if answer is not None}
    sample, rows = entry.sample, np.fromiter(given, int)
    counter = tally(list(place.events.values()), sample.spans[rows])
    person = np.array(list(given.values()), int).reshape(counter.shape)
    return Counted(sample, len(entry.answers), rows, counter, person)


def _advice(counted: Counted, more: int | None, config: AuditConfig) -> str:
    margin, total = f"±{100 * config.margin:g} points", len(counted.sample.size)
    clips = f"{more} more clip{'s' * (more != 1)}"
    if not counted.person.any() and counted.counter.any():
        return "You have seen nobody where footfall counted someone." + f" Count {clips}." * bool(
            more
        )
    if counted.estimates(config) is None:
        return f"Count at least {clips}." if more else "Nobody was seen, so there is no accuracy."
    if counted.sample.key[counted.seen] == np.inf:
        but = " but for the skipped clips" * (len(counted.rows) < counted.seen)
        return f"All the footage is counted{but}."
    if more is None:
        return f"The {total} clips that an audit can have are not likely to give {margin}."
    early = f" Under {config.least_clips} clips, the intervals are rough."
    early *= len(counted.rows) < config.least_clips
    return f"About {clips} for {margin}.{early}" if more else f"That is enough for {margin}."
