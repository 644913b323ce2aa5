"""Builds examples/chat with any model, and talks to the result in one Session.

Import the fixture `chat_project` into a conftest.py. All who do share one project, whose C++ is
compiled once.
"""

import functools
import re
import shutil
import struct
import subprocess
from dataclasses import dataclass, field
from json import dumps

import numpy as np
import pytest

from support.project import BUILD, Project, output_of, run


class ChatProject:
    def __init__(self, parent):
        self._parent = parent
        self._project = Project.from_example("chat", parent)
        self._manifest = (self._project.folder / "synps.toml").read_text()
        self._artifacts = {}

    def synps_build(
        self, model=None, *, format="q8", device="local", settings="", source=None, command="build"
    ):
        """Runs the build, and returns the finished process.

        `model` is a path or an `hf://` name, or None for the example's own. `settings` is added
        to the manifest, and `source` replaces the example's C++.
        """
        manifest = re.sub(r'format = ".*"', f'format = "{format}"', self._manifest)
        manifest = manifest.replace('device = "local"', f'device = "{device}"')
        self._project.write("synps.toml", f"{manifest}\n{settings}")
        example = self._project.folder / "src" / "chat.cpp"
        original = example.read_text()
        if source is not None:
            example.write_text(source)
        try:
            return self._project.synps(command, env={"MODEL": model or ""})
        finally:
            if source is not None:
                example.write_text(original)

    def build(self, model=None, **options):
        """Likewise, once for the same arguments. Returns an artifact, alone in its folder."""
        key = (str(model), *sorted(options.items()))
        if key not in self._artifacts:
            output_of(self.synps_build(model, **options))
            folder = self._parent / f"artifact-{len(self._artifacts)}"
            folder.mkdir()
            self._artifacts[key] = folder / "chat.mln"
            shutil.copy(self._project.folder / "build" / "chat.mln", folder)
        return self._artifacts[key]


@functools.cache
def _shared_project(base):
    return ChatProject(base / "shared-chat")


@pytest.fixture(scope="session")
def chat_project(tmp_path_factory):
    return _shared_project(tmp_path_factory.getbasetemp())


def graph_logits(artifact, calls):
    """One row for each call, a position and its tokens. The calls share a cache."""
    lines = "".join(" ".join(map(str, [position, *tokens])) + "\n" for position, tokens in calls)
    output = output_of(run(BUILD / "tests" / "llama_logits", artifact, stdin=lines.encode()))
    return np.frombuffer(output, np.float32).reshape(len(calls), -1)


def assert_same_logits(actual, expected):
    # The logits spread over about 10. The reference is itself 2e-5 from Transformers.
    np.testing.assert_allclose(actual, expected, rtol=0, atol=2e-4)


@dataclass
class Outcome:
    chunks: list = field(default_factory=list)
    warnings: list = field(default_factory=list)
    error: str | None = None

    @property
    def text(self):
        """The answer of a call that succeeded, each chunk of which was UTF-8."""
        assert self.error is None
        return "".join(chunk.decode() for chunk in self.chunks)


class ChatSession:
    """One Session, in tests/chat/session_host.cpp.

    A command is the line `<name> <number> <size>`, and that many bytes. The replies are `chunk`s
    and `warning`s, and then `done` or `error`: each the line `<kind> <size>`, and that many bytes.
    """

    def __init__(self, artifact, graph="llama"):
        self._host = subprocess.Popen(
            [BUILD / "tests" / "chat_session_host", artifact],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.process_id = self._host.pid
        self._graph = graph.encode()
        self._cache_bytes, self.context, *_ = struct.unpack("<QIIQ", self.asset("sizes"))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._host.communicate()
        assert self._host.returncode == 0

    def send(self, text=None, /, **request):
        """Sends text or bytes as they are, or else a JSON request."""
        text = dumps(request) if text is None else text
        return self._command("invoke", 0, text.encode() if isinstance(text, str) else text)

    def interrupt(self, how, chunks, /, **request):
        """Sends a request, and after that many chunks does a `cancel` or a `throw`."""
        return self._command(how, chunks, dumps(request).encode())

    def send_strictly(self, **request):
        """Sends a request whose warnings the host makes errors."""
        return self._command("strict", 0, dumps(request).encode())

    def prompt_of(self, **request):
        """The tokens that the model is given: the only one that it picks is never fed back."""
        assert self.send(**request, max_tokens=1).error is None
        return self.cached_tokens()

    def asset(self, name):
        return self._command("asset", 0, self._graph + b"/" + name.encode()).chunks[0]

    def save(self):
        return self._command("save", 0, b"").chunks[0]

    def restore(self, saved):
        assert self._command("restore", 0, saved).error is None

    def cached_tokens(self):
        """The tokens that have gone through the graph, by the package's own record."""
        record = self._command(
            "state", 8 + 4 * self.context, self._graph + b"/cached-tokens"
        ).chunks[0]
        return list(struct.unpack_from(f"<{struct.unpack_from('<I', record)[0]}i", record, 8))

    def erase_cache(self):
        """Zeroes the KV cache but not its record, so that reusing it shows in the answer."""
        assert self._command("erase", self._cache_bytes, self._graph + b"/cache").error is None

    def _command(self, name, number, payload):
        self._host.stdin.write(f"{name} {number} {len(payload)}\n".encode() + payload)
        self._host.stdin.flush()
        outcome = Outcome()
        while True:
            kind, size = self._host.stdout.readline().split()
            body = self._host.stdout.read(int(size))
            if kind == b"chunk":
                outcome.chunks.append(body)
            elif kind == b"warning":
                outcome.warnings.append(body.decode())
            else:
                outcome.error = body.decode() if kind == b"error" else None
                return outcome
