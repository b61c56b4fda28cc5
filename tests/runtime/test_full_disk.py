"""A limit on the size of files stands for a full disk."""

import resource

import numpy as np
import pytest

import footfall
from footfall.video.writer import write_video


@pytest.mark.parametrize("name", ["t.parquet", "t.csv", "t.json", "t.xlsx", "t.mp4"])
def test_a_full_disk_is_one_line(tmp_path, name):
    rng, tracks, output = np.random.default_rng(0), tmp_path / "tracks.csv", tmp_path / name
    rows = np.column_stack([np.arange(3000), np.ones(3000), rng.random((3000, 2))])
    np.savetxt(tracks, rows, "%g", ",", header="frame,id,x,y", comments="")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(footfall.FootfallError, match=f"{name}: .*File too large"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))
        try:
            if name == "t.mp4":
                write_video(output, rng.integers(0, 255, (40, 64, 64, 3), np.uint8), (64, 64), 8)
            else:
                footfall.export(tracks, output, fps=8)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
