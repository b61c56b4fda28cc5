"""Dense people flow in torch, and the occupancy that follows from it (Eqs. 3 and 5)."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import torch
from torch import Tensor

from footfall.flownet.model.flow import (
    Neighbourhood,
    convolved_flow,
    matched_flow,
    neighbourhood,
    sigmoid,
)
from footfall.flownet.model.network import FlowNetwork
from footfall.flownet.model.ops import Ops


@dataclass(frozen=True, eq=False)
class FlowField:
    """The flow from one frame to another, for a batch of pairs."""

    leaving: Tensor
    """(pairs, rows, columns, moves): the probability that a person makes each move from a cell."""
    entering: Tensor
    """(pairs, rows, columns): the probability that a person arrives from beyond the border."""

    @cached_property
    def arriving(self) -> Tensor:
        """The same flow indexed by the cell where it ends, each channel pointing back to its start.

        By Eq. 3 this should equal `leaving` of the flow in the other direction.
        """
        return reverse_flow(self.leaving)

    @cached_property
    def before(self) -> Tensor:
        """Eq. 5, left: the first frame's occupancy."""
        return self.leaving.sum(-1)

    @cached_property
    def after(self) -> Tensor:
        """Eq. 5, right: the second frame's occupancy."""
        return self.arriving.sum(-1) + self.entering


def flow_fields(
    ops: Ops, network: FlowNetwork, floors: Tensor, live: Tensor, border: Tensor
) -> list[FlowField]:
    """Return the flow between two frames' `floors`, and back, given the live and border cells."""
    shape, fields = live.shape, []
    near, live = _neighbourhood(tuple(shape), network.radius, live.device), live.flatten()
    if not network.matching:
        floors = network.compare(ops, floors, floors.flip(0), shape)
    first, second = floors.permute(0, 2, 3, 1).flatten(1, 2).float()
    for own, other in ((first, second), (second, first)):
        if network.matching:
            cells, flow = matched_flow(torch, own, other, live, near)
            # The rest stay where they are, so that a person who is missed still has a gradient.
            staying = near.ends.new_tensor([near.ends.shape[1] // 2])
            leaving = torch.zeros_like(near.on_grid)
            leaving = leaving.index_copy(1, staying, sigmoid(torch, own[:, :1]) * live[:, None])
            leaving = leaving.index_copy(0, cells, flow)
            arrived = torch.zeros_like(live).index_add(
                0, near.ends.flatten(), (leaving * near.on_grid).flatten()
            )
            entering = (sigmoid(torch, other[:, 0]) - arrived).clamp(min=0)
        else:
            leaving, entering = convolved_flow(torch, own, live, near)
        fields.append(FlowField(leaving.view(1, *shape, -1), entering.view(1, *shape) * border))
    return fields


def reverse_flow(flow: Tensor) -> Tensor:
    """Return f[k, j] in the place of f[j, k], and 0 where k is off the grid."""
    pairs, rows, columns, count = flow.shape
    ends, on_grid = _neighbourhood((rows, columns), math.isqrt(count) // 2, flow.device)
    sources = (ends * count + torch.arange(count - 1, -1, -1, device=flow.device)).flatten()
    found = flow.flatten(1).gather(1, sources.expand(pairs, -1))
    return (found * on_grid.flatten()).view(flow.shape)


@lru_cache(4)
def _neighbourhood(shape: tuple[int, int], radius: int, device: torch.device) -> Neighbourhood:
    return Neighbourhood(*(torch.tensor(a, device=device) for a in neighbourhood(shape, radius)))
