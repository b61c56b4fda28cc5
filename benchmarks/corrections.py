"""How much of the lost IDF1 comes back when the report's least sure moments are answered.

The moments are read from the page that `report --footage` writes. Each is answered from the truth
in its own clip (testbed/answers.py), and `correct` applies the answers. As a control, as many
moments of the same sizes are drawn at random.
"""

import argparse
import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from testbed.answers import answered, true_people

import footfall
from footfall.analysis.doubts import Doubt
from footfall.cli.app import frame_span
from footfall.convert import read_tracks
from footfall.io.tracks import read_positions


def listed_moments(tracks, scene, page):
    text = footfall.write_report(tracks, page, scene=scene, footage=True).read_text()
    data = json.loads(re.search(r'id="data">(.*?)</script>', text)[1])
    return [Doubt(**moment) for moment in data["doubts"]]


def at_random(tracks, like, rng):
    """Return a moment of the same length, with someone and as many of their nearest neighbours."""
    row, half = rng.integers(len(tracks)), (like.end - like.start) / 2
    there = tracks[tracks.frame == tracks.frame[row]]
    nearest = np.argsort(np.hypot(*(there.xy - tracks.xy[row]).T))[: len(like.people)]
    return Doubt(tracks.time[row] - half, tracks.time[row] + half, there.id[nearest].tolist(), 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="a folder that footfall track wrote")
    parser.add_argument("scene", type=Path, help="its scene, with footage")
    parser.add_argument("truth", type=Path)
    parser.add_argument("--frames", type=frame_span, default=slice(None), help="A:B, to use a part")
    parser.add_argument("--radius", type=float, default=1.0)
    options = parser.parse_args()
    scene, truth = footfall.load_scene(options.scene), read_positions(options.truth)[0]

    def idf1(tracks):
        scoring = {"scene": scene, "radius": options.radius, "frames": options.frames}
        return footfall.evaluate(tracks, truth, **scoring).idf1

    with TemporaryDirectory() as folder:
        (part,) = footfall.export(options.results, Path(folder, "part.csv"), frames=options.frames)
        tracks, file = read_tracks(part), Path(folder, "corrections.json")
        who, before = true_people(tracks, truth, options.radius), idf1(tracks)

        def outcome(moments):
            corrections, _ = answered(tracks, who, moments)
            file.write_text(json.dumps({"corrections": [c.model_dump() for c in corrections]}))
            after = idf1(footfall.correct(part, file, scene=scene))
            return len(corrections), after, 100 * (after - before) / (100 - before)

        moments = listed_moments(part, options.scene, Path(folder, "report.html"))
        print("| moments answered | corrections | IDF1 | of what was lost |\n|---|--:|--:|--:|")
        print(f"| none | 0 | {before:.1f} | |")
        row = "| {} | {:.0f} | {:.1f} | {:.0f}% |"
        for count in sorted({min(count, len(moments)) for count in (5, 10, 20, 40)}):
            print(row.format(f"the {count} least sure", *outcome(moments[:count])))
        rng, first = np.random.default_rng(0), moments[:20]
        draws = [outcome([at_random(tracks, like, rng) for like in first]) for _ in range(10)]
        print(row.format(f"{len(first)} at random, mean of ten draws", *np.mean(draws, 0)))
    people, seconds = np.mean([(len(m.people), m.end - m.start) for m in first], 0)
    print(f"\nThe first {len(first)} have {people:.1f} tracks and {seconds:.1f} s on average.")


if __name__ == "__main__":
    main()
