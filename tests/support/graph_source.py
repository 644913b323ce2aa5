"""Writes the C++ of graphs whose code a test holds as text."""

import numpy as np
from safetensors.numpy import save

from support.project import Project

DTYPES = {"float32": "Float32", "float16": "Float16", "int32": "Int32", "uint8": "UInt8"}

PRELUDE = """
#include <mln/sdk/functional.hpp>
#include <mln/sdk/math.hpp>
#include <mln/sdk/nn.hpp>
#include <syn/package.hpp>
using namespace Mln::Sdk;
using enum Mln::DType;
namespace F = Functional;
"""

GAIN = """
#include <mln/sdk/functional/elementwise.hpp>
#include <mln/sdk/module.hpp>
#include <syn/package.hpp>
using namespace Mln::Sdk;
struct Gain : Module {
  Gain() { name = "net"; parameters.insert("g", Weight{{}, {4}}); }
  std::vector<Tensor> graph(std::span<const Tensor> x) override {
    return {operations.insert<Functional::Multiply>(x[0], parameters.at("g"))};
  }
  std::vector<std::vector<Tensor>> specializations() const override {
    return {{Tensor({4}, Mln::DType::Float32)}};
  }
};
"""


def gain_graph(export):
    """The whole source of a graph `net` that multiplies four floats by the weight `net.g`."""
    return GAIN + f"PUBLISH({export}, Gain{{}});\n"


def braces(values):
    return "{" + ", ".join(map(str, values)) + "}"


def graph_source(name, inputs, results, statements=(), dynamic=lambda extent: False, aliases=()):
    """The export `name`. `inputs` gives an example array for each variable."""
    declared = [
        f"Tensor(Shape{braces(-1 if dynamic(n) else n for n in array.shape)}, "
        f"{DTYPES[np.dtype(array.dtype).name]})"
        for array in inputs.values()
    ]
    lines = [f"const Tensor& {variable} = inputs[{i}];" for i, variable in enumerate(inputs)]
    lines += [*statements, "std::vector<Tensor> results;"]
    lines += [f"results.push_back({result});" for result in results]
    body = "\n    ".join(lines)
    return f"""
struct Graph_{name} : Module {{
  Graph_{name}() {{ name = "{name}"; checkpoint_prefix = ""; }}
  std::vector<std::vector<Tensor>> specializations() const override {{
    return {{{braces(declared)}}};
  }}
  std::vector<std::pair<std::size_t, std::size_t>> aliases() const override {{
    return {braces(map(braces, aliases))};
  }}
  std::vector<Tensor> graph(std::span<const Tensor> inputs) override {{
    {body}
    return results;
  }}
}};
PUBLISH({name}, Graph_{name}{{}});
"""


def graph_project(folder, sources, weights, tables=""):
    """A project that exports `sources`, which are by name, with `weights` as its checkpoint."""
    manifest = (
        '[package]\nname = "graphs"\nversion = "0.1.0"\n[entrypoint]\npackage = "graphs"\n'
        f'[build.graph]\nexports = {list(sources)}\n[weights]\npath = "model.safetensors"\n{tables}'
    )
    source = PRELUDE + "".join(sources.values())
    return Project(
        folder,
        {"synps.toml": manifest, "src/graphs.cpp": source, "model.safetensors": save(weights)},
    )
