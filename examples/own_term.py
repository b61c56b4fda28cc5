"""Tell the linker something that only you know, as a cost on pairs of detections.

    python examples/own_term.py

Staff wear numbered badges, and a glass wall shows one of them twice. No badge can be in two places.
"""

import numpy as np
import polars as pl

import footfall
from footfall.linking import Graph, Pairs


def one_place_a_badge(graph: Graph) -> Pairs:
    badge = graph.column("badge")
    first, second = graph.together()
    same = badge[first] == badge[second]
    return Pairs(first[same], second[same], np.full(same.sum(), 10 * graph.look))


rng = np.random.default_rng(0)
walkers = [(7, 2.0, 0.95), (12, 4.0, 0.95), (7, -2.0, 0.8)]  # The last is a reflection.
detections = pl.DataFrame(
    [
        (frame, 0.1 * frame + rng.normal(0, 0.03), y + rng.normal(0, 0.03), score, badge)
        for frame in range(60)
        for badge, y, score in walkers
    ],
    schema=["frame", "x", "y", "score", "badge"],
    orient="row",
)

for name, terms in (("Without the term", []), ("With it", [one_place_a_badge])):
    tracks = footfall.link(detections, fps=10, terms=terms)
    places = sorted({round(y) for y in tracks.xy[:, 1]})
    print(f"{name}: {len(set(tracks.id))} people, at y = {places}")
