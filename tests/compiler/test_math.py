"""The operators, free functions and `Nn` modules, each beside its twin in NumPy."""

import math

import numpy as np
import pytest
from support.graph_source import graph_project, graph_source
from support.project import diagnostic_of
from support.tensor_reference import conv2d, windows

pytestmark = pytest.mark.each_device

# The only extent that is ever declared dynamic.
ROWS = 5

generator = np.random.default_rng(0)


def normal(*shape):
    return generator.standard_normal(shape, np.float32)


x, row, column = normal(ROWS, 8), normal(8), normal(ROWS, 1)
stack_a, stack_b, image = normal(2, 1, ROWS, 8), normal(3, 8, 4), normal(ROWS, 4, 6, 7)
n = np.int32([3, -7, 0, 3, 9])
u = np.uint8([0, 97, 200, 255, 122])
half = np.float16(300 + 40 * normal(ROWS, 256))
INPUTS = {
    "x": x, "row": row, "column": column, "stack_a": stack_a, "stack_b": stack_b,
    "image": image, "n": n, "u": u, "half": half,
}  # fmt: skip

SHAPES = {
    "linear.weight": (3, 8), "linear.bias": (3,), "embedding.weight": (6, 8),
    "layer.weight": (8,), "layer.bias": (8,), "rms.weight": (8,),
    "list.0.weight": (8, 8), "list.1.weight": (2, 8),
    "same.weight": (2, 4, 2, 2), "same.bias": (2,), "wide.weight": (4, 2, 1, 3),
    "causal.q_proj.weight": (8, 8), "causal.k_proj.weight": (4, 8),
    "causal.v_proj.weight": (4, 8), "causal.o_proj.weight": (8, 8),
}  # fmt: skip
W = {key: normal(*shape) for key, shape in SHAPES.items()}


def softmax(scores, axis=-1):
    weights = np.exp(scores - scores.max(axis, keepdims=True))
    return weights / weights.sum(axis, keepdims=True)


def rms_norm(rows, epsilon):
    return rows / np.sqrt((rows**2).mean(-1, keepdims=True) + epsilon)


def rotate(heads):
    angles = np.arange(ROWS)[:, None, None] * 100.0 ** -np.float32([0, 0.5])
    turned = (heads[..., :2] + 1j * heads[..., 2:]) * np.exp(1j * angles)
    return np.concatenate([turned.real, turned.imag], -1)


def attend(allowed):
    q, k, v = (
        (x @ W[f"causal.{name}_proj.weight"].T).reshape(ROWS, -1, 2).swapaxes(0, 1)
        for name in "qkv"
    )
    scores = q @ k.repeat(2, 0).swapaxes(1, 2) / math.sqrt(2)
    mixed = softmax(np.where(allowed, scores, -np.inf)) @ v.repeat(2, 0)
    return mixed.swapaxes(0, 1).reshape(ROWS, 8) @ W["causal.o_proj.weight"].T


erf = np.vectorize(math.erf)
CAUSAL = np.tri(ROWS, dtype=bool)

