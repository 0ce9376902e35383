import pytest

from tests.support.opencode1 import Opencode
from tests.support.opencode2 import Opencode2
from tests.support.world import World


@pytest.fixture(scope="session")
def kind(pytestconfig):
    return Opencode2 if pytestconfig.option.opencode == "2" else Opencode


@pytest.fixture(scope="session")
def _shared_world(kind, tmp_path_factory):
    with World(tmp_path_factory.mktemp("world"), kind) as world:
        yield world.start()


@pytest.fixture
def world(_shared_world):
    """Shared between tests, with the user away."""
    _shared_world.home.switch("on")
    return _shared_world


@pytest.fixture
def own_world(kind, tmp_path):
    """For a test that kills or reconfigures things. Not started."""
    with World(tmp_path, kind) as world:
        yield world
