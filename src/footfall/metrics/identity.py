"""The identity measures of Ristani et al."""

import numpy as np

from footfall.metrics.assignment import heaviest
from footfall.metrics.frames import Frames


def count_identity_matches(frames: Frames) -> int:
    """Return IDTP: the matches under the best pairing of whole identities."""
    who, whom, which = frames.identity_pairs(*frames.close()[:2])
    together = np.bincount(which)
    return int(together[heaviest(who, whom, together)].sum())
