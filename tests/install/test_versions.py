"""The files that each need a version agree on it."""

import re

import pytest
import tomllib
from support.project import BUILD, ROOT, output_of, run

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
VERSION = PROJECT["project"]["version"]


@pytest.mark.parametrize("command", ["synps", "mln"])
def test_the_commands_have_that_of_the_wheel(command):
    assert output_of(run(BUILD / "bin" / command, "--version")).decode() == f"{command} {VERSION}\n"


def test_so_has_the_python_package():
    assert f'\nversion = "{VERSION}"\n' in (ROOT / "python/pyproject.toml").read_text()


def test_pip_takes_the_iree_and_the_wasmtime_that_the_tests_ran_with():
    wanted = PROJECT["project"]["dependencies"] + PROJECT["build-system"]["requires"]
    exact = {requirement for requirement in wanted if "==" in requirement}
    pins = (ROOT / "requirements/build.in").read_text()
    assert exact == set(re.findall(r"^(?:iree|wasmtime).*", pins, re.MULTILINE))
