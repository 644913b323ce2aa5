"""What version 1 stored: it is whole, it covers the format, and the commands still take it."""

import json
import re
import shutil
import sys

import pytest
from compatibility.container import Container
from compatibility.release import MANIFESTS, V1, Release, exported_symbols, type_layouts
from support.project import ROOT, mln, output_of, run

CODECS = ["f32", "f16", "bf16", "q8", "q4"]
PRIMITIVES = [
    *(f"{name}_{codec}" for name in ("matmul", "linear", "embedding") for codec in CODECS),
    *(f"cache_{name}_{dtype}" for name in ("append", "attention") for dtype in ("f32", "f16")),
    *(f"{name}_f32" for name in ("rms_norm", "layer_norm", "rotary", "rotary_table")),
    *(f"{name}_f32" for name in ("attention", "packed_attention", "conv2d", "max_pool2d")),
    *("quantize_q8", "quantize_q4"),
]


def test_the_artifacts_have_every_type_of_section(v1):
    containers = [Container(v1 / "stored" / f"{name}.mln") for name in MANIFESTS]
    assert {container.version for container in containers} == {1}
    assert {section.type for each in containers for section in each.sections} == set(range(1, 12))


def test_the_graphs_call_every_kernel_primitive(v1):
    code = b"".join(s.payload for s in Container(v1 / "stored/app.mln").sections if s.type == 2)
    called = re.findall(rb"\bmln_(\w+_(?:f32|b?f16|q8|q4))\0", code)
    assert {name.decode() for name in called} == set(PRIMITIVES)


@pytest.mark.parametrize("name", MANIFESTS)
def test_the_signature_holds(v1, name):
    output_of(mln("verify", f"{name}.mln", "--key", "publisher.pub", cwd=v1 / "stored"))


@pytest.mark.parametrize("level", ["x86-64", "x86-64-v3", "x86-64-v4"])
def test_the_packed_cases_pass_under_the_stored_configuration(v1, level):
    result = mln("test", "stored/app.mln", cwd=v1, env={"MLN_MAX_CPU_LEVEL": level})
    output_of(result)
    assert "5 of 5 cases passed" in result.stderr


def test_every_symbol_is_still_exported():
    stored = set((V1.stored / "exports.txt").read_text().split())
    assert {"mln_session_load", "_ZN3Mln7Runtime7sessionEv"} <= stored
    assert stored - exported_symbols() == set()


def test_every_type_that_a_compiled_host_knows_has_its_layout():
    stored = dict(map(json.loads, (V1.stored / "layouts.jsonl").read_text().splitlines()))
    assert {"Mln::Runtime::Options", "Mln::Package::Contents", "mln_input_t"} <= set(stored)
    now = type_layouts()
    for name, (size, *offsets) in stored.items():
        if name.startswith("mln_") and name not in ("mln_input_t", "mln_requirements_t"):
            assert now[name][1 : len(offsets) + 1] == offsets, name
        else:
            assert now[name] == [size, *offsets], name


def test_a_released_folder_is_unchanged():
    if not V1.seal.exists():
        pytest.skip("version 1 is not released: `freeze.py --release` seals it")
    assert V1.checksums() == V1.seal.read_text()


def test_the_script_leaves_a_released_folder_alone(tmp_path):
    copy = Release(shutil.copytree(V1.folder.parent, tmp_path / "compatibility") / "v1")
    copy.seal.write_text(copy.checksums())
    env = {"PYTHONPATH": f"{ROOT}/tests:{ROOT}/python"}
    result = run(sys.executable, "-m", "compatibility.freeze", "v1", cwd=tmp_path, env=env)
    assert result.returncode == 1 and "v1 is released" in result.stderr
    assert copy.checksums() == copy.seal.read_text()
