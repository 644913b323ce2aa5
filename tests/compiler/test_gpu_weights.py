"""How weights get from the artifact onto a GPU."""

import shutil

import numpy as np
import pytest
from safetensors.numpy import save
from support.hosts import run_python
from support.project import BUILD, mln, output_of

KEYS = [f"net.{block}.{name}.weight" for block in "ab" for name in ("up", "down")]
MATRICES = np.random.default_rng(0).integers(-3, 4, (4, 4, 4)).astype(np.float32)
X = np.arange(8, dtype=np.float32).reshape(2, 4)
EXPECTED = np.linalg.multi_dot([X, *MATRICES.transpose(0, 2, 1)])

REPLACING_HOST = """
import os, myelin, numpy as np
session = myelin.Runtime().session()
session.load("app.mln")
os.replace("other.mln", "app.mln")
for _ in range(6):
    print(session.arrays("net.forward", [np.arange(8, dtype="f4").reshape(2, 4)])[0].tolist())
print([route.device for route in session.routes() if route.invocations])
"""


@pytest.fixture
def build(graphs_of):
    def artifact(settings, matrices=MATRICES):
        project = graphs_of("codecs")
        project.write("model.safetensors", save(dict(zip(KEYS, matrices, strict=True))))
        tables = f'[weights]\npath = "model.safetensors"\n[policies.net]\n{settings}'
        project.configure(["net"], tables)
        return project.build()

    return artifact


def test_a_gpu_that_is_first_used_later_reads_the_file_that_was_loaded(build, tmp_path):
    # One streamed part cuts the weights into two mappings.
    settings = "backend.flags.iree-hal-target-device = 'local,vulkan'\n"
    settings += "[policies.'net.b']\nloading.mode = 'streamed'"
    shutil.copy(build(settings), tmp_path / "app.mln")
    shutil.copy(build(settings, MATRICES + 1), tmp_path / "other.mln")
    runtime = "[runtime]\nscheduler = 'latency'\ncufile = true\n"
    (tmp_path / "myelin.toml").write_text(runtime + "[backend.local]\n[backend.vulkan]\n")
    printed = output_of(run_python("-c", REPLACING_HOST, cwd=tmp_path))
    *answers, devices = printed.decode().splitlines()
    assert answers == [str(EXPECTED.tolist())] * 6
    assert "vulkan" in devices


def test_cufile_is_used_only_when_configured_and_warns_once_if_it_fails(build, tmp_path):
    """On the fakes of both libraries, which copy memory and run no kernel."""
    artifact = build("backend.device = 'cuda'")
    (tmp_path / "libcufile.so.0").write_text("not a library")

    def warnings(configuration, cufile_folder):
        (tmp_path / "myelin.toml").write_text(configuration)
        env = {"LD_LIBRARY_PATH": f"{BUILD / 'tests/fake_cuda'}:{cufile_folder}"}
        (tmp_path / "x").write_bytes(X.tobytes())
        result = mln("run", artifact, "--file", "x", cwd=tmp_path, env=env)
        output_of(result)
        return result.stderr

    assert warnings("", tmp_path) == ""
    assert warnings("runtime.cufile = true", BUILD / "tests/fake_cufile") == ""
    refusal = warnings("runtime.cufile = true", tmp_path)
    assert refusal.count("warning[E3522]") == 1
    assert "libcufile.so.0" in refusal
