"""Where people come and go, learnt from their tracks: a door or a stair can be anywhere."""

import numpy as np

from footfall.core.config.linking import GroundConfig
from footfall.linking.chains import Chains
from footfall.linking.ground.flow_cost import Context
from footfall.linking.measurements import Measurements

_SHIFTS = (0, 0.5, 0.5j, 0.5 + 0.5j)
"""Four grids are averaged, so that no cell's edge parts a door."""
_LEAST_CHANGE = 1.0


def with_birth_map(
    m: Measurements, context: Context, tracks: Chains, config: GroundConfig
) -> Context | None:
    """Cost a birth or a death at -log of the share of detections nearby that are one, if that is
    less. Return None if it changes too little to be worth linking again.
    """
    ends, position = np.append(tracks.first, tracks.last), m.value @ (1, 1j)
    share, corner = np.zeros(len(position)), position[ends[0] if len(ends) else 0]
    ends = ends[(m.time[ends] > m.time[0] + 1) & (m.time[ends] < m.time[-1] - 1)]
    for shift in _SHIFTS:
        place = (position - corner) / config.birth_cell + shift
        _, cell = np.unique(
            np.floor(place.real) * 2**26 + np.floor(place.imag), return_inverse=True
        )
        visits = np.bincount(cell)
        count = np.bincount(cell[ends], minlength=len(visits)) - config.chance_births
        share += (count.clip(0) / (2 * visits))[cell] / len(_SHIFTS)
    cost = -np.log(share + 1e-9)
    if (np.minimum(context.birth, context.death) - cost).max() < _LEAST_CHANGE:
        return None
    return context._replace(
        birth=np.minimum(context.birth, cost), death=np.minimum(context.death, cost)
    )
