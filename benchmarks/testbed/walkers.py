"""Tracks made to order."""

import numpy as np

from footfall.core.tracks import Tracks


def walking(*paths, fps=10, first=0):
    """Return a person for each list of positions, a frame apart. None is a frame with no row."""
    rows = [
        (first + frame, person, *place)
        for person, path in enumerate(paths, 1)
        for frame, place in enumerate(path)
        if place is not None
    ]
    table = np.array(rows, float).reshape(-1, 4)
    return as_tracks(*table[:, :2].astype(int).T, table[:, 2:], fps)


def as_tracks(frame, identity, xy, fps):
    velocity = np.zeros(xy.shape)
    for person in np.unique(identity):
        rows = np.flatnonzero(identity == person)
        if len(rows) > 1:
            velocity[rows] = np.gradient(xy[rows], frame[rows] / fps, axis=0)
    ones = np.ones(len(frame))
    tracks = Tracks(frame, identity, xy, frame / fps, velocity, ones, ones > 0)
    return tracks[np.lexsort((identity, frame))]


def between(start, end, frames):
    return np.linspace(start, end, frames).tolist()
