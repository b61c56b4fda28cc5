"""Copy-paste augmentation: single people, pasted beside and behind others.

A detector misses those who are hidden, so its labels lack them. Of these the places are known.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import cdist

from footfall.core.boxes import intersection
from footfall.flownet.settings import Settings
from footfall.flownet.training.cutouts import Cutout, Figure, backgrounds, cut_out, draw, figures
from footfall.flownet.training.pictures import Pictures

_PERSONAL_SPACE = 0.45
_BESIDE = (0.5, 2.0)
"""Metres from someone else at which most people are put."""
_MOST_TRIED = 1500
"""Of the people whom a camera shows."""
_CHOICE = 0.15
"""How far, in log size, a cutout may be from the best for a place."""


class _Donors(NamedTuple):
    """One camera's clean cutouts, each of one person in both frames of a pair."""

    cutouts: list[list[Cutout]]
    metre: np.ndarray
    backgrounds: list[np.ndarray]


class Paster:
    """Chooses places on the floor, and paints someone there in each camera's two pictures."""

    def __init__(self, pictures: Pictures, settings: Settings) -> None:
        self.pictures, self.pairs, self.settings = pictures, pictures.pairs, settings
        people = self.pairs.people
        self.walks = [_matched(people[first], people[second]) for first, second in self.pairs.pairs]
        self.moves = np.concatenate([walk[1] - walk[0] for walk in self.walks])
        self.donors = [self._donors(camera) for camera in range(len(pictures.framings))]

    def _donors(self, camera: int) -> _Donors:
        frames, view = self.pictures.frames[camera], self.pictures.framings[camera].view
        empty, found = backgrounds(frames, self.pictures.present[camera]), []
        every = len(self.moves) // _MOST_TRIED + 1
        for pair, walk in zip(self.pairs.pairs[::every], self.walks[::every], strict=True):
            shown, visible = zip(*(figures(view.camera, side) for side in walk), strict=True)
            whole = np.all(visible, (0, 2)) & self.pictures.present[camera, pair].all()
            for person in np.flatnonzero(whole):
                own = [side[person] for side in shown]
                if not self._alone(camera, pair[0], walk[0, person]):
                    continue
                both = [cut_out(frames[n], empty[n], f) for n, f in zip(pair, own, strict=True)]
                if len(clean := [cutout for cutout in both if cutout and cutout.clean]) == 2:
                    found.append(clean)
        return _Donors(found, np.array([both[0].figure.metre for both in found]), empty)

    def _alone(self, camera: int, frame: int, place: np.ndarray) -> bool:
        """Say whether a camera shows nobody else straight before or behind someone."""
        view = self.pictures.framings[camera].view
        pixels, visible = view.camera.project(self.pairs.people[frame], 0.9)
        (own,), _ = figures(view.camera, place[None])
        offset = np.abs(pixels[visible] - view.camera.project(place, 0.9)[0]) / own.metre
        return bool((offset < (0.55, 1.85)).all(1).sum() <= 1)

    def place(self, index: int, floor: np.ndarray, rng: Generator) -> np.ndarray:
        """Return (2, n, 2): new people on some (m, 2) floor, in both frames of pair `index`."""
        if not len(floor) or not len(self.moves):
            return np.empty((2, 0, 2))
        taken = [self.pairs.people[frame] for frame in self.pairs.pairs[index]]
        walks = self.walks[index]
        walks = walks[:, cdist(walks[0], floor).min(1) < _PERSONAL_SPACE]
        own = walks.shape[1]
        for _ in range(rng.geometric(1 / max(self.settings.pasted, 1))):
            start, move = rng.choice(floor), rng.choice(self.moves) * rng.choice([-1, 1])
            if walks.size and rng.random() < 0.8:
                other, angle = rng.choice(walks, axis=1), rng.uniform(0, 2 * np.pi)
                apart = np.exp(rng.uniform(*np.log(_BESIDE)))
                start = other[0] + apart * np.array([np.cos(angle), np.sin(angle)])
                move = other[1] - other[0] + 0.15 * move if rng.random() < 0.5 else move
            walk = np.array([start, start + move])
            others = [np.concatenate(both) for both in zip(taken, walks, strict=True)]
            room = min(
                cdist([at], side).min() if len(side) else np.inf
                for at, side in zip(walk, others, strict=True)
            )
            if room > _PERSONAL_SPACE > cdist([start], floor).min():
                walks = np.concatenate([walks, walk[:, None]], 1)
        pasted = walks[:, own:]
        # A camera that has nobody to paste must not be taught that it shows them.
        for framing, donors in zip(self.pictures.framings, self.donors, strict=True):
            if not donors.cutouts:
                pasted = pasted[:, ~framing.source.sees(pasted).any(0)]
        return pasted

    def paste(
        self, camera: int, pair: np.ndarray, pasted: np.ndarray, rng: Generator
    ) -> list[np.ndarray]:
        """Return a camera's two pictures with people at `pasted`, each hidden by those nearer."""
        framing, donors = self.pictures.framings[camera], self.donors[camera]
        count, result, chosen = pasted.shape[1], [], list[tuple[list[Cutout], bool, float]]()
        for side, frame in enumerate(pair):
            plain, people = self.pictures.frames[camera][frame], self.pairs.people[frame]
            if not donors.cutouts:
                result.append(plain)
                continue
            people = np.concatenate([pasted[side], people])
            shown, visible = figures(framing.view.camera, people)
            chosen = chosen or [
                _choose(donors, f, self.settings.redressing, rng) for f in shown[:count]
            ]
            boxes = np.array([figure.bounds for figure in shown])
            boxes[:, 2:] -= boxes[:, :2]
            distance = np.linalg.norm(framing.view.camera.rays(people), axis=1)
            hides = (intersection(boxes[:, None], boxes[:count]) > 0) & (
                distance[:, None] <= distance[:count]
            )
            drawn, picture = np.flatnonzero(visible.any(1) & hides.any(1)), plain.copy()
            for person in drawn[np.argsort(-distance[drawn])]:
                figure = shown[person]
                if person < count:
                    both, mirrored, stature = chosen[person]
                    draw(
                        picture, both[side], figure._replace(metre=stature * figure.metre), mirrored
                    )
                elif cutout := cut_out(plain, donors.backgrounds[frame], figure):
                    draw(picture, cutout, figure)
            result.append(framing.mask(picture))
        return result


