"""Builds examples one after another in one folder, so that their packages are compiled once.

Import the fixture `workshop` into a conftest.py.
"""

import functools
import shutil
import tempfile
from pathlib import Path

import myelin
import pytest

from support.project import ROOT, Project, output_of


class Workshop(Project):
    def switch_to(self, example, *edits):
        """Makes the project that example, with each pair of `edits` replaced in its manifest."""
        for name in ("src", "tests"):
            shutil.rmtree(self.folder / name, ignore_errors=True)
            shutil.copytree(ROOT / "examples" / example / name, self.folder / name)
        shutil.copy(ROOT / "examples" / example / "synps.toml", self.folder)
        for old, new in edits:
            self.replace("synps.toml", old, new)
        self._example = example
        return self

    def synps(self, *arguments, model="", embed_model="", **options):
        """An empty model is the example's own."""
        env = {"MODEL": model, "EMBED_MODEL": embed_model}
        return super().synps(*arguments, env=env, **options)

    def artifact(self, **models):
        """Builds, and returns a copy that later builds leave alone."""
        output_of(self.synps("build", **models))
        copies = tempfile.mkdtemp(dir=self.folder.parent)
        return Path(shutil.copy(self.folder / "build" / f"{self._example}.mln", copies))


@functools.cache
def _shared_workshop(base):
    return Workshop(base / "workshop" / "project")


@pytest.fixture(scope="session")
def workshop(tmp_path_factory):
    return _shared_workshop(tmp_path_factory.getbasetemp())


def session_of(artifact, backend=None):
    session = myelin.Runtime().session()
    session.load(artifact, backend)
    return session


def refusal_of(session, data, entrypoint=None):
    """The code and the message."""
    with pytest.raises(myelin.MyeLiNError) as failure:
        session.invoke(data, entrypoint)
    return f"{failure.value.code}: {failure.value.message}"
