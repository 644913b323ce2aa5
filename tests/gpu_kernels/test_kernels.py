"""Runs `gpu_kernels_test` more widely than CTest does, and checks the compiled kernels."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.project import BUILD, ROOT, output_of, run

CODE = ROOT / "src/mlrt/kernels/gpu/code"
COMPILED = BUILD / "src/mlrt/kernels/gpu"
EMULATION = ROOT / "tests/gpu_kernels/emulation"
PTXAS = shutil.which("ptxas") or shutil.which("ptxas", path="/usr/local/cuda/bin")


def run_suite(selection, **environment):
    result = run(BUILD / "tests/gpu_kernels_test", f"--gtest_filter={selection}", env=environment)
    report = result.stdout.decode()
    assert result.returncode == 0, report + result.stderr
    if "[  PASSED  ] 0 tests" in report:
        pytest.skip(report.partition("Skipped\n")[2].partition("\n")[0])


@pytest.mark.full
@pytest.mark.parametrize("device", ["vulkan", "cuda"])
def test_kernels_match_the_reference_in_a_wide_sweep(device):
    run_suite(f"*/{device}", PLEX_GPU_SWEEP=8)


@pytest.mark.full
def test_cuda_source_matches_the_reference_on_the_host(tmp_path):
    compiler = ["clang++-19", "-std=c++20", "-O1", "-fPIC"]
    checks = "array-bounds,alignment,integer-divide-by-zero,shift,signed-integer-overflow"

    def compile_kernel(line):
        source, primitive, codec, name = line.split("|")
        flags = [f"-DNAME={name}", f"-DPRIMITIVE_{primitive}", f"-DCODEC_{codec}"]
        flags += [f"-fsanitize={checks}", "-fsanitize-trap=all", "-fno-strict-aliasing"]
        flags += ["-I", EMULATION, "-I", CODE]
        output_of(run(*compiler, *flags, "-c", "-x", "c++", source, "-o", tmp_path / f"{name}.o"))
        return tmp_path / f"{name}.o"

    kernels = (BUILD / "tests/gpu_kernels.txt").read_text().splitlines()
    with ThreadPoolExecutor(2) as pool:
        objects = list(pool.map(compile_kernel, kernels))
    library = tmp_path / "kernels.so"
    launcher = ["-I", ROOT / "tests", "-I", ROOT / "src", EMULATION / "launch.cpp"]
    output_of(run(*compiler, "-shared", *launcher, *objects, "-o", library))
    run_suite("*/emulated", PLEX_EMULATED_KERNELS=library)


def compiled_ptx():
    files = sorted(COMPILED.glob("*.ptx"))
    if not files:
        pytest.skip("built without MLN_ENABLE_CUDA")
    return files


def test_ptx_calls_nothing_and_keeps_to_registers():
    for file in compiled_ptx():
        text = file.read_text()
        assert f".entry {file.stem}(" in text
        assert not re.search(r"\.extern|\.func|\.local", text), file.name


@pytest.mark.full
@pytest.mark.skipif(not PTXAS, reason="needs `ptxas` of the CUDA toolkit")
def test_ptx_assembles_with_no_spill(tmp_path):
    for file in compiled_ptx():
        result = run(PTXAS, "-arch=sm_90", "-v", "--warning-as-error", file, "-o", tmp_path / "out")
        assert result.returncode == 0, result.stderr
        assert " 0 bytes spill stores" in result.stderr, result.stderr
        # Four workgroups then fit in a multiprocessor.
        assert int(re.search(r"Used (\d+) registers", result.stderr)[1]) <= 128, result.stderr