def _choose(
    donors: _Donors, figure: Figure, redressing: float, rng: Generator
) -> tuple[list[Cutout], bool, float]:
    """Draw a cutout of about the right size, whether to mirror it, and a factor on its height."""
    misfit = np.abs(np.log(donors.metre / max(figure.metre, 1e-3)))
    fitting = np.flatnonzero(misfit <= np.quantile(misfit, 0.1) + _CHOICE)
    both = donors.cutouts[rng.choice(fitting)]
    if rng.random() < redressing:
        top, legs = _dye(rng), _dye(rng)
        both = [_redressed(own, top, legs) for own in both]
    return both, rng.random() < 0.5, np.exp(rng.normal(0, 0.03))


def _dye(rng: Generator) -> np.ndarray:
    """Return a (3, 4) map of RGB that keeps some of a garment's pattern, on any colour."""
    kept, colour = rng.uniform(0.1, 0.8), 255 * rng.random() * rng.uniform(0.2, 1, 3)
    return np.column_stack([kept * np.eye(3)[rng.permutation(3)], (1 - kept) * colour])


def _redressed(cutout: Cutout, top: np.ndarray, legs: np.ndarray) -> Cutout:
    waist = max(round((cutout.figure.feet + cutout.figure.head).imag / 2), 0)
    upper, lower = (cv2.transform(cutout.colour, dye) for dye in (top, legs))
    return cutout._replace(colour=np.vstack([upper[:waist], lower[waist:]]))


def _matched(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return (2, n, 2): the places in two frames of those who are each other's nearest."""
    if not len(first) or not len(second):
        return np.empty((2, 0, 2))
    distance = cdist(first, second)
    nearest = distance.argmin(1)
    mutual = (distance.argmin(0)[nearest] == np.arange(len(first))) & (distance.min(1) < 2)
    return np.array([first[mutual], second[nearest[mutual]]])
