"""Orchestration in C and in C++ against providers in C, in C++ and with PUBLISH_RAW."""

import shutil
import struct
from pathlib import Path

import pytest
from support.project import ROOT, Project, code_blocks, diagnostic_of, mln, output_of, run
from support.providers import HEAD

SOURCES = Path(__file__).parent / "interop"
PROVIDERS = {"c": "provider.c", "cpp": "provider.cpp", "raw": "raw.cpp"}


def facet(name, source):
    toolchain = Path(source).suffix[1:]
    return f'[build.{name}]\ntoolchain = "{toolchain}"\nsources = ["src/{source}"]\n'


def manifest(*facets):
    return HEAD + "".join(facets)


@pytest.fixture(scope="module")
def artifacts(tmp_path_factory):
    """By provider. session.c is native code beside the C one, and orchestration otherwise."""
    files = {f"src/{path.name}": path.read_bytes() for path in SOURCES.iterdir()}
    project = Project(tmp_path_factory.mktemp("interop"), {**files, "assets/digits": "0123"})
    built = {}
    for name, source in PROVIDERS.items():
        facets = [
            facet("orchestration", "caller.c"),
            facet("orchestration.in_cpp", "caller.cpp"),
            facet("graph", "graphs.cpp") + 'exports = ["doubler", "rows"]\n',
            facet(f"native.provider_{name}", source),
            facet(f"{'native' if name == 'c' else 'orchestration'}.session", "session.c"),
        ]
        project.write("synps.toml", manifest(*facets))
        built[name] = shutil.copy(project.build(), project.folder / f"{name}.mln")
    return built


@pytest.fixture(params=["c", "cpp"], ids=["native", "wasm"])
def in_c(request, artifacts):
    return lambda entry, data: mln("run", artifacts[request.param], "--entry", entry, stdin=data)


@pytest.mark.parametrize("entry", ["app", "cpp.probe"])
@pytest.mark.parametrize("provider", PROVIDERS)
def test_every_kind_of_value_crosses(artifacts, provider, entry):
    output = output_of(mln("run", artifacts[provider], "--entry", entry, stdin=b"abc"))
    assert output.decode().split("|") == [
        f"-1 {2**32 - 1} {-(2**63)} {2**64 - 1} 0.5 -0.25",
        f"-7 {2**64 - 2**32} 1.5 14",
        "2 9 16 0",
        "42 older",
        "cba 3210 3bc",
        "2",
    ]


@pytest.mark.parametrize("entry", ["app.failure", "cpp.failure"])
@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_failure_in_a_provider_is_a_diagnostic(artifacts, provider, entry):
    report = diagnostic_of(mln("run", artifacts[provider], "--entry", entry))
    assert ("E3827" if provider == "raw" else "error[E7]: no luck") in report
    assert "provider function `probe.fail`\nhelp: " in report


@pytest.mark.parametrize("provider", ["c", "cpp"])
def test_an_import_cannot_be_called_outside_wasm(artifacts, provider):
    report = diagnostic_of(mln("run", artifacts[provider], "--entry", "app.import_natively"))
    assert "error[E3820]: the import `elsewhere.answer`" in report


def test_orchestrations_nest_in_the_order_of_insertion(artifacts):
    def nested(how):
        return mln("run", artifacts["cpp"], "--entry", "cpp.nested", "--input", how)

    assert output_of(nested("")) == b"outer[z[inner]][a]"
    for how, code in [("taken", "E1002"), ("cleared", "E1003"), ("other type", "E1004")]:
        assert code in diagnostic_of(nested(how))


def test_orchestration_holds_a_graph_and_calls_it(artifacts):
    result = mln("run", artifacts["cpp"], "--entry", "cpp.held", stdin=struct.pack("2f", 1, -4))
    assert output_of(result) == struct.pack("2f", 2, -8)


def test_c_uses_the_session(in_c):
    assert output_of(in_c("app.stream", b"abc")) == b"abc,bc,c,"
    assert output_of(in_c("app.stateful", b"abc")) == b"0 #bc abc local-task://\n"
    assert output_of(in_c("app.tensors", struct.pack("f", 2.5))) == b"2 2 3 2.5 -2.5"
    warned = in_c("app.misbehave", b"warn")
    assert (output_of(warned), warned.stderr) == (b"", "warning[E13]: mind the gap\n")


@pytest.mark.parametrize(
    ("how", "words"),
    [
        ("raise", "error[E12]: 99 is {} too long\n --> prompt\nhelp: shorten it"),
        ("released", "E3827"),
        ("forged", "buffer 123456 is not one that this call holds"),
        ("outside", "E1101"),
        ("asset", "E1102"),
        ("axis", "has no axis 0"),
        ("graph", "E3117"),
        ("results", "has 1 results, and this call takes 0"),
        ("huge", "E3206"),
        ("free", "E3827"),
        ("cancel", "E3500"),
    ],
)
def test_a_mistake_in_c_is_a_diagnostic(in_c, how, words):
    assert words in diagnostic_of(in_c("app.misbehave", how.encode()))


ONE = "#include <mln/c/sdk.h>\nstatic int32_t one(void) { return 1; }\n"
FLOW = """
    #include <mln/c/sdk.h>
    MLN_IMPORT(a, one, int32_t, (mln_span_f32));
    static mln_buffer forward(mln_buffer input) { return input; }
    MLN_ENTRYPOINT(forward);
"""
PUBLISH_ONE = "MLN_PUBLISH(a, one, int32_t, (void));\n"


@pytest.mark.parametrize(
    ("provider", "words"),
    [
        (PUBLISH_ONE, "imported as `i32(span<f32>)` but published as `i32()`"),
        ("MLN_PUBLISH(a, one, float, (void));", "conflicting types for 'one'"),
        (
            PUBLISH_ONE + "void two(void) {}\nMLN_PUBLISH(b, two, void, (void));",
            "publishes in both `a` and `b`",
        ),
    ],
)
def test_c_that_does_not_agree_fails_the_build(tmp_path, provider, words):
    files = {
        "synps.toml": manifest(facet("orchestration", "flow.c"), facet("native", "native.c")),
        "src/flow.c": FLOW,
        "src/native.c": ONE + provider,
    }
    assert words in diagnostic_of(Project(tmp_path, files).synps("build"))


@pytest.mark.parametrize("source", ["caller.c", "provider.c", "session.c"])
def test_the_header_is_strict_c11(source):
    strict = ["-std=c11", "-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Werror"]
    options = [*strict, "-Wno-missing-field-initializers", "-fsyntax-only", f"-I{ROOT}/include"]
    output_of(run("clang-19", *options, SOURCES / source))


def test_the_example_of_the_docs(tmp_path):
    blocks = code_blocks("c.md", "toml|c")
    names = [block.split("\n")[0].strip("#/* ") for block in blocks]
    artifact = Project(tmp_path, dict(zip(names, blocks, strict=True))).build()
    assert output_of(mln("run", artifact, "--input", " to be\nor ")) == b"request 1: 3 words\n"
    assert "there is no text\nhelp: pass some" in diagnostic_of(mln("run", artifact))
