"""A graph's models, weights and policies. The tests share one project, and so one C++ compile."""

import platform
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save
from support.examples import session_of
from support.graph_source import gain_graph
from support.project import BUILD, Project, diagnostic_of, mln, output_of, run
from support.sanitizers import needs_plain_memory

X = np.array([1, -2, 0.5, 8], np.float32)
GAIN = np.array([2, 3, 4, 5], np.float32)
MODEL = '[models.net]\nsource = "${MODEL:-model}"\n'
FILES = {
    "synps.toml": """
[package]
name = "amp"
version = "0.1.0"
[entrypoint]
package = "amp"
[build.graph]
toolchain = "cpp"
exports = ["gain"]
"""
    + MODEL,
    "src/gain.cpp": gain_graph("gain"),
    "model/model.safetensors": save({"net.g": GAIN}),
    "model/notes.txt": "notes",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("amp")


@pytest.fixture
def amp(folder):
    project = Project(folder, FILES)
    project.build()
    return project


def result_of(project):
    output = output_of(mln("run", project.folder / "build/amp.mln", stdin=X.tobytes()))
    return np.frombuffer(output, np.float32).tolist()


def verbs(result):
    output_of(result)
    return {line.split()[0] for line in result.stderr.splitlines()} - {"Finished"}


def test_sole_graph_is_the_entrypoint(amp):
    assert result_of(amp) == (X * GAIN).tolist()


def test_package_name_can_be_in_any_script(amp):
    amp.replace("synps.toml", '"amp"', '"放大-é"')
    output = output_of(amp.synps("run", stdin=X.tobytes()))
    (amp.folder / "build/放大-é.mln").unlink()
    assert output == (X * GAIN).tobytes()


def test_changed_checkpoint_is_only_encoded(amp):
    amp.write("model/model.safetensors", save({"net.g": -GAIN}))
    assert verbs(amp.synps("build")) == {"Encoding"}
    assert result_of(amp) == (X * -GAIN).tolist()


def test_running_artifact_goes_on_after_a_build(amp):
    with session_of(amp.build()) as session:
        amp.write("model/model.safetensors", save({"net.g": -GAIN}))
        amp.build()
        assert result_of(amp) == (X * -GAIN).tolist()
        assert session.invoke(X.tobytes()) == (X * GAIN).tobytes()


SAVED = {
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "no-final-newline": lambda text: text.rstrip().encode(),
    "tabs-and-comments": lambda text: text.replace("\n", "  # Größe\n\n\t").encode(),
    "other-quotes": lambda text: text.replace('"', "'").replace(" = ", "=").encode(),
}


@pytest.mark.parametrize("way", SAVED)
def test_manifest_as_editors_save_it_gives_the_same_artifact(amp, way):
    artifact = amp.folder / "build/amp.mln"
    plain = artifact.read_bytes()
    artifact.unlink()
    amp.write("synps.toml", SAVED[way](FILES["synps.toml"]))
    assert amp.build("--locked").read_bytes() == plain


def test_another_model_of_the_same_shape_compiles_nothing(amp, tmp_path):
    Project(tmp_path, {"model.safetensors": save({"net.g": 2 * GAIN})})
    assert verbs(amp.synps("build", env={"MODEL": f"{tmp_path}/"})) == {"Lowering", "Encoding"}
    assert result_of(amp) == (2 * X * GAIN).tolist()


def test_hub_model_builds_from_the_cache_offline(amp, tmp_path):
    commit = "1" * 40
    files = {
        "refs/main": commit,
        "blobs/0": save({"net.g": 3 * GAIN}),
        f"snapshots/{commit}/config.json": "{}",
    }
    cached = Project(tmp_path / "models--owner--tiny", files).folder
    options = {"env": {"MODEL": "hf://owner/tiny", "HF_HUB_CACHE": tmp_path}}
    assert "no `.safetensors`" in diagnostic_of(amp.synps("build", "--offline", **options))
    (cached / "snapshots" / commit / "model.safetensors").symlink_to("../../blobs/0")
    amp.build("--offline", **options)
    assert result_of(amp) == (3 * X * GAIN).tolist()
    assert verbs(amp.synps("build", "--offline", **options)) == set()


def test_weights_serve_a_graph_with_no_model(amp):
    amp.write("w.safetensors", save({"net.g": GAIN + 1}))
    amp.replace("synps.toml", MODEL, '[weights]\npaths = ["w.safetensors"]\n')
    amp.build()
    assert result_of(amp) == (X * (GAIN + 1)).tolist()


def test_cut_checkpoint_is_named(amp):
    amp.write("model/model.safetensors", FILES["model/model.safetensors"][:-1])
    assert "model/model.safetensors" in diagnostic_of(amp.synps("build"))


def test_model_files_are_packed_under_the_graphs_name(amp):
    amp.replace("synps.toml", "exports", 'model_files = ["notes.txt"]\nexports')
    assert b"net/notes.txt" in output_of(mln("inspect", amp.build()))
    (amp.folder / "model/notes.txt").unlink()
    assert "model/notes.txt` does not exist" in diagnostic_of(amp.synps("build"))


def test_mistyped_model_names_the_nearest_graph(amp):
    amp.replace("synps.toml", "models.net", "models.nett")
    assert "did you mean `net`?" in diagnostic_of(amp.synps("build"))


def test_compilers_refusal_of_a_policy_shows_its_line(amp):
    amp.replace("synps.toml", MODEL, MODEL + '[policies."net.nothing"]\ndtype = "f32"\n')
    report = diagnostic_of(amp.synps("build"))
    assert '12 | [policies."net.nothing"]' in report
    assert "Compiling" not in report


def test_unknown_export(amp):
    amp.replace("synps.toml", '["gain"]', '["gian"]')
    assert "error[E161]" in diagnostic_of(amp.synps("build"))


def test_another_compiler_library_must_load_and_fit(amp, tmp_path):
    absent = amp.synps("build", env={"MLN_COMPILER_API": tmp_path / "absent.so"})
    assert "error[E301]" in diagnostic_of(absent)
    other = amp.synps("build", env={"MLN_COMPILER_API": BUILD / "lib/libmln_sdk.so"})
    assert "error[E302]" in diagnostic_of(other)


def test_release_adds_the_other_cpu_levels(amp):
    release = amp.synps("build", "--release")
    assert verbs(release) == {"Generating"}
    assert result_of(amp) == (X * GAIN).tolist()


needs_avx2 = pytest.mark.skipif(
    platform.machine() != "x86_64" or " avx2" not in Path("/proc/cpuinfo").read_text(),
    reason="needs a CPU with AVX2, to build for",
)


@needs_avx2
def test_on_an_older_cpu_a_debug_artifact_names_the_missing_feature_and_a_release_runs(amp):
    older = {"env": {"MLN_MAX_CPU_LEVEL": "x86-64"}, "stdin": X.tobytes()}
    report = diagnostic_of(mln("run", amp.build(), **older))
    assert "avx2" in report
    assert "synps build --release" in report
    assert output_of(mln("run", amp.build("--release"), **older)) == (X * GAIN).tobytes()


@pytest.mark.full
@needs_avx2
@needs_plain_memory
@pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="needs qemu-user")
def test_so_do_they_on_an_emulated_nehalem(amp):
    older = ["qemu-x86_64", "-cpu", "Nehalem", BUILD / "bin/mln", "run"]
    assert "avx2" in diagnostic_of(run(*older, amp.build(), stdin=X.tobytes()))
    assert output_of(run(*older, amp.build("--release"), stdin=X.tobytes())) == (X * GAIN).tobytes()
