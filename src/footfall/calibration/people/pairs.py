"""Whether two cameras see the same people, and if so at what lag and which tracks.

Each camera has its people on a floor of its own. Any two walkers of like speed vote for a lag, a
turn and a shift. The best peaks are refined by soft iterative closest points, with an affine map,
as each floor's depth is only as good as its focal length. A fit scores its matches less those that
it gets with time shuffled, since crowds match anything.
"""

from typing import NamedTuple

import numpy as np

from footfall.calibration.people.model import foot_of
from footfall.calibration.people.single import SingleFit, later
from footfall.calibration.people.tracks import STEP
from footfall.core.jit import kernel
from footfall.core.ranges import ragged_ranges

_TURNS, _CELLS, _CANDIDATES, _MOST_VOTERS = 24, 24, 10, 1200
_SLOWEST = 0.3
_POSITION, _VELOCITY = 0.4, 0.35
"""Deviations between two views of a person nearby, in metres and metres a second."""


class Walkers(NamedTuple):
    """The samples of one camera in which someone is walking, sorted by step."""

    row: np.ndarray
    """The index in the camera's samples."""
    step: np.ndarray
    place: np.ndarray
    velocity: np.ndarray
    variance: np.ndarray
    """What distance from the camera adds to the variance of `place`."""
    steps: np.ndarray
    """Not a column: every step at which the camera has a picture."""


class Overlap(NamedTuple):
    """The best account of two views as one."""

    lag: float
    """Seconds to add to the second camera's clock, to get the first's."""
    rows: np.ndarray
    """(2, n): the matched samples of each."""
    score: float
    """Seconds of walking that match, beyond those that match by chance."""
    share: float
    """Of the walking on floor where both see people, the share that matches beyond chance."""
    rival: float = 0.0
    """The best merit at another lag."""

    @property
    def merit(self) -> float:
        """What fits are ranked by."""
        return self.score * self.share


def walkers(fit: SingleFit) -> Walkers:
    """Smooth a camera's places, and keep those that move."""
    samples, places = fit.samples, fit.places
    own = np.arange(len(places))
    before, after = (
        np.where(rows < 0, own, rows) for rows in (later(samples, -1), later(samples, 1))
    )
    seconds = (samples.step[after] - samples.step[before]) * STEP
    velocity = (places[after] - places[before]) / np.maximum(seconds, STEP)
    places = np.where(seconds > STEP, (places[before] + places + places[after]) / 3, places)
    rows = np.flatnonzero((np.abs(velocity) > _SLOWEST) & (np.abs(velocity) < 5))
    variance = (0.012 * np.abs(places - foot_of(fit.camera))) ** 2
    steps = np.arange(samples.step[0] - 240, samples.step[-1] + 240)
    own_steps = steps[fit.tracks.present(steps)]
    return Walkers(
        rows, samples.step[rows], places[rows], velocity[rows], variance[rows], own_steps
    )


