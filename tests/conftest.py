import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the tests marked `full`")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--full"):
        return
    config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("full")])
    items[:] = [item for item in items if not item.get_closest_marker("full")]


@pytest.fixture(scope="session")
def oracle_python():
    """The Python that has PyTorch and Transformers."""
    python = Path(__file__).parents[1] / ".venv/oracle/bin/python"
    if not python.exists():
        pytest.skip("needs Transformers, which `./dev test --full` installs")
    return python


@pytest.fixture(scope="session", autouse=True)
def validation_log(tmp_path_factory):
    from support.vulkan import ValidationLog  # Only after `register_assert_rewrite`.

    log = ValidationLog(tmp_path_factory.mktemp("vulkan"))
    os.environ.update(log.environment)
    return log


@pytest.fixture(autouse=True)
def _no_validation_message(validation_log):
    """Also fails the first test that uses a wider fixture which caused one."""
    yield
    if messages := validation_log.take():
        pytest.fail(f"Vulkan's validation layer reported:\n{messages}", pytrace=False)
