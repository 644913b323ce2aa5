"""Reduce, Sort, the batch normalizations and the random numbers."""

import math

import ml_dtypes
import numpy as np
import pytest
from support.dtypes import DTYPES, FLOATS, samples
from support.project import Project, code_blocks
from support.providers import HEAD

pytestmark = pytest.mark.each_device


@pytest.fixture(scope="module")
def artifact(graphs_of):
    exports = "reductions sorting batch_norms random_bits random_numbers"
    return graphs_of("elements").artifact(exports.split())


def check_reductions(artifact, call, normal, rows):
    x, halves = normal(rows, 3, 4), np.ones((rows, 3, 4), np.float16)
    # In f16 the sum would pass infinity, and lose every 1 beside 60,000.
    halves[:1] = [60000, 60000, -60000, -60000]
    x[:1, 0, 0] = np.nan
    words = (x * 50).view(np.int32) & 0x0F0F0F0F | 0x30
    flags = x > np.float32([[-9], [0], [9]])
    nibbles = (words >> 8).astype(ml_dtypes.int4)
    signed = nibbles.astype(np.int32)

    def reduce(function, y, initial):
        return function.reduce(y, (0, 2), y.dtype, initial=initial)

    expected = [
        *(reduce(np.add, x, 10), reduce(np.multiply, x, 2), reduce(np.minimum, x, -1)),
        *(reduce(np.bitwise_and, words, -2), reduce(np.bitwise_or, words, 1)),
        *(reduce(np.bitwise_xor, words, 5), flags.any((0, 2)), flags.all((0, 2))),
        halves.sum((0, 2), np.float32).astype(np.float16),
        reduce(np.add, signed, 3).astype(ml_dtypes.int4),
        signed.max(0, initial=-8).astype(ml_dtypes.int4),
    ]
    call.check(artifact, "reductions", [x, words, flags, halves, nibbles], expected, 1e-5)


@pytest.mark.parametrize("rows", [0, 1, 9])
def test_reductions_start_from_their_initial_value(artifact, call, normal, rows):
    check_reductions(artifact, call, normal, rows)


@pytest.mark.full
def test_static_shapes_even_empty_ones(graphs_of, call, normal):
    artifact = graphs_of("elements").artifact(["fixed_reductions", "sorting_nothing"])
    for rows in (0, 1, 9):
        check_reductions(artifact, call, normal, rows)
    keys, values = normal(2, 0), np.zeros((2, 0), np.uint64)
    call.check(artifact, "sorting", [keys, values], [keys, values, keys, values, values])


@pytest.mark.parametrize("shape", [(3, 7), (0, 4), (1, 1), (5, 64), (2, 500_001)])
def test_sort_is_stable_and_keeps_its_input(artifact, call, shape):
    """A quadratic sort would take minutes for the last."""
    keys = samples(np.dtype(np.float32), math.prod(shape), 1).reshape(shape)
    values = samples(np.dtype(np.uint64), keys.size, 2).reshape(shape)
    ranks = np.unique(keys, return_inverse=True)[1].reshape(shape)
    expected = [
        np.take_along_axis(x, np.argsort(sign * ranks, axis, kind="stable"), axis)
        for axis, sign in [(1, 1), (0, -1)]
        for x in (keys, values)
    ]
    call.check(artifact, "sorting", [keys, values], [*expected, np.sort(values, 1)])


def test_sort_checks_dynamic_shapes(artifact, call, normal):
    refusal = call.refusal(artifact, "sorting", [normal(2, 900), np.zeros((2, 1), np.uint64)])
    assert "Sort at `sorting`: the shapes differ" in refusal


def test_an_empty_input_cannot_have_absurd_extents(artifact, call):
    inputs = [np.zeros((0, 2**55), np.float32), np.zeros((0, 2**55), np.uint64)]
    assert "too large" in call.refusal(artifact, "sorting", inputs)


@pytest.mark.full
def test_sort_orders_every_dtype(graphs_of, call):
    artifact = graphs_of("elements").artifact(["sorting_each"])
    places = np.arange(201, dtype=np.uint8)
    inputs = [samples(dtype, places.size, 1) for dtype in DTYPES]
    dtypes = [each for dtype in DTYPES for each in (dtype, np.uint8)]
    results = call.results(artifact, "sorting_each", [places, *inputs], dtypes)
    for x, keys, order in zip(inputs, results[::2], results[1::2], strict=True):
        comparable = x.astype(float) if x.dtype in FLOATS else np.array([int(y) for y in x], object)
        assert list(order) == list(np.argsort(comparable, kind="stable")), x.dtype
        assert keys.tobytes() == x[order].tobytes()


@pytest.mark.parametrize(
    ("shape", "dtype", "tolerance"), [((5, 3), np.float16, 2e-2), ((6, 2, 4), np.float32, 2e-5)]
)
def test_batch_norms_and_their_gradients(artifact, call, normal, shape, dtype, tolerance):
    inputs = [normal(*shape) * 2 + 3, normal(*shape), normal(shape[1]), normal(shape[1])]
    inputs = [x.astype(dtype) for x in inputs]
    x, gradient, scale, offset = (
        np.moveaxis(y.astype(float), min(1, y.ndim - 1), -1) for y in inputs
    )
    pooled = tuple(range(x.ndim - 1))

    def train(x, scale, offset):
        return (x - x.mean(pooled)) / np.sqrt(x.var(pooled) + 0.01) * scale + offset

    def derivative(index):
        """Of `sum(train * gradient)`, by central differences."""
        arguments, slopes = [x, scale, offset], []
        for step in np.eye(arguments[index].size).reshape(-1, *arguments[index].shape) * 1e-5:
            up, down = (
                [y + s * step if i == index else y for i, y in enumerate(arguments)]
                for s in (1, -1)
            )
            slopes.append(((train(*up) - train(*down)) * gradient).sum() / 2e-5)
        return np.reshape(slopes, arguments[index].shape)

    mean, variance = x.mean(pooled), x.var(pooled)
    expected = [train(x, scale, offset), mean, variance]
    expected += [(gradient - mean) / np.sqrt(variance + 0.5) * scale + offset]
    expected += [derivative(index) for index in range(3)]
    expected = [np.moveaxis(y, -1, min(1, y.ndim - 1)).astype(dtype) for y in expected]
    call.check(artifact, "batch_norms", inputs, expected, tolerance)


