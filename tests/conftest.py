import shutil

import pytest
from hypothesis import settings

import footfall
from footfall.flownet.settings import Settings
from footfall.simulation import simulate

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    """Keep the detector's boxes out of the user's cache."""
    monkeypatch.setattr("footfall.detectors.cache.user_cache_path", lambda name: tmp_path / "cache")


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A small simulated scene's file, with labels for frames 0-119 and truth for 120-179."""
    folder = tmp_path_factory.mktemp("site")
    return simulate(folder, frames=180, labelled=120, people=3, floor=(6, 5), size=(256, 160))


@pytest.fixture(scope="session")
def model(site, tmp_path_factory):
    """With fewer pixels than the default, which these large, plain figures do not need.

    All who are labelled wear green, so nearly all who are pasted get other colours.
    """
    path = tmp_path_factory.mktemp("model") / "site.safetensors"
    small = Settings(person_pixels=44, redressing=0.9, step_limits=(400, 400))
    return footfall.train(site, path, preset=small)


@pytest.fixture
def copied_site(site, tmp_path):
    """A copy of the scene for a test to change."""
    return shutil.copytree(site.parent, tmp_path / "site") / site.name