# Elementwise functions share a result, since each result costs a kernel to compile.
FUNCTIONS = {
    "row - x / 2 + 1": row - x / 2 + 1,
    "2 / (column * row)": 2 / (column * row),
    "abs(x) + sign(x) * floor(x) - ceil(-x) + round(x * 4)":
        abs(x) + np.sign(x) * np.floor(x) - np.ceil(-x) + np.round(x * 4),
    "sqrt(exp(x)) + rsqrt(square(x) + 1) + cbrt(x) + expm1(x) + log1p(abs(x)) + log(abs(x))":
        np.exp(x / 2) + (x**2 + 1) ** -0.5 + np.cbrt(x) + np.expm1(x) + np.log1p(abs(x))
        + np.log(abs(x)),
    "sin(x) + 2 * cos(x) + tan(x / 4) + 3 * tanh(x) + erf(x) + atan2(column, x) + pow(2, x)":
        np.sin(x) + 2 * np.cos(x) + np.tan(x / 4) + 3 * np.tanh(x) + erf(x)
        + np.arctan2(column, x) + 2**x,
    "relu(x) + 2 * sigmoid(x) + 3 * softplus(x) + 4 * silu(x) + clamp(x, -0.5, column + 9)":
        np.maximum(x, 0) + (2 + 4 * x) / (1 + np.exp(-x)) + 3 * np.logaddexp(x, 0)
        + np.clip(x, -0.5, column + 9),
    "where((column > 0) ^ is_finite(row), row, -1)": np.where(column > 0, -1, row),
    "n / 2 + n % 2 * 10 + (n >> 1) * 100 + (~n & 5 | 1 << abs(n)) * 1000":
        np.int32(np.fix(n / 2)) + np.fmod(n, 2) * 10 + (n >> 1) * 100
        + (~n & 5 | 1 << abs(n)) * 1000,
    "where((u >= 'a') & (u <= 'z'), u - 32, u >> 1)":
        np.where((u >= 97) & (u <= 122), u - 32, u >> 1),
    "sum((n == 3) | (n < 0) & (n != 1))": np.int32(3),
    "sum(stack_a, {-1, 0}, true)": stack_a.sum((-1, 0), keepdims=True),
    "prod(x, 0) + min(x, 0) + mean(x) + variance(x, 0)": x.prod(0) + x.min(0) + x.mean() + x.var(0),
    "min(u + 1)": (u + 1).min(),
    "variance(half, 1)": np.float32(half).var(1).astype(np.float16),
    "argmax(minimum(n, 3)) + 10 * argmax(sqrt(cast(n, Float32)))": np.int32(10),
    "argmax(x, 0)": np.int32(x.argmax(0)),
    "sort(x, 0)": np.sort(x, 0),
    "argsort(n, -1, true)": np.int32(np.argsort(-n, kind="stable")),
    "softmax(matmul(x, transpose(x)) * 30)": softmax(x @ x.T * 30),
    "log_softmax(x, 0) + normalize(x)":
        np.log(softmax(x, 0)) + x / np.linalg.norm(x, axis=-1, keepdims=True),
    "matmul(stack_a, stack_b)": stack_a @ stack_b,
    "matmul(x, stack_b) + matmul(row, row)": x @ stack_b + row @ row,
    "matmul(row, stack_b)": row @ stack_b,
    'einsum("rk, bkn -> nr", x, stack_b)': np.einsum("rk,bkn->nr", x, stack_b),
    'einsum("...ij,...jk", stack_a, stack_b)': np.einsum("...ij,...jk", stack_a, stack_b),
    "reshape(permute(stack_a, {-1, 0, 2, 1}), {4, -1})":
        stack_a.transpose(3, 0, 2, 1).reshape(4, -1),
    "stack({squeeze(column, 1), flip(select(x, 1, -2), 0)}, -1)":
        np.stack([column[:, 0], x[::-1, -2]], -1),
    "concat({split(x, 2, 1)[1], column, pad(column, 1, 1, 0, 7)}, 1)":
        np.concatenate([x[:, 4:], column, np.full_like(column, 7), column], 1),
    "concat({slice(n, 0, 1), slice(n, 0, 0, -1, 2), slice(n, 0, -3, -1), slice(n, 0, 1, 3)})":
        np.concatenate([n[1:], n[:-1:2], n[-3:-1], n[1:3]]),
    "select(x, 0, -1) + select(x, 0, 1) + slice(row, 0, -99, 99)": x[-1] + x[1] + row,
    "take(x, n, -1)": x.take(n, -1, mode="clip"),
    "positions(x, 0) * extent(x, -2) + sum(arange(3) * constant({1, 2, 4}, {3}, Int32))":
        np.int32(np.arange(ROWS) * ROWS + 10),
}  # fmt: skip

CHILDREN = {
    "linear": "Linear, 8, 3",
    "embedding": "Embedding, 6, 8",
    "layer": "LayerNorm, 8",
    "rms": "RMSNorm, 8",
    "rotary": "RotaryEmbedding, 4, 100",
    "swish": "SiLU",
    "rectify": "ReLU",
    "exact": "GELU",
    "near": "GELU, Nn::GELU::Approximation::Tanh",
    "add": "Add",
    "subtract": "Subtract",
    "pool": "MeanPool",
    "largest": "MaxPool2D, 3, 2, 1",
    "average": "AveragePool2D, 2",
    "same": "Conv2D, 4, 2, 2",
    "wide": "Conv2D, 4, 4, 1, 3, Shape{2, 2}, Shape{0, 1}, Shape{1, 1}, 2, false",
    "causal": "Attention, Nn::Attention::Options{.width = 8, .heads = 4, .kv_heads = 2, "
    ".bias = false, .causal = true}",
    "list": "List<Nn::Linear>",
}

MODULES = {
    "linear(stack_a)": stack_a @ W["linear.weight"].T + W["linear.bias"],
    "embedding(n)": W["embedding.weight"].take(n, 0, mode="clip"),
    "layer(x)":
        rms_norm(x - x.mean(-1, keepdims=True), 1e-5) * W["layer.weight"] + W["layer.bias"],
    "rms(x)": rms_norm(x, 1e-6) * W["rms.weight"],
    "rotary(unflatten(x, 1, {-1, 4}))": rotate(x.reshape(ROWS, 2, 4)),
    "add(row, swish(x), rectify(x))": row + x / (1 + np.exp(-x)) + np.maximum(x, 0),
    "exact(x)": x * (1 + erf(x / math.sqrt(2))) / 2,
    "subtract(near(x), row, column)":
        x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2 - row - column,
    "pool(stack_a) + pool(x, n > 0)": stack_a.mean(-2) + x[n > 0].mean(0),
    "largest(image)": windows(image, (3, 3), (2, 2), (1, 1, 1, 1), padding=-np.inf).max((4, 5)),
    "average(image)": windows(image, (2, 2), (2, 2), (0, 0, 0, 0)).mean((4, 5)),
    "same(image)":
        conv2d(image, W["same.weight"], (1, 1), (0, 1, 0, 1), (1, 1), 1)
        + W["same.bias"][:, None, None],
    "wide(image)": conv2d(image, W["wide.weight"], (2, 2), (0, 0, 1, 1), (1, 1), 2),
    "causal(x)": attend(CAUSAL),
    "causal(x, n > 0)": attend(CAUSAL & (n > 0)),
    "list(x)": x @ W["list.0.weight"].T @ W["list.1.weight"].T,
}  # fmt: skip


