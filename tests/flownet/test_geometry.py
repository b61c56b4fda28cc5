"""Augmented pictures, their cameras and the floor must keep agreeing."""

import cv2
import numpy as np
import pytest
import torch
import torchvision

from footfall.flownet.model.encoder import STRIDE, backbone
from footfall.flownet.model.in_torch import TorchOps
from footfall.flownet.model.projection import project
from footfall.flownet.model.views import frame_views
from footfall.flownet.settings import Settings
from footfall.flownet.training.augment import random_crop, random_patch
from footfall.flownet.training.losses import label_map
from footfall.geometry.grid import Grid
from footfall.scene import load_scene
from footfall.scene.coverage import person_pixels, points_within

CPU, SPOT = torch.device("cpu"), np.array([3.2, 2.4])


@pytest.fixture(scope="module")
def view(site):
    return frame_views(load_scene(site), Settings(band_ratio=None))[0].bands[0].view


def dot(view, spot):
    picture = np.zeros((*view.usable.shape, 3), np.uint8)
    centre = np.round(view.camera.project(spot)[0] * 16).astype(int).tolist()
    return cv2.circle(picture, centre, 64, (255, 255, 255), -1, cv2.LINE_AA, 4)


def middle(picture):
    moments = cv2.moments(picture[..., 0])
    return np.array([moments["m10"], moments["m01"]]) / moments["m00"]


@pytest.mark.parametrize("seed", range(6))
def test_a_crop_moves_the_picture_and_the_camera_alike(view, seed):
    read = view.camera.project(SPOT, np.array([0, 1.7]))[0] if seed else None
    crop = random_crop(view, read, np.random.default_rng(seed), varied=True)
    expected, visible = crop.view.project(SPOT, np.array([0, 1.7]))
    assert visible.all()
    np.testing.assert_allclose(middle(crop(dot(view, SPOT))), expected[0], atol=0.3)


def test_bands_share_out_the_floor_and_show_its_people_at_one_size(site):
    scene = load_scene(site)
    framing, floor = frame_views(scene, Settings(band_ratio=1.3))[0], points_within(scene.area, 500)
    floor = floor[framing.view.project(floor, np.array(0))[1]]
    owned = np.array([band.view.project(floor, np.array(0))[1] for band in framing.bands])
    assert len(owned) >= 2
    assert (owned.sum(0) == 1).all()
    for band, own in zip(framing.bands, owned, strict=True):
        assert np.median(person_pixels(band.view.camera, floor[own])) == pytest.approx(64, rel=0.1)
        spot = np.median(floor[own], 0)
        found = middle(band.cut(dot(framing.view, spot)))
        np.testing.assert_allclose(found, band.view.camera.project(spot)[0], atol=0.4)


@pytest.mark.parametrize("seed", range(4))
def test_a_patch_reads_a_person_at_the_cell_of_their_label(view, seed):
    grid = random_patch(
        Grid.covering((0, 0, 6, 5), 0.25), SPOT, 16, np.random.default_rng(seed), 60 * seed
    )
    cell = label_map(SPOT[None], grid, 0).argmax()
    np.testing.assert_allclose(grid.centres().reshape(-1, 2)[cell], SPOT, atol=0.18)
    # Features that hold their own pixel coordinates show where each cell was read.
    shape = np.array(view.usable.shape) // STRIDE
    features = torch.tensor(np.indices(shape)[None, ::-1] * STRIDE, dtype=torch.float32)
    projection, table = project([view], grid, np.array([0.0, 1.0]), True), features.flatten(2).mT
    rows = TorchOps({}, CPU).sample(table, projection.taps, projection.weights)
    read = rows[0, projection.slots.ravel()[cell]].reshape(2, 2)
    expected = view.camera.project(grid.centres().reshape(-1, 2)[cell], np.array([0.0, 1.0]))[0]
    np.testing.assert_allclose(read, expected, atol=1e-3)


@pytest.mark.parametrize("name", ["resnet18", "resnet34"])
@torch.no_grad()
def test_the_encoder_is_a_resnet(name):
    torch.manual_seed(0)
    resnet = torchvision.models.get_model(name)
    resnet(torch.rand(2, 3, 64, 64))  # Moves the batch norms off the identity.
    ops = TorchOps({f"encoder.{key}": v.numpy() for key, v in resnet.state_dict().items()}, CPU)
    pictures = torch.randint(0, 256, (1, 3, 40, 56), dtype=torch.uint8)
    normalise = torchvision.transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
    expected = torch.nn.Sequential(*list(resnet.eval().children())[:6])(normalise(pictures / 255))
    found = backbone(ops, Settings(encoder=name), pictures)
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=1e-3)
