"""The cases on which settings are chosen. None has the second half of a scene or its truth.

A case takes a `TrackerConfig` and returns its merit: HOTA / 2 + MOTA / 4 + IDF1 / 4.
"""

from dataclasses import replace
from functools import cache, partial

import numpy as np
from protocol import SPLITS, Run
from sequences import load, pool
from testbed.crowds import noisy_crowd

import footfall
from footfall.core.timeline import Timeline
from footfall.io.tracks import read_positions
from footfall.linking import Stitch, make_tracks
from footfall.metrics import score_ground

BOXED = """
    pets2009/detr pets2009/seven-views terrace/detr wildtrack/simulated pets2009-crowd/detr
    cmc/fairmot cmc/rcnn
""".split()  # noqa: SIM905


def merit(scores):
    return scores.hota / 2 + scores.mota / 4 + scores.idf1 / 4


def linked_boxes(sequences, config):
    linked = (footfall.link(s.rows, fps=s.fps, config=config) for s in sequences)
    return merit(pool([s.compared(t) for s, t in zip(sequences, linked, strict=True)]))


def box_cases(data, _work):
    """The first half of each video, pooled by set."""
    groups = {}
    for s in load(data, moved=True):
        middle = (s.rows[0, 0] + s.rows[-1, 0]) / 2
        half = replace(s, rows=s.rows[s.rows[:, 0] < middle], truth=s.truth[s.truth.frame < middle])
        groups.setdefault(s.group, []).append(half)
    return {group: partial(linked_boxes, own) for group, own in groups.items()}


def first_half(folder):
    """Return the development truth, and its frames."""
    if (folder / "dev-truth.csv").exists():
        return read_positions(folder / "dev-truth.csv")
    truth, frames = read_positions(folder / "truth.csv")
    return truth, frames[: len(frames) // 2]


def on_floor(detect, timeline, area, truth, frames, config):
    tracks = make_tracks(detect(config.fusion), timeline, Stitch(), config=config, area=area)
    return merit(score_ground(tracks, truth, frames=frames, area=area))


def fused_cases(data, _work):
    """The first half of each scene of boxes, fused and linked."""
    cases = {}
    for name in BOXED:
        scene = footfall.load_scene(data / f"{name}.toml", with_boxes=True)
        truth, frames = first_half(scene.path.parent)
        span = slice(frames[-1] + 1)

        @cache
        def fused(fusion, scene=scene, span=span):
            return footfall.fuse(scene, frames=span, config=footfall.TrackerConfig(fusion=fusion))

        cases[name] = partial(on_floor, fused, scene.during(span), scene.area, truth, frames)
    return cases


def ground_cases(data, work):
    """Those, a simulated crowd, and each second quarter by a network that learnt the first."""
    cases, (crowd, truth) = fused_cases(data, work), noisy_crowd(400)
    line = Timeline(crowd.times, np.arange(400.0))
    cases["simulated crowd"] = partial(on_floor, lambda _: crowd, line, None, truth, None)
    for name, split in SPLITS.items():
        run, (truth, frames) = Run(data, work, name, 0, "dev"), first_half(data / name)
        scene, span = footfall.load_scene(run.scene), slice(split // 2, split)
        found = run.detections(span=span)
        scoring = scene.during(span), scene.area, truth, frames[frames >= span.start]
        cases[f"{name}, network"] = partial(on_floor, lambda _, found=found: found, *scoring)
    return cases
