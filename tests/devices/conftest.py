import functools
import shutil
from pathlib import Path

import myelin
import numpy as np
import pytest
from safetensors.numpy import save
from support.chat import chat_project  # noqa: F401
from support.examples import workshop  # noqa: F401
from support.project import Project

SHAPES = {"a": (40, 8), "b": (40, 40), "c": (3, 40)}


class Net:
    """The graphs of graphs.cpp under any policies, and `net` in NumPy."""

    def __init__(self, folder):
        self._random = np.random.default_rng(0)
        self.weights = {name: self.normal(*shape) / 4 for name, shape in SHAPES.items()}
        checkpoint = {f"net.{name}.weight": weight for name, weight in self.weights.items()}
        source = (Path(__file__).parent / "graphs.cpp").read_bytes()
        files = {"src/graphs.cpp": source, "model.safetensors": save(checkpoint)}
        self.project = Project(folder, files)
        self.artifact = functools.cache(self._build)

    def normal(self, *shape):
        return self._random.standard_normal(shape, np.float32)

    def _build(self, tables, export="net"):
        self.project.write(
            "synps.toml",
            '[package]\nname = "graphs"\nversion = "0.1.0"\n[entrypoint]\npackage = "graphs"\n'
            f'[build.graph]\nexports = ["{export}"]\n'
            f'[weights]\npath = "model.safetensors"\n{tables}',
        )
        folder = self.project.folder
        return shutil.copy(self.project.build(), folder / f"{len(list(folder.glob('*.mln')))}.mln")

    def on(self, device, pattern="net"):
        return f'[policies."{pattern}"]\nbackend.device = "{device}"\n'

    def expected(self, x):
        a, b, c = (weight.astype(np.float64) for weight in self.weights.values())
        hidden = x @ a.T
        return (hidden @ b.T * hidden) @ c.T

    def check(self, session, rows=5):
        """Calls `net` on a new total."""
        x, total = self.normal(rows, 8), self.normal(3)
        y, updated, same = session.arrays("net.forward", [x, total])
        np.testing.assert_allclose(y, self.expected(x), 1e-4, 1e-4)
        np.testing.assert_allclose(updated, total + self.expected(x).sum(0), 1e-4, 1e-4)
        np.testing.assert_array_equal(same, x)

    def tensors(self, folder):
        """The arguments with which `mln` calls `net`."""
        np.save(folder / "x.npy", self.normal(5, 8))
        np.save(folder / "total.npy", self.normal(3))
        return ["--tensor", folder / "x.npy", "--tensor", folder / "total.npy"]


@pytest.fixture(scope="session")
def net(tmp_path_factory):
    return Net(tmp_path_factory.mktemp("devices"))


@pytest.fixture
def runtime():
    with myelin.Runtime() as opened:
        yield opened
