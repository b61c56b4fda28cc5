import numpy as np
import pytest
import shapely

from footfall.errors import FootfallError
from footfall.scene import load_scene
from footfall.scene.coverage import position_covariance


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))
    return path


def test_without_area_and_fps_they_come_from_the_cameras(copied_site):
    edit(edit(copied_site, "fps =", "# fps ="), "area =", "# area =")
    scene = load_scene(copied_site)
    np.testing.assert_allclose(scene.timeline.time, np.arange(180) / 8)
    assert scene.area.contains(shapely.box(0.5, 0.5, 5.5, 4.5))
    assert scene.area.area < 600


def test_start_and_offset_move_a_cameras_clock(copied_site):
    edit(copied_site, '"camera1"', '"camera1"\nstart = 2027-01-04T09:00:00+01:00')
    edit(copied_site, '"camera2"', '"camera2"\nstart = 2027-01-04T08:00:02Z\noffset = 0.5')
    scene = load_scene(copied_site)
    assert [source.times[0] for source in scene.sources] == [0, 2.5, 0]
    assert scene.timeline.frame[-1] == 199


def test_footage_of_another_size_scales_the_calibration(site, copied_site):
    edit(copied_site, '"camera1"', '"camera1"\nsize = [512, 640]')
    own, scaled = (
        load_scene(s).sources[0].camera.project(np.ones(2))[0] for s in (site, copied_site)
    )
    np.testing.assert_allclose(scaled + 0.5, (own + 0.5) / (2, 4))


def test_ignored_pixels_see_nothing(copied_site):
    edit(
        copied_site,
        '"camera1"',
        '"camera1"\nignore = [[[100, 0], [156, 0], [156, 160], [100, 160]]]',
    )
    assert [source.sees(np.array([3, 2.5])) for source in load_scene(copied_site).sources] == [
        0,
        1,
        1,
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("fps = 8", "fps = = 8", r"scene.toml: not valid TOML.*line 3"),
        ("fps = 8", "fps = 0", "scene.toml: line 3: fps: .*greater than 0"),
        ("fps = 8", "fps = nan", "scene.toml: line 3: fps: .*finite"),
        ("labels =", "lables =", "unknown key 'lables'; did you mean 'labels'"),
        ("version = 1", "version = 2", "version 2 scene"),
        ("[6, 0], [6, 5]", "[6, 5], [6, 0]", "area: the polygon crosses itself"),
        ("[6, 0], [6, 5], [0, 5]", "[600, 0], [600, 500], [0, 500]", "is it in metres"),
        (
            "[[0, 0], [6, 0], [6, 5], [0, 5]]",
            "[[50, 50], [56, 50], [56, 55]]",
            "'camera1' cannot see",
        ),
        ('"camera2"', '"camera2"\nunits = "mm"', "scene.toml: camera 'camera2' .*units"),
        ('"camera2"', '"camera1"', "two cameras are named 'camera1'"),
        ('name = "camera2"', "", "camera 2 name: is missing"),
        ("camera2.mp4", "gone.mp4", "gone.mp4: No such file"),
        ("videos/camera2.mp4", "labels.csv", "labels.csv: not a readable video"),
        ("videos/camera2.mp4", "calibration", "calibration: holds no numbered images"),
        ("camera2.json", "gone.json", "gone.json: No such file"),
        ("calibration/camera2.json", "labels.csv", "labels.csv: holds no calibration"),
        ('"calibration/camera2.json"', "{ K = [1, 2] }", "camera 'camera2': K has 2 numbers"),
        ('"calibration/camera2.json"', "{ focal = 1 }", "unknown key 'focal'"),
    ],
)
def test_a_bad_scene_gets_one_line_with_file_and_cause(copied_site, old, new, message):
    with pytest.raises(FootfallError, match=message) as error:
        load_scene(edit(copied_site, old, new))
    assert "\n" not in str(error.value)


def test_a_position_is_vaguer_for_each_view_that_is_blocked(site):
    visibility = np.array([[1, 1, 1], [1, 1, 0], [1, 0, 0], [0, 0, 0]])
    covariance = position_covariance(
        load_scene(site).sources, np.tile([3, 2.5], (4, 1)), visibility
    )
    assert (np.diff(np.linalg.eigvalsh(covariance)[:, 1]) > 0).all()


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ('name = "b"\nsorce = "b.mp4"', "line 8: camera 2: unknown key 'sorce'; did you mean"),
        ('name = "b"\nsource = "b.mp4"\noffset = nan', "line 9: camera 2 offset: .*finite"),
        ('source = "b.mp4"\n[[zone]]\nname = "c"', "line 6: camera 2 name: is missing"),
    ],
)
def test_a_mistake_is_reported_with_its_line(tmp_path, last, message):
    start = 'fps = 7\n[[camera]]\nname = "a"\nsource = "a.mp4"\noffset = 1\n[[camera]]\n'
    (tmp_path / "scene.toml").write_text(start + last)
    with pytest.raises(FootfallError, match=message):
        load_scene(tmp_path / "scene.toml")