@kernel(fastmath=True)
def _vote(
    first: Walkers, second: Walkers, centres: np.ndarray, cell: float, reach: int
) -> np.ndarray:
    """Return the votes by lag, turn and shift. Each falls in two turns and two by two shifts."""
    votes = np.zeros((2 * reach + 1, _TURNS, _CELLS, _CELLS), np.float32)
    turned = (
        np.outer(second.place - centres[1], np.exp(2j * np.pi * np.arange(_TURNS) / _TURNS)) / cell
    )
    speeds, headings = np.abs(second.velocity), np.angle(second.velocity) / (2 * np.pi) * _TURNS
    starts = np.searchsorted(second.step, first.step - reach)
    stops = np.searchsorted(second.step, first.step + reach + 1)
    for i in range(0, len(first.step), len(first.step) // _MOST_VOTERS + 1):
        speed, heading = abs(first.velocity[i]), np.angle(first.velocity[i]) / (2 * np.pi) * _TURNS
        place = (first.place[i] - centres[0]) / cell + (1 + 1j) * (_CELLS - 1) / 2
        for j in range(starts[i], stops[i]):
            if speeds[j] < 1.7 * speed and speed < 1.7 * speeds[j]:
                lag, nearest = (
                    first.step[i] - second.step[j] + reach,
                    int(heading - headings[j] + _TURNS),
                )
                for turn in (nearest % _TURNS, (nearest + 1) % _TURNS):
                    shift = place - turned[j, turn]
                    if 0 <= shift.real < _CELLS - 1 and 0 <= shift.imag < _CELLS - 1:
                        x, y = int(shift.real), int(shift.imag)
                        for corner in range(4):
                            votes[lag, turn, x + corner // 2, y + corner % 2] += 1
    return votes


def _candidates(first: Walkers, second: Walkers, reach: int) -> list[tuple[int, np.ndarray]]:
    """Return the lags, in steps, and the maps whose votes most exceed those of other lags."""
    centres = np.array(
        [np.median(w.place.real) + 1j * np.median(w.place.imag) for w in (first, second)]
    )
    radii = [
        np.quantile(np.abs(w.place - c), 0.95)
        for w, c in zip((first, second), centres, strict=True)
    ]
    cell = max(2 * sum(radii) / (_CELLS - 2), 0.7)
    votes = _vote(first, second, centres, cell, reach).reshape(2 * reach + 1, -1)
    totals = votes.sum(1)
    expected = np.outer(totals / max(totals.sum(), 1), votes.sum(0))
    votes -= expected
    votes /= np.sqrt(expected + 3)
    peaks, heights, found = votes.argmax(1), votes.max(1), []
    for number in range(_CANDIDATES):
        lag = int(heights.argmax()) if number < _CANDIDATES - 1 else reach
        heights[max(lag - 3, 0) : lag + 4] = -np.inf
        turn, x, y = np.unravel_index(peaks[lag], (_TURNS, _CELLS, _CELLS))
        turn = np.exp(2j * np.pi * turn / _TURNS)
        shift = (x + 1j * y - (1 + 1j) * (_CELLS - 1) / 2) * cell + centres[0] - turn * centres[1]
        found.append((lag - reach, np.array([turn, 0, shift])))
    return found


def _together(
    first: Walkers, second: Walkers, their_steps: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Pair each of the first's walkers with all of the second's at the step given for it."""
    return ragged_ranges(*np.searchsorted(second.step, [their_steps, their_steps + 1]))


def _mapped(walk: Walkers, affine: np.ndarray) -> Walkers:
    turn, shear, shift = affine
    place, velocity = (turn * z + shear * z.conj() for z in (walk.place, walk.velocity))
    return walk._replace(place=place + shift, velocity=velocity)


def _match(
    first: Walkers, second: Walkers, pairs: tuple[np.ndarray, np.ndarray], late: float, slack: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the pairs that are near, with weights that sum to at most 1 for any walker."""
    i, j = pairs
    apart = first.place[i] - (second.place - late * second.velocity)[j]
    variance = first.variance[i] + second.variance[j]
    distance = (apart.real**2 + apart.imag**2) / (variance + (slack * _POSITION) ** 2)
    near = np.flatnonzero(distance < 9)
    i, j = i[near], j[near]
    differ = np.abs(first.velocity[i] - second.velocity[j]) ** 2 / (variance[near] + _VELOCITY**2)
    likelihood = np.exp(-(distance[near] + differ) / 2)
    rivals = np.maximum(np.bincount(i, likelihood)[i], np.bincount(j, likelihood)[j])
    return i, j, likelihood / (rivals + 0.1)


def _refine(first: Walkers, second: Walkers, lag: int, affine: np.ndarray) -> Overlap:
    pairs, late = _together(first, second, first.step - lag), 0.0
    for slack in (3, 3, 2.5, 2, 2, 1.5, 1.5, 1.5, 1, 1, 1, 1):
        i, j, weight = _match(first, _mapped(second, affine), pairs, late, slack)
        if weight.sum() < 2:
            break
        # Least squares in the turn, shear, shift and lateness, which are all linear.
        z, v, one = second.place[j], second.velocity[j], np.ones(len(j))
        terms = np.array([np.append(z, 2 * v), np.append(z, 2 * v).conj(), np.append(one, 0 * one)])
        terms = np.vstack([terms, 1j * terms, np.append(-first.velocity[i], 0 * one)])
        weighted = terms.conj() * np.tile(weight, 2)
        turn = affine[0] / abs(affine[0])
        pull = np.array([30, 30, 0, 30, 30, 0, 2.0])
        normal = (weighted @ terms.T).real + np.diag(pull + 1e-9)
        slope = (weighted @ np.append(first.place[i], 2 * first.velocity[i])).real
        found = np.linalg.solve(normal, slope + pull * (turn.real, 0, 0, turn.imag, 0, 0, 0))
        affine, late = found[:3] + 1j * found[3:6], found[6]
        if shift := round(late / STEP):
            lag, late = lag + shift, late - shift * STEP
            pairs = _together(first, second, first.step - lag)

    second = _mapped(second, affine)
    i, j, weight = _match(first, second, pairs, late, 1)
    shared = np.intersect1d(first.steps, second.steps + lag)
    if weight.sum() < 2 or not len(shared):
        return Overlap(lag * STEP, np.empty((2, 0), int), 0.0, 0.0)
    both = np.isin(first.step, shared), np.isin(second.step + lag, shared)
    chance = 0.0
    for part in (0.2, 0.4, 0.6, 0.8):
        others = shared.take(
            np.searchsorted(shared, first.step) + int(part * len(shared)), mode="wrap"
        )
        shuffled = _together(first, second, np.where(both[0], others - lag, -(2**60)))
        chance += _match(first, second, shuffled, late, 1)[2].sum() / 4
    cells = [np.round(w.place.real) + 1j * np.round(w.place.imag) for w in (first, second)]
    possible = np.mean([(both[n] & np.isin(cells[n], cells[1 - n])).sum() for n in (0, 1)])
    excess, sure = weight.sum() - chance, weight > 0.5
    rows = np.array([first.row[i[sure]], second.row[j[sure]]])
    return Overlap(
        lag * STEP + late, rows, excess * STEP, excess / max(possible - chance, excess, 1)
    )


def find_overlap(first: Walkers, second: Walkers, reach: float) -> Overlap:
    """Search lags of up to `reach` seconds each way, and return the best fit."""
    candidates = _candidates(first, second, round(reach / STEP))
    fits = [_refine(first, second, lag, affine) for lag, affine in candidates]
    best = max(fits, key=lambda fit: fit.merit)
    rivals = [fit.merit for fit in fits if abs(fit.lag - best.lag) > 2]
    return best._replace(rival=max(rivals, default=0.0))
