"""The operations of docs/tensor-operations.md, compiled and run, against NumPy.

The first case of a test is its graph's static form, where it has one. Every call also checks that
the inputs are unchanged.
"""

import numpy as np
import pytest
from safetensors.numpy import save
from support import tensor_reference as reference
from support.project import code_blocks

pytestmark = pytest.mark.each_device

MATRIX = np.random.default_rng(1).standard_normal((21, 40), np.float32)
WEIGHTS = '[weights]\npath = "matrix.safetensors"\n'
HUGE = 2**40
# Attention runs on the kernel only if values are as large as keys.
VALUE_SIZES = pytest.mark.parametrize("size", [5, 8])


@pytest.fixture(scope="module")
def project(graphs_of):
    project = graphs_of("structure")
    project.write("matrix.safetensors", save({"matrix": MATRIX}))
    return project


@pytest.fixture(scope="module")
def artifacts(project):
    return {}


@pytest.fixture
def graph(project, artifacts, call):
    """`graph("name")` has the calls of `Caller` on that export, which is built on first use."""

    class Graph:
        def __init__(self, name):
            if name not in artifacts:
                artifacts[name] = project.artifact([name], WEIGHTS)
            self.target = (artifacts[name], name)

        def check(self, inputs, expected, tolerance=0):
            call.check(*self.target, inputs, expected, tolerance)

        def refusal(self, *inputs):
            return call.refusal(*self.target, inputs)

    return Graph


def scalar(value, dtype=np.float32):
    return np.array(value, dtype)


@pytest.mark.parametrize(
    "sizes", [(2, 3, 5), (1, 1, 1), (19, 35, 70), (0, 2, 2), (0, 1, 1), (3, 0, 0)]
)
def test_layouts(graph, normal, sizes):
    a, b, longer = sizes
    x, y, value = normal(a, b, 4), normal(a, longer, 4), scalar(7)
    expected = [
        x.transpose(2, 0, 1),
        x[::-1, :, ::-1],
        np.concatenate([x, y], 1),
        np.concatenate([x, x]),
        x.reshape(a * b, 4),
        x.reshape(a, 2 * b, 2),
        x.reshape(a, b, 2, 2),
        x.transpose(1, 2, 0)[:, None].repeat(5, 1),
        np.full_like(y, 7),
        reference.pad(x, value, [1, 0, -1], [2, 1, 0], [0, 0, 0]),
        reference.pad(x, value, [-1, 2, 0], [1, -1, -2], [1, 0, 2]),
        x[:, ::2, 1::2],
        y[:, :b, 1:3],
        x.repeat(2, 1).repeat(3, 2),
        np.pad(x, [(0, 0), (0, 0), (1, 0)]),
        np.pad(x, [(0, 0), (0, 0), (0, 1)]),
    ]
    graph("layout").check([x, y, value], expected)


def test_layouts_that_do_not_fit_fail_the_call(graph, normal):
    refusal = graph("layout").refusal
    assert "Concatenate at `layout`: the operands differ" in refusal(
        normal(2, 1, 4), normal(900, 1, 4), scalar(0)
    )
    assert "the range is not inside" in refusal(normal(1, 900, 4), normal(1, 2, 4), scalar(0))


@pytest.mark.parametrize(
    "shapes",
    [
        ((3, 1), (2, 1, 4)),
        ((3, 37), (2, 1, 37)),
        ((19, 1), (1, 1, 37)),
        ((1, 37), (3, 1, 1)),
        ((2, 0), (2, 1, 1)),
    ],
)
def test_dynamic_extents_of_one_broadcast(graph, normal, shapes):
    a, b = (normal(*shape) for shape in shapes)
    graph("expansion").check([a, b], [a + b, np.stack([a, a])])


def test_extents_that_do_not_broadcast_fail_the_call(graph, normal):
    for a, b in [(2, 900), (900, 2), (0, 2)]:
        assert "do not broadcast" in graph("expansion").refusal(normal(3, a), normal(2, 1, b))


def reshaping_inputs(x, dims=(3, 2, 1), repeated=(6, 2, 1), size=0):
    return [x, np.int32(dims), np.int64(repeated), scalar(size, np.int32)]


