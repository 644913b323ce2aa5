"""The convolution kernel takes on a batch norm, a sum and a floor, if nothing else needs them."""

import numpy as np
import pytest
from support.chains import under_each_policy
from support.graph_source import graph_project, graph_source
from support.tensor_reference import conv2d

pytestmark = pytest.mark.each_device

LAYERS = [
    'const Child conv = modules.insert<Nn::Conv2D>("conv", 3, 18, 3);',
    'const Child norm = modules.insert<Nn::BatchNorm2D>("norm", 18, 0.25);',
    'const Child sparse = modules.insert<Nn::Conv2D>("sparse", 3, 2, 1, 2, 0, 1, 1, false);',
    "const Tensor shared = conv(x + 1);",
]
HEIGHT = 5


@under_each_policy
def test_chains_give_what_their_operations_do(tmp_path, call, normal, placement, policy, tolerance):
    weights = {"conv.weight": normal(18, 3, 3, 3) / 3, "norm.running_var": normal(18) ** 2}
    for key in ["conv.bias", "norm.weight", "norm.bias", "norm.running_mean"]:
        weights[key] = normal(18)
    weights["sparse.weight"] = normal(2, 3, 1, 1)
    vector = {key: values.reshape(-1, 1, 1) for key, values in weights.items()}
    x, other = normal(2, 3, HEIGHT, 7), normal(2, 18, HEIGHT, 7)

    def conv(x):
        return conv2d(x, weights["conv.weight"], (1, 1), [1] * 4, (1, 1), 1) + vector["conv.bias"]

    def norm(x):
        x = (x - vector["norm.running_mean"]) / np.sqrt(vector["norm.running_var"] + 0.25)
        return x * vector["norm.weight"] + vector["norm.bias"]

    cases = {
        "relu(other + norm(conv(x)))": (other + norm(conv(x))).clip(0),
        "maximum(conv(x), -0.5) + other": conv(x).clip(-0.5) + other,
        "norm(conv(x) + conv(-x))": norm(conv(x) + conv(-x)),
        "norm(norm(conv(x)))": norm(norm(conv(x))),
        "conv(x) + slice(other, 3, 0, 1)": conv(x) + other[..., :1],
        "sparse(x)": conv2d(x, weights["sparse.weight"], (2, 2), [0] * 4, (1, 1), 1),
        "relu(shared)": conv(x + 1).clip(0),
        "shared": conv(x + 1),
    }
    source = graph_source("net", {"x": x, "other": other}, cases, LAYERS, lambda n: n == HEIGHT)
    project = graph_project(tmp_path / "project", {"net": source}, weights, placement + policy)
    artifact = project.build()
    call.check(artifact, "net", [x, other], list(cases.values()), tolerance)
    assert "Add at `net`" in call.refusal(artifact, "net", [x, normal(2, 18, 2, 7)])

    if not policy:
        mlir = (project.folder / "build/steps/lower/graph0.mlir").read_text()
        # Only the floor of the shared value is left to generated code.
        assert mlir.count("arith.maximumf") == 1
        assert mlir.count("flow.dispatch @call_mln_conv2d_f32") <= 8
