"""Faults planted in a simulated scene's pictures are found, timed and corrected."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from testbed import mishaps
from testbed.mishaps import Mishap, blurred, covered, frozen, late, lit, turned, watched

from footfall import FootfallError
from footfall.health.corrections import corrected_scene
from footfall.health.reference import taught_views

PLANTED = {
    "absent": Mishap(1, 8, 15, mishaps.gone),
    "black": Mishap(1, 8, 15, mishaps.black),
    "frozen": frozen(1, 8, 15),
    "covered": Mishap(1, 8, 15, covered(0.6)),
    "blurred": Mishap(1, 8, 15, blurred()),
    "nudged": Mishap(1, 8, 15, turned(0.02, -0.01, 1)),
    "moved": Mishap(1, 8, 15, turned(0.1, 0.1, 50, 1.5)),
}


@pytest.mark.parametrize(
    ("state", "taught"), [*((state, True) for state in PLANTED), ("blurred", False)]
)
def test_a_fault_is_found_from_its_start_to_its_end(scene, views, times, state, taught):
    (fault,) = watched(scene, views if taught else {}, times, PLANTED[state]).faults
    assert (fault.camera, fault.state) == ("camera2", state)
    assert (fault.start, fault.end) == pytest.approx((8, 15), abs=1)


@pytest.mark.parametrize(
    ("change", "state"),
    [(mishaps.static, "covered"), (turned(degrees=10), "nudged"), (turned(zoom=1.1), "nudged")],
)
def test_static_is_no_night_and_a_roll_or_a_zoom_is_undone(scene, views, times, change, state):
    (fault,) = watched(scene, views, times[:40], Mishap(1, 4, change=change)).faults
    assert (fault.state, fault.start) == (state, pytest.approx(4, abs=1))


@pytest.mark.parametrize(
    "light",
    [
        lit(),
        lit(grey=True),
        lit(0.3, noise=6, grey=True),
        lit((1.0, 0.7, 0.4)),
        lit(lambda time: 0.9**time + 0.1, noise=2),
        lit(lambda time: 0.4 if 8 < time < 15 else 1),
    ],
    ids=["unchanged", "grey", "night", "sodium", "dusk", "lamps off"],
)
def test_other_light_is_no_fault_but_calls_for_the_teacher(scene, views, times, light, request):
    evidence = watched(scene, views, times, *(Mishap(n, change=light) for n in range(3)))
    assert evidence.faults == []
    if "lamps off" not in request.node.name:
        assert evidence.to_check(times).mean() == ("unchanged" not in request.node.name)


def test_light_that_was_taught_later_is_familiar_too(scene, views, times):
    night = [Mishap(n, change=lit(0.3, noise=3, grey=True)) for n in range(3)]
    dark = night[2].planted(night[1].planted(night[0].planted(scene)))
    both = taught_views(dark, times, known=views)
    assert not any(watched(own, both, times).to_check(times).any() for own in (scene, dark))


def test_an_empty_still_room_is_not_frozen(scene, views, times):
    pictures = [np.median(list(s.read(times[::4], (512, 320))), 0) for s in scene.sources]
    rooms = [Mishap(n, 6, change=_showing(p.astype(np.uint8))) for n, p in enumerate(pictures)]
    assert watched(scene, views, times, *rooms).faults == []


def _showing(picture):
    return lambda other, time: cv2.resize(picture, other.shape[1::-1])


@pytest.mark.parametrize(("camera", "seconds"), [(1, 1.0), (2, -2.5), (0, 0.75)])
def test_a_clock_that_is_out_is_put_right(scene, times, camera, seconds):
    evidence = watched(scene, {}, times, late(camera, seconds))
    (correction,) = evidence.corrections
    assert (correction.camera, correction.start) == (f"camera{camera + 1}", 0)
    assert correction.shift == pytest.approx(seconds, abs=0.13)


def test_a_corrected_camera_shows_what_it_would_have(scene, views, times):
    nudge, size = Mishap(1, change=turned(-0.03, 0.02, -1.5, 1.01)), (256, 160)
    faulty = nudge.planted(scene)
    corrections = watched(faulty, views, times).corrections
    (remedy,) = corrections
    assert remedy.start == 0
    sound, moved = (next(own.sources[1].read(times[40:], size)) for own in (scene, faulty))
    mended = next(corrected_scene(faulty, corrections).sources[1].read(times[40:], size))
    errors = [np.abs(p - sound.astype(float))[20:-20, 20:-20].mean() for p in (moved, mended)]
    assert errors[1] < errors[0] / 3


def test_swapped_sources_are_refused(scene, views, times):
    first, second, third = scene.sources
    swapped = [replace(first, footage=second.footage), replace(second, footage=first.footage)]
    with pytest.raises(
        FootfallError, match="'camera1' shows the view that was taught as 'camera2'"
    ):
        watched(replace(scene, sources=[*swapped, third]), views, times[:2])


def test_another_site_is_refused(scene, views, times):
    def elsewhere(picture, time):
        return np.ascontiguousarray(picture[::-1, ::-1])

    with pytest.raises(FootfallError, match="another site's model"):
        watched(scene, views, times[:2], *(Mishap(n, change=elsewhere) for n in range(3)))


def test_renamed_cameras_keep_their_views(scene, views, times):
    sources = [replace(source, name=f"new {source.name}") for source in scene.sources]
    (fault,) = watched(
        replace(scene, sources=sources), views, times, Mishap(0, change=turned(0.03))
    ).faults
    assert (fault.camera, fault.state) == ("new camera1", "nudged")


def test_a_reference_is_far_too_small_to_hold_a_picture(views):
    assert max(values.nbytes for values in views.values()) < 16_000
