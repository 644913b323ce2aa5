"""The packages of `./dev package`, used as docs/install.md says."""

import json
import shlex
import sys

import numpy as np
import pytest

from support.project import ROOT, code_blocks, output_of, run

EMBED_TESTS = ROOT / "examples/embed/tests"


def package(pattern):
    found = list((ROOT / "dist").glob(pattern))
    if not found:
        pytest.skip("needs the packages of `./dev package`")
    (path,) = found
    return path


def documented(words, language="sh"):
    """The one example of docs/install.md that has those words."""
    (block,) = (block for block in code_blocks("install.md", language) if words in block)
    return block


def bash(script, **options):
    return run("bash", "-e", "-c", script, **options)


class Environment:
    """A new virtual environment, with PLeX from `source`."""

    def __init__(self, folder, source, env=None):
        self.prefix = folder
        self._activate = f". {shlex.quote(str(folder))}/bin/activate\n"
        steps = documented("pip install .")
        for old, new in [
            ("sudo apt-get", "apt-get --simulate"),
            ("python3", shlex.quote(sys.executable)),
            ("~/plex", shlex.quote(str(folder))),
            ("pip install .", f"pip install {shlex.quote(str(source))}"),
        ]:
            assert old in steps
            steps = steps.replace(old, new)
        output_of(bash(steps, cwd=ROOT, env=env, timeout=3600))

    def run(self, script, cwd):
        """With nothing of the checkout in the environment."""
        unset = "unset PYTHONPATH MLN_RUNTIME_LIBRARY MODEL\n"
        return bash(unset + self._activate + script, cwd=cwd)


def assert_embeds_hello(output):
    """Against ONNX Runtime's numbers for "Hello, world!"."""
    expected = json.loads((EMBED_TESTS / "hello.json").read_text())
    np.testing.assert_allclose(json.loads(output), expected, atol=1e-3)
