"""A scene's boxes, as the updates that a `Tracker` is given."""

from dataclasses import replace

import numpy as np

from footfall import Tracks

COLUMNS = "left", "top", "width", "height", "score"


def updates(scene):
    """Return each frame's time and its boxes by camera: arrays, or tables if with embeddings."""
    feed = [(time, {}) for time in scene.timeline.time]
    for source in scene.sources:
        boxes, present = source.boxes.at(scene.timeline.time)
        rows, starts = np.column_stack([boxes.box, boxes.score]), np.arange(len(feed) + 1)
        starts = np.searchsorted(boxes.step, starts)
        for step in np.flatnonzero(present):
            own = slice(*starts[step : step + 2])
            table = rows[own]
            if boxes.vectors is not None:
                table = dict(zip(COLUMNS, table.T, strict=True), embedding=boxes.vectors[own])
            feed[step][1][source.name] = table
    return feed


def fed(tracker, feed):
    return Tracks.joined([*(tracker.update(*update) for update in feed), tracker.flush()])


def with_vectors(scene, change):
    """Return the scene with `change(source)` for each camera's embeddings."""
    sources = [replace(s, boxes=replace(s.boxes, vectors=change(s))) for s in scene.sources]
    return replace(scene, sources=sources)
