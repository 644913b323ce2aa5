import functools
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support.caller import Caller
from support.project import BUILD, Project, diagnostic_of, output_of, run

SOURCES = Path(__file__).parent / "graphs"


# Runs every graph on Vulkan, and shows that it compiles for CUDA too.
ON_GPU = """[policies."*"]
backend.device = "vulkan"
backend.flags = { iree-hal-target-device = "vulkan,cuda" }
"""


def pytest_generate_tests(metafunc):
    """A test marked `each_device` also runs on Vulkan: in every run if the mark says `always`."""
    mark = metafunc.definition.get_closest_marker("each_device")
    if mark is None or "placement" not in metafunc.fixturenames:
        return
    marks = [] if mark.kwargs.get("always") else [pytest.mark.full]
    placements = [pytest.param("", id="cpu"), pytest.param(ON_GPU, id="vulkan", marks=marks)]
    metafunc.parametrize("placement", placements, indirect=True, scope="module")


@pytest.fixture(scope="module")
def placement(request):
    """The policy that goes before a test's own tables."""
    return getattr(request, "param", "")


class Graphs(Project):
    """A project on one source of graphs/, which is compiled once whatever the manifest exports."""

    placement = ""

    def configure(self, exports, tables='[weights]\npath = "model"'):
        self.write(
            "synps.toml",
            '[package]\nname = "graphs"\nversion = "0.1.0"\n[entrypoint]\npackage = "graphs"\n'
            f"[build.graph]\nexports = {json.dumps(exports)}\n{self.placement}{tables}\n",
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
        (iree,) = BUILD.glob("libexec/synps/venv/lib/*/*/iree/compiler/_mlir_libs/iree-compile")
        return output_of(
            run(iree, steps / "lower/graph0.mlir", "--compile-to=flow", *flags)
        ).decode()


@pytest.fixture(scope="session")
def folder_of(tmp_path_factory):
    @functools.cache
    def folder(name):
        paths = [SOURCES / f"{name}.cpp", *SOURCES.glob("*.hpp")]
        files = {f"src/{path.name}": path.read_bytes() for path in paths}
        return Project(tmp_path_factory.mktemp(name), files).folder

    return folder


@pytest.fixture(scope="module")
def graphs_of(folder_of, placement):
    """`graphs_of("name")` is the project on graphs/name.cpp."""

    def project(name):
        graphs = Graphs(folder_of(name))
        graphs.placement = placement
        return graphs

    return project


@pytest.fixture(scope="module")
def graphs(graphs_of):
    return graphs_of("graphs")


@pytest.fixture
def call(tmp_path):
    return Caller(tmp_path)


@pytest.fixture
def normal():
    generator = np.random.default_rng(0)
    return lambda *shape: generator.standard_normal(shape, np.float32)
