"""The `[toolchain]` tables: inheritance, choice, and the programs that they name."""

import platform
import shutil

import pytest
from support.project import diagnostic_of, output_of, run
from support.providers import NATIVE, answer_of, c_project, returning, script

HERE = platform.machine()
ELSEWHERE = "aarch64" if HERE == "x86_64" else "x86_64"
WASM = '[build.orchestration.extra]\ntoolchain = "c"\nsources = ["src/answer.c"]\n'
LETTERS = "".join(f'#ifndef {letter}\n#define {letter} ""\n#endif\n' for letter in "ABC")
SPELLS = {"src/answer.c": returning('"<" A B C ">"', before=LETTERS)}


def table(name, letter, more=""):
    """A toolchain that adds its letter to the answer."""
    return f"[toolchain.{name}]\nflags = ['-D{letter}=\"{letter}\"']\n{more}\n"


def facet(toolchain):
    return f'[build.native]\ntoolchain = "{toolchain}"\n'


CHOICES = {
    "language": (table("c", "A") + table("cpp", "B") + NATIVE, "A"),
    "inherited": (table("c", "A") + table("c.native", "B") + table("c.graph", "C") + NATIVE, "AB"),
    "this-machine": (
        table(f"c.native.{HERE}", "A") + table(f"c.native.{ELSEWHERE}", "B") + NATIVE,
        "A",
    ),
    "any-machine": (table('c.native."*"', "A") + table(f"c.native.{ELSEWHERE}", "B") + NATIVE, "A"),
    "name-beats-star": (table('c.native."*"', "A") + table(f"c.native.{HERE}", "B") + NATIVE, "B"),
    "no-domain": (table(f"c.{HERE}", "A") + table("c.native.other", "B") + NATIVE, "A"),
    "full-name": (table("c", "A") + table("c.native.fast", "C") + facet("c.native.fast"), "AC"),
    "own-name": (table("mine", "B", 'language = "c"') + table("c", "A") + facet("mine"), "B"),
    "unused-table-is-not-expanded": ('[toolchain.c.graph]\ncompiler = "${UNSET_}"\n' + NATIVE, ""),
}


@pytest.mark.parametrize(("tables", "letters"), CHOICES.values(), ids=CHOICES)
def test_facet_gets_the_table_that_fits_best(tmp_path, tables, letters):
    assert answer_of(c_project(tmp_path, tables, SPELLS)) == f"<{letters}>"


def test_label_chooses_and_a_dependencys_table_yields_to_the_roots(tmp_path):
    files = {
        "src/answer.c": returning("inner()", before="const char* inner(void);"),
        "lib/synps.toml": '[package]\nname = "library"\nversion = "1"\n'
        + '[build.native.inner]\ntoolchain = "c"\nartifact = "libinner.a"\n'
        + table("c", "A"),
        "lib/src/inner.c": returning('"<" A B C ">"', "inner", LETTERS),
    }
    tables = '[dependencies]\nlib = { path = "lib" }\n' + NATIVE + 'uses = ["lib:inner"]\n'
    assert answer_of(c_project(tmp_path, tables, files)) == "<A>"
    assert answer_of(c_project(tmp_path, tables + table("c.native.inner", "B"), files)) == "<B>"


def test_mistyped_table_is_not_passed_over_in_silence(tmp_path):
    result = c_project(tmp_path, table("c.natve", "A") + NATIVE).synps("build")
    output_of(result)
    assert result.stderr.startswith("warning[E123]: no facet can get toolchain `c.natve`")
    assert "did you mean `native`?" in result.stderr
    tables = table("c.fast", "A") + table("c.fast.more", "B") + facet("c.fast.more")
    assert "warning" not in c_project(tmp_path, tables).synps("build").stderr


