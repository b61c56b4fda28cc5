"""All the cameras that the points allow, each with its probability.

A camera is fitted for every reading of the points and every kind of lens. Each fit is weighed,
at several levels of noise, by Laplace's approximation of its evidence.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from footfall.calibration.people.prior import student
from footfall.calibration.points.lenses import FOCAL, STATURE, LensKind
from footfall.calibration.points.readings import Reading
from footfall.calibration.points.trials import PARAMETERS, Trials, slopes
from footfall.core.config.points import PointsConfig
from footfall.geometry.camera import Size

NOISE = np.array([0.25, 0.5, 1, 2, 4])
"""Factors on the usual errors of a point."""
_NOISE_SHARES = np.array([0.1, 0.25, 0.4, 0.2, 0.05])
_ROLL, _MOUNTED, _STATURES = 0.06, (np.log(4.0), 0.8), 0.07
"""Scales of the priors on a camera's roll, the log of its height, and the log of a person's."""
_HOPELESS = 40.0
"""Nats behind the best, beyond which a trial is dropped."""


class Posterior(NamedTuple):
    """A mixture of Gaussians over cameras. Arrays are (trials, levels of noise, ...)."""

    trials: Trials
    reading: np.ndarray
    """(trials,): which reading each was fitted to."""
    evidence: np.ndarray
    mean: np.ndarray
    """The change to a trial's camera that is likeliest at each level."""
    covariance: np.ndarray

    @property
    def weights(self) -> np.ndarray:
        """The probability of each component."""
        return softmax(self.evidence)


@dataclass(frozen=True, eq=False)
class _Problem:
    """Columns over trials, and the people that all of them share."""

    reading: np.ndarray
    kind: np.ndarray
    points: np.ndarray
    floor: np.ndarray
    weight: np.ndarray
    """One over each point's deviation in the picture; 0 for one that is left out."""
    centre: np.ndarray
    scale: np.ndarray
    people: tuple[np.ndarray, np.ndarray] | None
    config: PointsConfig

    def take(self, rows: np.ndarray) -> _Problem:
        columns = {k: v[rows] for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, **columns)

    def residuals(self, trials: Trials) -> np.ndarray:
        """Return those of the points, and then those of the priors and the people."""
        misses = (trials.project(self.floor) - self.points) * self.weight[..., None]
        mounted = np.log(np.abs(trials.position[..., 2:]) + 1e-9)
        parts = [
            misses.reshape(*misses.shape[:-2], -1),
            student((trials.lens - self.centre) / self.scale, 12),
            student(trials.rotation[..., 0, 2:] / _ROLL, 3),
            student((mounted - _MOUNTED[0]) / _MOUNTED[1], 6),
        ]
        if self.people:
            tall = np.log(trials.statures(*self.people).clip(0.05) / self.config.height)
            share = min(self.config.boxes / tall.shape[-1], 1)
            parts.append(share**0.5 * student((tall - trials.lens[..., [STATURE]]) / _STATURES, 3))
        return np.nan_to_num(np.concatenate(parts, -1), nan=1e6).clip(-1e6, 1e6)


def infer(
    readings: list[Reading],
    kinds: list[LensKind],
    size: Size,
    people: np.ndarray | None,
    config: PointsConfig,
) -> Posterior:
    """Fit and weigh the cameras. `people` has the (n, 4) edges of some boxes, in pixels."""
    problem, trials = _starts(readings, kinds, size, config)
    trials, cost = _descend(problem, trials, 25)
    # The best start of each reading and kind. The points as given always stay.
    order = np.lexsort((cost, problem.kind, problem.reading))
    best = order[np.diff((problem.reading * len(kinds) + problem.kind)[order], prepend=-1) > 0]
    hopeful = cost[best] < (cost.min() + _HOPELESS) * NOISE[-1] ** 2
    best = best[hopeful | (problem.reading[best] == 0)]
    problem, trials = problem.take(best), trials.take(best)

    away = np.linalg.norm(trials.position[:, None] - np.insert(problem.floor, 2, 0, -1), axis=-1)
    taped = config.tape * np.exp(trials.lens[:, [FOCAL]]) / away
    problem = replace(problem, weight=problem.weight / np.hypot(1, problem.weight * taped))
    if people is not None:
        problem = replace(problem, people=_ends(people, trials.take(cost[best].argmin()), size))
    trials, _ = _descend(problem, trials, 30)
    evidence, mean, covariance = _laplace(problem, trials)
    rarity = np.take([reading.rarity for reading in readings], problem.reading)
    rarity += np.take([kind.rarity for kind in kinds], problem.kind)
    evidence += (_slip_density(problem, trials) - rarity)[:, None]

    # Points that are better than usual may pull further from the priors.
    first, level = np.unravel_index(evidence[problem.reading == 0].argmax(), evidence.shape)
    own = problem.take(np.array([first]))
    own = replace(own, weight=own.weight / NOISE[level])
    polished, _ = _descend(own, trials.take(np.array([first])), 30)
    for column, value in zip(trials, polished, strict=True):
        column[first] = value[0]
    _, mean[first], covariance[first] = (
        part[0] for part in _laplace(problem.take(np.array([first])), polished)
    )
    return Posterior(trials, problem.reading, evidence, mean, covariance)


