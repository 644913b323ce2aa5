import json
import subprocess

import pytest
from support.project import BUILD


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