def test_named_programs_do_the_work_and_a_changed_one_does_it_again(tmp_path):
    tables = """
[toolchain.c]
compiler = "tools/compile"
linker = "${TOOLS}/link"
archiver = "archive"
[build.native.unused]
toolchain = "c"
sources = ["src/answer.c"]
artifact = "libunused.a"
"""
    project = c_project(tmp_path, NATIVE + tables, SPELLS)
    script(project, "tools/compile", 'exec gcc \'-DA="gcc"\' "$@"')
    script(project, "tools/link", 'touch linked; exec gcc "$@"')
    script(project, "bin/archive", 'touch archived; exec ar "$@"')
    env = {"TOOLS": tmp_path / "tools", "PATH": f"{tmp_path}/bin:/usr/bin:/bin"}
    assert answer_of(project, env=env) == "<gcc>"
    assert (tmp_path / "linked").exists()
    assert (tmp_path / "archived").exists()
    project.replace("tools/compile", '"gcc"', '"newer"')
    assert answer_of(project, env=env) == "<newer>"


def test_linker_can_be_the_name_of_one(tmp_path):
    project = c_project(tmp_path, '[toolchain.c]\nlinker = "bfd"\n' + NATIVE)
    assert b"Linker: " not in project.build().read_bytes()
    project.replace("synps.toml", "bfd", "lld")
    assert b"Linker: " in project.build().read_bytes()


def test_gcc_builds_a_provider_with_the_sdk(tmp_path):
    source = """
        #include <mln/sdk/native.hpp>
        struct App {
          Mln::Buffer forward(Mln::Runtime::Session&, Mln::Buffer) {
            return Mln::Buffer(__VERSION__);
          }
        };
        ENTRYPOINT(App);
        """
    tables = '[toolchain.cpp.native]\ncompiler = "g++"\n[build.native]\nsources = ["app.cpp"]\n'
    version = output_of(run("g++", "-dumpfullversion")).decode().strip()
    assert answer_of(c_project(tmp_path, tables, {"app.cpp": source})).startswith(version)


def test_wasi_sdk_path_names_the_compiler_of_orchestration(tmp_path):
    project = c_project(tmp_path, NATIVE + WASM)
    env = {"WASI_SDK_PATH": tmp_path / "wasi"}
    assert "error[E124]" in diagnostic_of(project.synps("build", env=env))
    script(project, "wasi/bin/clang++", 'echo "the WASI SDK got $*"; exit 1')
    (tmp_path / "wasi/share/wasi-sysroot").mkdir(parents=True)
    report = diagnostic_of(project.synps("build", env=env))
    assert "the WASI SDK got" in report
    assert f"--sysroot={tmp_path}/wasi/share/wasi-sysroot" in report


@pytest.mark.full
def test_another_wasi_compiler_builds_the_sdk_too(tmp_path):
    source = """
        #include <mln/sdk/orchestration.hpp>
        struct App : Mln::Sdk::Orchestration {
          Mln::Buffer forward(Mln::Runtime::Session&, Mln::Buffer) { return Mln::Buffer(WHO); }
        };
        ENTRYPOINT(App);
        """
    project = c_project(tmp_path, '[build.orchestration]\nsources = ["a.cpp"]\n', {"a.cpp": source})
    script(project, "wasi/bin/clang++", 'exec clang++-19 "$@" -O0 \'-DWHO="other"\'')
    result = project.synps("run", "--", "--input", "", env={"WASI_SDK_PATH": tmp_path / "wasi"})
    assert output_of(result) == b"other"
    assert "Compiling the SDK for wasm32" in result.stderr


def test_mln_root_names_another_sdk(tmp_path):
    project = c_project(tmp_path / "app", NATIVE)
    project.build()
    commands = (project.folder / "build/compile_commands.json").read_text()
    standard = commands.split('"-isystem",')[1].split('"')[1].removesuffix("/include")
    other = shutil.copytree(project.folder / standard, tmp_path / "sdk", symlinks=True)
    (other / "include/mine.h").write_text('#define MINE "mine"')
    project.write("src/answer.c", returning("MINE", before="#include <mine.h>"))
    assert answer_of(project, env={"MLN_ROOT": other}) == "mine"