def insertions():
    for name, declaration in CHILDREN.items():
        kind, *arguments = declaration.split(", ", 1)
        listed = ", ".join([f'"{name}"', *arguments])
        yield f"const Child {name} = modules.insert<Nn::{kind}>({listed});"
    yield "list->append(8, 8, false); list->append(8, 2, false);"


@pytest.mark.parametrize("is_dynamic", [True, pytest.param(False, marks=pytest.mark.full)])
def test_each_expression_gives_numpys_result(tmp_path, call, placement, is_dynamic):
    cases = FUNCTIONS | MODULES
    source = graph_source("net", INPUTS, cases, insertions(), lambda e: is_dynamic and e == ROWS)
    artifact = graph_project(tmp_path / "project", {"net": source}, W, placement).build()
    expected = [np.asarray(array) for array in cases.values()]
    expected = [np.float32(a) if a.dtype == np.float64 else a for a in expected]
    results = call.results(artifact, "net", list(INPUTS.values()), [a.dtype for a in expected])
    for text, result, array in zip(cases, results, expected, strict=True):
        tolerance = {"float32": 5e-5, "float16": 1e-3}.get(array.dtype.name, 0)
        np.testing.assert_allclose(result, array, tolerance, tolerance, err_msg=text, strict=True)


def test_a_shape_error_shows_the_path_the_line_and_both_shapes(tmp_path):
    source = graph_source("net", {"x": x}, ["softmax(matmul(x, x))"])
    project = graph_project(tmp_path, {"net": source}, W)
    lines = (tmp_path / "src/graphs.cpp").read_text().splitlines()
    line = next(i for i, text in enumerate(lines, 1) if "matmul" in text)
    report = diagnostic_of(project.synps("build"))
    assert "matmul(f32[5, 8], f32[5, 8]): the inner extents differ" in report
    assert f"net, at src/graphs.cpp:{line}" in report


def test_narrow_policies_round_results_and_not_the_steps_between(tmp_path, call, placement):
    large = np.float32([[0] * 8, *(70000 + 1000 * normal(ROWS - 1, 8))])
    many, stack = np.full((ROWS, 1024), 100, np.float32), normal(3, ROWS, 8)
    weights = {"layer.weight": np.ones(8, np.float32), "w": np.float32(normal(3, 8, 4) > 0)}
    centred = large - large.mean(-1, keepdims=True)
    cases = {
        "normalize(large)": large / np.maximum(np.linalg.norm(large, axis=1, keepdims=True), 1e-12),
        "min(large, 1)": large.min(1),
        "mean(many)": np.float32(100),
        "pool(transpose(many), full({1024}, 1))": many.mean(1),
        "layer(large)": rms_norm(centred, 1e-5),
        "operations.insert<F::Reshape>(matmul(stack, w), Shape{-1, -1, 2, 2})": (
            stack @ weights["w"]
        ).reshape(3, ROWS, 2, 2),
        "matmul(stack, split(flatten(w, 0, 1), 3)[1])": stack @ weights["w"][1],
        "operations.insert<F::Loop>(stack, 2, [&](Operations&, Tensor, Tensor y) "
        "{ return sealed(y) + 1; })": np.maximum(stack, 0) + 2,
    }
    statements = [
        'const Child pool = modules.insert<Nn::MeanPool>("pool");',
        'const Child layer = modules.insert<Nn::LayerNorm>("layer", 8, 1e-5, false);',
        'const Child sealed = modules.insert<Nn::ReLU>("sealed");',
        'parameters.insert("w", Weight{{}, {3, 8, 4}});',
        'const Tensor w = parameters.at("w");',
    ]
    inputs = {"large": large, "many": many, "stack": stack}
    source = graph_source("net", inputs, cases, statements, lambda extent: extent in (3, ROWS))
    policies = '[policies.net]\ndtype = "f16"\n[[policies.net.schemes]]\nformat = "q4"\n'
    policies += '[policies."net.sealed"]\noptimization_barrier = true\n'
    project = graph_project(tmp_path / "project", {"net": source}, weights, placement + policies)
    expected = [np.float32(array) for array in cases.values()]
    call.check(project.build(), "net", list(inputs.values()), expected, 4e-3)
    mlir = project.folder / "build/steps/lower/graph0.mlir"
    assert "optimization_barrier" in mlir.read_text()
    folds = [line for line in mlir.read_text().splitlines() if '"reduction"' in line]
    assert folds and not any("8x4xf32>" in line for line in folds), "a product reads f32 weights"
