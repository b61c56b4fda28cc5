"""Augmented pictures, their cameras and the floor must keep agreeing."""

import cv2
import numpy as np
import pytest
import torch
import torchvision

from footfall.flownet.model.encoder import STRIDE, Encoder, fold_batch_norms
from footfall.flownet.model.projection import project
from footfall.flownet.model.views import frame_views
from footfall.flownet.settings import PRESETS
from footfall.flownet.training.augment import depth_map, random_augmentation, random_patch
from footfall.flownet.training.losses import label_map
from footfall.geometry.grid import Grid
from footfall.scene import load_scene

CPU, SPOT = torch.device("cpu"), np.array([3.2, 2.4])


@pytest.fixture(scope="module")
def view(site):
    return frame_views(load_scene(site), PRESETS["fast"])[0].view


@pytest.mark.parametrize("seed", range(4))
def test_an_augmentation_moves_the_picture_and_the_camera_alike(view, seed):
    picture = np.zeros((*view.usable.shape, 3), np.uint8)
    centre = np.round(view.camera.project(SPOT)[0] * 16).astype(int).tolist()
    cv2.circle(picture, centre, 64, (255, 255, 255), -1, cv2.LINE_AA, 4)
    augment = random_augmentation(view, np.random.default_rng(seed), mirrored=seed % 2 == 1)
    moments = cv2.moments(augment(picture)[..., 0])
    found = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    np.testing.assert_allclose(found, augment.view.camera.project(SPOT)[0], atol=0.3)


@pytest.mark.parametrize("seed", range(4))
def test_a_patch_reads_a_person_at_the_cell_of_their_label(view, seed):
    grid = random_patch(
        Grid.covering((0, 0, 6, 5), 0.25), SPOT, 16, np.random.default_rng(seed), seed > 0
    )
    cell = label_map(SPOT[None], grid, 0).argmax()
    np.testing.assert_allclose(grid.centres().reshape(-1, 2)[cell], SPOT, atol=0.18)
    # Features that hold their own pixel coordinates show where each cell was read.
    shape = np.array(view.usable.shape) // STRIDE
    features = torch.tensor(np.indices(shape)[None, ::-1] * STRIDE, dtype=torch.float32)
    projection = project(view, grid, np.array([0.0, 1.0]), CPU)
    read = projection(features)[projection.cells == cell].reshape(2, 2)
    expected = view.camera.project(grid.centres().reshape(-1, 2)[cell], np.array([0.0, 1.0]))[0]
    np.testing.assert_allclose(read, expected, atol=1e-3)


def test_the_nearer_person_hides_the_farther(view):
    camera = -np.linalg.solve(view.camera.pose[:, :3], view.camera.pose[:, 3])
    nearer = SPOT + 0.05 * (camera[:2] - SPOT)
    depth = depth_map(view, np.array([nearer, SPOT]), 1, view.usable.shape)
    x, y = view.camera.project(SPOT, 0.8)[0].astype(int)
    assert depth[y, x] == pytest.approx(np.linalg.norm(camera - (*nearer, 0)), rel=1e-4)
    assert depth[0, 0] == np.inf


@pytest.mark.parametrize("name", ["resnet18", "resnet34"])
@torch.no_grad()
def test_the_encoder_is_a_resnet_before_and_after_folding(name):
    torch.manual_seed(0)
    resnet, encoder = torchvision.models.get_model(name), Encoder(name)
    resnet(torch.rand(2, 3, 64, 64))  # Moves the batch norms off the identity.
    encoder.load_state_dict({key: resnet.state_dict()[key] for key in encoder.state_dict()})
    pictures = torch.randint(0, 256, (1, 3, 40, 56), dtype=torch.uint8)
    normalise = torchvision.transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
    expected = torch.nn.Sequential(*list(resnet.eval().children())[:6])(normalise(pictures / 255))
    torch.testing.assert_close(encoder.eval()(pictures), expected, atol=1e-3, rtol=1e-3)
    fold_batch_norms(encoder)
    torch.testing.assert_close(encoder(pictures), expected, atol=1e-3, rtol=1e-3)
