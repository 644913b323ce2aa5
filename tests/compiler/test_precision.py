"""One graph under each `dtype` of a policy."""

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save

pytestmark = [pytest.mark.each_device, pytest.mark.filterwarnings("ignore:overflow")]

MATRIX = np.float32([[1, 1, -1, -1], [0.001, 0, 0, 0], [0.3, -0.7, 0.1, 0.2]])
POLICIES = """
[weights]
path = "matrix.safetensors"
[policies.net]
dtype = "{}"
[policies."net.exact"]
dtype = "f32"
"""
PRECISIONS = {"f32": np.float32, "f16": np.float16, "bf16": ml_dtypes.bfloat16}


@pytest.fixture(scope="module", params=["f16", "bf16", pytest.param("f32", marks=pytest.mark.full)])
def built(request, graphs_of):
    graphs = graphs_of("elements")
    graphs.write("matrix.safetensors", save({"matrix": MATRIX}))
    return graphs.artifact(["precision"], POLICIES.format(request.param)), PRECISIONS[request.param]


def run(built, call, x, halves):
    dtypes = [np.float32] * 7 + [np.float16] * 3 + [np.float32, np.float16, np.float32]
    inputs = [x, halves, np.int32(0), np.zeros((2, 2, 2, 16, 4), np.float32)]
    return call.results(built[0], "net", inputs, dtypes, overwritten=(3,))


def on_kernels(x):
    """The product, the norm, the rotation, and attention with equal scores."""
    x, positions = x.astype(float), np.arange(len(x))[:, None, None]
    pairs = (x[..., :2] + 1j * x[..., 2:]) * np.exp(1j * positions * [1, 0.5])
    normed = 2 * x / np.sqrt((x**2).mean(-1, keepdims=True) + 1e-6)
    rotated = np.concatenate([pairs.real, pairs.imag], -1)
    return [x @ MATRIX.T, normed, rotated, x.cumsum(0) / (positions + 1)]


def assert_rounded(result, exact, precision):
    np.testing.assert_array_equal(result, result.astype(precision).astype(result.dtype))
    np.testing.assert_allclose(result, exact, float(ml_dtypes.finfo(precision).eps), 2e-6)


def test_results_are_rounded_at_their_path_and_keep_their_dtype(built, call, normal):
    precision = built[1]
    x, halves = normal(5, 2, 4), normal(5, 2, 4).astype(np.float16)
    plain, exact, _, _, *kernels, attended, half_attended, cache = run(built, call, x, halves)
    np.testing.assert_array_equal(plain, (x / 3).astype(precision).astype(np.float32))
    np.testing.assert_array_equal(exact, x / 3)
    for result, expected in zip([*kernels[:3], attended], on_kernels(x), strict=True):
        assert_rounded(result, expected, precision)
    for result, expected in zip([*kernels[3:], half_attended], on_kernels(halves), strict=True):
        assert_rounded(result, expected, np.float16)
    assert np.isin(x, cache).all()


def test_an_activation_of_70000_is_added_up_in_f32(built, call):
    precision = built[1]
    x = np.float32([[[70000, 1000, 70000, 0], [1, 2, 3, 4]]])
    _, _, squares, root, product, normed, rotated, *_ = run(built, call, x, np.float16(x * 0))
    np.testing.assert_allclose(squares, (x**2).sum(), 1e-6)
    assert_rounded(product, on_kernels(x)[0], precision)
    assert_rounded(normed, on_kernels(x)[1], precision)
    # Only a result that is itself too large for the policy's dtype becomes infinite.
    np.testing.assert_array_equal(rotated, x.astype(precision).astype(np.float32))
    assert np.isinf(root) == (precision == np.float16)


@pytest.mark.parametrize("dtype", ["i32", "i8", "u4"])
def test_an_integer_dtype_is_refused(graphs_of, dtype):
    graphs = graphs_of("elements")
    graphs.configure(["precision"], f'[policies.net]\ndtype = "{dtype}"')
    refusal = graphs.refusal()
    assert f"E2025]: the policy's dtype `{dtype}` cannot hold the floats" in refusal
    assert "`q8`" in refusal
