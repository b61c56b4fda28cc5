"""Files as other programs write them, and files in the format that their name promises."""

import json
from datetime import datetime, time

import numpy as np
import polars as pl
import pytest
import supervision as sv
from xlsxwriter import Workbook

import footfall
from footfall import FootfallError
from footfall.convert import read_tracks
from footfall.geometry.parameters import build_camera
from footfall.io.calibration import read_calibration
from footfall.io.detections import read_detections
from footfall.io.view_boxes import read_view_boxes
from footfall.simulation.site import mounted

WALKS = [(f, i, 60 + 4 * f + 150 * i, 80 + 20 * i, 40, 110) for f in range(1, 41) for i in (1, 2)]
FRAMES, BOXES = [row[0] for row in WALKS], np.array(WALKS)[:, 2:]


def saved(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text if isinstance(text, str) else json.dumps(text))
    return path


def lines(form, header=""):
    cells = ({"f": f, "i": i, "l": x, "t": y, "r": x + w, "b": y + h} for f, i, x, y, w, h in WALKS)
    return header + "".join(form.format(**row) + "\n" for row in cells)


def corners(box):
    return {"x1": box[0], "y1": box[1], "x2": box[0] + box[2], "y2": box[1] + box[3]}


@pytest.mark.parametrize(
    "text",
    [
        [{"image_id": f, "category_id": 1, "bbox": box, "score": 0.9} for f, _, *box in WALKS],
        [{"image_id": f"door2_{f:04}", "category_id": 0, "bbox": box} for f, _, *box in WALKS],
        {
            "images": [{"id": 900 - f, "file_name": f"cam1/{f:06}.jpg"} for f in range(1, 42)],
            "categories": [{"id": 5, "name": "Person"}, {"id": 1, "name": "bag"}],
            "annotations": [
                *(
                    {"id": 7, "image_id": 900 - f, "category_id": 5, "bbox": b}
                    for f, _, *b in WALKS
                ),
                {"id": 8, "image_id": 899, "category_id": 1, "bbox": [1, 1, 9, 30]},
                {"id": 9, "image_id": 899, "category_id": 5, "bbox": [1, 1, 9, 30], "iscrowd": 1},
            ],
        },
        [
            [{"name": "person", "class": 3, "box": corners(row[2:])} for row in WALKS[n : n + 2]]
            for n in range(0, 80, 2)
        ],
        "\n".join(json.dumps({"frame": f, **corners(box)}) for f, _, *box in WALKS),
        lines(
            "person,0,0.9,\"{{'x1': {l}, 'y1': {t}, 'x2': {r}, 'y2': {b}}}\",{f}",
            "name,class,confidence,box,frame\n",
        ),
        lines("a/{f:03}.png,{l},{t},{r},{b}", "filename,xmin,ymin,xmax,ymax\n"),
        lines("{f},{l},{t},{r},{b},0\n{f},1,1,90,30,2", "frame,x1,y1,x2,y2,cls\n"),
        lines("{f},{l},{t},{r},{b},door\n{f},1,1,9,30,hall", "frame,x1,y1,x2,y2,camera\n"),
        [
            {"frame": f, "height": 480, "detections": [{"xyxy": [*corners(b).values()]}]}
            for f, _, *b in WALKS
        ],
        {f: [{"tlwh": row[2:]} for row in WALKS if row[0] == f] for f in range(1, 41)},
        [
            {"frame": f, "bbox": dict(zip(("left", "top", "w", "h"), b, strict=True))}
            for f, _, *b in WALKS
        ],
        lines('{f},"[{l}, {t}, {r}, {b}]"', "frame,bbox\n"),
        lines("{f},{l},tensor({t}.),{r},{b}", "frame,box.x1,box.y1,box.x2,box.y2\n"),
        lines("a-{f}_jpg.rf.7e1b.jpg,{l},{t},{r},{b}", "image,x1,y1,x2,y2\n-,px,px,px,px\n"),
        lines("{f},-1,{l},{t},40,110,0.9,0,-1,-1\n{f},-1,5,300,90,30,0.9,2,-1,-1"),
    ],
    ids=[
        *("COCO", "named", "data set", "to_json", "lines", "to_csv", "files", "YOLO", "cameras"),
        *("nested", "keyed", "box of keys", "box as a list", "normalised", "units", "BoxMOT"),
    ],
)
def test_the_peoples_boxes_are_found(tmp_path, text):
    found = read_view_boxes(saved(tmp_path / "boxes", text), "door")
    assert found.frame.tolist() == FRAMES
    assert found.box.tolist() == BOXES.tolist()


def test_a_folder_of_ultralytics_tables(tmp_path):
    for frame in range(1, 42):
        rows = (f'person,0,0.9,"{corners(row[2:])}"\n' for row in WALKS if row[0] == frame)
        saved(tmp_path / f"door_{frame}.csv", "name,class,confidence,box\n" + "".join(rows))
    found = read_view_boxes(tmp_path)
    assert (found.frame.tolist(), found.box.tolist()) == (FRAMES, BOXES.tolist())
    assert found.frames[-1] == 41


