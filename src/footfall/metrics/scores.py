"""All the scores of a sequence."""

import math
from dataclasses import dataclass

from footfall.metrics.assignment import fullest
from footfall.metrics.clear import count_clear
from footfall.metrics.frames import Frames
from footfall.metrics.hota import hota
from footfall.metrics.identity import count_identity_matches
from footfall.metrics.redetection import Redetection

IOU = 0.5


@dataclass(frozen=True)
class Scores:
    """Rates are in percent, and NaN where there is nothing to divide by."""

    radius: float | None
    """Metres within which positions match; None where boxes match by `iou`."""
    iou: float | None
    moda: float
    precision: float
    recall: float
    mota: float
    motp: float
    """The mean distance of a match in metres, or its mean IoU in percent."""
    idf1: float
    idp: float
    idr: float
    hota: float
    deta: float
    assa: float
    mostly_tracked: int
    partly_tracked: int
    mostly_lost: int
    people: int
    switches: int
    fragments: int
    false: int
    missed: int
    redetection: tuple[Redetection, ...] = ()


def summarise(sequences: list[Frames], radius: float | None, *, trackeval: bool) -> Scores:
    """Pool the sequences. With no `radius`, their distances are 2 (1 - IoU)."""
    real = sum(len(frames.true.row) for frames in sequences)
    claimed = sum(len(frames.found.row) for frames in sequences)
    clear = count_clear(sequences, trackeval=trackeval)
    same, detected = sum(map(count_identity_matches, sequences)), clear.matches
    if not trackeval:
        detected = sum(len(fullest(*frames.close())) for frames in sequences)
    distance = clear.total_distance / clear.matches if clear.matches else math.nan
    overall, detection, association = hota(sequences)
    return Scores(
        radius=radius,
        iou=IOU if radius is None else None,
        moda=_percent(2 * detected - claimed, real),
        precision=_percent(clear.matches, claimed),
        recall=_percent(clear.matches, real),
        mota=_percent(2 * clear.matches - claimed - clear.switches, real),
        motp=100 * (1 - distance / 2) if radius is None else radius * distance,
        idf1=_percent(2 * same, real + claimed),
        idp=_percent(same, claimed),
        idr=_percent(same, real),
        hota=100 * overall,
        deta=100 * detection,
        assa=100 * association,
        mostly_tracked=clear.mostly_tracked,
        partly_tracked=clear.people - clear.mostly_tracked - clear.mostly_lost,
        mostly_lost=clear.mostly_lost,
        people=clear.people,
        switches=clear.switches,
        fragments=clear.fragments,
        false=claimed - clear.matches,
        missed=real - clear.matches,
    )


def _percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else math.nan
