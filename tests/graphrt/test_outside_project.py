"""examples/mlrt, built as its user would: in a CMake project of its own."""

import shutil

import numpy as np
import pytest
from support.hosts import CXX
from support.project import BUILD, ROOT, output_of, run

X = np.array([3, -1, 4, 2])


@pytest.fixture(params=["build folder", "installation"])
def prefix(request, tmp_path):
    if request.param == "build folder":
        return BUILD
    output_of(run("cmake", "--install", BUILD, "--component", "mlrt", "--prefix", tmp_path / "usr"))
    return (tmp_path / "usr").rename(tmp_path / "moved")


def test_two_primitives_meet_in_a_program_without_myelin(prefix, tmp_path):
    source, build = shutil.copytree(ROOT / "examples/mlrt", tmp_path / "source"), tmp_path / "build"
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_PROGRAM_PATH={ROOT / '.venv/bin'}"]
    env = {"CXX": " ".join(CXX)}
    output_of(run("cmake", "-G", "Ninja", "-S", source, "-B", build, *options, env=env))
    output_of(run("cmake", "--build", build))

    printed = output_of(run(build / "overlap", build / "graph.vmfb"))
    assert [float(line) for line in printed.split()] == list(np.sort(X) + np.cumsum(X * X))

    link = output_of(run("ninja", "-C", build, "-t", "commands", "-s", "overlap")).decode().split()
    libraries = {word.rpartition("/")[2] for word in link if word.endswith((".a", ".so"))}
    ours = {"mlrt_graphrt", "mlrt_driver", "mlrt_core", "asyncrt", "mln_base"}
    assert libraries == {f"lib{name}.a" for name in ours}
