"""`.ireeprof` captures, as IREE's own `iree-profile` reads them."""

import json
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import myelin
import numpy as np
import pytest
from support.project import BUILD, code_blocks, diagnostic_of, mln, output_of, run

TOOLS = Path(sys.executable).parent
CALLS = 3


def read(*arguments):
    shown = output_of(run(TOOLS / "iree-profile", *arguments))
    return [json.loads(line) for line in shown.splitlines()]


def summary(capture):
    """What is said of the file, and of its one device."""
    whole, device = read("summary", "--format=jsonl", capture)
    assert (whole["session_begin_records"], whole["session_end_records"]) == (1, 1)
    assert whole["unknown_records"] == whole["unknown_chunks"] == device["invalid_dispatches"] == 0
    return whole | device


def records(capture, kind):
    everything = read("export", "--format=ireeperf-jsonl", "--output=-", capture)
    return [record for record in everything if record["record_type"] == kind]


def counted(found, *fields):
    return Counter(tuple(str(record[field]) for field in fields) for record in found)


def thrice(counts):
    return {key: count * CALLS for key, count in counts.items()}


@pytest.fixture
def request_of(net, tmp_path):
    np.save(tmp_path / "x.npy", np.eye(4, dtype=np.float32))
    return [net, "--tensor", tmp_path / "x.npy"]


@pytest.fixture
def call(request_of, tmp_path):
    """Makes three calls in one Session."""
    return lambda *options, **env: mln(
        "bench", *request_of, "--calls", CALLS - 1, *options, env=env, cwd=tmp_path
    )


@pytest.fixture(scope="module")
def reference(net, tmp_path_factory):
    """The capture that IREE's runtime makes of one such call."""
    (module,) = net.parent.glob("steps/**/module.vmfb")
    capture = tmp_path_factory.mktemp("reference") / "iree.ireeprof"
    families = "queue-events,memory-events,executable-metadata,host-execution"
    # Not `local-sync`, which records a release as a barrier.
    flags = [f"--module={module}", "--device=local-task", "--function=forward_0", "--input=4x4xf32"]
    profiling = [f"--device_profiling_mode={families}", f"--device_profiling_output={capture}"]
    output_of(run(TOOLS / "iree-run-module", *flags, *profiling))
    return capture


def test_a_capture_has_the_events_that_iree_records(call, reference, tmp_path):
    output_of(call(MLN_PROFILE_OUTPUT="new/folder/a.ireeprof"))
    capture = tmp_path / "new/folder/a.ireeprof"
    ours, theirs = summary(capture), summary(reference)
    assert ours["executable_records"] == theirs["executable_records"] > 0
    assert ours["executable_function_records"] == theirs["executable_function_records"] > 0
    assert ours["queue_event_records"] == CALLS * theirs["queue_event_records"] > 0
    assert ours["dispatches"] == 0

    def both(kind, *fields):
        return [counted(records(file, kind), *fields) for file in (capture, reference)]

    functions = both("executable_function", "function_ordinal", "name", "binding_count")
    assert functions[0] == functions[1]
    operations = both("queue_event", "op")
    assert operations[0] == thrice(operations[1])

    # IREE's runtime leaves a result's allocation open. Here each one ends.
    memory = both("memory_event", "event_type", "length")
    sizes = {size: n for (kind, size), n in thrice(memory[1]).items() if kind == "queue_alloca"}
    kinds = ("queue_alloca", "queue_dealloca")
    assert memory[0] == {(kind, size): n for kind in kinds for size, n in sizes.items()}
    assert ours["memory_event_records"] == 2 * sum(sizes.values()) > 0


@pytest.mark.parametrize("backend", ["local-task", "local-sync"])
def test_device_timing_adds_each_dispatch(call, reference, tmp_path, backend):
    output_of(call("--backend", backend, MLN_PROFILE_OUTPUT="a", MLN_PROFILE_DEVICE_TIMING=1))
    capture = tmp_path / "a"
    theirs = [e for e in records(reference, "host_execution_event") if e["op"] == "dispatch"]
    shown = summary(capture)
    assert shown["valid_dispatches"] == CALLS * len(theirs) > 0
    assert shown["ns_per_tick"] == 1
    assert shown["dispatch_ticks_covered_by_clock_samples"]
    fields = ("function_ordinal", "workgroup_count")
    assert counted(records(capture, "dispatch_event"), *fields) == thrice(counted(theirs, *fields))
    for view in ("statistics", "explain", "executable", "dispatch", "queue", "memory"):
        assert read(view, "--format=jsonl", capture)


