"""A Session's states, while graphs on a GPU update them."""

import numpy as np
import pytest

CACHE_BYTES = 2 * 2 * 2 * 16 * 8 * 4
UNIFIED = """[[topology.links]]
source = { device = "local" }
target = { device = "vulkan" }
unified_memory = true
"""


def attend(x):
    """Causal attention of `[rows, heads, size]` on itself."""
    scores = np.einsum("qhs,khs->hqk", x, x) * 0.5 + np.triu(np.full((len(x),) * 2, -np.inf), 1)
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return np.einsum("hqk,khs->qhs", weights / weights.sum(-1, keepdims=True), x)


def loaded(runtime, artifact, backend=None):
    session = runtime.session()
    session.load(artifact, backend)
    return session


def step(session, x, start):
    cache = session.state("cache", CACHE_BYTES)
    rows = x[start : start + 2]
    return session.buffers("cached.forward", [rows, np.int32(start // 2), cache])[0].numpy()


@pytest.mark.parametrize(
    ("pattern", "links"),
    [
        ("cached", ""),
        ("cached.first", ""),
        pytest.param("cached.second", "", marks=pytest.mark.full),
        ("cached.second", UNIFIED),
    ],
    ids=["whole", "first layer", "second layer", "unified"],
)
def test_a_cache_carries_over_wherever_its_layers_are(net, runtime, pattern, links):
    tables = net.on("local", "*") + net.on("vulkan", pattern) + links
    session = loaded(runtime, net.artifact(tables, "cached"))
    x = net.normal(8, 2, 8)
    actual = np.concatenate([step(session, x, start) for start in range(0, 8, 2)])
    np.testing.assert_allclose(actual, attend(attend(x)), 1e-4, 1e-4)


def test_a_saved_cache_moves_between_devices(net, runtime):
    both = 'backend.flags.iree-hal-target-device = "local,vulkan"\n'
    artifact = net.artifact(net.on("local", "cached") + both, "cached")
    x, saved, results = net.normal(8, 2, 8), None, []
    for start, backend in zip(range(0, 8, 2), ["vulkan", "local"] * 2, strict=True):
        session = loaded(runtime, artifact, backend)
        if saved:
            session.restore_state(saved)
        results.append(step(session, x, start))
        saved = session.save_state()
    np.testing.assert_allclose(np.concatenate(results), attend(attend(x)), 1e-4, 1e-4)


def test_the_host_sees_and_changes_a_state_between_calls(net, runtime):
    session = loaded(runtime, net.artifact(net.on("vulkan")))
    x = net.normal(4, 8)
    added, expected = net.expected(x).sum(0), np.zeros(3)
    total = session.state("total", 12)

    def call():
        expected[:] += added
        updated = session.buffers("net.forward", [x, total])[1]
        for seen in (total.read(), updated.read(), total.clone().read()):
            np.testing.assert_allclose(np.frombuffer(seen, np.float32), expected, 1e-4, 1e-4)

    call()
    call()
    total.write(np.float32([7]), 4)
    expected[1] = 7
    call()
    session.state("total", np.float32([1, 2, 3]))
    expected[:] = [1, 2, 3]
    call()
    view = np.frombuffer(total.view(), np.float32)
    for value in (-1, -2):
        view[0] = expected[0] = value
        call()
        np.testing.assert_allclose(view, expected, 1e-4, 1e-4)