def _centred(pixels: np.ndarray, size: Size) -> np.ndarray:
    return (pixels - np.add(size, -1) / 2) / max(size)


def _starts(
    readings: list[Reading], kinds: list[LensKind], size: Size, config: PointsConfig
) -> tuple[_Problem, Trials]:
    """Find a pose for each reading, kind of lens and starting focal length."""
    starts = [(number, start) for number, kind in enumerate(kinds) for start in kind.starts]
    reading = np.repeat(np.arange(len(readings)), len(starts))
    kind, focal = (np.tile(column, len(readings)) for column in zip(*starts, strict=True))
    points = np.array([_centred(own.pixels, size) for own in readings])[reading]
    floor = np.array([own.floor for own in readings])[reading]
    weight = np.array([own.used / config.click / own.zoom for own in readings])[reading]
    centre, scale = np.array([(own.centre, own.scale) for own in kinds])[kind].swapaxes(0, 1)
    lens = centre.copy()
    lens[:, FOCAL] = np.log(focal)
    problem = _Problem(reading, kind, points, floor, weight, centre, scale, None, config)
    return problem, Trials.posed(lens, points, floor, weight > 0)


def _ends(edges: np.ndarray, trial: Trials, size: Size) -> tuple[np.ndarray, np.ndarray]:
    """Return the heads and the feet in boxes, where people lean as the trial's verticals do."""
    low, high = (_centred(corner - 0.5, size) for corner in np.hsplit(edges, 2))
    middle = (low + high) / 2
    up = trial.upwards(middle)
    along = up * ((high - low) / 2 / np.abs(up)).min(1, keepdims=True)
    return middle + along, middle - along


def _descend(problem: _Problem, trials: Trials, rounds: int) -> tuple[Trials, np.ndarray]:
    """Run Levenberg and Marquardt's method on every trial. Returns them, and their costs."""
    trials = Trials(*(column.copy() for column in trials))
    damping, going = np.full(len(trials.lens), 1e-4), np.arange(len(trials.lens))
    costs = np.empty(len(going))
    for _ in range(rounds):
        own, before = problem.take(going), trials.take(going)
        values, jacobian = slopes(own.residuals(before.nudged()))
        normal = jacobian.mT @ jacobian
        normal += np.eye(PARAMETERS) * (damping[going, None, None] * normal + 1e-6)
        step = np.linalg.solve(normal, -(jacobian.mT @ values[..., None]))[..., 0]
        after = before.changed(step / np.maximum(np.abs(step).max(1, keepdims=True), 1))
        old, new = (values**2).sum(1) / 2, (own.residuals(after) ** 2).sum(1) / 2
        better = new < old
        for column, value in zip(trials, after, strict=True):
            column[going[better]] = value[better]
        costs[going] = np.minimum(old, new)
        damping[going] *= np.where(better, 0.1, 10)
        if not len(going := going[np.abs(old - new) > 1e-4 * (1 + old)]):
            break
    return trials, costs


def _laplace(problem: _Problem, trials: Trials) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the log evidence, the mean change and its covariance at each level of noise."""
    values, jacobian = slopes(problem.residuals(trials.nudged()))
    of_points = np.arange(values.shape[1]) < 2 * problem.weight.shape[1]
    factor = np.where(of_points, 1 / NOISE[:, None], 1)
    values, jacobian = values[:, None] * factor, jacobian[:, None] * factor[..., None]
    # Poses have flat priors over a few radians, which three points in a line do not narrow.
    normal = jacobian.mT @ jacobian + 0.3 * np.eye(PARAMETERS)
    covariance, gradient = np.linalg.inv(normal), np.vecmat(values, jacobian)
    mean = -np.matvec(covariance, gradient)
    left = (values**2).sum(-1) + np.vecdot(gradient, mean)
    used = problem.weight > 0
    density = 2 * np.log(np.where(used, problem.weight / np.sqrt(2 * np.pi), 1)).sum(1)
    evidence = (density - np.log(problem.scale).sum(1))[:, None] + np.log(_NOISE_SHARES)
    evidence -= 2 * used.sum(1, keepdims=True) * np.log(NOISE)
    return evidence - (left + np.linalg.slogdet(normal)[1]) / 2, mean, covariance


def _slip_density(problem: _Problem, trials: Trials) -> np.ndarray:
    """Return the log density, in the picture, of the point that each trial leaves out.

    Its place on the floor is taken to be out by a Cauchy-distributed distance.
    """
    rows, slipped = np.arange(len(problem.weight)), problem.weight.argmin(1)
    nudge, size = 1e-5, problem.config.slip_size
    near = problem.points[rows, slipped][:, None] + nudge * np.eye(3, 2, -1)
    rays, eye = trials.rays(near) @ trials.rotation, trials.position[:, None]
    down = np.maximum(-np.sign(eye[..., 2:]) * rays[..., 2:], 0.01)
    places = eye[..., :2] + rays[..., :2] * np.abs(eye[..., 2:]) / down
    spread = np.abs(np.linalg.det((places[:, 1:] - places[:, :1]) / nudge)) + 1e-9
    apart = ((places[:, 0] - problem.floor[rows, slipped]) ** 2).sum(1)
    density = spread * size / (2 * np.pi) / (size**2 + apart) ** 1.5
    return np.where(problem.weight[rows, slipped] > 0, 0, np.log(density))
