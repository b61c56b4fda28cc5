"""The moments at which tracks are least sure of who is who.

Around each moment, everyone is taken as they were last seen before a stretch of some seconds, and
as they were first seen after it. Motion, clothes and the linker's own choice give each pairing a
weight, and belief propagation gives its probability among all one-to-one matchings (Williams and
Lau, 2014). A person's doubt is the expected seconds of their track that are someone else's.
"""

from typing import NamedTuple

import numpy as np

from footfall.analysis.trajectories import changes, runs
from footfall.core.body import HEIGHT
from footfall.core.config.results import DoubtConfig
from footfall.core.ranges import ragged_ranges
from footfall.core.recording import ROUNDING
from footfall.core.timeline import Timeline, usual_period
from footfall.core.tracks import Tracks

_FREEDOM = 4
"""Of the Student-t distributions."""
_MEDIAN_SQUARE = 0.455
"""Of a standard normal variable."""
_LASTING = 0.7
"""The share of a person's measured change in colour that longer sampling would not remove."""
_SAMPLED_WINDOWS, _ROUNDS = 200, 8


class Looks(NamedTuple):
    """Samples of people's clothes, in order of identity and time."""

    id: np.ndarray
    time: np.ndarray
    colour: np.ndarray
    """(n, views, bands, channels)."""
    weight: np.ndarray
    """(n, views, bands): from 0, hidden or out of the picture, to 1, in plain view."""


class Doubt(NamedTuple):
    """Some tracks, whose people may not be the same at `end` as at `start` seconds."""

    start: float
    end: float
    people: list[int]
    """Identities, the most doubtful first."""
    chance: float
    """The highest probability that one of them goes on wrongly."""


class _Side(NamedTuple):
    """Those seen on one side of a stretch."""

    person: np.ndarray
    row: np.ndarray
    length: np.ndarray
    """Seconds of their tracks on that side."""
    colour: np.ndarray
    seen: np.ndarray
    """Seconds in plain view that each colour rests on."""


