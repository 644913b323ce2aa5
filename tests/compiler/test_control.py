"""Loop and Map."""

import numpy as np
import pytest

pytestmark = pytest.mark.each_device


@pytest.fixture(scope="module")
def artifact(graphs_of):
    return graphs_of("elements").artifact(["loops", "loops_on_sums", "loop_among_others", "maps"])


@pytest.mark.parametrize("rows", [0, 2, 19])
def test_loops_carry_their_value_and_use_what_is_outside(artifact, call, normal, rows):
    x, y = normal(rows, 3), normal(rows, 3)
    horner = x
    for index in range(5):
        horner = horner * np.tanh(y) + index
    nested = np.int32(rows + sum(i * j for i in range(4) for j in range(3)))
    call.check(artifact, "loops", [x, y], [horner, x, nested, np.roll(x, -1000, 1), y], 1e-5)


def test_a_loop_carries_a_value_that_was_computed_beside_another(artifact, call, normal):
    x = normal(10, 5, 3)
    sums, squares = x.sum(1), (x * x).sum(1)
    expected = [3 * sums + squares, sums + squares, sums + squares]
    call.check(artifact, "loops_on_sums", [x], expected, 1e-5)


def test_a_static_loop_reads_a_value_that_is_also_used_beside_it(artifact, call, normal):
    x, y = normal(10, 5, 3), normal(7, 9)
    scale, total, squares = (x + x * x).sum(1), y.sum(), (y * y).sum()
    expected = [scale * squares + total, scale * (squares / 4 + total * 1.5)]
    call.check(artifact, "loop_among_others", [x, y], expected, 1e-4)


def test_a_body_checks_dynamic_extents(artifact, call, normal):
    assert "at `loops`" in call.refusal(artifact, "loops", [normal(900, 3), normal(1, 3)])


def test_a_cache_cannot_be_updated_in_a_loop(graphs_of):
    graphs = graphs_of("elements")
    graphs.configure(["cache_in_loop"], "")
    assert "E2020]: cannot compile this CachedAttention: a cache cannot" in graphs.refusal()


@pytest.mark.parametrize("rows", [0, 2, 19])
def test_maps_walk_each_operand_by_its_dimensions(artifact, call, normal, rows):
    x, codes = normal(rows, 3), (np.arange(3 * rows) * 50).astype(np.uint8).reshape(3, rows)
    table = np.float32([0.5, -2, 8])
    decoded = table.take(codes.T >> 6, mode="clip") * x - 1.5
    sums = x.view(np.int32)[:, None] + table.astype(np.int32)[:, None]
    call.check(artifact, "maps", [x, codes, np.float32(1.5)], [decoded, sums.astype(np.int64)])