@pytest.mark.parametrize(("shape", "rows"), [((4, 6), 4), ((1, 36), 19), ((0, 6), 0)])
def test_shapes_from_values(graph, normal, shape, rows):
    x = normal(*shape)
    dims, repeated = (x.size // 6, 2, 3), (shape[1], 5, rows)
    expected = [x.reshape(dims), x.reshape(shape[::-1]), np.broadcast_to(x.T[:, None], repeated)]
    graph("reshaping").check(reshaping_inputs(x, dims, repeated, 5), [*expected, x[:, :5]])


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        ({"dims": (900, 2, 1)}, "DynamicReshape at `reshaping`: the extents have another number"),
        ({"dims": (2, 3, 1)}, "the result does not have the shape [?, 2, ?]"),
        ({"dims": (-3, 2, -1)}, "an extent is negative"),
        ({"repeated": (900, 2, 1)}, "the extents do not broadcast"),
        ({"repeated": (6, 2**32, 2**32)}, "the result is too large"),
        ({"size": 7}, "the size is negative or above the extent"),
        ({"size": -1}, "the size is negative or above the extent"),
    ],
)
def test_a_wrong_shape_from_values_fails_the_call(graph, normal, wrong, words):
    assert words in graph("reshaping").refusal(*reshaping_inputs(normal(1, 6), **wrong))


def padding_inputs(x, low, high, interior):
    return [x, scalar(7), np.int32(low), np.int64(high), np.int64(interior)]


@pytest.mark.parametrize(
    ("shape", "amounts"),
    [
        ((3, 4), ([1, 2], [3, 0], [0, 0])),
        ((5, 19), ([-1, 2], [3, -4], [2, 1])),
        ((3, 4), ([-9, 9], [8, -11], [0, 0])),
        ((0, 4), ([1, 0], [1, -4], [3, 0])),
        ((0, 0), ([1, 2], [1, 0], [3, 3])),
    ],
)
def test_pads_from_values(graph, normal, shape, amounts):
    x = normal(*shape)
    graph("padding").check(padding_inputs(x, *amounts), [reference.pad(x, 7, *amounts)])


@pytest.mark.parametrize(
    ("amounts", "words"),
    [
        (([-2, 0], [-2, 0], [0, 0]), "it removes more than an axis has"),
        (([0, 0], [0, 0], [0, -1]), "an interior one is negative"),
        (([0, 0], [2**63 - 1, 0], [0, 0]), "an amount is too large"),
        (([0, 0], [HUGE, HUGE], [0, 0]), "the result is too large"),
        (([0, 0], [0, 0], [HUGE, HUGE]), "the result is too large"),
    ],
)
def test_a_wrong_pad_fails_the_call(graph, normal, amounts, words):
    assert words in graph("padding").refusal(*padding_inputs(normal(3, 4), *amounts))


def test_slices_from_values(graph, normal):
    x = normal(40, 7)

    def inputs(starts, limits, strides):
        return [x, np.int8(starts), np.uint64(limits), np.int64(strides)]

    for case in [
        ([1, 0], [40, 7], [1, 1]),
        ([3, 1], [39, 7], [2, 4]),
        ([40, 2], [40, 3], [1, HUGE]),
    ]:
        graph("slicing").check(inputs(*case), [x[tuple(map(slice, *case))]])
    for starts, limits in [
        ([-1, 0], [1, 1]),
        ([2, 0], [1, 1]),
        ([0, 0], [1, 8]),
        ([0, 0], [2**64 - 1, 1]),
    ]:
        assert "the range is not inside" in graph("slicing").refusal(
            *inputs(starts, limits, [1, 1])
        )
    for stride in (0, -1, 2**63 - 1):
        assert "a stride is not" in graph("slicing").refusal(*inputs([0, 0], [2, 2], [1, stride]))


@pytest.mark.parametrize("shapes", [((4, 6), (2, 6)), ((19, 37), (5, 18)), ((3, 3), (0, 3))])
@pytest.mark.parametrize("starts", [(1, 1), (-5, 2**64 - 1), (2**31 - 1, 0)])
def test_updates_are_clamped_and_copy_their_target(graph, normal, shapes, starts):
    x, update = (normal(*shape) for shape in shapes)
    expected = [
        reference.updated(x, update, starts),
        reference.updated(x, -update, starts[::-1]),
        reference.updated(MATRIX, update, starts),
        reference.updated(np.ones((200, 203), np.float32), update, starts),
        reference.updated(np.ones((200, 203), np.float32), update, starts[::-1]),
        x[reference.clamped_block(x.shape, (len(x), 2), starts)],
    ]
    inputs = [x, update, scalar(starts[0], np.int32), scalar(starts[1], np.uint64)]
    graph("updating").check(inputs, expected)


def test_an_update_that_does_not_fit_fails_the_call(graph, normal):
    starts = [scalar(0, np.int32), scalar(0, np.uint64)]
    assert "the update does not fit" in graph("updating").refusal(
        normal(3, 3), normal(3, 9), *starts
    )


