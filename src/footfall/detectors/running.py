"""Opening a detector of any kind, and running it on chosen pictures."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import torch

from footfall.compute.workers import Workers
from footfall.core.progress import Progress
from footfall.core.view_boxes import ViewBoxes
from footfall.detectors import AnyDetector, PictureDetector
from footfall.detectors.cache import BoxCache
from footfall.detectors.tiles import Tile


def open_detector(detector: AnyDetector, device: torch.device) -> PictureDetector:
    """Take a function, an ONNX file, or a `transformers` model by its hub name or folder."""
    if callable(detector):
        from footfall.detectors.function import FunctionDetector

        return FunctionDetector(detector)
    if Path(detector).suffix.lower() == ".onnx":
        from footfall.detectors.exported import OnnxDetector

        return OnnxDetector(Path(detector))
    from footfall.detectors.transformer import Detector

    return Detector(str(detector), device)


def detect_boxes(
    detector: PictureDetector,
    device: torch.device,
    tiles: Sequence[Tile],
    times: np.ndarray,
    progress: Progress,
) -> list[ViewBoxes]:
    """Show the detector each tile at `times`, and return its boxes in its camera's pixels."""
    found: list[dict[int, np.ndarray]] = [{} for _ in tiles]
    with closing(BoxCache(detector.identity)) as cache, Workers(device) as workers:

        def pictures() -> Iterator[tuple[int, int, bytes, np.ndarray]]:
            readers = {tile[:2]: tile.source.read(times, tile.scaled) for tile in tiles}
            for step in range(len(times)):
                scaled = {key: next(reader) for key, reader in readers.items()}
                for number, tile in enumerate(tiles):
                    if (picture := scaled[tile[:2]]) is None:
                        continue
                    if (rows := cache.get(key := cache.key(tile.cut(picture)))) is None:
                        yield step, number, key, tile.cut(picture)
                    else:
                        found[number][step] = rows

        for step, tile, key, rows in workers.map(lambda it: (*it[:3], detector(it[3])), pictures()):
            cache.put(key, rows)
            found[tile][step] = rows
            progress("Finding people", step, len(times))
    progress("Finding people", len(times), len(times))
    return [_as_boxes(tile, times, rows) for tile, rows in zip(tiles, found, strict=True)]


def _as_boxes(tile: Tile, times: np.ndarray, found: dict[int, np.ndarray]) -> ViewBoxes:
    steps, (corner, far) = sorted(found), tile.edges.reshape(2, 2)
    rows = np.concatenate([np.empty((0, 5)), *(found[step] for step in steps)])
    frame = np.repeat(np.arange(len(steps)), [len(found[step]) for step in steps])
    edges = (rows[:, :4] * np.tile(far - corner, 2) + np.tile(corner, 2)) / tile.scale
    return ViewBoxes(times[steps], frame, edges, rows[:, 4])
