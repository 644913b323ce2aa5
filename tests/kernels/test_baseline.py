"""Code that is compiled for AVX must never run on a CPU that lacks it."""

import platform
import shutil

import pytest
from support.project import BUILD, output_of, run
from support.sanitizers import needs_plain_build

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 build")


@pytest.mark.parametrize("folder", ["avx2", "avx512"])
def test_files_of_an_instruction_set_share_no_code_with_others(folder):
    objects = list((BUILD / "src/mlrt/kernels").glob(f"**/{folder}/*.o"))
    assert objects
    listing = output_of(run("nm", "--defined-only", "--demangle", *objects)).decode()
    symbols = [line.split(maxsplit=2) for line in listing.splitlines() if " " in line]
    shared = [name for _, kind, name in symbols if kind in "TW"]
    own = f"M::Kernels::{folder.capitalize()}::"
    assert [name for name in shared if own not in name and "__clang_" not in name] == []
    assert [name for _, _, name in symbols if name.startswith("_GLOBAL__sub_I")] == []


@pytest.mark.full
@pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="needs qemu-user")
@needs_plain_build
def test_reference_kernels_run_on_a_cpu_without_avx():
    selection = "--gtest_filter=*Depend*/reference:Rows.*/reference:Rows.*/avx2:Packing.*:Instr*"
    result = run("qemu-x86_64", "-cpu", "qemu64", BUILD / "tests/kernels_test", selection)
    assert b"this CPU lacks avx2" in output_of(result)
