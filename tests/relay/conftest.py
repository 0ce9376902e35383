import pytest

from tests.support.desk import Desk


@pytest.fixture
def desk():
    with Desk() as relay:
        yield relay
