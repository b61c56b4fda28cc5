"""A scene file keeps its comments, order and line endings when it is changed."""

import tomllib

import pytest

import footfall
from footfall.io.scene_file import read_scene_file
from footfall.io.scene_text import SceneText
from footfall.service.edit.shapes import Shape, shapes_of, write_shapes

MIXED = """\
# The shop.
area = [
  [0, 0],  # by the door
  [6, 0],
  [6, 5],
]

# Upstairs.
[[camera]]
name = "a"  # the first
source = "a.mp4"

[[line]]
name = "door"
points = [[1, 0], [1.0, 4]]  # inward

# Downstairs.
[[camera]]
name = "b"
source = "b.mp4"
[camera.calibration]
H = [
[1, 0, 0],
[0, 1, 0],
[0, 0, 1],
]

[[zone]]
name = "till"
max_wait = 60
polygon = [[1, 1], [2, 1], [2, 2]]

[[line]]
name = "aisle"
points = [[3, 0], [3, 4]]
# The end.
"""
INLINE = """\
camera = [{ name = "a", source = "a.mp4" }, { name = "b", source = "b.mp4" }]
line = [{ name = "door", points = [[1, 0], [1, 4]] }]
"""


def rewritten(path, text, change):
    path.write_bytes(text.encode())
    shapes = shapes_of(file := read_scene_file(path))
    change(shapes)
    write_shapes(document := SceneText.read(path), file, shapes)
    document.write(path)
    return path.read_bytes().decode()


@pytest.mark.parametrize("text", [MIXED, INLINE, "\ufeff" + MIXED.replace("\n", "\r\n")])
def test_with_no_change_every_byte_stays(tmp_path, text):
    assert rewritten(tmp_path / "scene.toml", text, lambda _: None) == text


def test_only_what_has_changed_is_rewritten(tmp_path):
    def change(shapes):
        area, door, _, till = shapes
        area.points[1], door.points[1], till.name = (7.5, 0.0), (2.0, 4.0), 'a "till"'

    wanted = MIXED.replace("[6, 0]", "[7.5, 0]").replace("[1.0, 4]", "[2, 4]")
    wanted = wanted.replace('"till"', r'"a \"till\""')
    assert rewritten(tmp_path / "scene.toml", MIXED, change) == wanted


@pytest.mark.parametrize("text", [MIXED, INLINE, '[camera]\nname = "b"\nsource = "b.mp4"'])
def test_shapes_of_every_kind_come_and_go(tmp_path, text):
    path, corners = tmp_path / "scene.toml", [(0, 0), (3, 0), (3, 3)]
    new = [Shape(kind=kind, points=corners) for kind in ("area", "obstacle")]
    new += [Shape(kind=kind, name="入口\n[x]", points=corners) for kind in ("line", "zone")]
    new += [Shape(kind="ignore", camera="b", points=corners)]

    def change(shapes):
        shapes[:] = new

    changed = rewritten(path, text, change)
    found = [shape.model_copy(update={"key": None}) for shape in shapes_of(read_scene_file(path))]
    assert sorted(found, key=str) == sorted(new, key=str)
    assert all(line in changed for line in text.splitlines() if line.startswith("#"))
    assert tomllib.loads(rewritten(path, changed, list.clear)).keys() <= {"camera", "line"}


def test_a_change_that_would_spoil_the_file_is_not_written(tmp_path):
    (path := tmp_path / "scene.toml").write_text(MIXED)
    text = SceneText.read(path)
    text.camera("b")["name"] = "a"
    with pytest.raises(footfall.FootfallError, match="two cameras"):
        text.write(path)
    assert path.read_text() == MIXED
