"""The tests' simulated crowds and live cameras, for the benchmarks."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

import boxed
import streams
from crowds import noisy_crowd

__all__ = ["boxed", "noisy_crowd", "streams"]
