"""Graphs on Vulkan: whole, spread over it and the CPU, and as one of several alternatives."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from support.project import code_blocks, diagnostic_of, mln, output_of, run
from support.vulkan import UNVALIDATED

NO_VULKAN = {"VK_DRIVER_FILES": "/nonexistent.json", **UNVALIDATED}
ALTERNATIVES = 'backend.flags.iree-hal-target-device = "local,vulkan,cuda"\n'
BOTH = 'backend.flags.iree-hal-target-device = "local,vulkan"\n'
SPLIT = '[policies."net.b"]\nbackend.device = "vulkan"\n'


def link(source, target, key):
    ends = f'source = {{ device = "{source}" }}\ntarget = {{ device = "{target}" }}'
    return f"[[topology.links]]\n{ends}\n{key} = true\n"


def timeline(net, artifact, folder, *options, **settings):
    """The transfers of one call, and its standard error."""
    trace = folder / "trace.json"
    arguments = [*net.tensors(folder), "--output", folder, "--trace", trace, *options]
    result = mln("run", artifact, *arguments, **settings)
    output_of(result)
    events = json.loads(trace.read_text())["traceEvents"]
    return [event["name"] for event in events if event.get("cat") == "transfer"], result.stderr


def test_a_whole_graph_runs_on_vulkan(net, runtime):
    session = runtime.session()
    session.load(net.artifact(net.on("vulkan")))
    for rows in (0, 1, 70):
        net.check(session, rows)
    assert [(route.device, route.invocations) for route in session.routes()] == [("vulkan://", 3)]


@pytest.mark.parametrize(
    ("links", "transfers"),
    [
        ("", ["to vulkan://", "from vulkan://"]),
        (link("local", "vulkan", "transparent_access"), ["from vulkan://"]),
        (link("vulkan", "local", "transparent_access"), ["to vulkan://"]),
        (link("local", "vulkan", "unified_memory"), []),
    ],
    ids=["unlinked", "to the gpu", "from the gpu", "unified"],
)
def test_a_split_graph_has_the_transfers_of_its_topology(net, runtime, tmp_path, links, transfers):
    artifact = net.artifact(SPLIT + links)
    session = runtime.session()
    session.load(artifact)
    for rows in (5, 0, 70, 5):
        net.check(session, rows)
    calls = {route.device: route.invocations for route in session.routes()}
    assert calls == {"local-task://": 4, "vulkan://": 4}
    assert timeline(net, artifact, tmp_path)[0] == transfers


def test_a_cut_does_not_change_the_random_numbers(net, runtime):
    tables = net.on("local", "noises") + BOTH + net.on("vulkan", "noises.b")
    draws = []
    for backend in ("local", "vulkan"):
        session = runtime.session()
        session.load(net.artifact(tables, "noises"), backend)
        draws.append(session.arrays("noises.forward", [np.int32([5])]))
    np.testing.assert_array_equal(*draws)
    assert np.unique(draws[0]).size == 15


def test_every_thread_sees_a_reduction_that_another_made(net, runtime):
    session = runtime.session()
    session.load(net.artifact(net.on("vulkan", "shares"), "shares"))
    x = net.normal(3, 37, 45)
    (shares,) = session.arrays("shares.forward", [x])
    np.testing.assert_allclose(shares, np.exp(x) / np.exp(x).sum(1, keepdims=True), 1e-5)


def test_a_split_graph_needs_all_its_backends(net, tmp_path):
    artifact = net.artifact(SPLIT)
    shown = output_of(mln("inspect", artifact)).decode()
    assert "in part on vulkan://" in shown and "in part on local-task://" in shown
    call = ["run", artifact, *net.tensors(tmp_path), "--output", tmp_path]
    assert "spread over `vulkan://`, `local-task://`" in diagnostic_of(
        mln(*call, "--backend", "local")
    )
    (tmp_path / "myelin.toml").write_text("[backend.vulkan]\n")
    assert "E3056" in diagnostic_of(mln(*call, cwd=tmp_path))
    (tmp_path / "myelin.toml").write_text("[backend.local]\nthreads = 1\n[backend.vulkan]\n")
    output_of(mln(*call, cwd=tmp_path))


def test_alternatives_store_the_weights_once(net):
    def sections(tables):
        shown = json.loads(output_of(mln("inspect", net.artifact(tables), "--json")))
        return [(each["type"], each["bytes"]) for each in shown["sections"]]

    three, one = sections(net.on("cuda") + ALTERNATIVES), sections(net.on("vulkan"))
    assert [kind for kind, _ in three].count("bytecode") == 3
    assert [each for each in three if each[0] == "weights"] == [
        each for each in one if each[0] == "weights"
    ]


@pytest.mark.parametrize(("backend", "uri"), [("vulkan", "vulkan://"), ("local", "local-task://")])
def test_the_host_can_force_an_alternative(net, runtime, backend, uri):
    session = runtime.session()
    session.load(net.artifact(net.on("cuda") + ALTERNATIVES), backend)
    net.check(session)
    assert session.devices() == [uri]


def test_without_its_gpu_a_graph_falls_back_and_says_why(net, tmp_path):
    artifact = net.artifact(net.on("cuda") + ALTERNATIVES)
    transfers, warnings = timeline(net, artifact, tmp_path, env={"CUDA_VISIBLE_DEVICES": ""})
    assert transfers == []
    assert "warning[E3234]: the device `cuda://0` is left out: there is no device" in warnings

    call = ["run", artifact, *net.tensors(tmp_path), "--output", tmp_path, "--backend", "vulkan"]
    assert "E3404" in diagnostic_of(mln(*call, env=NO_VULKAN))


def test_the_cpu_is_preferred_to_an_emulated_gpu(net, tmp_path):
    if b"llvmpipe" not in output_of(mln("devices")):
        pytest.skip("this machine's Vulkan device is a real one")
    artifact = net.artifact(net.on("vulkan") + BOTH)
    transfers, warnings = timeline(net, artifact, tmp_path)
    assert transfers == [] and "only emulates a GPU" in warnings
    transfers, warnings = timeline(net, artifact, tmp_path, "--backend", "vulkan")
    assert "to vulkan://" in transfers and warnings == ""


def test_no_scheduler_picks_an_emulated_gpu_over_the_cpu(net, runtime, tmp_path):
    if b"llvmpipe" not in output_of(mln("devices")):
        pytest.skip("this machine's Vulkan device is a real one")
    (tmp_path / "myelin.toml").write_text('runtime.scheduler = "latency"')
    with type(runtime)(tmp_path / "myelin.toml") as scheduling:
        session = scheduling.session()
        session.load(net.artifact(net.on("local") + BOTH))
        warnings = []
        session.set_diagnostic_handler(warnings.append)
        for _ in range(5):
            net.check(session)
        assert [warning.code for warning in warnings] == ["E3234"]
        assert session.devices() == ["local-task://"]


def test_a_scheduler_measures_each_device(net, runtime, tmp_path):
    (tmp_path / "myelin.toml").write_text(
        '[runtime]\nscheduler = "latency"\n[backend.local]\n[backend.vulkan]\n'
    )
    with type(runtime)(tmp_path / "myelin.toml") as scheduling:
        session = scheduling.session()
        session.load(net.artifact(net.on("cuda") + ALTERNATIVES))
        for _ in range(8):
            net.check(session)
        assert session.devices() == ["local-task://", "vulkan://"]
        assert all(route.invocations > 0 for route in session.routes())


def test_iree_profile_shows_the_times_of_vulkans_dispatches(net, tmp_path):
    capture = tmp_path / "a.ireeprof"
    env = {"MLN_PROFILE_OUTPUT": capture, "MLN_PROFILE_DEVICE_TIMING": 1}
    arguments = [*net.tensors(tmp_path), "--output", tmp_path]
    output_of(mln("run", net.artifact(net.on("vulkan")), *arguments, env=env))
    tool = Path(sys.executable).parent / "iree-profile"
    shown = output_of(run(tool, "dispatch", "--format=jsonl", capture))
    groups = [json.loads(line) for line in shown.splitlines()]
    (products,) = (each for each in groups if each.get("key") == "mln_matmul_f32")
    assert products["count"] == 3 and products["invalid"] == 0 and products["total_ns"] > 0


def test_devices_lists_vulkan_only_where_it_is():
    assert b"vulkan://" in output_of(mln("devices"))
    assert b"vulkan://" not in output_of(mln("devices", env=NO_VULKAN))


@pytest.mark.parametrize("tables", code_blocks("devices.md", "toml"))
def test_the_documented_policies(net, runtime, tables):
    session = runtime.session()
    session.load(net.artifact(tables))
    net.check(session)
