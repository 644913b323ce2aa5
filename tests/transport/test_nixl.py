"""States on their way between processes, over the real NIXL and UCX."""

import json
import random
import signal
import subprocess
import time

import pytest
from support.chat import ChatSession
from support.hosts import compile_host
from support.project import BUILD, ROOT, code_blocks, output_of, run
from support.tiny_llama import write_tiny_llama

pytestmark = pytest.mark.full

CACHE = random.Random(0).randbytes(8_000_003)
PATIENCE = 600


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return write_tiny_llama(tmp_path_factory.mktemp("tiny"), max_position_embeddings=1024)


@pytest.fixture(scope="module")
def artifact(chat_project, model):
    return chat_project.build(model, format="f32", device="local")


@pytest.fixture
def pair(hosts, start_peer):
    """A sender and a receiver, on a host each and with states of their own."""
    sender, receiver = map(start_peer, hosts)
    sender.set("cache", CACHE)
    receiver.set("cache", CACHE[::-1])
    receiver.set("other", b"1234")
    return sender, receiver


def receive_a_part(hosts, receiver, ticket, seconds):
    """Returns in the middle of the transfer, on a wire so slow that the whole takes a minute."""
    shape = ["root", "tbf", "rate", "1mbit", "burst", "16k", "latency", "1s"]
    hosts[0].run("tc", "qdisc", "add", "dev", "wire", *shape)
    receiver.send("receive", ticket, seconds, "wire")
    for _ in range(PATIENCE):
        if hosts[1].bytes_received() > 50_000:
            break
        time.sleep(0.05)
    assert 50_000 < hosts[1].bytes_received() < len(CACHE)


def restore_full_speed(hosts):
    hosts[0].run("tc", "qdisc", "delete", "dev", "wire", "root")


def test_the_driver(hosts):
    hosts[0].run(BUILD / "tests/nixl_checks")


@pytest.mark.parametrize("device", ["local", "vulkan"])
def test_the_example_decodes_what_one_process_would(hosts, chat_project, model, device):
    artifact = chat_project.build(model, format="f32", device=device)
    words = " ".join(random.Random(0).choices(["the", "cat", "sat", "on", "a", "mat"], k=300))
    request = {"prompt": words, "max_tokens": 40, "ignore_eos": True, "speculate": False}
    with ChatSession(artifact) as alone:
        expected = alone.send(**request).text
        prompt_tokens = len(alone.cached_tokens()) - 39
    assert prompt_tokens > 256 and len(set(expected)) > 5

    def command(host, role, *more):
        return host.command(BUILD / "tests/disaggregated", role, artifact, host.interface, *more)

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command(hosts[0], "prefill", json.dumps(request)), **pipes) as prefill:
        decode = subprocess.run(command(hosts[1], "decode"), stdin=prefill.stdout, **pipes)
        log = prefill.stderr.read().decode()
    assert (prefill.returncode, output_of(decode).decode()) == (0, expected)
    # A call takes 256 tokens, so without the cache the decoder would have needed more.
    assert log == f"prefill: {-(-prompt_tokens // 256)} calls of the model\n"
    assert decode.stderr == b"decode: 40 calls of the model\n"


def test_the_documented_host_hands_its_state_over(hosts, artifact, tmp_path):
    (source, driver) = code_blocks("state-transfer.md", "cpp")
    (tmp_path / "host.cpp").write_text(source)
    compile_host(tmp_path / "host.cpp")
    command = hosts[0].command(tmp_path / "host", artifact)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as sender:
        assert output_of(run(*command, sender.stdout.readline())) == b"42\n"
    assert sender.returncode == 0
    assert driver in (ROOT / "tests/transport/nixl_checks.cpp").read_text().replace("\n  ", "\n")


def test_the_states_cross_the_wire_as_they_were_when_offered(hosts, pair, start_peer):
    sender, receiver = pair
    offered, ticket = sender.saved(), sender.do("offer", "wire")
    sender.set("cache", bytes(len(CACHE)))
    assert sender.do("wait", 0) == "waiting"
    for each in (receiver, start_peer(hosts[1])):
        each.do("receive", ticket, PATIENCE, "wire")
        assert each.saved() == offered
    assert sender.do("wait", PATIENCE) == "received"
    assert hosts[1].bytes_received() > 2 * len(CACHE)


def test_two_processes_of_one_host_need_no_settings(hosts, start_peer):
    sender, receiver = (start_peer(hosts[0], "-u", "UCX_TLS") for _ in range(2))
    for size in (1, len(CACHE), 5000):
        sender.set(f"state-{size}", CACHE[:size])
        receiver.do("receive", sender.do("offer"), PATIENCE)
        assert sender.do("wait", PATIENCE) == "received"
        assert receiver.saved() == sender.saved()


