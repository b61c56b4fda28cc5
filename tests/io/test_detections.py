import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

import footfall
from footfall.io.detections import read_detections

BOXES = [[10.5, 20, 30, 40], [12, 21, 30, 41]]
WALK = np.array([[n, -1, 100 + 4 * n, 50, 40, 100, 0.9, -1, -1, -1] for n in range(1, 31)])
NAMED = dict(zip(("frame", "left", "top", "width", "height"), WALK.T[[0, 2, 3, 4, 5]], strict=True))
CVML = """<?xml version="1.0"?><dataset><frame number="70"><objectlist>
<object confidence="0.5"><box h="40" w="30" xc="25.5" yc="40"/></object></objectlist></frame>
<frame number="71"><objectlist/></frame><frame number="72"><objectlist>
<object confidence="-2"><box h="41" w="30" xc="27" yc="41.5"/></object></objectlist></frame>
</dataset>"""


def saved(tmp_path, text, name="det.txt"):
    (tmp_path / name).write_bytes(text.encode())
    return tmp_path / name


@pytest.mark.parametrize(
    ("text", "headerless"),
    [
        ("1,-1,10.5,20,30,40,0.5,-1,-1,-1\n3,-1,12,21,30,41,-2,-1,-1,-1\n", True),
        ("\ufeff1;-1;10,5;20;30;40;0,5\r\n\r\n3;-1;12;21;30;41;-2\r\n", True),
        ("Hall, Monday\n 1 7  10.5 20 30 40 .5\n 3 8  12 21 30 41 -2", True),
        ("1.0e+00,-1,1.05e+01,20,30,40,5e-1,\n3.0e+00,-1,12,21,30,41,-2,\n", True),
        ("frame,left,top,width,height,score\n1,10.5,20,30,40,0.5\n2,,,,,\n3,12,21,30,41,-2", False),
        (
            "Conf\tX1\tY1\tX2\tY2\tFrame ID\n0.5\t10.5\t20\t40.5\t60\t1\n-2\t12\t21\t42\t62\t3",
            False,
        ),
        ("frame,cx,cy,w,h,score\n1,25.5,40,30,40,0.5\n3,27,41.5,30,41,-2\n3,1,1,0,9,1\n", False),
        (CVML, False),
    ],
)
def test_boxes_as_programs_and_people_save_them(tmp_path, text, headerless):
    found = read_detections(saved(tmp_path, text))
    assert (found.frame.tolist(), found.box.tolist()) == ([1, 3], BOXES)
    assert (found.score.tolist(), found.counts_pictures, found.columns) == (
        [0.5, -2],
        headerless,
        {},
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,-1,abc,20,30,40,1\n2,-1,1,2,3,4,1\n", "line 1: left 'abc' is not a number"),
        ("1,-1,1,2,3,4,1\n2,-1,1,2,3,4,nan\n", "line 2: score 'nan' is not a number"),
        ("1,-1,1,2,3,4,1\n\n2,-1,1,2\n", "line 3: width is empty"),
        ("1,-1,1,2,-3,4,1\n", "line 1: width '-3.0' gives the box a negative size"),
        ("1,-1,1e30,2,3,4,1\n", "left .* is too large"),
        ("1,10,20,30,40,0.5\n", "6 columns and no header"),
        ("frame,left,top,width\n1,2,3,4\n", "no column height"),
        ("a,b,c,d,e,f,g\n1,2,3,4,5,6,7\n", "no column left"),
        ("x,y\n1,2\n", "no column frame"),
        ("frame,x,y,X\n1,2,3,4\n", "names the column X twice"),
        ("frame,time,x,y\n1,5,0,0\n2,4,0,0\n", "line 3: time '4' is not later"),
        ("frame,x,y\n1,0,0\n2,NaN,NaN\n", "line 3: x 'NaN' is not a number"),
        ("frame,x,y\n1,0,0\n2,0,0\n99999999999,0,0\n", "the limit is 20,000,000 frames"),
        ("frame,x,y\n" + "1,0,0\n" * 5001, "the limit is 5,000"),
        ('frame,x,y,embedding\n1,0,0,"[1, 2]"\n2,0,0,[1]\n', "equally long lists"),
        (CVML.replace('"27"', '"far"'), "line 4: xc 'far' is not a number"),
        (CVML[:-9], "malformed XML"),
        ("Dear all\n", "neither MOTChallenge rows nor a header"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_files_are_named_and_nothing_is_written(tmp_path, text, message):
    with pytest.raises(footfall.FootfallError, match=rf"det\.txt: .*{message}"):
        footfall.link(saved(tmp_path, text), tmp_path / "tracks.txt", fps=10)
    assert [path.name for path in tmp_path.iterdir()] == ["det.txt"]


def test_every_kind_of_input_gives_the_same_tracks(tmp_path):
    pl.DataFrame(NAMED).write_parquet(tmp_path / "det.parquet")
    np.save(tmp_path / "det.npy", WALK)
    files = tmp_path / "det.parquet", tmp_path / "det.npy"
    expected = footfall.link(WALK, fps=10)
    assert len(expected) == 30
    for source in (
        NAMED,
        pl.DataFrame(NAMED),
        pd.DataFrame(NAMED),
        WALK[:, [0, 2, 3, 4, 5]],
        *files,
    ):
        assert footfall.link(source, fps=10).box == pytest.approx(expected.box)
    with pytest.raises(footfall.FootfallError, match="left 'wide' is not a number"):
        footfall.link(pd.DataFrame(NAMED).assign(left="wide"), fps=10)


def test_embeddings_come_from_a_list_from_numbered_columns_or_after_the_tenth(tmp_path):
    for text in (
        'frame,x,y,embedding\n1,0,0,"[1, 2, 3]"\n',
        "frame,x,y,feat_0,feat_1,feat_2\n1,0,0,1,2,3\n",
        "1,-1,1,1,1,1,1,-1,-1,-1,1,2,3\n",
    ):
        found = read_detections(saved(tmp_path, text))
        assert (found.vectors.tolist(), found.columns) == ([[1, 2, 3]], {})


@pytest.mark.parametrize(
    "clock",
    ["{:.1f}", "2027-01-04T09:00:{:04.1f}+01:00", "2027-01-04 09:00:{:04.1f}", "09:00:{:04.1f}"],
)
def test_a_time_column_gives_the_rate(tmp_path, clock):
    text = "time,x,y\n" + "".join(f"{clock.format(n / 5)},{n / 4},0\n" for n in range(30))
    tracks = footfall.link(saved(tmp_path, text), tmp_path / "tracks.csv")
    assert np.median(tracks.velocity, 0) == pytest.approx([1.25, 0], abs=0.02)
    assert pl.read_csv(tmp_path / "tracks.csv")["time"][-1] == 5.8


def test_a_time_column_in_milliseconds_is_refused(tmp_path):
    with pytest.raises(footfall.FootfallError, match="steps by 40; give it in seconds"):
        footfall.link(saved(tmp_path, "time,x,y\n1000,0,0\n1040,0,0\n"))


def test_carried_columns_keep_their_text(tmp_path):
    rows = "".join(f"{n},{4 * n},5,40,100,=1+1,007,-0.12345\n" for n in range(30))
    source = saved(tmp_path, "frame,left,top,width,height,note,code,z\n" + rows)
    for name in ("tracks.csv", "tracks.parquet", "tracks.txt"):
        footfall.link(source, tmp_path / name, fps=10)
    header, first = (tmp_path / "tracks.csv").read_text().split("\n")[:2]
    assert header.endswith(",z,note,code,input_z")
    assert first.endswith(",'=1+1,007,-0.12345")
    assert pl.read_parquet(tmp_path / "tracks.parquet").row(0)[-3:] == ("=1+1", "007", -0.12345)
    assert np.loadtxt(tmp_path / "tracks.txt", delimiter=",").shape == (30, 10)


def test_a_quoted_cell_keeps_its_line_break(tmp_path):
    found = read_detections(saved(tmp_path, 'frame,x,y,note\n1,0,0,"a,\nb"\n'))
    assert found.columns["note"].tolist() == ["a,\nb"]


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("", ""),
        ("\n", ""),
        ("<dataset/>", ""),
        ("frame,x,y\n", "frame,time,id,x,y,vx,vy,score,observed\n"),
    ],
)
def test_an_empty_file_gives_an_empty_result(tmp_path, text, written):
    assert not len(footfall.link(saved(tmp_path, text), tmp_path / "tracks.txt"))
    assert (tmp_path / "tracks.txt").read_text() == written


def test_the_command_on_a_sequence_folder(tmp_path):
    (tmp_path / "det").mkdir()
    np.savetxt(tmp_path / "det/det.txt", WALK, "%g", ",")
    with pytest.raises(footfall.FootfallError, match="no frame rate; give --fps"):
        footfall.link(tmp_path)
    saved(tmp_path, "[Sequence]\nframeRate=20\n", "seqinfo.ini")
    assert footfall.link(tmp_path / "det/det.txt").time[-1] == 1.5
    for name in ("det/det.txt", "seqinfo.ini"):
        with pytest.raises(footfall.FootfallError, match="is an input"):
            footfall.link(tmp_path, tmp_path / name)

    command = [sys.executable, "-X", "importtime", "-m", "footfall", "link", ".", "-o", "out.txt"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "tracks: 1" in result.stdout
    assert not any(f" {heavy}\n" in result.stderr for heavy in ("torch", "cv2", "av", "pydantic"))
    written = np.loadtxt(tmp_path / "out.txt", delimiter=",")
    assert written[:, 1:] == pytest.approx(np.column_stack([np.ones(30), WALK[:, 2:]]), abs=1)
