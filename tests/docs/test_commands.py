"""The shell commands of the manual, as they are written.

tests/install runs those of the README and of install.md, and tests/mln those of signing.md.
"""

import json
import shutil
import wave

import numpy as np
import pytest
from docs.terminal import Terminal, documented
from PIL import Image
from support.onnx_models import onnx_model, onnx_project
from support.project import ROOT, Project, code_blocks, run
from support.sanitizers import SANITIZERS


def built_by(page, folder, name):
    terminal = Terminal(folder)
    terminal.follow(*code_blocks(page, "console"))
    return terminal.folder / "build" / name


@pytest.fixture(scope="module")
def hello(tmp_path_factory):
    return built_by("testing.md", tmp_path_factory.mktemp("hello"), "app.mln")


@pytest.fixture(scope="module")
def chat(tmp_path_factory):
    return built_by("chat.md", tmp_path_factory.mktemp("chat"), "chat.mln")


@pytest.mark.parametrize(("page", "suffix"), [("runtime.md", "cpp"), ("embedding-c.md", "c")])
def test_a_host_compiles_and_runs(terminal, hello, page, suffix):
    Project(terminal.folder, {f"host.{suffix}": documented(page, "int main", suffix)})
    shutil.copy(hello, terminal.folder)
    assert terminal.type(documented(page, "./host")) == "HELLO, ADA!\n"


def test_iree_profile_reads_the_capture(terminal, hello):
    Project(terminal.folder, {"myelin.toml": documented("profiling.md", "captures", "toml")})
    terminal.type(f"mln run '{hello}' --input Ada")
    assert "dispatches=" in terminal.type(documented("profiling.md", "iree-profile"))


@pytest.mark.full
def test_a_graph_on_tensors(terminal):
    model = onnx_model("int64[2] ids, int64[2] mask", ["y"], "y = Mul(ids, mask)")
    artifact = onnx_project(terminal.folder / "project", model).build()
    shutil.copy(artifact, terminal.folder / "model.mln")
    np.save(terminal.folder / "ids.npy", [5, 7])
    np.save(terminal.folder / "mask.npy", [1, 0])
    terminal.type(documented("mln.md", "--tensor"))
    assert np.load(terminal.folder / "results/0.npy").tolist() == [5, 0]


@pytest.mark.full
@pytest.mark.parametrize("page", ["embed.md", "classify.md", "rag.md"])
def test_a_template_prints_what_is_shown_and_its_release_tests_itself(terminal, page):
    terminal.follow(*code_blocks(page, "console"))
    assert "cases passed" in terminal.type("mln test build/*.mln 2>&1")


@pytest.mark.full
def test_the_tokenizer_template(terminal):
    terminal.follow(*code_blocks("tokenizer.md", "console"))


@pytest.mark.full
def test_the_onnx_template(terminal):
    terminal.type(documented("onnx.md", "--template"))
    states = np.load(terminal.folder / "results/0.npy")
    # ONNX Runtime's, as in the template's own case.
    np.testing.assert_allclose(states[0, 0, :3], [0.17644, 0.03937, 0.0779], atol=1e-4)


@pytest.mark.full
def test_the_spectrogram_template(terminal):
    with wave.open(str(terminal.folder / "recording.wav"), "wb") as recording:
        recording.setparams((1, 2, 8000, 0, "NONE", ""))
        recording.writeframes(np.int16([0, 9999, 0, -9999] * 2000).tobytes())
    terminal.type(documented("pipeline.md", "--template"))
    with Image.open(terminal.folder / "spectrogram.png") as picture:
        assert np.array(picture)[:, 500].argmax() == 128  # A quarter of the sample rate.


@pytest.mark.full
def test_the_chat_release_tests_itself_and_is_profiled(terminal, chat):
    (terminal.folder / "chat.mln").symlink_to(chat)
    assert "4 of 4 cases passed" in terminal.type("mln test chat.mln 2>&1")

    command, *shown = documented("profiling.md", "$ mln bench", "text").splitlines()
    printed = terminal.type(command.removeprefix("$ ")).splitlines()
    assert [line[:13] for line in printed] == [line[:13] for line in shown]
    assert "llama.lm_head" in terminal.type(command.removeprefix("$ ") + " --profile --top 5")

    terminal.type(documented("profiling.md", "--trace"))
    events = json.loads((terminal.folder / "trace.json").read_text())["traceEvents"]
    assert "llama.forward" in {event["name"] for event in events}


@pytest.mark.full
def test_prefill_here_and_decode_there(terminal, chat):
    wheels = list(ROOT.glob(".venv/nixl/lib/*/site-packages"))
    isolated = ["unshare", "--map-root-user", "--net"]
    if not wheels or run(*isolated, "true").returncode != 0:
        pytest.skip("needs NIXL, which `./dev test --full` installs, and a network namespace")
    terminal.enter_checkout()
    (terminal.folder / "chat.mln").symlink_to(chat)
    (terminal.folder / "nixl").symlink_to(wheels[0])
    _, export = documented("state-transfer.md", "pip install").splitlines()
    script = f"ip link set lo up\n{export}\n" + documented("state-transfer.md", "disaggregated")
    assert terminal.type(script, isolated) == " 4, 5,"


@pytest.mark.full
@pytest.mark.skipif(bool(SANITIZERS), reason="its CMake project has no sanitizer")
def test_mlrt_in_a_project_of_its_own(terminal):
    terminal.enter_checkout()
    printed = terminal.type(documented("mlrt.md", "examples/mlrt"))
    x = np.array([3, -1, 4, 2])
    assert [float(word) for word in printed.split()[-4:]] == list(np.sort(x) + np.cumsum(x * x))