def test_the_documented_configuration_captures(call, tmp_path):
    (settings,) = code_blocks("profiling.md", "toml")
    (tmp_path / "other.toml").write_text(settings)
    output_of(call("--config", "other.toml"))
    (capture,) = tmp_path.glob("captures/run-*.ireeprof")
    assert summary(capture)["dispatches"] > 0


@pytest.mark.parametrize(
    "settings",
    ["profiling = true", "profile.output = 'mln-a.ireeprof'"],
)
def test_concurrent_sessions_each_capture_their_own_calls(
    net, reference, tmp_path, monkeypatch, settings
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "myelin.toml").write_text(f"[runtime]\n{settings}")
    counts = [10, 20, 30, 40]
    together = threading.Barrier(len(counts), timeout=600)

    def work(calls):
        with runtime.session() as session:
            together.wait()
            session.load(net)
            for _ in range(calls):
                session.buffers("net.forward", [np.eye(4, dtype=np.float32)])

    with myelin.Runtime() as runtime, ThreadPoolExecutor(len(counts)) as pool:
        list(pool.map(work, counts))
    found = [summary(file)["queue_event_records"] for file in tmp_path.glob("mln-*.ireeprof")]
    one_call = summary(reference)["queue_event_records"]
    assert sorted(found) == [calls * one_call for calls in counts]


def test_a_graph_that_is_made_ready_again_is_described_once(call, reference, tmp_path):
    """Over its budget, a Session drops what it keeps for a graph after each call."""
    (tmp_path / "myelin.toml").write_text("[runtime]\nmemory = '1B'\nprofile.output = 'a'")
    output_of(call(MLN_PROFILE_DEVICE_TIMING=1))
    ours, theirs = summary(tmp_path / "a"), summary(reference)
    assert ours["executable_records"] == theirs["executable_records"]
    assert ours["queue_event_records"] == CALLS * theirs["queue_event_records"]


@pytest.mark.parametrize("name", ["a.ireeprof", "a-{capture}.ireeprof"])
def test_concurrent_processes_never_share_a_file(call, tmp_path, name):
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(lambda _: call(MLN_PROFILE_OUTPUT=name), range(4)):
            output_of(result)
    captures = list(tmp_path.glob("a*.ireeprof"))
    assert len(captures) == 4
    assert (tmp_path / "a.ireeprof" in captures) == (name == "a.ireeprof")
    assert len({summary(capture)["queue_event_records"] for capture in captures}) == 1


def test_only_an_empty_file_is_written_over(call, tmp_path):
    (tmp_path / "kept.txt").write_text("mine")
    (tmp_path / "empty").touch()
    for name in ("kept.txt", "empty"):
        output_of(call(MLN_PROFILE_OUTPUT=name))
    assert (tmp_path / "kept.txt").read_text() == "mine"
    (beside,) = tmp_path.glob("kept-*.txt")
    assert (
        summary(beside)["queue_event_records"] == summary(tmp_path / "empty")["queue_event_records"]
    )


@pytest.mark.parametrize("name", ["x.npy/a", ".", "/dev/full"])
def test_a_capture_that_cannot_be_written_is_an_error(call, name):
    assert f"E3251]: cannot write the capture `{name}`" in diagnostic_of(
        call(MLN_PROFILE_OUTPUT=name)
    )


def test_a_capture_that_runs_out_of_room_stays_readable(request_of, tmp_path):
    limited = ["env", "--ignore-signal=XFSZ", "prlimit", "--fsize=200000", BUILD / "bin" / "mln"]
    capture = tmp_path / "a"
    result = run(
        *limited, "bench", *request_of, "--calls", 1000, env={"MLN_PROFILE_OUTPUT": capture}
    )
    assert "E3251" in diagnostic_of(result)
    assert summary(capture)["queue_event_records"] > 0
