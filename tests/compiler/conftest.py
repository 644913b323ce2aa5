import functools
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support.dtypes import from_bytes, to_bytes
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
        flags = json.loads((steps / "lower/result.json").read_text())["graphs"][0]["flags"]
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


class Caller:
    def __init__(self, folder):
        self.folder = folder

    def _run(self, artifact, graph, inputs):
        for i, array in enumerate(inputs):
            (self.folder / f"in{i}").write_bytes(to_bytes(array))
        shapes = [",".join(map(str, array.shape)) for array in inputs]
        program = BUILD / "tests" / "call_graph"
        return run(program, artifact, f"{graph}.forward", self.folder, *shapes)

    def results(self, artifact, graph, inputs, dtypes=np.float32, overwritten=()):
        """Also checks that just the inputs `overwritten` share their storage with a result."""
        lines = output_of(self._run(artifact, graph, inputs)).splitlines()
        for i, array in enumerate(inputs):
            expected = b"\x55" * array.nbytes if i in overwritten else to_bytes(array)
            assert (self.folder / f"in{i}").read_bytes() == expected, f"input {i}"
        dtypes = dtypes if isinstance(dtypes, list) else [dtypes] * len(lines)
        return [
            from_bytes((self.folder / f"out{i}").read_bytes(), dtype, json.loads(shape))
            for i, (shape, dtype) in enumerate(zip(lines, dtypes, strict=True))
        ]

    def check(self, artifact, graph, inputs, expected, tolerance=0, **options):
        dtypes = [np.asarray(array).dtype for array in expected]
        results = self.results(artifact, graph, inputs, dtypes, **options)
        for i, (result, array) in enumerate(zip(results, expected, strict=True)):
            if tolerance == 0 or result.dtype.kind != "f":
                np.testing.assert_array_equal(result, array, f"result {i}", strict=True)
            else:
                np.testing.assert_allclose(
                    result, array, tolerance, tolerance, err_msg=f"result {i}", strict=True
                )

    def refusal(self, artifact, graph, inputs):
        return diagnostic_of(self._run(artifact, graph, inputs))


@pytest.fixture
def call(tmp_path):
    return Caller(tmp_path)


@pytest.fixture
def normal():
    generator = np.random.default_rng(0)
    return lambda *shape: generator.standard_normal(shape, np.float32)