def test_batch_norms_check_their_features(artifact, call, normal):
    inputs = [normal(2, 900, 4), normal(2, 900, 4), normal(1), normal(900)]
    assert "extents differ" in call.refusal(artifact, "batch_norms", inputs)


def generate(artifact, call, key, counter, upper=0):
    inputs = [np.uint64([key, counter]), np.uint64([key, counter, upper])]
    dtypes = [np.uint64, np.uint32, np.uint64, np.uint32, np.uint64, np.uint64, np.int8]
    return [x.ravel() for x in call.results(artifact, "random_bits", inputs, dtypes)]


# From Random123's `kat_vectors`: the counter's words, the key's, and the output.
@pytest.mark.parametrize(
    ("result", "counter", "key", "output"),
    [
        (1, "0 0", "0 0", "6b200159 99ba4efe"),
        (1, "ffffffff ffffffff", "ffffffff ffffffff", "1cb996fc bb002be7"),
        (1, "243f6a88 85a308d3", "13198a2e 03707344", "c4923a9c 483df7a0"),
        (3, "0 0 0 0", "0 0", "6627e8d5 e169c58d bc57ac4c 9b00dbd8"),
        (3, "ffffffff " * 4, "ffffffff " * 2, "408f276d 41c83b0e a20bc7c6 6d5451fd"),
        (
            3,
            "243f6a88 85a308d3 13198a2e 03707344",
            "a4093822 299f31d0",
            "d16cfe09 94fdcceb 5001e420 24126ea1",
        ),
    ],
)
def test_the_ciphers_give_the_published_answers(artifact, call, result, counter, key, output):
    def words(text):
        return np.uint32([int(word, 16) for word in text.split()])

    results = generate(artifact, call, *words(f"{key} {counter}").view(np.uint64))
    assert list(results[result][: len(words(output))]) == list(words(output))


def test_random_bits_are_one_stream_that_the_state_moves_along(artifact, call):
    last = 2**64 - 1
    threefry_state, threefry, philox_state, philox, _, _, narrow = generate(artifact, call, 7, last)
    assert (list(threefry_state), list(philox_state)) == ([7, 4], [7, 2, 1])
    assert list(narrow) == list(threefry[:5].astype(np.int8))
    after_the_carry = generate(artifact, call, 7, 0, 1)
    assert list(threefry[2:]) == list(after_the_carry[1][:7])
    assert list(philox[4:]) == list(after_the_carry[3][:5])

    _, _, _, philox, default_state, wide, _ = generate(artifact, call, 7, 5)
    assert list(default_state) == [7, 8]
    assert list(wide[:4]) == list(philox[:8].view(np.uint64))


def draw(artifact, call, a, b):
    dtypes = [np.float32, np.float32, ml_dtypes.bfloat16, np.int8, np.float32]
    inputs = [np.int32([5000, 4]), np.float32(a), np.float32(b)]
    return [
        x.astype(float).ravel() for x in call.results(artifact, "random_numbers", inputs, dtypes)
    ]


def test_random_numbers_have_their_distribution(artifact, call):
    uniform, second, rounded, integers, normal = draw(artifact, call, -3, 5)
    # Kolmogorov and Smirnov's test, at a level of 0.001.
    quantiles = (np.arange(uniform.size) + 0.5) / uniform.size
    normal_shares = [(1 + math.erf((x + 3) / 5 / math.sqrt(2))) / 2 for x in normal]
    for shares in ((uniform + 3) / 8, (second + 3) / 8, normal_shares):
        assert abs(np.sort(shares) - quantiles).max() < 1.95 / math.sqrt(uniform.size)
    for x, y in [(uniform, second), (uniform[1:], uniform[:-1]), (normal[1:], normal[:-1])]:
        assert abs(np.corrcoef(x, y)[0, 1]) < 3.3 / math.sqrt(x.size)
    assert (rounded.min(), rounded.max()) == (-3, 5 - 2**-5)
    values, counts = np.unique(integers, return_counts=True)
    assert list(values) == list(range(-3, 5))
    np.testing.assert_allclose(counts, 2500, 0.07)


def test_an_empty_range_gives_its_start(artifact, call):
    assert {*np.concatenate(draw(artifact, call, 2, 2)[:4])} == {2}


@pytest.mark.full
def test_the_example_of_the_manual(tmp_path, call):
    manifest = HEAD + '[build.graph]\nexports = ["ranking"]\n'
    (source,) = code_blocks("operations.md", "cpp")
    artifact = Project(
        tmp_path / "app", {"synps.toml": manifest, "src/ranking.cpp": source}
    ).build()
    expected = [np.float32([9, 4, 4, 1, -2]), np.int32([2, 0, 4, 1, 3])]
    call.check(artifact, "ranking", [np.float32([4, 1, 9, -2, 4])], expected)
