"""The kernels' own tests for aarch64, from the preset `aarch64-test`, under qemu-user."""

import re
import shutil

import pytest
from support.project import ROOT, output_of, run
from support.sanitizers import needs_plain_build

PROGRAM = ROOT / "build-aarch64-test/tests/kernels_test"
pytestmark = [
    pytest.mark.full,
    needs_plain_build,
    pytest.mark.skipif(
        not PROGRAM.exists() or not shutil.which("qemu-aarch64"),
        reason="needs qemu-user, and the program that `./dev test --full` builds for aarch64",
    ),
]


def outcomes(cpu, selection):
    """Runs tests on an emulated CPU. Gives each instruction set's `OK` or `SKIPPED`."""
    emulator = ["qemu-aarch64", "-cpu", cpu, "-L", "/usr/aarch64-linux-gnu"]
    report = output_of(run(*emulator, PROGRAM, f"--gtest_filter={selection}")).decode()
    return {(name, word) for word, name in re.findall(r"\[ +(OK|SKIPPED) \] \S+/(\w+)", report)}


def test_every_kernel_is_right_with_the_dot_product_extension():
    assert outcomes("neoverse-n1", "-*/reference:*/neon") == {("neon_dotprod", "OK")}


def test_a_cpu_without_the_extension_runs_the_other_sets():
    assert outcomes("cortex-a53", "Instr*:Rows.*:*Exact*:*NaN*") == {
        ("reference", "OK"),
        ("neon", "OK"),
        ("neon_dotprod", "SKIPPED"),
    }
