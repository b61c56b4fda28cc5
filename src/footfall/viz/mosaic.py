"""All the cameras' pictures side by side in one."""

import math
from collections.abc import Iterator, Sequence
from itertools import repeat

import numpy as np

from footfall.core.progress import Progress
from footfall.geometry.camera import Size
from footfall.viz.palette import BACK
from footfall.viz.site import SiteView


class Mosaic:
    def __init__(self, views: Sequence[SiteView], room: Size, most_zoom: float) -> None:
        """Choose the number of columns that shows the views largest within `room`."""

        self.views, self.columns, self.size = views, 1, (0, 0)
        self.tiles: list[list[int]] = []
        """The left, top, width and height of each view."""
        if not views:
            return

        def tile_sizes(columns: int) -> np.ndarray:
            cell = np.divide(room, (columns, math.ceil(len(views) / columns)))
            sizes = np.array([view.size for view in views])
            zoom = np.minimum((cell / sizes).min(1, keepdims=True), most_zoom)
            return np.maximum(sizes * zoom // 2, 1).astype(int) * 2

        columns = max(range(1, len(views) + 1), key=lambda n: tile_sizes(n).prod(1).sum())
        sizes = tile_sizes(columns)
        cell = sizes.max(0)
        row, column = np.divmod(range(len(views)), columns)
        corners = np.column_stack([column, row]) * cell + (cell - sizes) // 4 * 2
        self.columns, self.tiles = columns, np.column_stack([corners, sizes]).tolist()
        self.size = int(cell[0] * columns), int(cell[1] * (row[-1] + 1))

    def pictures(self, times: np.ndarray, stage: str, progress: Progress) -> Iterator[np.ndarray]:
        """Yield a new RGB picture for each time, blank where a camera has none."""
        readers = [
            view.read(times, (width, height)) if view.read else repeat(None)
            for view, (_, _, width, height) in zip(self.views, self.tiles, strict=True)
        ]
        blank = np.full((self.size[1], self.size[0], 3), BACK, np.uint8)
        for done, *parts in zip(range(1, len(times) + 1), *readers, strict=False):
            whole = blank.copy()
            for part, (left, top, width, height) in zip(parts, self.tiles, strict=True):
                if part is not None:
                    whole[top : top + height, left : left + width] = part
            yield whole
            progress(stage, done, len(times))
