"""Each operation, compiled and run, against NumPy."""

import shutil

import numpy as np
import pytest
from safetensors.numpy import save

pytestmark = pytest.mark.each_device(always=True)

EXPORTS = "folds indexing unchanged overwriting attention"
BIAS = np.arange(21, dtype=np.float32)
LOWEST = -(2**31)


@pytest.fixture(scope="module")
def artifact(graphs, tmp_path_factory):
    graphs.write("bias.safetensors", save({"bias": BIAS}))
    graphs.configure(EXPORTS.split(), '[weights]\npath = "bias.safetensors"')
    return shutil.copy(graphs.build(), tmp_path_factory.mktemp("operations"))


def i32(value):
    return np.array(value, np.int32)


@pytest.mark.parametrize("batch", [0, 1, 19])
def test_reductions_and_products(artifact, call, normal, batch):
    a, b = normal(batch, 3, 4) * 5, normal(batch, 4, 5)
    expected = [-abs(a).reshape(2, 6 * batch).min(1, initial=np.inf)]
    expected += [a.sum((0, 2)), a.max(1), a.sum(), a.astype(np.int32).max(0, initial=LOWEST)]
    expected += [a @ b, np.einsum("kmb,kbn->bmn", a, b)]
    call.check(artifact, "folds", [a, b], expected, 5e-5)


@pytest.mark.parametrize("start", [-5, 1, 1000])
def test_indices_are_clamped(artifact, call, normal, start):
    x, indices = normal(8, 6), i32([3, -1, 0, min(start, 2), 5 * start])
    row, column = np.clip(start, 0, 5), np.clip(start, 0, 4)
    expected = [
        x.reshape(-1, 4),
        x.take(indices, 0, mode="clip"),
        x.take(np.where(indices < 0, 5, indices), 1, mode="clip"),
        x[row : row + 3, column : column + 2],
        x[None, min(indices.max(), 7)],
        i32(8 * start),
    ]
    call.check(artifact, "indexing", [x, indices, i32(start)], expected)


def test_dynamic_extents_that_do_not_fit_fail_the_call(artifact, call, normal):
    refusal = call.refusal(artifact, "folds", [normal(2, 3, 4), normal(900, 4, 5)])
    assert "MatMul at `folds`: the paired extents differ" in refusal
    for rows, reason in [(0, "the table is empty"), (2, "does not fit"), (5, "do not fill [?, 4]")]:
        assert reason in call.refusal(artifact, "indexing", [normal(rows, 6), i32([0]), i32(0)])


def test_results_share_no_storage_and_names_stay_text(artifact, call, normal):
    x = normal(9)
    call.check(artifact, 'a "quoted" \\ naïve\tname', [x], [x, x, 2 * x, 2 * x, BIAS])


def test_an_aliased_input_is_overwritten_only_after_its_last_use(artifact, call, normal):
    x, a, b = normal(70, 70), i32([1, 2, 3]), i32([4, 5, 6])
    expected = [x @ x, b, a, x.sum(0)]
    call.check(artifact, "overwriting", [x, a, b], expected, 2e-5, overwritten=(0, 1, 2))
    assert "does not fit" in call.refusal(artifact, "overwriting", [x, a, i32([4] * 900)])


def test_attention_goes_on_from_its_cache(artifact, call, normal):
    x, keys, values = normal(16, 4, 6), normal(16, 2, 6), normal(16, 2, 6)
    normed = x / np.sqrt((x**2).mean(-1, keepdims=True) + 0.25) * 1.5
    turns = np.exp(1j * np.arange(16)[:, None, None] * [1, 0.1, 0.01])
    pairs = (normed[..., :3] + 1j * normed[..., 3:]) * turns
    queries = np.concatenate([pairs.real, pairs.imag], -1)
    weights = np.tril(np.exp(0.5 * np.einsum("qhd,khd->hqk", queries, keys.repeat(2, 1))))
    weights /= weights.sum(-1, keepdims=True)
    expected = np.einsum("hqk,khd->qhd", weights, values.repeat(2, 1))

    cache = np.zeros((2, 2, 2, 16, 6), np.float32)
    for rows in (slice(0, 11), slice(11, 12), slice(12, 16)):
        inputs = [x[rows], keys[rows], values[rows], i32(rows.start), cache]
        output, cache, rotated = call.results(artifact, "attention", inputs, overwritten=(4,))
        np.testing.assert_allclose(rotated, queries[rows], atol=1e-5)
        np.testing.assert_allclose(output, expected[rows], atol=1e-5)
    for position in (-1, 13, 2**31 - 1):
        refusal = call.refusal(artifact, "attention", [*inputs[:3], i32(position), cache])
        # On a GPU, the rotation is the first to refuse the last.
        assert "cache" in refusal or "a position is beyond 32 bits" in refusal


@pytest.mark.parametrize(
    ("export", "words"),
    [
        ("unaliased_cache", "E2021]: the graph is not valid: a cache must go from an input"),
        ("misshapen_alias", "result 0 is f32[?, 4, 6] and cannot overwrite input 4"),
        ("unspecialized", "E2022"),
        ("unnamed", "E2002"),
        ("crashing", "signal 6"),
        ("escaping", "E2003]: `../secret` is not a file inside"),
        ("absent", "E161]: the graph facet has no export `absent`"),
    ],
)
def test_a_faulty_graph_fails_the_build(graphs, export, words):
    graphs.configure([export], '[models.net]\nsource = "src"')
    assert words in graphs.refusal()