def test_other_artifacts_are_refused_as_for_a_saved_state(pair, artifact):
    sender, receiver = pair
    sender.do("load", artifact)
    before, ticket = receiver.saved(), sender.do("offer", "wire")
    assert receiver.ask("receive", ticket, PATIENCE, "wire") == "E3095"
    assert (receiver.saved(), sender.do("wait", 0)) == (before, "waiting")
    receiver.do("load", artifact)
    receiver.do("receive", ticket, PATIENCE, "wire")


@pytest.mark.parametrize(
    ("mishap", "seconds", "code"),
    [
        ("killed", PATIENCE, "E3483"),
        ("withdrawn", PATIENCE, "E3483"),
        ("cancelled", PATIENCE, "E3500"),
        ("frozen", 4, "E3097"),
        ("unplugged", 4, "E3097"),
    ],
)
def test_a_broken_transfer_changes_nothing(
    hosts, pair, start_peer, tmp_path, mishap, seconds, code
):
    sender, receiver = pair
    before, ticket = receiver.saved(), sender.do("offer", "wire")
    receiver.do("cancel-when-file", tmp_path / "cancel")
    receive_a_part(hosts, receiver, ticket, seconds)
    {
        "killed": sender.process.kill,
        "withdrawn": lambda: sender.do("withdraw"),
        "cancelled": (tmp_path / "cancel").touch,
        "frozen": lambda: sender.process.send_signal(signal.SIGSTOP),
        "unplugged": lambda: hosts[0].run("ip", "link", "set", "wire", "down"),
    }[mishap]()
    if code == "E3483":  # What the kernel has queued comes before the end of the connection.
        restore_full_speed(hosts)
    reply = receiver.reply()
    sender.process.send_signal(signal.SIGCONT)
    assert (reply, receiver.saved()) == (code, before)

    # The receiver is as good as new.
    other = start_peer(hosts[1])
    other.set("cache", CACHE)
    receiver.do("receive", other.do("offer"), PATIENCE)
    assert receiver.saved() == other.saved()


@pytest.mark.parametrize("frozen", ["nobody", "sender", "receiver"])
def test_an_offer_outlives_a_receiver_that_fails(hosts, pair, start_peer, frozen):
    (sender, receiver), failing = pair, start_peer(hosts[1])
    ticket = sender.do("offer", "wire")
    receive_a_part(hosts, failing, ticket, PATIENCE)
    if frozen == "sender":  # It then learns of the loss only as it sends.
        sender.process.send_signal(signal.SIGSTOP)
    failing.process.send_signal(signal.SIGSTOP if frozen == "receiver" else signal.SIGKILL)
    restore_full_speed(hosts)
    time.sleep(0.5)
    sender.process.send_signal(signal.SIGCONT)
    try:
        assert sender.do("wait", 0) == "waiting"
        receiver.do("receive", ticket, PATIENCE, "wire")
        assert (receiver.saved(), sender.do("wait", PATIENCE)) == (sender.saved(), "received")
        sender.do("withdraw")
    finally:
        failing.process.kill()


def test_a_sender_that_cannot_be_reached_is_an_error(hosts, pair):
    sender, receiver = pair
    before, ticket = receiver.saved(), sender.do("offer", "wire")
    sender.do("withdraw")
    # Often, since the refusal can come at any point of making the connection.
    replies = {receiver.ask("receive", ticket, PATIENCE, "wire") for _ in range(20)}
    assert replies <= {"E3482", "E3483"}

    ticket = sender.do("offer", "wire")
    hosts[0].run("tc", "qdisc", "add", "dev", "wire", "root", "pfifo", "limit", "0")
    assert receiver.ask("receive", ticket, 1, "wire") == "E3097"
    assert receiver.saved() == before


def test_only_an_offer_listens_and_only_where_it_is_told(hosts, start_peer, artifact):
    host, peer = hosts[0], start_peer(hosts[0], "-u", "UCX_TLS")
    peer.do("load", artifact)
    peer.saved()
    assert host.listening() == set()
    peer.do("offer")
    assert host.listening() == {"127.0.0.1"}
    peer.do("offer", "wire")
    assert host.listening() == {host.address}
    peer.do("withdraw")
    for absent in ("absent", "lo,wire"):
        assert peer.ask("offer", absent) == "E3481"
    assert host.listening() == set()


def test_the_environment_cannot_widen_where_it_listens(hosts, start_peer):
    peer = start_peer(hosts[0], "UCX_NET_DEVICES=lo,wire")
    assert peer.ask("offer") == "E3481"
    assert hosts[0].listening() == set()
    peer.do("offer", "lo,wire")
    assert hosts[0].listening() == {"127.0.0.1", hosts[0].address}
