"""Each linker's tracks on small simulated input, beside stored ones, to catch unmeant drift.

After a change that the benchmarks approve, store them anew:

    PYTHONPATH=benchmarks python tests/linking/test_stored.py
"""

import json
from pathlib import Path

import numpy as np
import pytest
from testbed.crowds import noisy_crowd
from testbed.street import detect, street

import footfall
from footfall.linking import LINKERS

STORED = Path(__file__).with_name("stored.json")
CASES = [f"floor {name}" for name in LINKERS]
CASES += [f"boxes {name}" for name in LINKERS if "ksp" not in name]


def linked(case):
    """Return each track's first and last frame, its detections, and its mean x and y."""
    form, linker = case.split()
    if form == "floor":
        tracks = footfall.link(noisy_crowd(48, people=5)[0], linker=linker)
    else:
        tracks = footfall.link(detect(street(seconds=4, shake=1)), fps=15, linker=linker)
    each = (tracks[tracks.id == number] for number in np.unique(tracks.id))
    return np.array([[*t.frame[[0, -1]], t.observed.sum(), *t.xy.mean(0)] for t in each])


@pytest.mark.parametrize("case", CASES)
def test_the_tracks_are_those_stored(case):
    np.testing.assert_allclose(linked(case), json.loads(STORED.read_text())[case], atol=2e-3)


if __name__ == "__main__":
    lines = (f'"{case}": {linked(case).round(3).tolist()}' for case in CASES)
    STORED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
