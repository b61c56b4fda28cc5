"""Answers to the report's least sure moments, from the truth, as someone who watches would give."""

import numpy as np

from footfall.analysis.corrections import identities
from footfall.io.corrections import Correction
from footfall.metrics.clear import count_clear
from footfall.metrics.ground import pair_on_floor

AROUND = 1.0
"""Seconds that are watched before a moment's start and after its end, as the page plays them."""


def true_people(tracks, truth, radius):
    """Return the true person at each row, or -1, as CLEAR matches them."""
    paired = pair_on_floor(tracks, truth, np.unique(truth.frame), radius)
    ((theirs, ours),), who = count_clear([paired], trackeval=False).pairs, np.full(len(tracks), -1)
    who[ours] = truth.id[theirs]
    return who


def _usual(values):
    found, counts = np.unique(values[values >= 0], return_counts=True)
    return int(found[counts.argmax()]) if len(found) else None


def answered(tracks, who, moments):
    """Return the corrections for each of the moments in turn. Only truth in its clip is used.

    The people on a moment's tracks are followed from before it to after it. Whoever
    changes tracks is given the first one back, and a track that changes people is split.
    """
    corrections, counts, time = [], [], tracks.time
    for moment in moments:
        before = (time >= moment.start - AROUND) & (time <= moment.start + 1e-3)
        after = (time >= moment.end - 1e-3) & (time <= moment.end + AROUND)
        clip = (time >= moment.start) & (time <= moment.end)
        ringed = [tracks.id == one for one in moment.people]
        people = [_usual(who[own & side]) for own in ringed for side in (before, after)]
        for person in dict.fromkeys(one for one in people if one is not None):
            now, theirs = identities(tracks, corrections), who == person
            first, last = (_usual(now[theirs & side]) for side in (before, after))
            if first == last:
                continue
            frames = np.unique(tracks.frame[clip])[1:]
            early, late = (tracks.frame[theirs & clip & (now == one)] for one in (first, last))
            right = (early < frames[:, None]).sum(1) + (late >= frames[:, None]).sum(1)
            best = frames[right == right.max()]
            frame = int(best[-1] if first is None else best[0])
            if first is not None and last is not None:
                corrections.append(Correction(action="swap", id=first, other=last, frame=frame))
                continue
            own, side = (last, before) if first is None else (first, after)
            if _usual(who[(now == own) & side]) not in (None, person):
                new = int(max(now.max(), tracks.id.max())) + 1
                corrections.append(Correction(action="split", id=own, other=new, frame=frame))
        counts.append(len(corrections))
    return corrections, counts
