"""footfall init."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from math import inf
from pathlib import Path

from footfall.errors import FileError, FootfallError
from footfall.io.files import atomic_write, check_output
from footfall.io.labels import positions_table
from footfall.scene.layouts.layout import Layout
from footfall.scene.layouts.own import own_footage
from footfall.scene.layouts.pets import pets
from footfall.scene.layouts.wildtrack import wildtrack_like
from footfall.video.footage import open_footage


def init(
    sources: Path | str | Sequence[Path | str],
    output: Path | str = "scene.toml",
    *,
    fps: float | None = None,
) -> Path:
    """Write a scene file for videos, folders of images or a published data set; return its path.

    A data set's annotations are written beside it as labels, and with their identities as truth.
    """
    output = Path(output)
    paths = [Path(sources)] if isinstance(sources, Path | str) else list(map(Path, sources))
    layout = find_layout(paths, fps)

    texts, labels = {}, None
    if layout.annotations:
        prefix = "" if output.stem == "scene" else f"{output.stem}-"
        labels = output.with_name(f"{prefix}labels.csv")
        table = positions_table(*layout.annotations)
        texts[labels] = table.drop("id").write_csv(float_precision=3)
        texts[output.with_name(f"{prefix}truth.csv")] = table.write_csv(float_precision=3)
    text = layout.scene_text(output.parent, labels and output.parent.resolve() / labels.name)
    texts = {output: text} | texts
    for path in texts:
        check_output(path)
        if path.exists():
            raise FileError(path, "already exists; remove it, or choose another output")
    with ExitStack() as stack:
        for path, text in texts.items():
            stack.enter_context(atomic_write(path)).write_text(text, encoding="utf-8")
    return output


def find_layout(paths: Sequence[Path], fps: float | None) -> Layout:
    """Return the cameras in some videos or folders, with `fps` if it is given."""
    if not paths:
        raise FootfallError("name the videos, or the folders that hold the footage")
    if fps is not None and not 0 < fps < inf:
        raise FootfallError(f"the frame rate must be above 0, not {fps}")
    for path in paths:
        if not path.exists():
            raise FileError(path, "No such file or directory")
    layout = wildtrack_like(paths[0]) or pets(paths) or own_footage(paths)
    layout = replace(layout, fps=fps or layout.fps)
    for camera in layout.cameras:
        files = camera["source"] if isinstance(camera["source"], list) else [camera["source"]]
        if open_footage(list(map(str, files)), Path()).timestamps is None and not layout.fps:
            raise FileError(files[0], "has no timestamps; give its frame rate with --fps")
    return layout
