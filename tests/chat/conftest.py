import json
import subprocess

import pytest
from support.chat import ChatSession, chat_project  # noqa: F401
from support.llama_reference import LlamaReference
from support.project import BUILD
from support.tiny_llama import write_tiny_llama


@pytest.fixture(scope="session")
def probe():
    """Gives a job to probe.cpp, and returns its answer."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([BUILD / "tests" / "chat_probe"], **pipes) as process:

        def ask(**job):
            process.stdin.write(json.dumps(job).encode() + b"\n")
            process.stdin.flush()
            return json.loads(process.stdout.readline())

        yield ask
    assert process.returncode == 0


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """Its context spans more than two chunks of prefill."""
    return write_tiny_llama(tmp_path_factory.mktemp("tiny"), max_position_embeddings=600)


@pytest.fixture(scope="session")
def reference(tiny_model):
    return LlamaReference(tiny_model)


@pytest.fixture(scope="session")
def tiny_artifact(chat_project, tiny_model):  # noqa: F811
    return chat_project.build(tiny_model, format="f32")


@pytest.fixture(scope="session")
def shared_session(tiny_artifact):
    with ChatSession(tiny_artifact) as session:
        yield session


@pytest.fixture
def session(shared_session):
    assert shared_session.send(reset=True).text == ""
    return shared_session
