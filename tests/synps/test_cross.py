"""Artifacts for aarch64, run under qemu-user on the Runtime of the preset `aarch64-test`."""

import platform
import shutil

import pytest
from support.project import ROOT, Project, code_blocks, diagnostic_of, mln, output_of, run
from support.providers import c_project, returning
from support.sanitizers import needs_plain_build

ARM_MLN = ROOT / "build-aarch64-test/bin/mln"
LIBRARIES = "/usr/aarch64-linux-gnu/lib"
pytestmark = [
    pytest.mark.full,
    needs_plain_build,
    pytest.mark.skipif(
        platform.machine() != "x86_64" or not ARM_MLN.exists() or not shutil.which("qemu-aarch64"),
        reason="needs qemu-user, and `./dev build aarch64-test` on x86-64",
    ),
]
NAMES_THE_MACHINE = returning("MACHINE", before='#ifdef __aarch64__\n#define MACHINE "arm"\n#endif')


def arm_mln(*arguments, **options):
    loader = [f"{LIBRARIES}/ld-linux-aarch64.so.1", "--library-path", LIBRARIES]
    return run("qemu-aarch64", *loader, ARM_MLN, *arguments, **options)


@pytest.fixture(scope="module")
def hello(tmp_path_factory):
    project = Project.from_example("hello", tmp_path_factory.mktemp("cross"))
    (table,) = (text for text in code_blocks("building.md", "toml") if "triple" in text)
    project.write("synps.toml", (project.folder / "synps.toml").read_text() + table)
    project.build()
    return project


def test_hello_runs_on_aarch64_and_says_so_elsewhere(hello):
    artifact = hello.folder / "build/hello.mln"
    result = arm_mln("run", artifact, "--input", "Zoë", env={"GREETING": "Ahoy"})
    assert output_of(result).decode() == "AHOY, ZOë!\n"
    assert "is for `linux-aarch64`" in diagnostic_of(mln("run", artifact))
    assert ": 0 steps executed" in hello.synps("build").stderr


def test_entrypoints_of_a_provider_are_found(hello):
    source = """
        #include <mln/sdk/native.hpp>
        struct Tools {
          std::string name = std::string("to") + "ols";
          Mln::Buffer forward(Mln::Runtime::Session&, Mln::Buffer) { return Mln::Buffer(); }
          Mln::Buffer echo(Mln::Runtime::Session&, Mln::Buffer input) { return input; }
        };
        ENTRYPOINTS(Tools, echo);
        """
    hello.write("src/tools.cpp", source)
    facet = '[build.native.tools]\nsources = ["src/tools.cpp"]\n'
    hello.write("synps.toml", (hello.folder / "synps.toml").read_text() + facet)
    assert output_of(arm_mln("run", hello.build(), "--entry", "tools.echo", stdin=b"hi")) == b"hi"


def test_cross_gcc_decides_the_machine_for_every_facet(tmp_path):
    tables = """
[toolchain.arm]
language = "c"
compiler = "aarch64-linux-gnu-gcc"
flags = ["-O0"]
[build.native]
toolchain = "arm"
uses = ["inner"]
libraries = ["inner"]
bundle = ["libatomic.so.1"]
[build.native.inner]
toolchain = "c"
sources = ["inner.c"]
artifact = "libinner.so"
"""
    files = {
        "src/answer.c": returning("inner()", before="const char* inner(void);"),
        "inner.c": NAMES_THE_MACHINE.replace("answer", "inner"),
    }
    assert output_of(arm_mln("run", c_project(tmp_path, tables, files).build())) == b"arm"


def test_missing_emulator_is_named_before_anything_is_compiled(tmp_path):
    tables = '[toolchain.c.native]\ntriple = "aarch64-linux-gnu"\n[build.native]\ntoolchain = "c"\n'
    project = c_project(tmp_path, tables)
    (tmp_path / "clang++-19").symlink_to(shutil.which("clang++-19"))
    report = diagnostic_of(project.synps("build", env={"PATH": tmp_path}))
    assert report.startswith("error[E125]: cannot find the program `qemu-aarch64`")
