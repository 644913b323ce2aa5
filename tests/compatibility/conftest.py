import pytest
from compatibility.release import V1


@pytest.fixture(scope="session")
def v1(tmp_path_factory):
    return V1.unpacked_in(tmp_path_factory.mktemp("released"))
