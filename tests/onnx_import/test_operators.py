"""Operators against ONNX Runtime, where ONNX's node cases do not reach: with dynamic extents,
in old operator sets, and on numbers that are all negative. Each group is one model, and so one
compile."""

# ruff: noqa: E501 (a case is one line)

import re

import numpy as np
import pytest
from support.caller import Caller
from support.onnx_models import onnx_model, onnx_project, onnx_runtime

INPUTS = """float[B, 4, H, W] image, float[B, H, 8] x, float[C, H, 8] other, int64[B, H] ids,
    float[B, 4, 5, 6] fixed, float[B, 4, 3, 4, 5] volume, float[3, 2, 8] rows"""
# B, C, H and W. `other` broadcasts along its dynamic first axis in the first.
SIZES = [(2, 1, 5, 7), (1, 1, 3, 3), (3, 3, 18, 4)]


def random(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def inputs_of(b, c, h, w):
    ids = np.random.default_rng(h).integers(-8, 8, (b, h))
    return [
        random(b, 4, h, w) - 5,
        random(b, h, 8),
        random(c, h, 8, seed=1),
        ids,
        random(b, 4, 5, 6) - 3,
        random(b, 4, 3, 4, 5) - 3,
        random(3, 2, 8),
    ]


CONSTANTS = {
    **{f"i{n}".replace("-", "m"): np.int64(n) for n in range(-2, 4)},
    **{f"v{n}".replace("-", "m"): np.int64([n]) for n in range(-2, 9)},
    "end": np.int64([2**63 - 1]),
    "start": np.int64([-(2**63)]),
    "huge": np.int64(2**62 + 1),
    "three": np.float32(3),
    "far": np.float32(-200),
    "table": random(20, 8),
    "matrix": random(8, 24),
    "filters": random(6, 4, 3, 3),
    "halves": random(6, 2, 3, 2),
    "taps": random(6, 4, 3),
    "cubes": random(2, 4, 2, 2, 2),
    "spread": random(4, 3, 3, 2),
    "pairs": random(4, 2, 3, 3),
    "four": random(4),
    "positive": np.abs(random(4, seed=1)),
    "six": random(6),
    "eight": random(8),
    "margins": np.int64([0, 0, 1, 2, 0, 0, 2, 1]),
    "twice": np.float32([1, 1, 2, 2]),
    "uneven": np.float32([1, 1, 1.7, 0.6]),
    "plane": np.int64([7, 9]),
    "blocks": random(4, 2, 2, 2, 3),
    "state": random(1, 2, 3),
    "states": random(2, 2, 3),
    # The LSTM, with its four gates, has two directions.
    **{f"w{n}": random(1 + n // 4, 3 * n, 8) for n in (1, 3, 4)},
    **{f"r{n}": random(1 + n // 4, 3 * n, 3) for n in (1, 3, 4)},
    **{f"b{n}": random(1 + n // 4, 6 * n) for n in (1, 3, 4)},
}

# The result of a line is `y`. Names that start with `_` are its own.
COMMON = """
y = Add(x, other)
_a = Slice(x, v0, v1, v1); y = Mul(_a, x)
y = MatMul(x, matrix)
_t = Transpose<perm = [0, 2, 1]>(other); _s = MatMul(x, _t); _f = Add(_s, far); y = Softmax(_f)
y = Gather(table, ids)
_s = Shape(x); _l = Slice(_s, v0, v2); _n = Concat<axis = 0>(_l, vm1, v2); _r = Reshape(x, _n); y = Transpose(_r)
_s = Shape(x); _n = Gather(_s, i1); _r = Range(i0, _n, i1); y = Gather(table, _r)
_c = Conv<pads = [1, 1, 1, 1]>(image, filters, six); y = Relu(_c)
y = MaxPool<kernel_shape = [2, 3], strides = [2, 1], pads = [1, 0, 0, 1]>(image)
y = MaxPool<kernel_shape = [4, 4], strides = [3, 3]>(fixed)
y = Conv<group = 2, strides = [3, 5]>(fixed, halves)
y = LayerNormalization(x, eight, eight)
y = Gelu(x)
y = Resize<mode = "linear">(image, , twice)
_u = Unsqueeze(ids, v2); y = GatherElements<axis = 2>(x, _u)
_u = Unsqueeze(ids, v2); _v = Slice(x, v0, v1, v2); y = ScatterElements<axis = 2>(x, _u, _v)
y, _i = TopK(x, v3)
y = Slice(x, vm1, start, v1, vm2)
y = Add(ids, huge)
"""

RARE = """
y = Slice(x, v1, end, v1, v2)
y = Slice(x, vm2, vm1, v1)
y = Slice(x, v5, v2, v1)
_a, y = Split<axis = 1, num_outputs = 2>(x)
y = Concat<axis = 1>(x, x, x)
y = Flatten<axis = 2>(image)
_s = Shape(x); _o = ConstantOfShape<value = int64[1] {1}>(v3); _m = Mul(_o, im1); _e = Equal(_s, _m); _w = Where(_e, _o, _s); y = Expand(eight, _w)
_s = Shape(ids); y = ConstantOfShape<value = float[1] {2}>(_s)
_s = Shape(image); _p = ReduceProd(_s); _q = Div(_p, i3); y = Cast<to = 1>(_q)
_s = Shape(x); _f = Cast<to = 1>(_s); _i = Cast<to = 7>(_f); _n = Mul(_i, i1); _l = Flatten(x); y = Reshape(_l, _n)
_n = Concat<axis = 0>(v2, v1, v3); y = Tile(x, _n)
y = Pad(image, margins, three)
y = Pad<mode = "reflect">(image, margins)
y = Pad<mode = "edge">(image, margins)
y = Pad<mode = "wrap">(image, margins)
y = Trilu<upper = 0>(image, im1)
_u = Unsqueeze(ids, v2); _t = Transpose<perm = [0, 2, 1]>(x); y = GatherND<batch_dims = 1>(_t, _u)
_u = Unsqueeze(ids, v2); y = ScatterND<reduction = "add">(table, _u, x)
_v = Slice(six, v0, v2); _d = Add(i3, i3); y = OneHot<axis = 1>(ids, _d, _v)
y = Mod(ids, i3)
y = Div(ids, im2)
_e = Floor(other); y = Pow(x, _e)
_b = Mul(x, far); y = Sin(_b)
y = ReduceMax(image, vm1)
y = ReduceMean<keepdims = 0>(x, v1)
y = ReduceLogSumExp(image, v2)
y = ReduceL2(x, v1)
y = ArgMax<axis = 3>(image)
y = ArgMin<axis = 1, select_last_index = 1>(ids)
y = CumSum<exclusive = 1, reverse = 1>(x, i1)
y = CumSum(ids, im1)
y = IsNaN(x)
y = Sigmoid(image)
y = LpNormalization<axis = 1>(x)
y = InstanceNormalization(image, four, positive)
y = BatchNormalization(image, four, four, four, positive)
y = GroupNormalization<num_groups = 2>(image, four, positive)
y = LRN<size = 3, alpha = 0.5>(image)
y = GlobalMaxPool(image)
y = GlobalAveragePool(image)
y = GlobalLpPool<p = 3>(rows)
y = AveragePool<kernel_shape = [3, 2], pads = [1, 1, 1, 0]>(image)
y = AveragePool<kernel_shape = [2, 3], strides = [2, 2], pads = [0, 1, 0, 0], ceil_mode = 1, count_include_pad = 1>(fixed)
y = AveragePool<kernel_shape = [2, 2], dilations = [2, 1], pads = [1, 0, 1, 1]>(fixed)
y = AveragePool<kernel_shape = [2, 2, 2], pads = [1, 0, 1, 0, 1, 1]>(volume)
y = MaxPool<kernel_shape = [2, 2], dilations = [2, 1], pads = [1, 0, 0, 1]>(fixed)
y = MaxPool<kernel_shape = [2, 2, 3], strides = [2, 1, 2], pads = [1, 0, 1, 0, 1, 1]>(volume)
y = LpPool<kernel_shape = [3], strides = [2], pads = [1, 2], p = 3>(rows)
y = Conv<group = 2, strides = [2, 1], dilations = [1, 2], pads = [0, 1, 2, 0]>(image, halves)
y = Conv<auto_pad = "SAME_LOWER", strides = [2, 2]>(fixed, filters)
_m = ReduceMean<keepdims = 0>(image, v3); y = Conv(_m, taps, six)
y = Conv<pads = [1, 0, 1, 0, 1, 1], strides = [1, 2, 1]>(volume, cubes)
y = ConvTranspose<strides = [2, 3], pads = [1, 0, 1, 0], output_padding = [1, 0]>(fixed, spread)
y = ConvTranspose<strides = [2, 2], pads = [1, 0, 0, 1], dilations = [2, 1]>(fixed, spread)
y = ConvTranspose<group = 2, strides = [2, 2]>(fixed, pairs, four)
y = Resize<mode = "nearest", coordinate_transformation_mode = "asymmetric", nearest_mode = "floor">(image, , twice)
y = Resize<mode = "nearest">(image, , uneven)
y = Resize<mode = "linear">(image, , uneven)
y = Resize<mode = "linear", coordinate_transformation_mode = "align_corners">(fixed, , twice)
y = Resize<mode = "cubic">(fixed, , twice)
_s = Shape<end = 2>(image); _n = Concat<axis = 0>(_s, plane); y = Resize<mode = "linear", coordinate_transformation_mode = "pytorch_half_pixel">(image, , , _n)
_s = Shape(image); y = Resize<mode = "linear">(fixed, , , _s)
y = DepthToSpace<blocksize = 2, mode = "CRD">(image)
y = Einsum<equation = "bhi,io->boh">(x, matrix)
y = RNN<hidden_size = 3, activations = ["Tanh"]>(rows, w1, r1, b1, , state)
y = GRU<hidden_size = 3, linear_before_reset = 1>(rows, w3, r3, b3, , state)
_y, y = GRU<hidden_size = 3>(rows, w3, r3, b3)
y, _h, _c = LSTM<hidden_size = 3, direction = "bidirectional">(rows, w4, r4, b4, , states, states)
_y, _h, y = LSTM<hidden_size = 3, direction = "bidirectional">(rows, w4, r4, b4)
y = ConvTranspose<strides = [2, 1, 2], pads = [1, 0, 1, 1, 0, 1], output_padding = [1, 0, 0]>(volume, blocks)
y = ConvTranspose<strides = [2, 3], auto_pad = "SAME_UPPER">(fixed, pairs)
y = ConvTranspose<strides = [2, 2], pads = [1, 1, 1, 1]>(image, pairs)
y = Conv<dilations = [1, 2, 1]>(volume, cubes)
y = SpaceToDepth<blocksize = 1>(image)
y = LogSoftmax<axis = 1>(image)
y = AveragePool<kernel_shape = [2, 2], dilations = [2, 1], pads = [1, 0, 1, 1]>(image)
y = Resize<mode = "cubic", antialias = 1>(fixed, , uneven)
_h = Cast<to = 10>(x); _m = Cast<to = 10>(matrix); _p = MatMul(_h, _m); y = Shape(_p)
"""

OLD = """
y = Softmax<axis = 1>(x)
y = Slice<starts = [1], ends = [-1], axes = [1]>(x)
y = Pad<pads = [0, 1, 0, 0, 0, 2], value = 3.0>(x)
y = Clip<min = -0.5>(x)
_r = ReduceSum<axes = [1]>(x); y = Squeeze<axes = [1]>(_r)
_a, y = Split<axis = 2, split = [3, 5]>(x)
y = Upsample(image, twice)
y = Selu(x)
y = Softsign(x)
"""


def check(folder, lines, opset, tables=""):
    lines = lines.strip().splitlines()
    nodes = "\n".join(
        re.sub(r"\b(y|_\w)\b", rf"\1_{index}", line).replace(";", "\n")
        for index, line in enumerate(lines)
    )
    outputs = [f"y_{index}" for index in range(len(lines))]
    model = onnx_model(INPUTS, outputs, nodes, opset, **CONSTANTS)
    expected_of, artifact = onnx_runtime(model), onnx_project(folder, model, tables).build()
    wrong = set()
    for sizes in SIZES:
        inputs = inputs_of(*sizes)
        expected = expected_of(inputs)
        results = Caller(folder).results(artifact, "model", inputs, [x.dtype for x in expected])
        for line, result, wanted in zip(lines, results, expected, strict=True):
            same = result.shape == wanted.shape and (
                np.allclose(result, wanted, 1e-4, 1e-4, equal_nan=True)
                if wanted.dtype.kind == "f"
                else (result == wanted).all()
            )
            if not same:
                wrong.add(line)
    assert not wrong, "\n".join(sorted(wrong))


def test_common_operators_match_onnx_runtime_at_every_size(tmp_path):
    check(tmp_path, COMMON, 21)


@pytest.mark.full
def test_rare_operators_match_onnx_runtime_at_every_size(tmp_path):
    check(tmp_path, RARE, 21)


@pytest.mark.full
@pytest.mark.parametrize("lines", [COMMON, RARE], ids=["common", "rare"])
def test_operators_match_onnx_runtime_on_vulkan(tmp_path, lines):
    check(tmp_path, lines, 21, '[policies."*"]\nbackend.device = "vulkan"\n')


@pytest.mark.full
def test_an_old_operator_set_keeps_its_meanings(tmp_path):
    check(tmp_path, OLD, 9)


@pytest.mark.full
def test_gemm_takes_a_vector(tmp_path):
    """ONNX Runtime does not have this operator set, so NumPy gives the answer."""
    nodes = "y = Gemm<transA = 1, transB = 1>(x, w, b)"
    x, w, b = random(8), random(6, 8), random(6)
    artifact = onnx_project(tmp_path, onnx_model("float[8] x", ["y"], nodes, 29, w=w, b=b)).build()
    Caller(tmp_path).check(artifact, "model", [x], [w @ x + b], 1e-5)


@pytest.mark.full
def test_functions_of_one_number_match_onnx_runtime_far_from_one(tmp_path):
    kinds = [
        "Acos",
        "Acosh",
        "Asin",
        "Asinh",
        "Atan",
        "Atanh",
        "Celu",
        "Cosh",
        "Elu",
        "Gelu",
        "HardSigmoid",
        "HardSwish",
        "LeakyRelu",
        "Mish",
        "Reciprocal",
        "Selu",
        "Shrink",
        "Sigmoid",
        "Sinh",
        "Softplus",
        "Softsign",
        "ThresholdedRelu",
    ]
    model = onnx_model("float[N] x", kinds, "\n".join(f"{kind} = {kind}(x)" for kind in kinds))
    sizes = np.float32([0, 1e-6, 1e-3, 0.5, 0.999, 1, 1.001, 3, 30, 89, 100, 1e4, 1e25])
    inputs = [np.concatenate([sizes, -sizes])]
    results = Caller(tmp_path).results(onnx_project(tmp_path, model).build(), "model", inputs)
    wrong = {}
    for kind, result, wanted in zip(kinds, results, onnx_runtime(model)(inputs), strict=True):
        differ = ~np.isclose(result, wanted, 1e-4, 1e-6, equal_nan=True)
        if differ.any():
            wrong[kind] = [x[differ].tolist() for x in (inputs[0], result, wanted)]
    assert not wrong, "\n".join(map(str, wrong.items()))
