"""Checkpoints as their writers save them, and the policies that decide how they are stored."""

import json
import shutil
import struct

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save
from support.codecs import scheme
from support.project import Project, code_blocks, mln, output_of

WEIGHTS = '[weights]\npath = "model"\n'
FILE = "model/model.safetensors"


@pytest.fixture
def tensors(normal):
    return {"matrix": normal(21, 40), "bias": normal(21), "net.down.weight": normal(3, 40)}


@pytest.fixture
def project(graphs, tensors):
    shutil.rmtree(graphs.folder / "model", ignore_errors=True)
    graphs.write(FILE, save(tensors))
    graphs.configure(["weighted"], WEIGHTS)
    return graphs


@pytest.fixture
def errors(project, call, normal):
    """Builds, and gives each result's largest error as a share of its largest value."""

    def measure(tensors):
        matrix, bias, down = (np.float64(array) for array in tensors.values())
        x, indices = normal(5, 40), np.int64([20, 0, 7, -3, 2**40])
        up = x @ matrix.T + bias
        expected = [up, x @ down.T, up @ matrix, matrix.take(indices, 0, mode="clip"), -matrix]
        results = call.results(project.build(), "net", [x, indices])
        return [abs(a - b).max() / abs(b).max() for a, b in zip(results, expected, strict=True)]

    return measure


def is_exact(error):
    return error < 1e-6


@pytest.mark.parametrize(
    "dtype",
    [
        *(np.float64, np.float32, np.float16, ml_dtypes.bfloat16),
        *(ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2),
        *(np.int64, np.int32, np.int16, np.int8, np.uint64, np.uint32, np.uint16, np.uint8, bool),
    ],
)
def test_every_dtype_loads(project, tensors, errors, dtype):
    signed = np.dtype(dtype).kind != "u"
    tensors = {key: (20 * (x if signed else abs(x))).astype(dtype) for key, x in tensors.items()}
    project.write(FILE, save(tensors))
    assert all(map(is_exact, errors(tensors)))


def test_shards_links_tied_names_and_empty_tensors_load(project, tensors, errors):
    project.write(FILE, save({"tied": tensors["matrix"], "empty": np.zeros((0, 3))}, {"a": "b"}))
    blob = project.write("blobs/0a1b", save({k: tensors[k] for k in ("bias", "net.down.weight")}))
    (project.folder / "model" / "second.safetensors").symlink_to(blob)
    project.write("model/._second.safetensors", b"\0\5\26\7")
    assert all(map(is_exact, errors(tensors)))


@pytest.mark.parametrize(
    ("policies", "up", "down"),
    [
        (scheme("net", "q8"), "q8", "q8"),
        (scheme("other", "quantizations:q8") + scheme("net.down.weight", "f32"), "q8", "f32"),
        (scheme("net.up.weight", "f32") + scheme("*.*", "q8"), "f32", "q8"),
    ],
)
def test_policies_pick_the_codec_by_path(project, tensors, errors, policies, up, down):
    project.configure(["weighted"], WEIGHTS + policies)
    for error, codec in zip(errors(tensors), [up, down, up, up, up], strict=True):
        assert is_exact(error) if codec == "f32" else 1e-4 < error < 2e-2


def test_a_matrix_is_stored_once_for_its_product_and_its_look_up(project):
    project.configure(["weighted"], WEIGHTS + scheme("net", "q8"))
    report = output_of(mln("inspect", project.build(), "--json")).decode()
    assert report.count('"matrix:q8-panels"') == 1


@pytest.mark.parametrize(
    ("policies", "words"),
    [
        (scheme("net.upp", "q8"), "the nearest paths are `net`, `net.down`, `net.up`"),
        (scheme("net", "q9"), "the codecs are: `f32` "),
        ("[policies.net]\nbackend.ordinal = 1", "only ordinal 0"),
        ("[policies.net.backend.flags]\niree-llvmcpu-target-cpu = 'host'", "picks the target"),
        ("[policies.net.backend.flags]\niree-no-such = '$(x) y'", "'--iree-no-such=$(x) y'"),
        (
            "[policies.'net.up'.backend.flags]\nx = 'a'\n"
            "[policies.'net.down'.backend.flags]\nx = 'b'",
            "`x` is `b` for `net.down` but `a` for `net.up`",
        ),
    ],
)
def test_a_bad_policy_fails_the_build(project, policies, words):
    project.configure(["weighted"], WEIGHTS + policies)
    assert words in project.refusal()


def one_tensor(**entry):
    header = json.dumps({"matrix": {"dtype": "F32", "data_offsets": [0, 8], **entry}}).encode()
    return struct.pack("<Q", len(header)) + header + bytes(8)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda whole: b"", "cut short, at 0 bytes"),
        (lambda whole: whole[:30], "cut short, inside its header"),
        (lambda whole: whole[:-1], "cut short: `net.down.weight` ends at byte 3924"),
        (lambda whole: b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (lambda whole: b"<!DOCTYPE html>", "not a safetensors file"),
        (lambda whole: b"\xff" * 8 + whole[8:], "above the limit of 100 MiB"),
        (lambda whole: whole[:9] + b"?" + whole[10:], "not valid JSON"),
        (lambda whole: one_tensor(shape=[3]), "disagrees with its 8 bytes"),
        (lambda whole: one_tensor(shape=[2, 2**62 + 1]), "disagrees with its 8 bytes"),
        (lambda whole: one_tensor(shape=[-2]), "lacks a valid"),
        (lambda whole: one_tensor(shape=[2], data_offsets=[8, 0]), "lacks a valid"),
        (lambda whole: one_tensor(shape=[2]), "is [2] in"),
        (lambda whole: one_tensor(shape=[21, 40], dtype="F4"), "unsupported dtype F4"),
        (lambda whole: save({}), "the weight `matrix` is not in"),
    ],
)
def test_a_damaged_checkpoint_is_named_with_its_fault(project, tensors, damage, words):
    project.write(FILE, damage(save(tensors)))
    refusal = project.refusal()
    assert words in refusal
    assert "model.safetensors" in refusal


def test_absent_and_doubled_checkpoints_are_refused(project):
    file = project.folder / FILE
    copy = shutil.copy(file, file.with_stem("copy"))
    assert "is in both" in project.refusal()
    file.unlink()
    copy.unlink()
    assert "there is no `*.safetensors` checkpoint in" in project.refusal()
    project.configure(["weighted"], "")
    assert "add `[weights]` or `[models.<graph>]`" in project.refusal()


@pytest.mark.parametrize(
    ("codec", "value"),
    [("q8", np.nan), ("q8", np.inf), ("q8", 1e30), ("q4", np.nan), ("q4", -6e5), ("f16", 7e4)],
)
def test_panels_refuse_what_they_cannot_store(project, tensors, codec, value):
    tensors["matrix"][20, 39] = value
    project.write(FILE, save(tensors))
    project.configure(["weighted"], WEIGHTS + scheme("net", codec))
    assert f"`{codec}` cannot store the weight `matrix`" in project.refusal()


def test_the_example_of_the_docs(tmp_path, call, normal):
    source, manifest = code_blocks("graphs.md", "cpp|toml")
    x, weight = normal(3, 4), normal(8, 4)
    files = {"src/net.cpp": source, "synps.toml": manifest}
    project = Project(
        tmp_path / "net", {**files, "net.safetensors": save({"net.up.weight": weight})}
    )
    call.check(project.build(), "net", [x], [np.tanh(x @ weight.T)], 2e-6)
