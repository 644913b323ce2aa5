import os
import sys
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the tests marked `full`")


def pytest_configure():
    # Only after `register_assert_rewrite`, as in the fixtures below.
    from support.hosts import LIBRARY
    from support.project import BUILD
    from support.sanitizers import python_environment

    os.environ.update(PLEX_BUILD_DIR=str(BUILD), MLN_RUNTIME_LIBRARY=str(LIBRARY))
    wanted = python_environment()
    if not wanted.items() <= os.environ.items():
        os.execve(sys.executable, sys.orig_argv, os.environ | wanted)
    for name in wanted:
        del os.environ[name]  # The programs that the tests start have a sanitizer of their own.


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
def checker_log(tmp_path_factory):
    """The sanitizers' if they are on, since they find leaks in Vulkan's validation layer."""
    from support.sanitizers import SANITIZERS, SanitizerLog
    from support.vulkan import ValidationLog

    log = (SanitizerLog if SANITIZERS else ValidationLog)(tmp_path_factory.mktemp("checker"))
    # Mesa's layer that picks a GPU prints an error if there is no desktop.
    os.environ.update(log.environment, NODEVICE_SELECT="1")
    return log


@pytest.fixture(autouse=True)
def _no_checker_message(checker_log):
    """Also fails the first test that uses a wider fixture which caused one."""
    yield
    if messages := checker_log.take():
        pytest.fail(f"{type(checker_log).__name__}:\n{messages}", pytrace=False)
