"""The losses of section 3.4, which need positions and no identities."""

import numpy as np
import torch
from torch import Tensor

from footfall.flownet.settings import Settings
from footfall.flownet.training.flow_field import FlowField, reverse_flow
from footfall.geometry.grid import Grid


def label_map(people: np.ndarray, grid: Grid, sigma: float) -> np.ndarray:
    """Return y: each person's cell marked, or a Gaussian of `sigma` metres around each."""
    place = grid.to_cells(people)
    rows, columns = (np.arange(size) - place[:, [axis]] for axis, size in enumerate(grid.shape))
    if sigma:
        rows, columns = (np.exp(-0.5 * (gap * grid.cell / sigma) ** 2) for gap in (rows, columns))
    else:
        rows, columns = (1.0 * ((gap > -0.5) & (gap <= 0.5)) for gap in (rows, columns))
    return np.minimum(rows.T @ columns, 1).astype(np.float32)


def flow_loss(
    forward: FlowField,
    backward: FlowField,
    labels: Tensor,
    known: Tensor,
    live: Tensor,
    settings: Settings,
    stress: Tensor | float = 1.0,
) -> Tensor:
    """Eq. 6, a pair. `labels` and the mask `known` are (2, pairs, rows, columns)."""
    moving = (labels[0] - labels[1]).abs() * known[0] * known[1]
    weight = stress * known * (1 + settings.motion_weight * moving)  # Eq. 9
    from_leaving = torch.stack([forward.before, backward.before])
    loss = (weight * _error(from_leaving, labels, settings)).sum()
    if settings.flow:
        from_arriving = torch.stack([backward.after, forward.after])
        loss = loss + (weight * _error(from_arriving, labels, settings)).sum()
        # Like Eq. 9 this stresses motion, but it leaves the occupancy's mass unbiased.
        missed = torch.stack([forward.after - forward.before, backward.before - backward.after])
        missed = (missed - (labels[1] - labels[0])) * known[0] * known[1]
        loss = loss + settings.change_weight * missed.square().sum()
        loss = loss + settings.cycle_weight * cycle_loss(forward, backward, known.amax(0), live)
    return loss / labels.shape[1]


def cycle_loss(forward: FlowField, backward: FlowField, known: Tensor, live: Tensor) -> Tensor:
    """Eq. 8, over the moves that end where they can be visible: an exit has no flow back."""
    ends_live = reverse_flow(live[..., None].expand_as(forward.leaving))
    return ((forward.leaving - backward.arriving).square() * ends_live * known[..., None]).sum()


def _error(occupancy: Tensor, labels: Tensor, settings: Settings) -> Tensor:
    squared = (occupancy - labels).square()  # Eq. 7
    # Unlike the square, this keeps pulling on a person who is missed altogether.
    poisson = occupancy - labels + torch.xlogy(labels, labels) - labels * (occupancy + 1e-5).log()
    return settings.squared_weight * squared + settings.poisson_weight * poisson
