"""Builds that are killed, run out of disk or race, at each point at which they write.

The project has two versions, and each build goes from one to the other.
"""

import os
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save
from support.graph_source import gain_graph
from support.project import BUILD, mln, output_of, run
from support.providers import c_project, returning

TABLES = """
[build.native]
toolchain = "c"
[build.orchestration.extra]
toolchain = "c"
sources = ["extra.c"]
[build.graph]
sources = ["gain.cpp"]
exports = ["gain"]
[models.net]
source = "model"
"""
FILES = {
    "src/answer.c": returning("TEXT", before="#include <text.h>"),
    "extra.c": returning("TEXT", before='#include <text.h>\n__attribute__((export_name("text")))'),
    "gain.cpp": gain_graph("gain"),
}


class Versions:
    def __init__(self, folder):
        self.project = c_project(folder / "app", TABLES, FILES)
        self.artifact = self.project.folder / "build/app.mln"
        self.counter = folder / "counter"
        self.shim = folder / "faults.so"
        source = Path(__file__).with_name("faults.c")
        output_of(run("clang-19", "-shared", "-fPIC", source, "-o", self.shim))
        self.version = 1
        self.bytes = {}
        for _ in range(2):
            self.edit()
            self.bytes[self.version] = self.project.build().read_bytes()
            assert output_of(mln("run", self.artifact)) == b"%d" % self.version

    def edit(self):
        self.version = 1 - self.version
        self.project.write("include/text.h", f'#define TEXT "{self.version}"')
        gain = np.full(4, self.version, np.float32)
        self.project.write("model/model.safetensors", save({"net.g": gain}))

    def start(self, fault=None, at=0, **options):
        """A build, alone in a new process group."""
        self.counter.write_bytes(b"")
        faults = {"LD_PRELOAD": self.shim, "FAULT": fault, "FAULT_COUNTER": self.counter}
        return subprocess.Popen(
            [BUILD / "bin/synps", "build", "--jobs", "1"],
            cwd=self.project.folder,
            env={**os.environ, **(faults | {"FAULT_AT": str(at)} if fault else {})},
            stderr=subprocess.PIPE,
            start_new_session=True,
            **options,
        )

    def check_recovery(self):
        assert self.artifact.read_bytes() in self.bytes.values()
        assert self.project.build().read_bytes() == self.bytes[self.version]
        assert not list(self.project.folder.glob("build/*.partial"))


@pytest.fixture(scope="module")
def versions(tmp_path_factory):
    return Versions(tmp_path_factory.mktemp("versions"))


def interrupt_throughout(versions, fault, stride, prepare=lambda: None):
    """Lets the fault come later and later, until a build ends before it."""
    for at in range(1, 1000, stride):
        versions.edit()
        prepare()
        build = versions.start(fault, at)
        report = build.communicate()[1].decode()
        if versions.counter.stat().st_size < at:
            assert build.returncode == 0, report
            assert at > 20
            return versions.check_recovery()
        if fault == "disk":
            assert build.returncode == 1, report
            assert "error[E" in report
            assert "No space left on device" in report
        else:
            assert build.returncode == -9
        versions.check_recovery()
    pytest.fail("the build never ends")


@pytest.mark.parametrize("stride", [5, pytest.param(1, marks=pytest.mark.full)])
@pytest.mark.parametrize("fault", ["kill", "disk"])
def test_interrupted_build_leaves_a_whole_artifact_and_the_next_is_right(versions, fault, stride):
    interrupt_throughout(versions, fault, stride)


@pytest.mark.full
def test_so_does_one_that_is_killed_while_it_lowers_and_generates_code(versions):
    def forget_the_graph():
        for record in ("lower.step", "graphs/net/*.step"):
            for path in versions.project.folder.glob(f"build/steps/{record}"):
                path.unlink()

    interrupt_throughout(versions, "kill", 19, forget_the_graph)


def test_limit_on_file_sizes_is_a_diagnostic(versions):
    versions.edit()
    limit = len(versions.bytes[0]) - 1
    build = versions.start(
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    )
    assert b"File too large" in build.communicate()[1]
    assert build.returncode == 1
    versions.check_recovery()


def test_build_after_one_whose_children_live_on(versions):
    versions.edit()
    with versions.start() as build:
        build.stderr.readline()
        build.kill()
    versions.check_recovery()


def test_racing_builds_show_only_whole_artifacts(versions):
    versions.edit()
    builds = [versions.start() for _ in range(3)]
    while any(build.poll() is None for build in builds):
        assert versions.artifact.read_bytes() in versions.bytes.values()
    assert [build.communicate() and build.returncode for build in builds] == [0, 0, 0]
    assert versions.artifact.read_bytes() == versions.bytes[versions.version]


def test_reader_of_the_old_artifact_keeps_it(versions):
    with versions.artifact.open("rb") as reader:
        old = versions.bytes[versions.version]
        versions.edit()
        versions.check_recovery()
        assert reader.read() == old