def least_sure(
    tracks: Tracks, looks: Looks, pictures: Timeline, config: DoubtConfig = DoubtConfig()
) -> list[Doubt]:
    """Return the moments most worth checking, in that order. Each starts and ends on a picture."""
    rows = tracks[tracks.observed]
    if not len(rows):
        return []
    sides = _Sides(rows[np.lexsort((rows.time, rows.id))], looks, pictures, config)
    half, centres = config.window / 2, pictures.thinned(config.rate).time
    # Short footage is still judged, from its first to its last picture.
    centres = np.unique(centres.clip(*np.sort(centres[[0, -1]] + np.array([half, -half]))))
    sampled = centres[:: len(centres) // _SAMPLED_WINDOWS + 1]
    spread = _colour_spread(list(map(sides.around, sampled)), config)
    judged = [_judged(sides.rows, *sides.around(centre), spread, config) for centre in centres]
    window = np.repeat(np.arange(len(judged)), [len(part[0]) for part in judged])
    person, doubt, chance, start, end, group = map(np.concatenate, zip(*judged, strict=True))
    # Each group's members, as places in these columns. The last place is for nobody.
    group = np.where(group < 0, -1, group + np.searchsorted(window, window)[:, None])
    doubt = np.append(doubt, 0)
    found: list[Doubt] = []
    doubtful = np.append(chance, 0)[group].max(1) >= config.least_chance
    # With no rival and no gap, odd motion is only someone who turns round.
    doubtful &= (group[:, 1:] >= 0).any(1) | (end - start > config.window + 1 / config.rate)
    while len(person) and len(found) < config.moments:
        totals = doubt[group].sum(1) * doubtful
        members = group[best := totals.argmax()]
        members, centre = members[members >= 0], centres[window[best]]
        if totals[best] <= 0:
            break
        first, last = min(*start[members], centre - half), max(*end[members], centre + half)
        near = np.abs(centres - (first + last) / 2) < (last - first + half) / 2
        doubt[:-1][near[window] & np.isin(person, person[members])] = 0
        ends = np.searchsorted(pictures.time, (first + ROUNDING, last - ROUNDING)) - (1, 0)
        first, last = pictures.time.take(ends, mode="clip").tolist()
        people = sides.ids[person[members]].tolist()
        found.append(Doubt(first, last, people, float(chance[members].max())))
    return found


class _Sides:
    def __init__(self, rows: Tracks, looks: Looks, pictures: Timeline, config: DoubtConfig) -> None:
        self.rows, self.looks, self.config = rows, looks, config
        self.first, self.last = runs(changes(rows.id))
        self.ids, self.period = rows.id[self.first], usual_period(pictures.time)
        self.begins, self.ends = rows.time[self.first], rows.time[self.last]
        self.span = pictures.time[[0, -1]]
        # Complex numbers sort by their real part and then by the other: by person and time.
        self.keys, self.look_keys = rows.id + 1j * rows.time, looks.id + 1j * looks.time

    def around(self, centre: float) -> tuple[_Side, _Side]:
        early, late = (centre + np.array([-0.5, 0.5]) * self.config.window).clip(*self.span)
        early, late, gap = early + ROUNDING, late - ROUNDING, self.config.longest_gap
        before = np.flatnonzero((self.begins <= early) & (self.ends >= early - gap))
        after = np.flatnonzero((self.ends >= late) & (self.begins <= late + gap))
        last = np.searchsorted(self.keys, self.ids[before] + 1j * early, "right") - 1
        first = np.searchsorted(self.keys, self.ids[after] + 1j * late)
        return self._side(before, last, -1), self._side(after, first, 1)

    def _side(self, person: np.ndarray, row: np.ndarray, way: int) -> _Side:
        time, looks = self.rows.time[row], self.looks
        reach = np.sort([-way * ROUNDING, way * self.config.look_time])[:, None]
        ends = np.searchsorted(self.look_keys, self.ids[person] + 1j * (time + reach))
        owner, sample = ragged_ranges(*ends)
        owns = (owner == np.arange(len(row))[:, None]).astype(np.float32)
        weight = looks.weight[sample].astype(np.float32)
        seen = np.tensordot(owns, weight, 1)[..., None]
        colour = np.tensordot(owns, looks.colour[sample] * weight[..., None], 1) / (seen + 1e-9)
        length = np.abs(time - (self.ends if way > 0 else self.begins)[person])
        return _Side(person, row, length, colour, seen * self.period)


def _differences(before: _Side, after: _Side) -> tuple[np.ndarray, np.ndarray]:
    """Return each pair's squared differences in colour, and the seconds that they rest on."""
    seen = before.seen[:, None] * after.seen / (before.seen[:, None] + after.seen + 1e-9)
    return (before.colour[:, None] - after.colour) ** 2, seen


def _colour_spread(windows: list[tuple[_Side, _Side]], config: DoubtConfig) -> np.ndarray:
    """Return each feature's variance along one track and between two; NaN where it is unknown."""
    found: tuple[list, list] = [], []
    for before, after in windows:
        squares, seen = _differences(before, after)
        own = before.person[:, None] == after.person
        squares = np.where(seen > config.look_error_time, squares, np.nan)
        found[0].append(squares[own])
        found[1].append(squares[~own][:: max(len(own) // 4, 1)])
    spread = np.full((2, *windows[0][0].colour.shape[1:]), np.nan)
    for kind, parts in enumerate(map(np.concatenate, found)):
        known = (~np.isnan(parts)).any(0)
        spread[kind, known] = np.nanmedian(parts[:, known], 0) if known.any() else np.nan
    return spread / _MEDIAN_SQUARE + 1e-4


def _log_weights(
    rows: Tracks, before: _Side, after: _Side, spread: np.ndarray, config: DoubtConfig
) -> np.ndarray:
    """Return log p(after | before) for each pair, by motion and by colour."""
    one, other = rows[before.row], rows[after.row]
    seconds = np.maximum(other.time - one.time[:, None], ROUNDING)
    unit = np.ones_like(seconds)
    if rows.box is not None:  # A box's height gives its pixels a scale.
        unit = HEIGHT**2 / np.outer(rows.box[before.row, 3], rows.box[after.row, 3]).clip(1)
    mean, turn = (
        (one.velocity[:, None] + other.velocity) / 2,
        one.velocity[:, None] - other.velocity,
    )
    miss = other.xy - one.xy[:, None] - seconds[..., None] * mean
    variance = config.noise**2 + (config.drift * seconds) ** 2
    mismatch = (miss**2).sum(2) / variance + (turn**2).sum(2) / (config.turn**2 * seconds)
    motion = -config.tail * np.log1p(unit * mismatch / _FREEDOM) - np.log(variance)

    (squares, seen), (own, others) = _differences(before, after), spread
    sampling = own * config.look_error_time / (seen + 1e-6)
    same = _LASTING * own + sampling
    unlike = same + np.maximum(others - own, 0)
    tails = np.log((1 + squares / unlike / _FREEDOM) / (1 + squares / same / _FREEDOM))
    ratio = np.nansum(np.log(unlike / same) + (_FREEDOM + 1) * tails, (2, 3, 4)) / 2
    return motion + config.look_weight * ratio / np.sqrt(spread.shape[1])


def _marginals(weights: np.ndarray) -> np.ndarray:
    """Return the probability of each pair, where leaving both unmatched has a weight of 1."""
    back = np.ones_like(weights)
    for _ in range(_ROUNDS):
        claims = weights * back
        forth = weights / (1 + claims.sum(1, keepdims=True) - claims)
        back = 1 / (1 + forth.sum(0) - forth)
    return weights * back / (1 + (weights * back).sum(1, keepdims=True))


def _judged(
    rows: Tracks, before: _Side, after: _Side, spread: np.ndarray, config: DoubtConfig
) -> tuple[np.ndarray, ...]:
    """Return those around one stretch, with their doubt, their chance of a wrong link, the last
    time that they are seen before it and the first after, and whom they may be mixed up with.
    """
    own = before.person[:, None] == after.person
    ends = 2 * config.end - config.kept_end * (2 - own.sum(1, keepdims=True) - own.sum(0))
    weights = _log_weights(rows, before, after, spread, config) + config.kept_link * own + ends
    chance = _marginals(np.exp(weights.clip(max=20)))
    wrong = np.where(own, 1 - chance, chance)
    seconds = rows.time[after.row] - rows.time[before.row, None]
    stake = np.minimum(before.length[:, None], after.length) + seconds / 2
    expected = wrong * np.minimum(stake, config.most_at_stake)

    person = np.union1d(before.person, after.person)
    left, right = np.searchsorted(person, before.person), np.searchsorted(person, after.person)
    pairs = np.zeros((2, len(person), len(person)))
    pairs[:, left[:, None], right] = wrong, expected
    mixing = np.maximum(pairs[0], pairs[0].T)
    worst = mixing.max(1, initial=0)
    np.fill_diagonal(mixing, np.inf)
    mixing = np.pad(mixing, ((0, 0), (0, config.people)))
    group = np.argsort(-mixing, 1, kind="stable")[:, : config.people]
    group[np.take_along_axis(mixing, group, 1) <= config.least_chance] = -1
    start, end = np.full(len(person), np.inf), np.full(len(person), -np.inf)
    start[left], end[right] = rows.time[before.row], rows.time[after.row]
    return person, pairs[1].sum(0) + pairs[1].sum(1), worst, start, end, group
