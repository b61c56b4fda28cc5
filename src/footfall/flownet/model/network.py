"""The layers of section 3.3, from the views' features to the logits that give the flow.

With stacked views the order is the paper's: time, then views, then scales, all once a direction.
With pooled views, views and scales come first and run once a frame.
"""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from footfall.flownet.model.encoder import encode
from footfall.flownet.model.ops import Layer, Ops, Start, Survey, Value
from footfall.flownet.model.projection import EXTRA_CUES, Projection
from footfall.flownet.settings import Settings

_EMPTY_LOGIT = -5.0
"""Nearly every cell is empty, and starting there spares the first steps from learning it."""


@dataclass(frozen=True)
class FlowNetwork:
    """Predicts the flow within `radius` cells, from two frame sets of `views` cameras."""

    settings: Settings
    radius: int
    views: int

    @property
    def pooled(self) -> bool:
        """Pooled views are free in number and order."""
        return self.settings.views == "pooled"

    @property
    def matching(self) -> bool:
        """The flow comes from matching two frames' cells, with no layer that sees both frames."""
        return self.pooled and self.settings.head == "matching"

    def describe(
        self, ops: Ops, table: Value, projection: Projection, present: Value, share: Value
    ) -> Value:
        """Project the list of all features onto the grid, and do the work that a frame needs once.

        `present` and `share` are from `Projection.masks`. If `matching`, the result's channels are
        the logit of the occupancy, and then an embedding.
        """
        settings = self.settings
        rows = ops.sample(table, projection.taps, projection.weights)
        if self.pooled:
            cues = ops.constant(projection.cues[None])
            cues = ops.layer("from_cues", cues, Layer(settings.width, 0, bias=None, gain=0.6))
            rows = ops.relu(ops.layer("in_view", rows, Layer(settings.width, 0, gain=1.0)) + cues)
        rows = rows * present
        floors = [ops.take(rows, slot) for slot in projection.slots]
        if not self.pooled:
            return ops.join(floors)
        floor = ops.join([reduce(operator.add, floors) * share, reduce(ops.maximum, floors)])
        floor = self._over_views(ops, floor, 1, settings.width, projection.slots.shape[1:])
        if not self.matching:
            return floor
        for depth, width in enumerate(settings.head_widths):
            floor = self._block(ops, f"over_floor.{depth}", floor, Layer(width))
        bias = [_EMPTY_LOGIT] + [0.0] * settings.embedding
        return ops.layer("head", floor, Layer(len(bias), bias=bias, gain=0.6))

    def compare(self, ops: Ops, first: Value, second: Value, shape: Sequence[int]) -> Value:
        """Unless `matching`: the logits of each move from `first` to `second`, and of entering.

        With `destinations`, a last channel adds to the moves that end in its cell.
        """
        settings = self.settings
        if self.pooled:
            hidden = ops.join([first, second])
            for depth, width in enumerate(settings.head_widths):
                layer = Layer(width, dilation=max(self.radius, 1) if depth else 1)
                hidden = self._block(ops, f"over_time.{depth}", hidden, layer)
        else:
            layer = Layer(self.features() * len(settings.heights), 1, gain=0.6)
            views = zip(ops.split(first, self.views), ops.split(second, self.views), strict=True)
            hidden = ops.join([ops.layer("over_time.0", ops.join(both), layer) for both in views])
            hidden = self._over_views(ops, hidden, 5, settings.head_widths[-1], shape)
        outputs = (2 * self.radius + 1) ** 2 + 1
        bias = [_EMPTY_LOGIT - math.log(outputs / 10)] * outputs + [0.0] * settings.destinations
        return ops.layer("head", hidden, Layer(len(bias), bias=bias, gain=0.6))

    def weights(self) -> dict[str, Start]:
        """List the weights, each with its shape and how it starts."""
        ops, heights, one = Survey(), len(self.settings.heights), np.zeros(1)
        taps, cues = np.zeros((1, heights, 4)), np.zeros((1, heights + EXTRA_CUES))
        blank = Projection(taps, taps, cues, one, np.zeros((self.views, 1, 1)))
        floor = self.describe(ops, encode(ops, self.settings, np.zeros(3)), blank, one, one)
        if not self.matching:
            self.compare(ops, floor, floor, (1, 1))
        return ops.weights

    def features(self) -> int:
        """Return the channels that the encoder gives."""
        return len(encode(Survey(), self.settings, np.zeros(3)))

    def _over_views(
        self, ops: Ops, floor: Value, size: int, outputs: int, shape: Sequence[int]
    ) -> Value:
        """A spatial pyramid: coarse scales reason about occlusion, and fine ones place people."""
        settings, levels = self.settings, []
        floor = self._block(ops, "over_views.0", floor, Layer(settings.width, size))
        for branch, scale in enumerate(settings.scales):
            level = ops.mean_pool(floor, scale) if scale > 1 else floor
            for depth, width in enumerate(settings.scale_widths):
                layer = Layer(width, dilation=settings.dilation)
                level = self._block(ops, f"over_views.1.branches.{branch}.{depth}", level, layer)
            levels.append(ops.enlarge(level, shape) if scale > 1 else level)
        merged = ops.layer("over_views.1.merge", ops.join(levels), Layer(outputs, 1, gain=1.0))
        return ops.relu(merged)

    def _block(self, ops: Ops, name: str, x: Value, layer: Layer) -> Value:
        x = ops.layer(f"{name}.0", x, layer)
        return ops.relu(ops.batch_norm(f"{name}.1", x) if self.settings.batch_norm else x)
