import pytest
from docs.terminal import Terminal


@pytest.fixture
def terminal(tmp_path):
    return Terminal(tmp_path)
