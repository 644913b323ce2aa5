"""Run-time hooks, which replace the Buffer that enters a route."""

import numpy as np
import pytest
from support.project import Project, code_blocks, diagnostic_of, mln, output_of
from support.providers import HEAD

TABLES = """
[dependencies]
lib = { path = "library" }
[build.orchestration]
sources = ["app.cpp"]
[build.orchestration.trim]
sources = ["trim.cpp"]
[build.orchestration.idle]
toolchain = "c"
sources = ["idle.c"]
"""
FILES = {
    "idle.c": "int idle;",
    "app.cpp": """
        #include <mln/sdk/orchestration.hpp>
        struct App {
          Mln::Buffer forward(Mln::Runtime::Session& session, Mln::Buffer input) {
            return session.invoke("twice.forward", std::move(input));
          }
          Mln::Buffer echo(Mln::Runtime::Session&, Mln::Buffer input) { return input; }
        };
        ENTRYPOINTS(App, echo);
        """,
    "library/synps.toml": """
        [package]
        name = "library"
        version = "0.1.0"
        [build.graph]
        sources = ["graph.cpp"]
        exports = ["twice", "counter"]
        [build.orchestration.plus]
        sources = ["plus.cpp"]
        """,
    "library/plus.cpp": """
        #include <mln/sdk/orchestration.hpp>
        struct Plus {
          Mln::Buffer forward(Mln::Runtime::Session&, Mln::Buffer input) {
            if (input.byte_at(0) == 0) Mln::raise(Mln::Error{"plus", 1, "a zero"});
            input.write_byte(0, input.byte_at(0) + 1);
            return input;
          }
        };
        ENTRYPOINT(Plus);
        """,
    "library/graph.cpp": """
        #include <mln/sdk/functional/elementwise.hpp>
        #include <syn/package.hpp>
        using namespace Mln::Sdk;
        struct Twice : Module {
          explicit Twice(const char* graph_name) { name = graph_name; }
          std::vector<Tensor> graph(std::span<const Tensor> x) override {
            return {operations.insert<Functional::Add>(x[0], x[0])};
          }
          std::vector<std::vector<Tensor>> specializations() const override {
            return {{Tensor({Tensor::Dynamic}, Mln::DType::UInt8)}};
          }
          std::vector<std::pair<std::size_t, std::size_t>> aliases() const override {
            return {name == "counter" ? 1U : 0U, std::pair<std::size_t, std::size_t>()};
          }
        };
        PUBLISH(twice, Twice("twice"));
        PUBLISH(counter, Twice("counter"));
        """,
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    trim = code_blocks("policies.md", "cpp")[-1]
    return Project(tmp_path_factory.mktemp("hooks"), {**FILES, "trim.cpp": trim})


def hook(function, path, package=None):
    owner = f"package = '{package}'\n" if package else ""
    return f"[[hooks]]\nfunction = '{function}'\npath = '{path}'\n{owner}"


def output(project, hooks, data, *arguments):
    project.write("synps.toml", HEAD + TABLES + hooks)
    return list(output_of(mln("run", project.build(), *arguments, stdin=bytes(data))))


def test_hooks_on_an_entrypoint_run_in_file_order(project):
    trim, plus = hook("app:trim", "app.echo"), hook("lib:plus", "app.echo", "app")
    assert output(project, trim + plus + plus, b" a", "--entry", "app.echo") == list(b"c")
    assert output(project, plus + trim, b" a", "--entry", "app.echo") == list(b"!a")
    assert output(project, plus, [3, 4]) == [6, 8]


def test_a_hook_on_a_graph_runs_when_orchestration_calls_it(project):
    hooks = hook("library:plus", "twice.forward", "lib")
    assert output(project, hooks, [3, 4]) == [8, 8]
    assert "a zero" in diagnostic_of(mln("run", project.build(), stdin=bytes(1)))


def test_a_hook_may_call_its_own_route(project):
    hooks = hook("app:orchestration", "twice.forward", "library")
    assert output(project, hooks, [3, 4]) == [12, 16]


def test_the_example_of_the_docs(project):
    hooks = code_blocks("policies.md", "toml")[-1].split("\n\n")[-1]
    assert output(project, hooks, b"  ab") == (2 * np.uint8(list(b"ab"))).tolist()


@pytest.mark.parametrize(
    ("hooks", "code", "words"),
    [
        (hook("lib:plsu", "app"), 195, "`plus`?"),
        (hook("lib:plsu", "app", "app"), 196, "`plus`?"),
        (hook("app:idle", "app"), 196, "exports no `forward`"),
        (hook("lip:plus", "app"), 197, "`lib`?"),
        (hook("lib:plus", "app", "ap"), 197, "`app`?"),
        (hook("lib:plus", "app.eco"), 198, "`app.echo`?"),
        (hook("lib:plus", "twice.forward"), 198, "package `app` has no route"),
        (hook("lib:plus", "counter.forward", "lib"), 198, "updated in place"),
        ("[[hooks]]\nfunction = 'lib:plus'", 422, "`path`"),
    ],
)
def test_a_bad_hook_has_its_code_and_line(project, hooks, code, words):
    project.write("synps.toml", HEAD + TABLES + hooks)
    refusal = diagnostic_of(project.synps("build"))
    assert f"error[E{code}]: " in refusal
    assert " --> synps.toml:" in refusal
    assert words in refusal
