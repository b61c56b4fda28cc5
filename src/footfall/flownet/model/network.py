"""The layers of section 3.3, from pictures to flow.

With stacked views the order is the paper's: time, then views, then scales, all once a direction.
With pooled views, views and scales come first and run once a frame, and only time runs on pairs.
"""

import math
from collections.abc import Sequence
from itertools import chain, pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from footfall.flownet.model.encoder import CHANNELS, Encoder
from footfall.flownet.model.flow import FlowField
from footfall.flownet.model.projection import EXTRA_CUES, Projection
from footfall.flownet.settings import Settings

_EMPTY_LOGIT = -5.0
"""Nearly every cell is empty, and starting there spares the first steps from learning it."""


def _block(
    settings: Settings, inputs: int, outputs: int, size: int = 3, dilation: int = 1
) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, size, 1, dilation * (size // 2), dilation)
    if settings.batch_norm:
        return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))
    nn.init.kaiming_uniform_(conv.weight, nonlinearity="relu")
    return nn.Sequential(conv, nn.ReLU(inplace=True))


class MultiScale(nn.Module):
    """A spatial pyramid: coarse scales reason about occlusion, and fine ones place people."""

    def __init__(self, settings: Settings, outputs: int) -> None:
        super().__init__()
        self.scales = settings.scales
        widths = list(pairwise((settings.width, *settings.scale_widths)))
        self.branches = nn.ModuleList(
            nn.Sequential(*(_block(settings, *pair, dilation=settings.dilation) for pair in widths))
            for _ in self.scales
        )
        self.merge = nn.Conv2d(len(self.scales) * settings.scale_widths[-1], outputs, 1)

    def forward(self, floor: Tensor) -> Tensor:
        """Return (frames, outputs, rows, columns), merged from every scale."""
        levels = []
        for scale, branch in zip(self.scales, self.branches, strict=True):
            if scale == 1:
                levels.append(branch(floor))
            else:
                coarse = branch(functional.avg_pool2d(floor, scale))
                levels.append(functional.interpolate(coarse, floor.shape[2:], mode="bilinear"))
        return self.merge(torch.cat(levels, 1)).relu_()


