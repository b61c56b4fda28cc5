"""Who went from which line or zone to which, and how long it took."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from footfall.analysis.events import Crossings, Visits

_QUANTILES = {"p10": 0.1, "median": 0.5, "p90": 0.9}


class Stops(NamedTuple):
    """Every crossing and visit, by person and time. A crossing ends when it starts."""

    id: np.ndarray
    place: np.ndarray
    """The number of the line or zone, with the lines first."""
    start: np.ndarray
    end: np.ndarray

    @classmethod
    def of(cls, lines: Sequence[Crossings], zones: Sequence[Visits]) -> Self:
        """Put the events of all lines and zones together."""
        events = [Visits(who, time, time) for who, time, _ in lines] + list(zones)
        nothing = Visits(np.empty(0, np.int64), np.empty(0), np.empty(0))
        who, start, end = map(np.concatenate, zip(nothing, *events, strict=True))
        place = np.repeat(np.arange(len(events)), [len(part.id) for part in events] or 0)
        order = np.lexsort((place, start, who))
        return cls(who[order], place[order], start[order], end[order])


class Trips(NamedTuple):
    """Each arrival somewhere, paired with the person's last stop at each place on the way.

    The way begins where they were last at the place of arrival.
    """

    id: np.ndarray
    origin: np.ndarray
    destination: np.ndarray
    start: np.ndarray
    """When they left the origin. Where places overlap, that is no later than the `end`."""
    end: np.ndarray
    direct: np.ndarray
    """True if no other stop lies between."""

    @classmethod
    def of(cls, stops: Stops) -> Self:
        """Find the trips between the stops."""
        number, places = np.arange(len(stops.id)), np.unique(stops.place)

        def last_at(place: int) -> np.ndarray:
            latest = np.maximum.accumulate(np.where(stops.place == place, number, -1))
            latest = np.append(-1, latest[:-1])
            return np.where(stops.id[latest] == stops.id, latest, -1)

        since, found = np.zeros(len(number), int), [np.empty((2, 0), int)]
        for place in places:
            since[stops.place == place] = last_at(place)[stops.place == place].clip(0)
        for place in places:
            last = last_at(place)
            found.append(np.array([last, number])[:, last >= since])
        left, reached = np.hstack(found)
        start, end = np.minimum(stops.end[left], stops.start[reached]), stops.start[reached]
        places_of = stops.place[left], stops.place[reached]
        return cls(stops.id[left], *places_of, start, end, reached == left + 1)

    def table(self, names: Sequence[str]) -> pl.DataFrame:
        """Return a row for each trip, in order of time, with the places' `names`."""
        named = pl.Series(names, dtype=pl.String)
        ends = {"from": named.gather(self.origin), "to": named.gather(self.destination)}
        times = {"start": self.start, "end": self.end, "seconds": self.end - self.start}
        table = pl.DataFrame({"id": self.id} | ends | times | {"direct": self.direct})
        return table.sort("start", "id", "end", maintain_order=True)


def spread(seconds: str) -> list[pl.Expr]:
    """Return the mean, the 10th, 50th and 90th percentiles and the highest of a column."""
    column = pl.col(seconds)
    between = [column.quantile(share, "linear").alias(name) for name, share in _QUANTILES.items()]
    return [column.mean().alias("mean"), *between, column.max().alias("longest")]


def journey_table(trips: Trips, names: Sequence[str]) -> pl.DataFrame:
    """Return a row for each pair of places that someone went between, the busiest first."""
    people = pl.col("id").n_unique().alias("people")
    direct = pl.col("id").filter("direct").n_unique().alias("direct")
    pairs = trips.table(names).group_by("from", "to")
    table = pairs.agg(people, direct, pl.len().alias("trips"), *spread("seconds"))
    whole = dict.fromkeys(("people", "direct", "trips"), pl.Int64)
    return table.cast(pl.Schema(whole)).sort(-pl.col("people"), "from", "to")