def refusal_of_compiler(folder, library, body):
    """Builds a graph with a Compiler library whose version function has this body."""
    files = {
        "compiler.c": f"unsigned mln_compiler_abi_version(void) {{ {body} }}",
        "graph.c": "int nothing;",
    }
    tables = '[build.graph]\ntoolchain = "c"\nsources = ["graph.c"]\nexports = ["net"]\n'
    project = c_project(folder, tables, files)
    output_of(run("clang-19", "-shared", "compiler.c", "-o", library, cwd=folder))
    return diagnostic_of(project.synps("build", env={"MLN_COMPILER_API": library}))


def test_compiler_library_of_another_abi_is_refused(tmp_path):
    report = refusal_of_compiler(tmp_path, "old.so", "return 999;")
    assert f"error[E303]: `{tmp_path}/old.so` has ABI version 999" in report


def test_compiler_library_that_crashes_is_a_diagnostic(tmp_path):
    report = refusal_of_compiler(tmp_path, "bad.so", "__builtin_trap();")
    assert "error[E304]: the process that builds the graphs was killed by signal" in report


CROSS = f'triple = "{ELSEWHERE}-linux-gnu"\n'
CASES = {
    "unknown-key": ('[toolchain.c]\ncompilr = "gcc"\n' + NATIVE, 420, "`compiler`?"),
    "not-a-table": ('[toolchain]\nc = "gcc"\n' + NATIVE, 421, "`toolchain.c` must be a table"),
    "flags-as-string": ('[toolchain.c]\nflags = "-O3"\n' + NATIVE, 421, "square brackets"),
    "empty-flag": ('[toolchain.c]\nflags = [""]\n' + NATIVE, 423, "empty string"),
    "no-language": ('[toolchain.zig]\ncompiler = "zig"\n' + NATIVE, 121, "`zig`"),
    "unknown-language": ('[toolchain.mine]\nlanguage = "go"\n' + NATIVE, 121, "`go`"),
    "two-languages": ('[toolchain.c]\nlanguage = "cpp"\n' + NATIVE, 423, "disagrees"),
    "rust-graph": ('[build.graph]\ntoolchain = "rust"\n', 121, "graph facets"),
    "other-domain": ("[toolchain.c.graph.x]\n" + facet("c.graph.x"), 122, "native facets"),
    "unknown-name": ("[toolchain.c.native.fast]\n" + facet("c.native.fsat"), 428, ".fast`?"),
    "tie": (f"[toolchain.c.native]\n[toolchain.c.{HERE}]\n" + NATIVE, 131, f"`c.{HERE}`"),
    "absent-compiler": ('[toolchain.c]\ncompiler = "absent-cc"\n' + NATIVE, 125, "`absent-cc`"),
    "absent-linker": ('[toolchain.c]\nlinker = "./absent"\n' + NATIVE, 125, "/absent`"),
    "not-a-compiler": ('[toolchain.c]\ncompiler = "false"\n' + NATIVE, 605, "toolchain `c`"),
    "no-runtime": ('[toolchain.c]\ntriple = "riscv64-linux-gnu"\n' + NATIVE, 124, "riscv64"),
    "not-linux": ('[toolchain.c]\ntriple = "aarch64-apple-darwin"\n' + NATIVE, 124, "darwin"),
    "native-wasm": ('[toolchain.c]\ntriple = "wasm32-wasi"\n' + NATIVE, 124, "wasm32"),
    "not-a-cross-compiler": (f'[toolchain.c]\ncompiler = "gcc"\n{CROSS}' + NATIVE, 124, "another"),
    "triple-for-all-domains": (f"[toolchain.c]\n{CROSS}" + NATIVE + WASM, 132, "c.native]"),
    "two-machines": (
        f'[toolchain.c.native]\n{CROSS}[toolchain.cpp.native]\ntriple = "{HERE}-linux"\n' + NATIVE,
        132,
        "one machine",
    ),
}


@pytest.mark.parametrize(("tables", "code", "words"), CASES.values(), ids=CASES)
def test_fault_has_its_code_and_line(tmp_path, tables, code, words):
    report = diagnostic_of(c_project(tmp_path, tables).synps("build"))
    assert report.startswith(f"error[E{code}]: ")
    assert " --> synps.toml:" in report
    assert words in report
