import pytest

from footfall.errors import FootfallError
from footfall.formats.labels import read_labels
from footfall.formats.tracks import read_positions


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
        ("1,,0,0", "line 2: id is empty"),
        ("1.5,a,0,0", "frame '1.5' is not a whole number"),
        ("1.000,a,0,0", "ambiguous"),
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