@pytest.mark.parametrize(
    ("batch", "rows", "pair_dtype"),
    [
        (2, np.int32([1, 1, -1, 4, 2**31 - 1, -(2**31)]), np.int64),
        (3, np.uint64([3, 2**64 - 1, 0, 3, 5, 2**63, 2]), np.int8),
        (1, np.uint64([]), np.int8),
        (2, np.int32([]), np.int64),
    ],
)
def test_scatter_drops_what_is_outside(graph, normal, batch, rows, pair_dtype):
    x, updates, paired = normal(batch, 5, 3), normal(len(rows), 2, 3), normal(batch, 2, len(rows))
    pairs = np.random.default_rng(2).integers(-1, 5, (batch, 2, len(rows)), pair_dtype)
    pairs[0, 1, :1] = np.iinfo(pair_dtype).max
    expected = [
        reference.scatter(x, rows, updates, ([1, 2], [0], [], [], [1], 1), combine)
        for combine in (lambda _, new: new, np.add, np.multiply, np.maximum, np.minimum)
    ]
    expected.append(reference.scatter(x, pairs, paired, ([1], [2], [0], [0], [2, 1], 1), np.add))
    graph("scattering").check([x, rows, pairs, updates, paired], expected)


def test_a_scatter_that_does_not_fit_fails_the_call(graph, normal):
    def refusal(rows=1, window=2, batch=1):
        indices = [np.zeros(rows, np.uint64), np.zeros((batch, 2, 1), np.int8)]
        updates = [normal(1, window, 3), normal(batch, 2, 1)]
        return graph("scattering").refusal(normal(1, 5, 3), *indices, *updates)

    assert "one window for each index vector" in refusal(rows=900)
    assert "the window of the updates does not fit" in refusal(window=6)
    assert "the batch extents differ" in refusal(batch=900)


@pytest.mark.parametrize(("n", "m"), [(2, 3), (19, 37), (1, 0)])
def test_products(graph, normal, n, m):
    a, b, square, vector = normal(n, 3, 4), normal(n, 4, 5), normal(m, m), normal(m)
    expected = [
        vector @ vector,
        square @ vector,
        square @ square,
        np.einsum("nij, njk -> kni", a, b),
        np.einsum("...ij,...jk", a, b[:1]),
        np.einsum("ii,njk->ij", square, a),
        np.einsum("ii", square),
        np.einsum("ba...->...b", a),
    ]
    graph("products").check([a, b, square, vector], expected, 2e-5)
    refusal = graph("products").refusal(a, b, normal(900, m), vector)
    assert "the paired extents differ" in refusal


def test_each_way_to_write_a_product_uses_the_weights_codec(project, call, normal):
    artifact = project.artifact(
        ["weight_products"], WEIGHTS + '[[policies."*".schemes]]\nformat = "q8"'
    )
    x = normal(5, 40)
    results = call.results(artifact, "weight_products", [x])
    # The error of 8 bits shows that the codec was used.
    assert 1e-3 < abs(results[0] - x @ MATRIX.T).max() < 0.3
    np.testing.assert_array_equal(results[1:], [results[0]] * 2)


@pytest.mark.parametrize(("stack", "n"), [((), 4), ((), 0), ((3, 2), 19), ((1, 2), 1), ((0, 2), 2)])
def test_triangular_factors_and_solutions(graph, normal, stack, n):
    # Not symmetric, to show which triangle is read.
    a = normal(*stack, n, n) / n + 3 * np.eye(n, dtype=np.float32)
    columns, rows = normal(*stack, n, 3), normal(*stack, 3, n)
    lower, upper, ones = np.tril(a), np.triu(a), np.eye(n, dtype=np.float32)
    expected = [
        np.linalg.cholesky(a, upper=True),
        np.linalg.cholesky(a),
        np.linalg.inv(upper) @ columns,
        np.linalg.inv(np.tril(a, -1) + ones) @ columns,
        np.linalg.inv(lower.mT) @ columns,
        rows @ np.linalg.inv(lower),
        rows @ np.linalg.inv((np.triu(a, 1) + ones).mT),
    ]
    graph("solving").check([a, columns, rows], expected, 1e-5)


def test_matrices_that_do_not_fit_fail_the_call(graph, normal):
    square, refusal = normal(1, 2, 3, 3), graph("solving").refusal
    assert "not square" in refusal(normal(1, 2, 900, 3), square, square)
    assert "does not fit the matrices" in refusal(square, normal(1, 2, 900, 3), square)
    assert "the batch extents differ" in refusal(square, square, normal(900, 2, 3, 3))


