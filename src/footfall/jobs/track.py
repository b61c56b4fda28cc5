"""footfall track, on recorded footage."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple, TextIO

from footfall.analysis.results import scene_recording
from footfall.analysis.sightings import Sightings
from footfall.compute.extras import require_extra, require_runtime, require_vision
from footfall.core.body import HEIGHT
from footfall.core.config import TrackerConfig
from footfall.core.detections import Detections
from footfall.core.progress import Progress, silent
from footfall.core.timeline import DEFAULT_RATE, NETWORK_RATE, check_rate
from footfall.core.tracks import Tracks
from footfall.detectors import DEFAULT_DETECTOR, AnyDetector
from footfall.errors import FootfallError
from footfall.health.outcome import Outcome
from footfall.health.verdict import Evidence, Reason
from footfall.io.files import atomic_write, check_output
from footfall.io.health import FAULTS, SUMMARY, write_health
from footfall.io.memory_map import memory_mapped
from footfall.io.recording import write_recording
from footfall.io.scene_file import read_scene_file
from footfall.io.tracks import tracks_csv
from footfall.jobs.calibrate_from_people import Surveyor
from footfall.jobs.set_up import set_up
from footfall.jobs.train import train_once
from footfall.linking import KSP, Linker, Pipeline, Term, choose_linker
from footfall.linking.ground.pace import warn_of_long_strides
from footfall.linking.online import link_in_windows
from footfall.runtime.boxes import fuse_boxes
from footfall.runtime.inference import InferenceRun, InferenceSpec, load_model
from footfall.runtime.journal import open_journal
from footfall.runtime.upkeep import Upkeep
from footfall.scene import load_scene
from footfall.viz.page import render_report

logger = logging.getLogger(__name__)
_MOST_WORKERS = 256


class _Attempt(NamedTuple):
    """One pass over the footage. The table has the rows of the last."""

    tracks: Tracks
    outcome: Outcome
    seen: Sightings


def track(
    scene: Path | str | Sequence[Path | str],
    output: Path | str,
    *,
    model: Path | str | None = None,
    train: bool = True,
    relearn: bool = True,
    frames: slice | None = None,
    sources: Mapping[str, Path | str] | None = None,
    linker: str | Linker = "stitch",
    overlap: float | None = None,
    smoothness: float | None = None,
    terms: Sequence[Term] = (),
    config: TrackerConfig = TrackerConfig(),
    fill: bool = True,
    smooth: bool = True,
    footage: bool = False,
    rate: float | None = None,
    detector: AnyDetector = DEFAULT_DETECTOR,
    seed: int = 0,
    fps: float | None = None,
    height: float = HEIGHT,
    camera_height: tuple[str, float] | None = None,
    length: tuple[str, float, float, float, float, float] | None = None,
    device: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Tracks:
    """Track a scene's footage, and write tracks.csv and report.html into the folder `output`.

    Beside them, summary.json and health.csv say how far to trust them, as `recording.health` does.
    In place of a `scene`, give videos or folders, and `fps` if their timestamps are wrong. Cameras
    with no calibration are calibrated as by `calibrate_from_people`, with its `height`,
    `camera_height` and `length`, into `output`/scene.toml. Those that share no people with the
    rest are tracked in `output`/floor-2 and so on; the first floor's tracks are returned.
    With no `model`, the cameras' boxes are fused if all have some. Otherwise a model is first
    trained on the whole scene, with `detector` and `seed`, and kept in `output`. Without `train`,
    the detector runs at every step instead, and its boxes are fused.
    Footage that is unlike what the model was taught is checked against `detector`. If the two
    disagree, a new model is taught and kept in `output`. Without `relearn`, neither is done.
    `rate` is the most steps a second: by default 8 for boxes, and a model's own for the network.
    `sources` gives other footage for the cameras that it names. `footage` puts it in the report.
    `overlap` and `smoothness` weigh those pairwise terms, and `terms` are more of them.
    The network runs on a Dask `scheduler` or on some local `workers`, if either is given.
    After an interruption, the same call carries on.
    """
    link = choose_linker(linker, overlap=overlap, smoothness=smoothness, terms=terms)
    output, frames = Path(output), frames or slice(None)
    if rate is not None:
        check_rate(rate)
    if model is not None and not train:
        raise FootfallError("give --model or --no-train, and not both")
    _check_cluster(workers, scheduler)
    inputs = [Path(scene)] if isinstance(scene, Path | str) else list(map(Path, scene))
    scene, *others = set_up(
        inputs, output, Surveyor(height, camera_height, length, detector),
        fps=fps, for_model=bool(model or sources), device=device, progress=progress,
    )  # fmt: skip
    boxed = all(table.boxes for table in read_scene_file(Path(scene)).camera)
    fused = not train or (boxed and model is None and not sources)
    loaded = load_scene(scene, sources=sources, with_boxes=fused and not sources)
    timeline = loaded.during(frames)
    table, page = output / "tracks.csv", output / "report.html"
    results = page, output / SUMMARY, output / FAULTS
    for path in (table, *results):
        check_output(path, [*loaded.files, *([Path(model)] if model else [])])
    if not fused:
        loaded.require_footage()
        (require_runtime if model else require_vision)()
    elif any(source.boxes is None for source in loaded.sources):
        require_vision("transformers")
    pipeline = Pipeline(link, config, loaded.reported, fill, smooth)
    growing = table.with_name(f"{table.name}.partial")

    def linked(chunks: Iterable[Detections], evidence: Evidence) -> _Attempt:
        seen, outcome = Sightings(loaded), Outcome(evidence, timeline)
        with growing.open("w", encoding="utf-8", newline="") as file:
            pieces = link_in_windows(outcome.detections(seen.counted(chunks)), timeline, pipeline)
            tracks = memory_mapped(_written(outcome.tracks(pieces), file, loaded.start), output)
        return _Attempt(tracks, outcome, seen)

    def by_network(rate: float, model: Path) -> _Attempt:
        moved = [(c.name, c.source[0]) for c in loaded.file.camera if c.name in (sources or ())]
        held = config.window.length + 2 * config.window.margin
        order = InferenceSpec(
            loaded.path.absolute(), tuple(moved), (frames.start, frames.stop), rate,
            model.absolute(), device, held if isinstance(link, KSP) else 0,
        )  # fmt: skip
        with InferenceRun(order, loaded).reviewed(journal, scheduler, workers, progress) as found:
            return linked(*found)

    with open_journal(output) as journal:
        if not fused and model is None:
            model = output / "model.safetensors"
            options = {"rate": rate or NETWORK_RATE, "detector": detector, "seed": seed}
            train_once(scene, model, device, progress, **options)
        with atomic_write(table, growing):
            if model is None:
                found, evidence = fuse_boxes(
                    loaded,
                    timeline,
                    rate or DEFAULT_RATE,
                    config.fusion,
                    detector,
                    device,
                    progress,
                )
                attempt = linked([found], evidence)
            else:
                own = rate or load_model(Path(model), [s.name for s in loaded.sources]).rate
                upkeep = Upkeep(
                    timeline.thinned(own), own, sources or {}, output, detector, seed, device,
                    progress,
                )  # fmt: skip
                run = partial(by_network, own)
                attempt = upkeep.tracked(run, Path(model)) if relearn else run(Path(model))
            tracks, outcome, seen = attempt
            recording = scene_recording(loaded, timeline, outcome.lost())
            for path in results:
                path.unlink(missing_ok=True)  # They are of the tracks that these replace.
        if not len(tracks):
            logger.warning("There are no tracks: %s", cause := seen.why_no_tracks())
            outcome.evidence.reasons.append(Reason("doubtful" if seen.found else "good", cause))
        health = outcome.judged(recording)
        tracks = replace(tracks, recording=replace(recording, health=health))
        write_recording(table, tracks.recording)
        write_health(output, health, *outcome.span)
        warn_of_long_strides(tracks)
        text = render_report(loaded, timeline, tracks, footage=footage, progress=progress)
        with atomic_write(page, journal.folder / page.name) as scratch:
            scratch.write_text(text, encoding="utf-8")
    for other in others:
        track(
            other, other.parent, train=train, frames=frames, linker=link, config=config, fill=fill,
            smooth=smooth, footage=footage, rate=rate, detector=detector, seed=seed, device=device,
            relearn=relearn, workers=workers, scheduler=scheduler, progress=progress,
        )  # fmt: skip
    return tracks


def _check_cluster(workers: int | None, scheduler: str | None) -> None:
    if workers is not None and (scheduler is not None or not 1 <= workers <= _MOST_WORKERS):
        raise FootfallError(f"give a scheduler or 1 to {_MOST_WORKERS} workers, and not both")
    if workers or scheduler:
        require_extra("cluster", "distributed", "cryptography")


def _written(pieces: Iterable[Tracks], file: TextIO, start: datetime | None) -> Iterator[Tracks]:
    for number, piece in enumerate(pieces):
        file.write(tracks_csv(piece, start, header=number == 0))
        file.flush()
        yield piece
