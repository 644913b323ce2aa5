"""A product's kernel takes on a bias, a GELU and a sum, if nothing else needs them."""

import math

import numpy as np
import pytest
from support.chains import under_each_policy
from support.graph_source import graph_project, graph_source

pytestmark = pytest.mark.each_device

LAYERS = [
    'const Child biased = modules.insert<Nn::Linear>("biased", 8, 19);',
    'const Child plain = modules.insert<Nn::Linear>("plain", 8, 19, false);',
    "const Tensor shared = biased(x + 1);",
]
ROWS = 5


def gelu(x):
    return x * np.vectorize(math.erfc)(-x / math.sqrt(2)) / 2


@under_each_policy
def test_chains_give_what_their_operations_do(tmp_path, call, normal, placement, policy, tolerance):
    weights = {"biased.weight": normal(19, 8) / 2, "plain.weight": normal(19, 8) / 2}
    weights["biased.bias"] = normal(19)
    inputs = {"x": normal(2, ROWS, 8), "other": normal(2, ROWS, 19), "row": normal(19)}
    x, other, row = inputs.values()

    def biased(x):
        return x @ weights["biased.weight"].T + weights["biased.bias"]

    def plain(x):
        return x @ weights["plain.weight"].T

    cases = {
        "other + gelu(biased(x))": other + gelu(biased(x)),
        "gelu(plain(x)) + row": gelu(plain(x)) + row,
        "gelu(plain(x) + other)": gelu(plain(x) + other),
        "gelu(gelu(biased(-x)))": gelu(gelu(biased(-x))),
        "biased(x) + row": biased(x) + row,
        "biased(x) + plain(x) + other": biased(x) + plain(x) + other,
        "plain(x) + slice(other, 2, 0, 1)": plain(x) + other[..., :1],
        "concat({plain(flatten(x, 0, 1)), biased(flatten(x, 0, 1))})": np.concatenate(
            [plain(x), biased(x)]
        ).reshape(-1, 19),
        "gelu(shared)": gelu(biased(x + 1)),
        "shared": biased(x + 1),
    }
    source = graph_source("net", inputs, cases, LAYERS, lambda n: n == ROWS)
    project = graph_project(tmp_path / "project", {"net": source}, weights, placement + policy)
    artifact = project.build()
    expected = [np.float32(array) for array in cases.values()]
    call.check(artifact, "net", [x, other, row], expected, tolerance)
    assert "Add at `net`" in call.refusal(artifact, "net", [x, normal(2, 2, 19), row])

    if not policy:
        mlir = (project.folder / "build/steps/lower/graph0.mlir").read_text()
        # After a sum, after another GELU, and of the shared value.
        assert mlir.count("math.erf") == 3
