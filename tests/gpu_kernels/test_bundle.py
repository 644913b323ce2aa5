"""`./dev gpu-bundle` makes an archive that works away from the checkout."""

import re
import sys

import pytest
from support.project import ROOT, mln, output_of, run
from support.sanitizers import needs_plain_build

pytestmark = [pytest.mark.full, needs_plain_build]


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpu bundle")
    archive = folder / "bundle.tar.gz"
    options = ["--size", "tiny", "--output", archive]
    output_of(run(sys.executable, "-m", "bench.gpu.bundle", *options, cwd=ROOT))
    output_of(run("tar", "-xzf", archive, "-C", folder))
    return folder / "plex-gpu"


def test_runs_both_suites_and_the_benchmark_on_vulkan(bundle):
    if b"vulkan://" not in output_of(mln("devices")):
        pytest.skip("needs a Vulkan device")
    report = output_of(run(bundle / "run", "vulkan")).decode()
    assert len(re.findall(r"\[  PASSED  \] [1-9]\d+ tests", report)) == 2
    assert "after a step: agrees" in report
    assert re.search(r"bandwidth: [\d.]+% of the measured", report)


def test_programs_find_their_libraries_in_the_bundle(bundle):
    for program in ("mln", "bench_gpu_decode"):
        listing = run("ldd", bundle / "bin" / program, env={"LD_LIBRARY_PATH": bundle / "lib"})
        libraries = output_of(listing).decode()
        for name in ("libmln_runtime.so", "libwasmtime.so", "libsodium.so"):
            assert f"=> {bundle / 'lib' / name}" in libraries


def test_fails_for_an_absent_device(bundle):
    if b"cuda://" in output_of(mln("devices")):
        pytest.skip("this machine has a CUDA device")
    result = run(bundle / "run", "cuda")
    assert result.returncode == 1
    assert "E3404" in result.stderr


def test_pytorch_side_decodes(bundle, oracle_python):
    script = [bundle / "torch_decode.py", bundle / "config.json"]
    assert float(output_of(run(oracle_python, *script, "--device", "cpu"))) > 0
