"""MojoValue with a library from the real Mojo compiler."""

import textwrap

import pytest
from support.project import BUILD, ROOT, code_blocks, output_of, run

MOJO = ROOT / ".venv/mojo/bin/mojo"
SOURCE = ROOT / "tests/mojo/tally.mojo"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    if not MOJO.exists():
        pytest.skip("needs the Mojo compiler, which `./dev test --full` installs")
    folder = tmp_path_factory.mktemp("mojo")
    env = {"MODULAR_TELEMETRY_ENABLED": 0, "MODULAR_CACHE_DIR": folder}
    output_of(
        run(MOJO, "build", "--emit", "shared-lib", SOURCE, "-o", folder / "tally.so", env=env)
    )
    return folder / "tally.so"


@pytest.mark.full
@pytest.mark.parametrize(
    ("last", "event"), [(4, "sum 42, destroyed 0"), (0, "C++ threw"), (-1, "Mojo raised")]
)
def test_a_value_goes_both_ways_and_is_destroyed_once(library, last, event):
    lines = output_of(run(BUILD / "tests/mojo_host", library, 30, 8, last)).decode().splitlines()
    assert lines == ["sum 30, destroyed 0", "sum 38, destroyed 0", event, "destroyed 1"]


def test_the_documented_lines_are_the_tested_ones():
    (mojo,) = code_blocks("core.md", "mojo")
    assert mojo in SOURCE.read_text()
    host = {line.strip() for line in (SOURCE.parent / "host.cpp").read_text().splitlines()}
    assert set(textwrap.dedent(code_blocks("core.md", "cpp")[-1]).splitlines()) <= host
