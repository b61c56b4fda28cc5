"""Link your own detector's boxes, and watch the result.

    python examples/own_detections.py VIDEO OUTPUT_FOLDER

The detector here boxes whatever differs from the background. Put yours in `detect`. If it gives
`supervision.Detections`, pass a list of them through `footfall.convert.from_supervision`.
"""

import sys
from pathlib import Path

import cv2

import footfall

video, output = sys.argv[1], Path(sys.argv[2])
background = cv2.createBackgroundSubtractorMOG2(detectShadows=False)


def detect(picture):
    """Return rows of left, top, width, height and score."""
    moving = cv2.medianBlur(background.apply(picture, learningRate=0.02), 5)
    blobs = cv2.connectedComponentsWithStats(moving)[2][1:]
    return [(x, y, w, h, area / (w * h)) for x, y, w, h, area in blobs if area > 60 and h > w]


capture, rows, frame = cv2.VideoCapture(video), [], 0
while (picture := capture.read()[1]) is not None:
    frame += 1
    rows += [(frame, *box) for box in detect(picture)]

fps = capture.get(cv2.CAP_PROP_FPS)
tracks = footfall.link(rows, output / "tracks.txt", fps=fps)
page = output / "report.html"
footfall.write_report(output / "tracks.txt", page, video=video, fps=fps, footage=True)
print(f"{len(rows)} boxes made {len(set(tracks.id))} tracks. Open {page}")
