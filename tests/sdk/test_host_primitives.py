"""Graphs that call the primitives of providers in C++ and in C."""

import threading
from pathlib import Path

import myelin
import numpy as np
import pytest
from support.project import Project, code_blocks, diagnostic_of, mln, output_of
from support.providers import HEAD, NATIVE

SOURCES = Path(__file__).parent / "primitives"
GRAPHS = ["branches", "trouble", "kinds"]
MANIFEST = f"""{HEAD}
[build.graph]
sources = ["src/graphs.cpp"]
exports = {GRAPHS}
[build.native.cpp]
sources = ["src/provider.cpp"]
[build.native.c]
toolchain = "c"
sources = ["src/provider.c"]
"""
X = np.array([0, 9, 10, 11], np.float32)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    files = {f"src/{path.name}": path.read_bytes() for path in SOURCES.iterdir()}
    return Project(tmp_path_factory.mktemp("primitives"), files)


@pytest.fixture(scope="module", params=["local", "vulkan"])
def artifact(project, request):
    policy = f'backend.device = "{request.param}"\n'
    project.write("synps.toml", MANIFEST + "".join(f"[policies.{g}]\n{policy}" for g in GRAPHS))
    return project.build()


@pytest.fixture
def session(artifact):
    with myelin.Runtime(threads=2) as runtime, runtime.session() as session:
        session.load(artifact)
        yield session


def test_three_branches_meet(session):
    def joined(x):
        return 4 * x.sum() - 2 * x[0] + 100 + x * x

    for _ in range(20):
        (result,) = session.arrays("branches.forward", [X])
        assert np.array_equal(result, joined(joined(X)))


@pytest.mark.parametrize("x", [X, X[:1], X[:0]], ids=len)
def test_every_kind_of_operand_crosses(session, x):
    text, flags, looped = session.arrays("kinds.forward", [x])
    vectors = [f"{dtype}[{len(x)}]" for dtype in ["f16", "u8", "i8", "u32", "i64", "bool"]]
    inputs = [f"f32[{len(x)}]", "f32[]", *vectors]
    assert text.tobytes().decode().split() == [*inputs, "u8[128]", f"bool[{len(x)}]"]
    assert np.array_equal(flags, np.arange(len(x)) > 0)
    assert np.array_equal(looped, ((x * 7 + 0) * 7 + 1) * 7 + 2)


FAILURES = {
    1: ("E3804", "no luck now", "cpp.now"),
    2: ("E3821", "no Session", "cpp.now"),
    3: ("E3804", "no start", "cpp.later"),
    4: ("E3828", "without `finish`", "cpp.later"),
    5: ("E5", "no luck later", "cpp.later"),
    6: ("E6", "no luck in C", "c.now"),
    7: ("E7", "no start in C", "c.later"),
    8: ("E3804", "no end in C", "c.later"),
}


def test_a_failure_is_a_diagnostic_and_the_session_goes_on(session):
    for way, (code, words, primitive) in FAILURES.items():
        with pytest.raises(myelin.MyeLiNError, match=words) as failure:
            session.arrays("trouble.forward", [X + way])
        assert failure.value.code == code
        assert f"host primitive `{primitive}`" in str(failure.value)
        assert np.array_equal(session.arrays("trouble.forward", [X])[0], X + 1)


def test_a_primitive_sees_a_cancellation(session):
    ended = threading.Event()

    def cancel():
        while not ended.wait(0.02):
            session.cancel()

    canceller = threading.Thread(target=cancel)
    canceller.start()
    try:
        with pytest.raises(myelin.MyeLiNError, match="cancelled"):
            session.arrays("trouble.forward", [X - 1])
    finally:
        ended.set()
        canceller.join()
    assert np.array_equal(session.arrays("trouble.forward", [X])[0], X + 1)


def test_the_examples_of_the_docs_and_what_the_build_refuses(tmp_path):
    blocks = code_blocks("host-primitives.md", "toml|cpp|c")
    names = [block.split("\n")[0].strip("#/* ") for block in blocks]
    project = Project(tmp_path, dict(zip(names, blocks, strict=True)))
    x = np.array([1, 2, 90, 4, -5, 6], np.float32)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, 1, "edge"), 3)
    expected = np.abs(x - np.median(windows, axis=1)).tobytes()

    assert output_of(mln("run", project.build(), stdin=x.tobytes())) == expected

    # The one in C comes from another package.
    manifest = blocks[0].partition("[build.native")[0]
    project.write("synps.toml", manifest + '[dependencies]\nfilter = { path = "filter" }\n')
    project.write("filter/synps.toml", f'[package]\nname = "filter"\nversion = "1.0.0"\n{NATIVE}')
    project.write("filter/src/median.c", blocks[-1])
    assert output_of(mln("run", project.build(), stdin=x.tobytes())) == expected

    project.replace("filter/src/median.c", "/*outputs=*/1", "2")
    report = diagnostic_of(project.synps("build"))
    assert "error[E3332]" in report
    assert "`filter.median`, which takes 1 and 2" in report

    project.replace("filter/src/median.c", "MLN_PRIMITIVE(filter", "MLN_PRIMITIVE(filters")
    report = diagnostic_of(project.synps("build"))
    assert "error[E3302]: the graph imports unknown host primitive `filter.median`" in report
    assert "PUBLISH_PRIMITIVE; the host primitives are: `filters.median`" in report

    project.write(
        "src/flow.c", "#include <mln/c/sdk.h>\nMLN_IMPORT(filters, median, void, (void));"
    )
    flow = '[build.orchestration]\ntoolchain = "c"\nsources = ["src/flow.c"]\n'
    project.replace("synps.toml", "[build.graph]", flow + "[build.graph]")
    assert "published as a host primitive" in diagnostic_of(project.synps("build"))
