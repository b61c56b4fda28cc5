"""Counting people by the occupancy's mass: a hill that holds two people's is two people."""

import numpy as np

from footfall.core.jit import kernel

_EMPTY, _FAINTEST = 0.01, 0.1
"""The occupancy of a cell, and the people in a basin, that are not worth counting."""


@kernel(nogil=True)
def _basins(occupancy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the flat cells that are not empty, by the peak that they climb to, and the bounds."""
    (height, width), flat = occupancy.shape, occupancy.ravel()
    cells = np.flatnonzero(flat > _EMPTY)
    basin, count = np.full(len(flat), -1), 0
    for cell in cells[np.argsort(-flat[cells], kind="mergesort")]:
        row, column, best = cell // width, cell % width, -1
        for r in range(max(row - 1, 0), min(row + 2, height)):
            for near in range(r * width + max(column - 1, 0), r * width + min(column + 2, width)):
                if basin[near] >= 0 and (best < 0 or flat[near] > flat[best]):
                    best = near
        basin[cell], count = (basin[best], count) if best >= 0 else (count, count + 1)
    cells = cells[np.argsort(basin[cells], kind="mergesort")]
    return cells, np.searchsorted(basin[cells], np.arange(count + 1))


@kernel(nogil=True)
def people_by_mass(occupancy: np.ndarray, whole: float) -> np.ndarray:
    """Return (n, 4): each person's row, column and mass, and how many share their basin.

    One person's mass is `whole`. A basin that rounds to several people is cut across its longest
    axis into parts of equal mass. Someone who has a basin alone is at its peak.
    """
    cells, bounds = _basins(occupancy)
    found, total, width = np.empty((len(cells), 4)), 0, occupancy.shape[1]
    for number in range(len(bounds) - 1):
        own = cells[bounds[number] : bounds[number + 1]]
        mass, place = occupancy.ravel()[own] / whole, own // width + 1j * (own % width)
        people = mass.sum()
        if people < _FAINTEST:
            continue
        parts, centre = min(max(round(people), 1), len(own)), (mass * place).sum() / people
        axis = np.exp(-0.5j * np.angle((mass * (place - centre) ** 2).sum()))
        along = np.argsort((place * axis).real)
        place, mass = place[along], mass[along]
        upto, each = np.cumsum(mass), people / parts
        for part in range(parts):
            share = np.minimum(upto, (part + 1) * each) - np.maximum(upto - mass, part * each)
            # Weighted towards the top, as a hill trails off along the line of sight.
            weight = np.maximum(share, 0) * mass**2
            middle = (weight * place).sum() / weight.sum() if parts > 1 else place[mass.argmax()]
            found[total] = middle.real, middle.imag, each, float(parts)
            total += 1
    return found[:total]
