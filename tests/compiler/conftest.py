import functools
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support.caller import Caller
from support.project import BUILD, Project, diagnostic_of, output_of, run

SOURCES = Path(__file__).parent / "graphs"


class Graphs(Project):
    """A project on one source of graphs/, which is compiled once whatever the manifest exports."""

    def configure(self, exports, tables='[weights]\npath = "model"'):
        self.write(
            "synps.toml",
            '[package]\nname = "graphs"\nversion = "0.1.0"\n[entrypoint]\npackage = "graphs"\n'
            f"[build.graph]\nexports = {json.dumps(exports)}\n{tables}\n",
        )

    def artifact(self, exports, tables=""):
        """Builds the exports, into a file that later builds leave alone."""
        self.configure(exports, tables)
        kept = self.folder / f"kept{len(list(self.folder.glob('*.mln')))}.mln"
        return shutil.copy(self.build(), kept)

    def refusal(self):
        return diagnostic_of(self.synps("build"))

    def verbs(self):
        """Builds, and returns the first word of each step that ran."""
        result = self.synps("build")
        output_of(result)
        return {line.split()[0] for line in result.stderr.splitlines()} - {"Finished"}

    def dispatches(self):
        """The first graph of the last build, as IREE cuts it into dispatches."""
        steps = self.folder / "build/steps"
        graph = json.loads((steps / "lower/result.json").read_text())["graphs"][0]
        flags = graph["modules"][0]["flags"]
        iree = BUILD / "libexec/synps/iree-compile"
        return output_of(
            run(iree, steps / "lower/graph0.mlir", "--compile-to=flow", *flags)
        ).decode()


@pytest.fixture(scope="session")
def graphs_of(tmp_path_factory):
    """`graphs_of("name")` is the project on graphs/name.cpp."""

    @functools.cache
    def project(name):
        paths = [SOURCES / f"{name}.cpp", *SOURCES.glob("*.hpp")]
        files = {f"src/{path.name}": path.read_bytes() for path in paths}
        return Graphs(tmp_path_factory.mktemp(name), files)

    return project


@pytest.fixture(scope="session")
def graphs(graphs_of):
    return graphs_of("graphs")


@pytest.fixture
def call(tmp_path):
    return Caller(tmp_path)


@pytest.fixture
def normal():
    generator = np.random.default_rng(0)
    return lambda *shape: generator.standard_normal(shape, np.float32)
