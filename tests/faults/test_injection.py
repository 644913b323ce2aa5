"""The Runtime's calls fail one after the other, and its host goes on. See host/main.cpp."""

import re
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save
from support.project import BUILD, Project, code_blocks, mln, output_of, run
from support.sanitizers import SANITIZERS, needs_plain_memory

# All that a configuration adds to a load and to a call.
CONFIGURATION = """\
[runtime]
trusted_keys = ["release.pub"]
scheduler = "throughput"
memory = "1GiB"
profile.output = "captures/{capture}.ireeprof"

[backend.npu]
gain = 1.0
"""
INTERFACES = ["c++", "c"]
SETUPS = ["plain", "trusted"]
MODES = ["once", "lasting", "fatal"]
# A sanitizer makes each run several times slower.
STRIDE = 5 if SANITIZERS else 1


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults") / "app"
    project = Project(shutil.copytree(Path(__file__).parent / "app", folder))
    project.write("src/npu.cpp", code_blocks("drivers.md", "cpp")[0])
    weight = np.array([[1, 2], [3, 4]], np.float32)
    project.write("model.safetensors", save({"net.linear.weight": weight}))
    return project


@pytest.fixture(scope="module")
def folders(project):
    """The host's working directory, for each of SETUPS."""
    root = project.folder.parent
    artifact = project.build().read_bytes()
    Project(root / "plain", {"app.mln": artifact})
    files = {"app.mln": artifact, "unsigned.mln": artifact, "myelin.toml": CONFIGURATION}
    trusted = Project(root / "trusted", files).folder
    output_of(mln("keygen", "release", cwd=trusted))
    output_of(mln("sign", "app.mln", "--key", "release.key", cwd=trusted))
    return {setup: root / setup for setup in SETUPS}


@pytest.fixture(scope="module")
def on_vulkan(project, tmp_path_factory):
    project.replace("synps.toml", '"local,npu"', '"local,npu,vulkan"')
    files = {"app.mln": project.build().read_bytes(), "myelin.toml": "[backend.vulkan]"}
    return Project(tmp_path_factory.mktemp("vulkan"), files).folder


def failed_steps(folder, interface, kind, mode, first=0, stride=1):
    """The steps that some fault has made fail, given that every run ended as it should."""
    host = BUILD / "tests/fault_host"
    result = run(host, interface, kind, mode, first, stride, cwd=folder, timeout=3600)
    lines = result.stdout.decode().splitlines()
    assert (result.returncode, result.stderr) == (0, ""), f"at call {lines[-1:]}"
    assert all(re.fullmatch(r"\d+ [a-z-]+", line) for line in lines), "something was printed"
    assert len(lines) > 1, "no call was made to fail"
    return {line.split()[1] for line in lines} - {"-", "end"}


@pytest.mark.parametrize(("first", "case"), list(enumerate(product(SETUPS, INTERFACES, MODES))))
def test_some_allocations_fail(folders, first, case):
    """Each case starts at another one."""
    setup, interface, mode = case
    failed = failed_steps(folders[setup], interface, "memory", mode, first * 3, stride=37)
    assert failed >= {"load", "stream", "restore-file"}


@pytest.mark.full
@pytest.mark.parametrize(("setup", "interface", "mode"), list(product(SETUPS, INTERFACES, MODES)))
def test_each_allocation_fails(folders, setup, interface, mode):
    failed = failed_steps(folders[setup], interface, "memory", mode, stride=STRIDE)
    assert failed >= {"load", "stream", "graph", "primitive-raises", "restore", "restore-file"}


@pytest.mark.full
@pytest.mark.parametrize("mode", MODES)
def test_allocations_fail_on_a_gpu(on_vulkan, mode):
    failed = failed_steps(on_vulkan, "c++", "memory", mode, MODES.index(mode), stride=29 * STRIDE)
    assert failed >= {"load"}


@pytest.mark.parametrize(
    ("interface", "mode"),
    [
        pytest.param(*case, marks=[] if case == ("c", "once") else pytest.mark.full)
        for case in product(INTERFACES, MODES)
    ],
)
@pytest.mark.parametrize("setup", SETUPS)
def test_each_system_call_fails(folders, setup, interface, mode):
    failed = failed_steps(folders[setup], interface, "system", mode)
    assert failed >= {"runtime", "load", "deadline", "save-file", "restore-file"}


def test_an_interrupted_or_short_transfer_is_no_failure(folders):
    assert failed_steps(folders["trusted"], "c++", "interruption", "once") == set()


@pytest.mark.skipif(bool(SANITIZERS), reason="the check of an object's type needs a descriptor")
def test_descriptors_run_out(folders):
    failed = failed_steps(folders["trusted"], "c++", "descriptors", "lasting")
    assert failed >= {"runtime", "load", "save-file", "restore-file"}


@needs_plain_memory
@pytest.mark.parametrize("stride", [5, pytest.param(1, marks=pytest.mark.full)])
def test_address_space_runs_out(folders, stride):
    failed = failed_steps(folders["trusted"], "c++", "address-space", "lasting", stride=stride)
    assert failed >= {"load", "stream", "restore-file"}
