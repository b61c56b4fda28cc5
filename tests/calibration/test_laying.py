"""Laying a site on a floor plan."""

import numpy as np
import pytest

from footfall.calibration.laying import Laying, lay
from footfall.errors import FootfallError
from footfall.io.scene_file import Plan

PLACES = np.array([(1.0, 1), (5, 1), (5, 4)])
NEW = {"size": (1000, 900), "earlier": Plan(image="plan.png")}


def pairs(mirrored=False):
    """The plan has 100 pixels a metre, and the site is turned on it by 30 degrees."""
    spots = (PLACES[:, 0] + 1j * PLACES[:, 1] * (-1 if mirrored else 1)) * np.exp(np.pi / 6 * 1j)
    return np.column_stack([349.5 + 100 * spots.real, 599.5 - 100 * spots.imag, PLACES]).tolist()


@pytest.mark.parametrize("mirrored", [False, True])
def test_two_pairs_place_the_rest_on_a_floor_of_either_hand(mirrored):
    rows = np.array(pairs(mirrored))
    plan, _ = lay(Laying(**NEW, pairs=rows[:2].tolist()), not mirrored)
    left, right, bottom, top = plan.extent
    x, y = plan.frame(PLACES[2])
    pixel = (x - left) / (right - left) * 1000 - 0.5, (y - top) / (bottom - top) * 900 - 0.5
    assert pixel == pytest.approx(rows[2, :2], abs=0.1)
    assert plan.scale == 1


def test_a_length_on_the_plan_sets_the_scale_and_a_click_its_origin():
    measured = {"ends": ((0, 0), (500, 0)), "metres": 5.5, "zero": (349.5, 599.5)}
    plan, misses = lay(Laying(**NEW, pairs=pairs(), **measured), True)
    assert (plan.scale, plan.heading, *plan.origin) == pytest.approx((1.1, 30, 0, 0), abs=1e-3)
    assert misses.max() < 1e-6
    assert lay(Laying(size=NEW["size"], earlier=plan), True)[0] == plan
    with pytest.raises(FootfallError, match="length is in metres"):
        lay(Laying(**NEW, pairs=pairs(), **measured | {"metres": 550}), True)


def test_a_length_alone_places_the_plan_only_of_a_site_with_no_axes_yet():
    laying = Laying(**NEW, ends=((0, 0), (500, 0)), metres=5)
    assert lay(laying, None)[0].extent == (0, 10, 0, 9)
    assert lay(laying, True)[0].extent is None
