import shutil

import numpy as np
import pytest
from safetensors.numpy import save
from support.graph_source import PRELUDE, gain_graph
from support.project import BUILD, Project

MANIFEST = """
[package]
name = "net"
version = "0.1.0"
[entrypoint]
package = "net"
[build.graph]
exports = ["net"]
"""

SOURCE = r"""
struct Square : Module {
  Tensor forward(const Tensor& x) { return matmul(x, x); }
};

/// Raises a matrix to a power, in layers that share their code. Hands anything else back.
struct Net : Module {
  Child<Square> first = modules.insert<Square>("first");
  Child<Square> second = modules.insert<Square>("second");
  Child<Square> odd = modules.insert<Square>("\"odd\\ é");

  Net() { name = "net"; }
  std::vector<std::vector<Tensor>> specializations() const override {
    const auto any = Tensor::Dynamic;
    std::vector<Tensor> of_each_dtype;
    for (const auto dtype : {Bool, Int8, Int16, Int64, UInt8, UInt32, UInt64, Float16, BFloat16}) {
      of_each_dtype.push_back(Tensor({any}, dtype));
    }
    return {{Tensor({4, 4}, Float32)},
            {Tensor({any, any}, Float32)},
            {Tensor({any, any, any}, Float32)},
            {Tensor({any, any, any}, Int32)},
            {Tensor({}, Float32), Tensor({}, Int32)},
            of_each_dtype};
  }
  std::vector<Tensor> graph(std::span<const Tensor> x) override {
    if (x[0].shape.size() != 2) return {x.begin(), x.end()};
    return {x[0].shape[0] == 4 ? second(first(x[0])) : odd(x[0])};
  }
};
PUBLISH(net, Net{});
"""


@pytest.fixture(scope="session")
def net(tmp_path_factory):
    """An artifact of one graph, inside its project's `build/`."""
    files = {"synps.toml": MANIFEST, "src/net.cpp": PRELUDE + SOURCE}
    return Project(tmp_path_factory.mktemp("net"), files).build()


@pytest.fixture(scope="session")
def app():
    """The application of the Runtime's tests: Wasm, a provider and two graphs."""
    return Project(BUILD / "tests" / "runtime" / "app").build()


@pytest.fixture(scope="session")
def gain_project(tmp_path_factory):
    """A graph that multiplies four floats by the weights 1 to 4, on the CPU or Vulkan."""
    tables = '[weights]\npath = "g.safetensors"\n[policies."net"]\n'
    tables += 'backend.flags.iree-hal-target-device = "local,vulkan"\n[tests]\npack = true\n'
    files = {
        "synps.toml": MANIFEST + tables,
        "src/net.cpp": gain_graph("net"),
        "g.safetensors": save({"net.g": np.float32([1, 2, 3, 4])}),
    }
    return Project(tmp_path_factory.mktemp("gain"), files)


@pytest.fixture(scope="session")
def release(gain_project):
    """Builds that with these test cases, and returns a copy of the artifact in `folder`."""

    def build(folder, *cases):
        gain_project.write("tests/a.toml", "".join(f"[[case]]\n{case}\n" for case in cases))
        return shutil.copy(gain_project.build("--release"), folder / "app.mln")

    return build
