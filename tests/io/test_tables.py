import numpy as np
import pytest

from footfall.errors import FootfallError
from footfall.io.detections import read_detections
from footfall.io.labels import read_labels
from footfall.io.points import read_point_pairs
from footfall.io.results import read_results
from footfall.io.table import Table
from footfall.io.table_file import read_table
from footfall.io.tracks import read_positions, truth_of
from footfall.io.view_boxes import read_view_boxes


def saved(tmp_path, text):
    (tmp_path / "table.csv").write_bytes(text.encode())
    return tmp_path / "table.csv"


@pytest.mark.parametrize(
    "text",
    [
        "frame,x,y\n1,0.5,-2\n1,1.25,3\n2,,\n",
        "\ufeffframe,x,y\r\n1,0.5,-2\r\n1,1.25,3\r\n2,,\r\n",
        "Frame;X;Y\n1;0,5;-2\n1;1,25;3\n;;\n2;;\n",
        'frame,x,y\n1,"0,5",-2\n1,"1,25",3\n2\n',
        "Hall, Monday\n\ny\tnote\tframe\tx\n\t\t2\t\n3\ta b\t1.0\t1.25\n-2\t\t1\t0.5\n",
        "# frame  x  y\n  1  0.5  -2 \n  1  1.25  3\n  2\n",
        "frame, x, y\n1, 0.5, -2\n1, 0.5, -2\n1, 1.25, 3\n2, , \n",
    ],
)
def test_labels_as_people_save_them(tmp_path, text):
    labels = read_labels(saved(tmp_path, text))
    assert {frame: xy.tolist() for frame, xy in labels.items()} == {
        1: [[0.5, -2], [1.25, 3]],
        2: [],
    }


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,a,nan,0", "line 2: x 'nan' is not a number"),
        ("1,a,0,0\n\n2,a,0,", "line 4: y is empty"),
        ("#N/A,a,0,0", "frame '#N/A' is not a number"),
        ("1,,0,0\n1,a,0,0", "line 2: id is empty"),
        ("1.5,a,0,0", "frame '1.5' is not a whole number"),
        ("1.000,a,0,0", "ambiguous"),
        ('1,a,"1,234",0', "line 2: x '1,234' is ambiguous"),
        ('1,a,"0,5",0\n2,a,0,1.234', "line 3: y '1.234' is ambiguous"),
        ("1,a,0,5,2,5", "line 2 has more values"),
        ("1,7,0,0\n1,7.0,2,2", "line 3: id '7.0' appears twice in one frame"),
    ],
)
def test_bad_rows_are_named(tmp_path, rows, message):
    with pytest.raises(FootfallError, match=message):
        read_positions(saved(tmp_path, "frame,id,x,y\n" + rows))


def test_a_missing_column_is_named(tmp_path):
    with pytest.raises(FootfallError, match=r"table\.csv: has no column id"):
        read_positions(saved(tmp_path, "frame,x,y\n1,0,0\n"))


CLEAN = """frame,id,left,top,width,height,score,u,v,x,y
1,1,10.5,20,30,40,0.5,7,8.25,1.125,-2
1,2,50,21.5,31,41,0.75,9,10,3.5,4
2,1,12,22,32,42.25,0.25,11,12,5,6.5
"""
SAVINGS = {
    "European": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": lambda text: text.replace(",", "   "),
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "capitals": str.upper,
    "blank rows": lambda text: text.replace("\n", "\n\n,,,\n"),
    "title": lambda text: "Hall 2, Monday\n\n" + text,
    "columns": lambda text: "\n".join(",".join(row.split(",")[::-1]) for row in text.split()),
    "unsorted": lambda text: "\n".join(text.split()[:1] + text.split()[:0:-1]),
    "joined": lambda text: text.replace("\n2,", f"\n{text.split()[0]}\n2,"),
}
READERS = {
    "detections": lambda path: [(d := read_detections(path)).frame, d.box, d.score],
    "a camera's boxes": lambda path: [(d := read_view_boxes(path)).frame, d.box, d.score],
    "labels": lambda path: [np.concatenate(list(read_labels(path).values()))],
    "truth": lambda path: [(t := truth_of(read_table(path))).frame, t.id, t.box],
    "tracks": lambda path: [(t := read_results(path, np.float64)).id, t.xy, t.score],
    "point pairs": read_point_pairs,
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("reader", READERS)
def test_every_reader_takes_every_way_of_saving(tmp_path, reader, saving):
    clean, other = (
        sorted(np.column_stack(READERS[reader](saved(tmp_path, text))).tolist())
        for text in (CLEAN, SAVINGS[saving](CLEAN))
    )
    assert len(clean) == 3
    assert other == clean


@pytest.mark.parametrize(("separator", "mark"), [(";", ","), (";", "."), (", ", ".")])
def test_three_decimals_are_not_thousands(tmp_path, separator, mark):
    text = "frame|x|y\n1|1_250|2_500\n".replace("|", separator).replace("_", mark)
    assert read_labels(saved(tmp_path, text))[1].tolist() == [[1.25, 2.5]]


@pytest.mark.parametrize("number", ["1,203.5", "1.203,5", "1\u00a0203,5"])
def test_thousands_beside_a_decimal_mark(tmp_path, number):
    assert read_labels(saved(tmp_path, f"frame;x;y\n1;{number};2\n"))[1].tolist() == [[1203.5, 2]]


def test_labels_need_a_header(tmp_path):
    with pytest.raises(FootfallError, match="has no header; it needs frame,x,y"):
        read_labels(saved(tmp_path, "1,7,0.5,2\n"))


@pytest.mark.parametrize(
    ("header", "end"), [("", ",1"), ("", ""), ("frame,id,x,y,w,h,conf,class,Visibility\n", ",1")]
)
def test_mot17_truth_keeps_its_flags_and_classes(tmp_path, header, end):
    text = f"{header}1,1,0,0,9,9,1,1{end}\n1,2,0,0,9,9,0,7{end}\n"
    columns = truth_of(read_table(saved(tmp_path, text))).columns
    assert (columns["counted"].tolist(), columns["class"].tolist()) == ([True, False], [1, 7])


def test_too_much_is_refused_before_it_is_read(tmp_path):
    with (path := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(2_100_000_000)
    with pytest.raises(FootfallError, match=r"has 2\.1 GB; the limit is 2 GB"):
        read_table(path)
    with pytest.raises(FootfallError, match="over the limit of 20,000,000"):
        read_table(saved(tmp_path, "1\n" * 20_000_002))
    with pytest.raises(FootfallError, match="over the limit of 20,000,000"):
        Table.in_memory(np.broadcast_to(0.0, (20_000_001, 3)))
