import pytest

from footfall.health.reference import taught_views
from footfall.scene import load_scene


@pytest.fixture(scope="session")
def scene(site):
    return load_scene(site)


@pytest.fixture(scope="session")
def times(scene):
    """Four steps a second, for 22.5 seconds."""
    return scene.sources[0].times[::2]


@pytest.fixture(scope="session")
def views(scene, times):
    return taught_views(scene, times)