def test_what_supervisions_sinks_write(tmp_path):
    for sink, name in ((sv.CSVSink, "sink.csv"), (sv.JSONSink, "sink.json")):
        with sink(str(tmp_path / name)) as file:
            for frame in (3, 4):
                xyxy, names = (
                    np.array([[1.0, 2, 11, 42], [5, 5, 9, 9]]),
                    np.array(["person", "bag"]),
                )
                both = sv.Detections(xyxy, None, np.ones(2), np.array([7, 0]))
                both.data["class_name"] = names
                file.append(both, {"frame_index": frame})
        found = read_view_boxes(tmp_path / name)
        assert (found.frame.tolist(), found.box.tolist()) == ([3, 4], [[1, 2, 10, 40]] * 2)


def test_numbered_classes_that_do_not_show_the_people_are_refused(tmp_path):
    heads_first = lines("{f},{l},{t},20,24,0\n{f},{l},{t},40,110,1", "frame,left,top,w,h,class\n")
    with pytest.raises(FootfallError, match="classes 0, 1, and does not say which is people"):
        read_view_boxes(saved(tmp_path / "boxes.csv", heads_first))


@pytest.mark.parametrize("tail", ["", " 0.9", " 0.9 3", " 0.5" * 51 + " 0.9"])
def test_a_folder_of_ultralytics_labels(tmp_path, tail):
    for frame in (1, 2, 3, *range(5, 31)):
        line = f"0 {0.2 + frame / 100:g} 0.5 0.1 0.3{tail}\n"
        last = saved(tmp_path / f"labels/cam2_{frame}.txt", line)
    found = read_detections(tmp_path)
    assert found.box[-1] == pytest.approx([0.45, 0.35, 0.1, 0.3])
    assert (found.score[0], found.counts_pictures) == (0.9 if tail else 1, True)
    assert footfall.link(tmp_path / "labels", fps=10).frame.tolist() == list(range(1, 31))
    with pytest.raises(FootfallError, match="labels of one picture; give the whole folder"):
        read_detections(last)
    saved(tmp_path / "labels/hall_1.txt", line)
    with pytest.raises(FootfallError, match=r"several videos \(cam2, hall\)"):
        read_detections(tmp_path)


@pytest.mark.parametrize(
    "form",
    [
        "{f},{l},{t},{r},{b},0.9,0",
        "{f},{l},{t},{r},{b},90,0",
        "{f},{l},{t},40,110,0.9,0",
        "{f},0,{l},{t},{r},{b},0.9",
        "{f},{l},{t},{r},{b},{i},0.9,0",
    ],
)
def test_other_orders_with_no_header_are_not_taken_for_motchallenge(tmp_path, form):
    with pytest.raises(FootfallError, match="add a header that names its columns"):
        read_detections(saved(tmp_path / "det.csv", lines(form)))


@pytest.mark.parametrize("share", [0, 0.5])
def test_the_pictures_edges_show_whether_x_and_y_are_centres(tmp_path, caplog, share):
    low = np.column_stack([np.arange(-35, 630, 3), np.full(222, 200)])
    low, high = low.clip(0), np.minimum(np.add(low, (40, 110)), 640)
    rows = np.column_stack([np.arange(222), low + share * (high - low), high - low])
    np.savetxt(path := tmp_path / "a.csv", rows, "%g", ",", header="frame,x,y,w,h", comments="")
    assert read_detections(path).box[:, :2].tolist() == low.tolist()
    assert ("centres" in caplog.text) == bool(share)


@pytest.mark.parametrize(
    ("header", "unit", "gap"),
    [("id frame x/m y/m z/m", 1, "\t"), ("ID FR x/cm y/cm z/cm", 100, " ")],
)
def test_petrack_states_its_rate_and_units(tmp_path, header, unit, gap):
    rows = [gap.join(map(str, (1, f, unit * f / 20, unit * 2, unit))) for f in range(10, 30)]
    text = "\n".join(["# PeTrack project: a.pet", "# framerate: 25 fps", f"# {header}", *rows])
    tracks = read_tracks(saved(tmp_path / "walks.txt", text))
    assert [tracks.time[0], *tracks.xy[0], *tracks.velocity[0]] == pytest.approx(
        [0.4, 0.5, 2, 1.25, 0]
    )


@pytest.mark.parametrize("day", [datetime(2026, 3, 2), None])
def test_a_workbook_with_a_title_and_a_sheet_of_notes(tmp_path, day):
    with Workbook(path := tmp_path / "det.xlsx", {"default_date_format": "hh:mm:ss.0"}) as book:
        book.add_worksheet("Notes").write(0, 0, "Measured on Monday")
        sheet = book.add_worksheet()
        sheet.write(1, 1, "Hall 2")
        sheet.write_row(3, 1, ["Time", "X (cm)", "Y (cm)"])
        for n in range(3):
            stamp = time(14, 7, 0, n * 100_000)
            sheet.write_row(
                4 + n, 1, [datetime.combine(day, stamp) if day else stamp, 1.234 + n, 2]
            )
    found = read_detections(path)
    assert found.xy[:, 0] == pytest.approx([0.01234, 0.02234, 0.03234])
    assert found.times == pytest.approx([0, 0.1, 0.2])
    assert found.start == (day or datetime(1900, 1, 1)).replace(hour=14, minute=7)
    with pytest.raises(FootfallError, match="not a workbook"):
        read_detections(saved(path, "frame,x,y\n"))


