import json
import platform
import shutil

import numpy as np
import pytest
from safetensors.numpy import save
from support.graph_source import gain_graph
from support.project import output_of
from support.providers import HEAD, NATIVE, c_project

GRAPH = """
[build.graph]
sources = ["net.cpp"]
exports = ["net"]
model_files = ["notes.txt"]
[models.net]
source = "model"
"""
TABLES = (
    GRAPH
    + """
[toolchain.c.driver]
flags = ["-DNPU"]
[build.native]
toolchain = "c"
uses = ["helper"]
[build.native.helper]
toolchain = "c"
sources = ["broken.c"]
artifact = "libhelper.a"
[build.driver.npu]
toolchain = "c"
sources = ["broken.c"]
[[policies."net.g".schemes]]
format = "f16"
[scheduling]
favor = "min-memory"
"""
)
FILES = {
    "broken.c": "#error only a build compiles this",
    "net.cpp": gain_graph("net"),
    "model/model.safetensors": save({"net.g": np.ones(4, np.float32)}),
    "model/notes.txt": "",
    "assets/words.txt": "",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("inspect")


@pytest.fixture
def app(folder):
    return c_project(folder, TABLES, FILES)


def plan_of(project, *arguments):
    return json.loads(output_of(project.synps("inspect", "--json", *arguments)))


def test_report(app):
    heading, report = output_of(app.synps("inspect")).decode().split("\n", 1)
    assert heading.startswith(f"app 0.1.0 for linux-{platform.machine()} (")
    report = report.replace(shutil.which("clang++-19"), "CLANG").replace(platform.machine(), "HERE")
    assert report == (
        "\nEntrypoints\n"
        "  app  app.native\n"
        "\nToolchains\n"
        "  -         cpp  HERE  CLANG  -fuse-ld=lld\n"
        "  -         c    HERE  CLANG  -fuse-ld=lld\n"
        "  c.driver  c    HERE  CLANG  -Qunused-arguments -DNPU -fuse-ld=lld\n"
        "\nFacets\n"
        "  app.graph   graph   cpp       app.graph.so   1 source\n"
        "  app.native  native  c         app.native.so  2 sources  uses app.helper\n"
        "  app.npu     driver  c.driver  app.npu.so     1 source\n"
        "  app.helper  native  c         libhelper.a    1 source\n"
        "\nPolicies\n"
        "  net.g\n"
        "\nGraph net: path, dtype, codec, backend\n"
        "  net    f32  f32  local-task://\n"
        "  net.g  f32  f16  local-task://\n"
        "\nScheduling\n"
        "  min-memory\n"
        "\nWeights\n"
        "  net  model\n"
        "\nAssets\n"
        "  net/notes.txt  model/notes.txt\n"
        "  words.txt      assets/words.txt\n"
    )


def test_json_has_the_settings_of_each_facet(app):
    plan = plan_of(app)
    facets = {facet["name"]: facet for facet in plan["facets"]}
    assert facets["native"]["sources"] == ["src/answer.c", "src/provider.c"]
    assert facets["graph"]["exports"] == ["net"]
    assert [name for name, facet in facets.items() if facet["is_library"]] == ["helper"]
    assert plan["toolchains"][facets["npu"]["toolchain"]]["name"] == "c.driver"
    assert plan["weights"] == [{"graph": "net", "source": "model", "path": "model"}]


def test_device_that_this_compiler_lacks_reaches_the_plan(app):
    app.write("synps.toml", HEAD + GRAPH + '[policies.net]\nbackend.device = "cuda"\n')
    (graph,) = plan_of(app)["graphs"]
    assert {path["backend"] for path in graph["paths"]} == {"cuda://0"}


def test_links_and_scheduling_reach_the_plan(app):
    link = 'source = { device = "local" }\ntarget = { device = "cuda", ordinal = 1 }\n'
    tables = f'[scheduling]\nfavor = "max-concurrency"\n[[topology.links]]\n{link}'
    app.write("synps.toml", HEAD + GRAPH + tables + "unified_memory = true\n")
    plan = plan_of(app)
    assert plan["scheduling"] == "max-concurrency"
    ends = {"source": "local-task://", "target": "cuda://1"}
    assert plan["links"] == [{**ends, "transparent_access": False, "unified_memory": True}]


def test_triple_moves_graphs_to_another_machine_and_a_build_reuses_the_work(app):
    app.write("synps.toml", HEAD + GRAPH + '[toolchain.cpp.native]\ntriple = "aarch64-linux-gnu"\n')
    plan = plan_of(app, "--release")
    assert (plan["platform"], plan["cpu_levels"]) == ("linux-aarch64", ["generic"])
    assert plan["entrypoints"] == [{"name": "net.forward", "facet": "app.graph"}]
    result = app.synps("build")
    output_of(result)
    assert [line.split()[0] for line in result.stderr.splitlines()].count("Generating") == 1
    assert "Compiling" not in result.stderr
    assert "Lowering" not in result.stderr
    arm64_elf = b"\x03\x00\xb7\x00\x01\x00\x00\x00"  # e_type, e_machine, e_version
    assert arm64_elf in (app.folder / "build/app.mln").read_bytes()


def test_project_with_no_graph(tmp_path):
    plan = plan_of(c_project(tmp_path, NATIVE))
    assert (plan["graphs"], plan["assets"], plan["weights"]) == ([], [], [])
