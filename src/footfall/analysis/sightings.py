"""Why a scene gave no tracks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import shapely

from footfall.core.detections import Detections
from footfall.scene import Scene

_LIKELY = 0.5


@dataclass
class Sightings:
    """A tally of the likely detections in a scene, and of those inside its area."""

    scene: Scene
    found: int = 0
    inside: int = 0

    def counted(self, chunks: Iterable[Detections]) -> Iterator[Detections]:
        """Pass the chunks on, and add them to the tally."""
        area = self.scene.reported
        for chunk in chunks:
            xy = chunk.xy[chunk.score > _LIKELY]
            self.found += len(xy)
            self.inside += shapely.intersects_xy(area, *xy.T).sum()
            yield chunk

    def why_no_tracks(self) -> str:
        """Name the last stage at which there was anyone."""
        boxes = sum(len(source.boxes or ()) for source in self.scene.sources)
        if self.inside:
            cause = (
                f"none of {self.inside:,} detections goes on from step to step as a person would"
            )
            return f"{cause}; check the frame rate and the calibration's units"
        if self.found:
            return f"all {self.found:,} detections are outside the area, or on an obstacle"
        if boxes:
            cause = f"none of {boxes:,} boxes makes a likely person on the tracked floor"
            return f"{cause}; footfall check shows whether the calibration and the clocks agree"
        return "nobody was seen; if people are there, footfall check shows what the cameras see"