@pytest.mark.parametrize(
    ("suffix", "opening"),
    [("xlsx", b"PK"), ("parquet", b"PAR1"), ("json", b"[{"), ("jsonl", b"{"), ("tsv", b"1\t1\t")],
)
def test_an_output_has_the_format_of_its_name(tmp_path, suffix, opening):
    linked = footfall.link(np.delete(WALKS, 1, 1), path := tmp_path / f"tracks.{suffix}", fps=10)
    assert path.read_bytes().startswith(opening)
    assert read_tracks(path, fps=10).box == pytest.approx(linked.box, abs=1e-3)
    with pytest.raises(FootfallError, match=r"cannot be written as \.xml; end its name in"):
        footfall.link(np.delete(WALKS, 1, 1), tmp_path / "tracks.xml", fps=10)


def test_text_in_a_workbook_stays_text(tmp_path):
    rows = {"frame": range(30), "x": np.arange(30) / 10, "y": [0] * 30, "note": ["=1+1"] * 30}
    footfall.link(rows, tmp_path / "tracks.xlsx", fps=10)
    assert pl.read_excel(tmp_path / "tracks.xlsx")["note"][0] == "=1+1"


@pytest.mark.parametrize("scale", [1, -250])
@pytest.mark.parametrize("form", ["text", "JSON", "DeepStream"])
def test_a_projection_matrix_gives_its_camera(tmp_path, form, scale):
    true = build_camera(mounted(np.array([-2, 1, 4]), np.array([3, 2, 0]), (640, 480)), (640, 480))
    matrix = scale * true.intrinsics @ true.pose
    text = "\n".join(" ".join(map(str, row)) for row in matrix)
    if form == "JSON":
        text = json.dumps({"projection_matrix": matrix.tolist()})
    elif form == "DeepStream":
        centred = np.array([[1, 0, -320], [0, 1, -240], [0, 0, 1]]) @ matrix / (100, 100, 100, 1)
        text = f"projectionMatrix_3x4: {centred.ravel().tolist()}\nmodelInfo:\n  height: 205\n"
    camera = build_camera(read_calibration(saved(tmp_path / "P.txt", text)), (640, 480))
    assert camera.position == pytest.approx([-2, 1, 4], abs=1e-3)
    assert camera.intrinsics == pytest.approx(true.intrinsics, abs=0.01)
    assert camera.pose == pytest.approx(true.pose, abs=1e-3)


def test_link_refuses_several_cameras(tmp_path):
    text = lines("{f},{l},{t},{r},{b},{i}", "frame,x1,y1,x2,y2,camera\n")
    with pytest.raises(FootfallError, match=r"boxes of 2 cameras \(1, 2\)"):
        footfall.link(saved(tmp_path / "det.csv", text), fps=10)
    parts = mounted(np.array([-2, 1, 4]), np.array([3, 2, 0]), (640, 480))
    files = [saved(tmp_path / name, parts) for name in ("a.json", "b.json")]
    with pytest.raises(FootfallError, match=r"b\.json: gives t a second time"):
        footfall.link(np.delete(WALKS, 1, 1), fps=10, calibration=files)


def test_truth_with_labels_of_its_own(tmp_path):
    tracks = saved(tmp_path / "tracks.txt", lines("{f},{i},{l},{t},40,110,1,-1,-1,-1"))
    truth = saved(tmp_path / "gt.txt", lines("{f},{i},{l},{t},40,110,1,2,1.0"))
    assert footfall.evaluate(tracks, truth).mota == 100
    saved(truth, lines("{f},{i},{l},{t},40,110,1,{i},1.0"))
    with pytest.raises(FootfallError, match="counts the labels 1, 2 in column 8"):
        footfall.evaluate(tracks, truth)
    assert footfall.evaluate(tracks, truth, classes=[1, 2]).mota == 100
    saved(tmp_path / "labels.txt", "trolley\nperson\n")
    scores = footfall.evaluate(tracks, truth)
    assert (scores.people, scores.recall, scores.false) == (1, 100, 40)


def test_truth_with_no_frame_in_common_is_refused(tmp_path):
    tracks = saved(tmp_path / "tracks.txt", lines("{f},{i},{l},{t},40,110,1,-1,-1,-1"))
    truth = saved(tmp_path / "gt.txt", lines("70{f:02},{i},{l},{t},40,110,1,-1,-1,-1"))
    with pytest.raises(FootfallError, match="7001 to 7040, include none of the tracks', 1 to 40"):
        footfall.evaluate(tracks, truth)
