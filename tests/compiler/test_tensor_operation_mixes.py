"""The operations of test_tensor_operations.py in each dtype, and after one another."""

import ml_dtypes
import numpy as np
import pytest
from support import tensor_reference as reference
from support.dtypes import DTYPES, FLOATS, samples

pytestmark = [pytest.mark.each_device, pytest.mark.full]

INDICES = np.int32([2, -1, 0, 2, 900])
STEPS = [
    lambda x: x.transpose(2, 0, 1),
    lambda x: x[:, ::-1, ::-1],
    lambda x: x[::2, 1:, 1:],
    lambda x: x[1:, :, 1:],
    lambda x: reference.pad(x, 7, [1, 0, 2], [0, -1, 1], [0, 1, 0]),
    lambda x: np.concatenate([x, -x]),
    lambda x: x.take(INDICES, 1, mode="clip"),
    lambda x: reference.updated(x, x[:1], [1, 1, 1]),
    lambda x: x @ x.mT,
]


@pytest.fixture
def project(graphs_of):
    return graphs_of("structure_mixes")


@pytest.mark.parametrize(
    ("name", "shapes"),
    [("static_pairs", [(3, 9, 19)]), ("dynamic_pairs", [(3, 9, 19), (2, 2, 2), (17, 4, 8)])],
)
def test_each_operation_after_each_other(project, call, name, shapes):
    artifact = project.artifact([name])
    for shape in shapes:
        x = np.random.default_rng(0).integers(-9, 0, shape).astype(np.float32)
        expected = [then(first(x + i)) for first in STEPS for i, then in enumerate(STEPS, 1)]
        call.check(artifact, name, [x, INDICES, np.array(1, np.int32)], expected, 1e-6)


def typed_results(x, weights):
    """Computed in a wider dtype, from which the cast at the end wraps or is exact."""
    dtype = x.dtype
    wide = np.float32 if dtype in FLOATS else np.uint64 if dtype == np.uint64 else np.int64
    x, weights = x.astype(wide), weights.astype(wide)
    image, reversed_ = x[None, None], x[::-1, ::-1]
    results = [
        np.concatenate([x, reversed_]).T,
        reference.pad(x, 1, [1, -1], [0, 2], [0, 1]),
        x.take(INDICES, 0, mode="clip").repeat(3, 1),
        reference.updated(x, weights.reshape(2, 4), [len(x)] * 2),
        reference.scatter(x, INDICES, reversed_, ([1], [0], [], [], [0], 1), np.add),
        x.T @ x,
        reference.conv2d(image, weights, (1, 2), (0, 0, 0, 0), (1, 1), 1),
        reference.windows(image, (2, 2), (1, 2), (1, 0, 1, 0), padding=x.min()).max((4, 5)),
    ]
    return [result.astype(dtype) for result in results]


def test_every_dtype(project, call):
    inputs, expected = [INDICES], []
    for seed, dtype in enumerate(DTYPES[1:]):
        small = np.random.default_rng(seed).integers(-5, 4, 38).astype(dtype)
        values = small if dtype in FLOATS else samples(dtype, 38, seed)
        inputs += [values[:30].reshape(5, 6), values[30:].reshape(2, 1, 2, 2)]
        expected += typed_results(*inputs[-2:])
    call.check(project.artifact(["typed"]), "typed", inputs, expected)


def test_half_floats_are_computed_in_f32_and_rounded_once(project, call, normal):
    inputs, expected = [], []
    for dtype in FLOATS[1:]:
        inputs += [(normal(2, 4, 4) / 4 + 2 * np.eye(4)).astype(dtype), np.ones(4096, dtype)]
        x = inputs[-2].astype(np.float32)
        gates = x[:, 0]
        recurrences = [
            reference.causal_conv1d(gates, x[0, :, :3], gates),
            reference.gated_delta_rule(x, x, x, -gates, gates, np.concatenate([x, x])),
        ]
        results = [
            # In its own dtype, this sum would stop growing at 2048 or 256.
            np.array(4096),
            np.linalg.cholesky(x),
            np.linalg.solve(np.tril(x), x),
            reference.attention(x, x, x, 0.25, x),
            reference.windows(x[None], (2, 2), (2, 2), (0, 0, 0, 0)).mean((4, 5)),
            *(np.concatenate(pair, None) for pair in recurrences),
        ]
        expected += [(dtype, result) for result in results]
    dtypes = [dtype for dtype, _ in expected]
    results = call.results(project.artifact(["halves"]), "halves", inputs, dtypes)
    for result, (dtype, exact) in zip(results, expected, strict=True):
        rounding = float(ml_dtypes.finfo(dtype).eps) / 2
        np.testing.assert_allclose(result.astype(float), exact, rounding, 1e-5)
