"""Two hosts of the tests' own: network namespaces, with a veth pair between them and no way out."""

import json
import os
import subprocess

import pytest
from support.chat import chat_project  # noqa: F401
from support.project import BUILD, ROOT, output_of, run

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}


class Host:
    interface = "wire"

    def __init__(self, name, address, library):
        self.name, self.address = name, address
        # On one machine UCX would otherwise reach the other process through shared memory.
        self.settings = [f"LD_LIBRARY_PATH={library.parent}", "UCX_TLS=tcp"]

    def command(self, *arguments):
        """It may start with what `env` takes. The process that runs it keeps its id."""
        environment = ["env", "-u", "UCX_NET_DEVICES", "env", *self.settings, "env"]
        return ["ip", "netns", "exec", self.name, *environment, *map(str, arguments)]

    def run(self, *arguments):
        return output_of(run(*self.command(*arguments))).decode()

    def listening(self):
        """The addresses of all TCP and UDP sockets that wait for a peer."""
        lines = self.run("ss", "--no-header", "--listening", "--numeric", "--tcp", "--udp")
        return {line.split()[4].rpartition(":")[0] for line in lines.splitlines()}

    def bytes_received(self):
        (link,) = json.loads(self.run("ip", "-json", "-stats", "link", "show", self.interface))
        return link["stats64"]["rx"]["bytes"]


@pytest.fixture
def hosts():
    libraries = list(ROOT.glob(".venv/nixl/lib/*/site-packages/.nixl_*/libnixl_capi.so"))
    if not libraries:
        pytest.skip("needs NIXL, which `./dev test --full` installs")
    pair = [Host(f"plex-{os.getpid()}-{n}", f"192.0.2.{n}", libraries[0]) for n in (1, 2)]
    try:
        for host in pair:
            if (made := run("ip", "netns", "add", host.name)).returncode != 0:
                pytest.skip(f"needs the right to make network namespaces: {made.stderr}")
        other_end = ["peer", "name", Host.interface, "netns", pair[1].name]
        pair[0].run("ip", "link", "add", "name", Host.interface, "type", "veth", *other_end)
        for host in pair:
            host.run("ip", "address", "add", f"{host.address}/24", "dev", host.interface)
            for interface in ("lo", host.interface):
                host.run("ip", "link", "set", interface, "up")
        yield pair
    finally:
        for host in pair:
            run("ip", "netns", "delete", host.name)


class Peer:
    """One Session, in peer.cpp."""

    def __init__(self, command, folder):
        self.process = subprocess.Popen(command, text=True, **PIPES)
        self._file = folder / f"peer-{self.process.pid}"

    def send(self, *words):
        print(*words, file=self.process.stdin, flush=True)

    def reply(self):
        return self.process.stdout.readline().strip()

    def ask(self, *words):
        self.send(*words)
        return self.reply()

    def do(self, *words):
        status, _, result = self.ask(*words).partition(" ")
        assert status == "ok"
        return result

    def set(self, name, contents):
        self._file.write_bytes(contents)
        self.do("set", name, self._file)

    def saved(self):
        self.do("save", self._file)
        return self._file.read_bytes()


@pytest.fixture
def start_peer(tmp_path):
    """Starts a Peer on a host, with more settings. Unless killed, it must end well."""
    peers = []

    def start(host=None, *settings):
        program = BUILD / "tests/state_peer"
        command = host.command(*settings, program) if host else ["env", *settings, program]
        peers.append(Peer(command, tmp_path))
        return peers[-1]

    yield start
    for peer in peers:
        try:
            peer.process.communicate(timeout=60)
        finally:
            peer.process.kill()
    assert {peer.process.returncode for peer in peers} <= {0, -9}
