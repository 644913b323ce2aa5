"""A GPU that fails under a Runtime. A loader that wraps the real one injects the faults."""

import textwrap

import pytest
from support.hosts import run_python
from support.project import BUILD, diagnostic_of, mln, output_of

# In a process of its own, since the loader is chosen once. Each line of input is evaluated.
HOST = """
import os, sys
import myelin, numpy as np

runtime = myelin.Runtime()

def loaded():
    session = runtime.session()
    session.set_diagnostic_handler(lambda warning: print("warning", warning.message))
    session.load(sys.argv[1])
    return session

def call(session, rows=1, state="total"):
    session.buffers("net.forward", [np.ones((rows, 8), np.float32), session.state(state, 12)])
    print("ran on", *session.devices())

def fault(kind=""):
    os.environ["PLEX_VULKAN_FAULT"] = kind

for line in sys.stdin:
    try:
        exec(line)
    except myelin.MyeLiNError as error:
        print(error.code)
"""
RAN = "ran on vulkan://"


def host(artifact, lines, cwd=None):
    env = {"LD_LIBRARY_PATH": BUILD / "tests/faulty_vulkan"}
    script = textwrap.dedent(lines).encode()
    printed = output_of(run_python("-c", HOST, artifact, env=env, stdin=script, cwd=cwd))
    return printed.decode().splitlines()


@pytest.mark.parametrize("kind", ["lost", "lost-running"])
def test_a_lost_device_is_opened_anew_and_its_states_are_not_made_up(net, kind):
    lines = f"""
        session, idle = loaded(), loaded()
        call(session)
        fault("{kind}")
        call(session)
        fault()
        call(loaded())
        call(idle)
        call(session, state="other")
        call(session)
        session.state("total", 12).read()
        session.state("total", bytes(12))
        call(session)
    """
    expected = [RAN, "E3423", RAN, RAN, RAN, "E3423", "E3423", RAN]
    assert host(net.artifact(net.on("vulkan")), lines) == expected


def test_a_state_that_a_lost_device_only_read_is_kept(net):
    lines = """
        session = loaded()
        x = session.state("x", np.ones((1, 8), np.float32))
        product = lambda: session.buffers("net.forward", [x, np.zeros(3, np.float32)])[0].read()
        before = product()
        fault("lost")
        product()
        fault()
        print(product() == before, any(before))
    """
    assert host(net.artifact(net.on("vulkan")), lines) == ["E3423", "True True"]


def test_a_call_that_exhausts_the_device_fails_alone(net):
    lines = """
        session = loaded()
        call(session)
        fault("memory=100000000")
        call(session, 700_000)
        call(session)
    """
    assert host(net.artifact(net.on("vulkan")), lines) == [RAN, "E3424", RAN]


def test_weights_that_do_not_fit_fail_the_load_or_go_to_the_cpu(net, tmp_path):
    lines = """
        fault("memory=1")
        call(loaded())
        fault()
        call(loaded())
    """
    assert host(net.artifact(net.on("vulkan")), lines) == ["E3424", RAN]
    either = net.on("vulkan") + 'backend.flags.iree-hal-target-device = "local,vulkan"\n'
    (tmp_path / "myelin.toml").write_text("[backend.vulkan]\n[backend.local]\n")
    warning, *calls = host(net.artifact(either), lines, tmp_path)
    assert "`vulkan://` is left out" in warning and "out of memory" in warning
    assert calls == ["ran on local-task://", RAN]


def test_vulkan_has_no_ordinal_1(net, tmp_path):
    (tmp_path / "myelin.toml").write_text("[backend.vulkan]\nordinal = 1\n")
    refusal = diagnostic_of(mln("run", net.artifact(net.on("vulkan")), cwd=tmp_path))
    assert "must be 0 for `vulkan`" in refusal and "myelin.toml:2" in refusal