class FlowNetwork(nn.Module):
    """Predicts the flow within `radius` cells, from two frame sets of `views` cameras."""

    def __init__(self, settings: Settings, radius: int, views: int) -> None:
        super().__init__()
        self.settings, self.radius = settings, radius
        self.pooled = settings.views == "pooled"
        self.encoder = Encoder(settings.encoder).requires_grad_(settings.train_encoder)
        # No batch norm here: it would learn one view at a time, and be used on all of them.
        self.neck = nn.Sequential()
        for depth, (inputs, outputs) in enumerate(pairwise((CHANNELS, *settings.neck))):
            if depth:
                self.neck.append(nn.ReLU(inplace=True))
            self.neck.append(nn.Conv2d(inputs, outputs, 3 if depth else 1, 1, depth, depth or 1))
        heights = len(settings.heights)
        sampled = (CHANNELS, *settings.neck)[-1] * heights
        width, head = settings.width, settings.head_widths
        if self.pooled:
            self.in_view = nn.Linear(sampled, width)
            self.from_cues = nn.Linear(heights + EXTRA_CUES, width, bias=False)
            self.over_views = nn.Sequential(
                _block(settings, 2 * width, width, 1), MultiScale(settings, width)
            )
            self.over_time = nn.Sequential(
                _block(settings, 2 * width, head[0]),
                *(_block(settings, *pair, dilation=max(radius, 1)) for pair in pairwise(head)),
            )
        else:
            self.over_time = nn.Sequential(nn.Conv2d(2 * sampled, sampled, 1))
            self.over_views = nn.Sequential(
                _block(settings, views * sampled, width, 5), MultiScale(settings, head[-1])
            )
        outputs = (2 * radius + 1) ** 2 + 1
        self.head = nn.Conv2d(head[-1], outputs + settings.destinations, 3, padding=1)
        assert self.head.bias is not None
        nn.init.constant_(self.head.bias[:outputs], _EMPTY_LOGIT - math.log(outputs / 10))

    def encode(self, pictures: Sequence[Tensor]) -> list[Tensor]:
        """Encode each view's (frames, 3, height, width) bytes, all of one size, for training."""
        # Together, so that the batch norms see every view, as they will afterwards.
        return list(self.encoder(torch.cat(list(pictures))).chunk(len(pictures)))

    def to_floor(
        self,
        features: Sequence[Tensor],
        projections: Sequence[Projection],
        present: Tensor,
        shape: Sequence[int],
    ) -> Tensor:
        """Project the views that are `present` (views, frames) onto the grid, and merge them."""
        cells, frames = shape[0] * shape[1], present.shape[1]
        floors, view_count = [], present.new_zeros(cells, frames, 1)
        for view, projection, mask in zip(features, projections, present[..., None], strict=True):
            sampled = projection(self.neck(view))
            if self.pooled:
                # The number of cells varies, and in half precision each one compiles a kernel.
                with torch.autocast(sampled.device.type, enabled=False):
                    sampled = (
                        self.in_view(sampled) + self.from_cues(projection.cues)[:, None]
                    ).relu_()
                sampled = sampled.to(view.dtype)
            blank = sampled.new_zeros(cells, *sampled.shape[1:])
            floors.append(blank.index_copy_(0, projection.cells, sampled * mask.to(sampled.dtype)))
            view_count[projection.cells] += mask
        if self.pooled:
            total = strongest = floors[0]
            for floor in floors[1:]:
                total, strongest = total + floor, torch.maximum(strongest, floor)
            floors = [total / view_count.clamp_(min=1).to(total.dtype), strongest]
        floor = torch.cat([view.transpose(0, 1) for view in floors], 2)
        return floor.view(frames, *shape, -1).permute(0, 3, 1, 2)

    def describe(self, floor: Tensor) -> Tensor:
        """Do the work that a frame needs only once, whatever pairs it is in."""
        if not self.pooled:
            return floor
        # The first layer over time is linear: this frame's term as the earlier, and as the later.
        layer = self.over_time.get_submodule("0.0")
        weight, bias = map(layer.get_parameter, ("weight", "bias"))
        both = torch.cat(weight.chunk(2, 1)), torch.cat([bias, 0 * bias])
        return functional.conv2d(self.over_views(floor), *both, padding=1)

    def forward(self, first: Tensor, second: Tensor, live: Tensor, edge: Tensor) -> list[FlowField]:
        """Return the flow from `first` to `second` and back, given the live and border cells."""
        if self.pooled:
            one, other = first.chunk(2, 1), second.chunk(2, 1)
            hidden = torch.cat([one[0] + other[1], other[0] + one[1]])
            _, *layers = chain.from_iterable(map(nn.Module.children, self.over_time))
            for layer in layers:  # `describe` has applied the first.
                hidden = layer(hidden)
        else:
            before, after = torch.cat([first, second]), torch.cat([second, first])
            channels = self.over_time[0].out_channels
            views = zip(before.split(channels, 1), after.split(channels, 1), strict=True)
            hidden = self.over_views(torch.cat([self.over_time(torch.cat(v, 1)) for v in views], 1))
        logits = self.head(hidden).permute(0, 2, 3, 1).float()
        if self.settings.destinations:
            side, ending = 2 * self.radius + 1, functional.pad(logits[..., -1], (self.radius,) * 4)
            around = ending.unfold(1, side, 1).unfold(2, side, 1)
            logits = logits[..., :-1] + functional.pad(around.flatten(3), (0, 1))
        flows = logits.sigmoid().chunk(2)
        return [FlowField(f[..., :-1] * live[..., None], f[..., -1] * edge) for f in flows]