@pytest.mark.parametrize(
    "shape", [(1, 4, 9, 8), (3, 4, 20, 37), (2, 4, 3, 3), (0, 4, 5, 5), (0, 4, 6, 6)]
)
def test_convolutions_and_pools(graph, normal, shape):
    x, bias = normal(*shape), normal(6)
    x[:, 0] -= 5
    x[1:, 1, 0, 1] = np.nan
    weights = [normal(6, 4, 3, 3), normal(6, 2, 2, 3), normal(4, 1, 3, 2)]
    expected = [
        reference.conv2d(x, weights[0], (1, 1), (1, 1, 1, 1), (1, 1), 1) + bias[:, None, None],
        reference.conv2d(x, weights[1], (2, 3), (0, 1, 2, 3), (2, 1), 2) + bias[:, None, None],
        reference.conv2d(x, weights[2], (1, 2), (0, 0, 0, 0), (1, 2), 4),
        reference.windows(x, (3, 2), (2, 1), (1, 0, 1, 1), padding=-np.inf).max((4, 5)),
        x[:, :, :3, :3].max((2, 3), keepdims=True),
        reference.windows(x, (2, 3), (2, 2), (0, 1, 1, 1)).mean((4, 5)),
    ]
    graph("images").check([x, *weights, bias], expected, 2e-5)
    refusal = graph("images").refusal(x[:, :, :2], *weights, bias)
    assert "Conv2D at `images`: the window is larger than the padded image" in refusal


@pytest.mark.parametrize(
    "sizes", [(2, 3, 6), (3, 19, 70), (1, 1, 1), (1, 2, 0), (1, 3, 0), (1, 0, 3)]
)
@VALUE_SIZES
def test_attention(graph, normal, sizes, size):
    batch, rows, keys = sizes
    q, k, v = normal(batch, 4, rows, 8), normal(batch, 2, keys, 8), normal(batch, 2, keys, size)
    # The first row has no key left.
    mask = np.where(np.tri(rows, keys, -1), normal(batch, 1, rows, keys), -np.inf)
    expected = [reference.attention(q, k, v, 0.4), reference.attention(q, k, v, 0.4, mask)]
    graph("attending").check([q, k, v, mask], expected, 1e-5)


@VALUE_SIZES
def test_attention_takes_scores_whose_exponential_overflows(graph, normal, size):
    q, k, v = normal(1, 4, 2, 8) * 100, normal(1, 2, 3, 8), normal(1, 2, 3, size)
    expected = reference.attention(q, k, v, 0.4)
    graph("attending").check([q, k, v, np.zeros((1, 1, 2, 3), np.float32)], [expected] * 2, 1e-4)


@pytest.mark.parametrize(
    ("operand", "axis", "words"),
    [
        (0, 0, "the keys have other batches"),
        (2, 0, "the values have other batches"),
        (2, 2, "the values have another length"),
        (3, 3, "the mask has other extents"),
    ],
)
@VALUE_SIZES
def test_attention_that_does_not_fit_fails_the_call(graph, normal, operand, axis, words, size):
    inputs = [normal(1, 4, 2, 8), normal(1, 2, 3, 8), normal(1, 2, 3, size), normal(1, 1, 2, 3)]
    inputs[operand] = inputs[operand].repeat(900, axis)
    assert words in graph("attending").refusal(*inputs)


def flat_and_split(output, state):
    return [np.concatenate([output.ravel(), state.ravel()]), output, state]


@pytest.mark.parametrize(("rows", "taps"), [(3, 1), (37, 4), (1, 4), (0, 4)])
def test_causal_convolution(graph, normal, rows, taps):
    inputs = [normal(rows, 5), normal(5, taps), normal(taps - 1, 5)]
    graph("causal").check(inputs, flat_and_split(*reference.causal_conv1d(*inputs)), 1e-5)


@pytest.mark.parametrize(("rows", "size"), [(3, 5), (37, 64), (1, 64), (0, 64)])
def test_gated_delta_rule(graph, normal, rows, size):
    q, k, v = normal(rows, 2, 6), normal(rows, 2, 6), normal(rows, 4, size)
    k[1:2] = 0
    inputs = [q, k, v, -abs(normal(rows, 4)), abs(np.tanh(normal(rows, 4))), normal(4, 6, size)]
    graph("delta").check(inputs, flat_and_split(*reference.gated_delta_rule(*inputs)), 1e-5)


def test_a_delta_rule_of_unequal_rows_fails_the_call(graph, normal):
    heads, gates = [normal(2, 2, 6)] * 2, [normal(2, 4)] * 2
    refusal = graph("delta").refusal(*heads, normal(900, 4, 64), *gates, normal(4, 6, 64))
    assert "GatedDeltaRule at `delta`: the operands' rows or heads differ" in refusal


@pytest.mark.full
def test_the_example_of_the_docs(project, call, normal, tmp_path):
    (source,) = code_blocks("tensor-operations.md", "cpp")
    artifact = type(project)(tmp_path / "smooth", {"src/graph.cpp": source}).artifact(["smooth"])
    x = normal(9, 2)
    means = sum(x[i : i + 6] for i in range(4)) / 4
    call.check(artifact, "smooth", [x[3:], x[:3]], [means, x[6:]], 1e-6)
