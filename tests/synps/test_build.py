"""Native projects: resolution, variables, assets and the cache.

The tests share one project, and most change only its C, which compiles quickly.
"""

import os
import re
import shutil
import signal
import subprocess

import pytest
from support.project import BUILD, Project, diagnostic_of, mln, output_of, run

LABEL = 'a "quoted" \\ ??/ é\n1'
FILES = {
    "synps.toml": """
        [package]
        name = "app"
        version = "0.1.0"
        [entrypoint]
        package = "app"
        [dependencies]
        lib = { path = "deps/library" }
        [packages.lib]
        size = 7
        label = "${LABEL:-plain}"
        [assets]
        "extra.txt" = "${EXTRA:-data}/extra.txt"
        [build.native]
        toolchain = "cpp"
        extends = ["lib:core"]
        """,
    "src/app.cpp": """
        #include <mln/sdk/native.hpp>
        extern "C" const char* describe(void);
        struct App {
          // The asset that the input names, or with no input the library's description.
          Mln::Buffer forward(Mln::Runtime::Session& session, Mln::Buffer input) {
            std::string asset(input.size(), 0);
            input.read(std::as_writable_bytes(std::span(asset)));
            return asset.empty() ? Mln::Buffer(describe()) : session.asset(asset);
          }
          Mln::Buffer echo(Mln::Runtime::Session&, Mln::Buffer input) { return input; }
        };
        ENTRYPOINTS(App, echo);
        """,
    "src/.#app.cpp": "an editor's lock file",
    "assets/words/first.txt": "first",
    "assets/.DS_Store": "",
    "data/extra.txt": "extra",
    "deps/library/synps.toml": """
        [package]
        name = "library"
        version = "1.0.0"
        [dependencies]
        base = { path = "../base #1 $x" }
        [package.variables]
        size = { type = "integer", default = 4, define = "SIZE" }
        label = { type = "string", default = "", define = "LABEL" }
        ratio = { type = "float", default = 2, define = "RATIO" }
        fast = { type = "bool", default = true, define = "FAST" }
        [build.native.core]
        toolchain = "c"
        defines = ["PLAIN=5"]
        # Only the root's count.
        [weights]
        path = "${SYNPS_TEST_UNSET}"
        [[hooks]]
        """,
    "deps/library/src/describe.c": """
        #include <stdio.h>
        #include <base.h>
        const char* describe(void) {
          static char text[99];
          snprintf(text, sizeof text, "%d %d %d %g %d %s", BASE, PLAIN, SIZE, 1 / RATIO, FAST,
                   LABEL);
          return text;
        }
        """,
    "deps/base #1 $x/synps.toml": '[package]\nname = "base"\nversion = "1"\n',
    "deps/base #1 $x/include/base.h": "#define BASE 1\n",
}
HEADER = "deps/base #1 $x/include/base.h"
DESCRIPTION = b"1 5 7 0.5 1 plain"
SMOLLM = "hf://HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("app")


@pytest.fixture
def app(folder):
    """The project as first written, and built."""
    project = Project(folder, FILES)
    project.build()
    return project


def answer(artifact, text=""):
    return output_of(mln("run", artifact, stdin=text.encode()))


def executed(result):
    output_of(result)
    return int(re.search(r"(\d+) steps? executed", result.stderr)[1])


def test_variables_and_includes_reach_an_extended_facet(app):
    assert answer(app.build()) == DESCRIPTION


def test_string_variable_stays_text(app):
    assert answer(app.build(env={"LABEL": LABEL})) == f"1 5 7 0.5 1 {LABEL}".encode()


def test_further_methods_are_entrypoints(app):
    assert output_of(app.synps("run", "--", "--entry", "app.echo", "--input", "hi")) == b"hi"


def test_assets_are_packed_by_name(app):
    artifact = app.build()
    assert answer(artifact, "words/first.txt") == b"first"
    assert answer(artifact, "extra.txt") == b"extra"
    assert b"DS_Store" not in output_of(mln("inspect", artifact))


def test_two_different_assets_cannot_share_a_name(app):
    twin = app.write("assets/extra.txt", "other")
    try:
        assert "E178" in diagnostic_of(app.synps("build"))
    finally:
        twin.unlink()


def test_path_from_the_environment_is_relative_to_the_working_folder(app, tmp_path):
    elsewhere = Project(tmp_path, {"mine/extra.txt": "mine"})
    manifest = app.folder / "synps.toml"
    arguments = ["run", "-project", manifest, "--", "--input", "extra.txt"]
    assert output_of(elsewhere.synps(*arguments, env={"EXTRA": "mine/"})) == b"mine"
    assert output_of(elsewhere.synps(*arguments, env={"EXTRA": ""})) == b"extra"
    app.replace("synps.toml", ":-data}", ":-~/mine}")
    assert output_of(elsewhere.synps(*arguments, env={"HOME": tmp_path})) == b"mine"


def test_asset_from_the_hub_and_then_offline(app):
    app.replace("synps.toml", "/extra.txt", "/config.json")
    online = app.build(env={"EXTRA": SMOLLM})
    assert b'"LlamaForCausalLM"' in answer(online, "extra.txt")
    offline = app.synps("build", "--offline", env={"EXTRA": SMOLLM + "@main/"})
    assert executed(offline) == 0


def test_offline_without_a_cached_file_says_what_to_do(app, tmp_path):
    env = {"EXTRA": SMOLLM, "HF_HUB_CACHE": tmp_path}
    report = diagnostic_of(app.synps("build", "--offline", env=env))
    assert "error[E179]" in report
    assert " --> synps.toml:13:15" in report
    assert "without `--offline`" in report


def test_nothing_reruns_when_files_are_only_touched(app):
    Project(app.folder, FILES)
    status = app.synps("build").stderr
    assert re.fullmatch(
        r"    Finished build/app.mln \(.*\) in .*s: 0 steps executed, 5 cached\n", status
    )


def test_changed_header_recompiles_only_what_includes_it(app):
    app.write(HEADER, "#define BASE 2\n")
    # Its object, the link, the entrypoints and the artifact.
    assert executed(app.synps("build")) == 4
    assert answer(app.build()) == b"2" + DESCRIPTION[1:]


def test_same_object_starts_no_later_step(app):
    app.write(HEADER, "#define BASE 1 /* one */\n")
    assert executed(app.synps("build")) == 1


def test_changed_asset_only_repacks(app):
    app.write("data/extra.txt", "newer")
    assert executed(app.synps("build")) == 1
    assert answer(app.build(), "extra.txt") == b"newer"


def test_damaged_outputs_and_records_are_made_again(app):
    artifact = app.build()
    good = artifact.read_bytes()
    artifact.write_bytes(good[:100])
    (library,) = app.folder.glob("build/**/*.so")
    library.write_bytes(b"")
    record = app.folder / "build/steps/exports.step"
    record.write_bytes(record.read_bytes()[:-1])
    assert executed(app.synps("build")) == 3
    assert artifact.read_bytes() == good


def test_compile_error_is_in_the_compilers_words_and_keeps_the_artifact(app):
    app.write(HEADER, "#define BASE undeclared\n")
    report = diagnostic_of(app.synps("build"))
    assert "error: use of undeclared identifier 'undeclared'" in report
    assert "error[E605]: cannot compile `deps/library/src/describe.c`" in report
    assert answer(app.folder / "build/app.mln") == DESCRIPTION


def test_crash_of_package_code_is_a_diagnostic(app):
    app.write(
        HEADER,
        """
        #include <signal.h>
        #define BASE 1
        __attribute__((constructor)) static void crash(void) { raise(SIGSEGV); }
        """,
    )
    assert "killed by signal 11" in diagnostic_of(app.synps("build"))


def start_build(project, stderr=subprocess.PIPE):
    return subprocess.Popen(
        [BUILD / "bin" / "synps", "build"],
        cwd=project.folder,
        stderr=stderr,
        start_new_session=True,
    )


def test_terminal_shows_the_work_in_progress_and_then_clears_it(app, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    app.write(HEADER, "#define BASE 5\n")
    reader, terminal = os.openpty()
    assert start_build(app, terminal).wait() == 0
    shown = b""
    while b"cached" not in shown:
        shown += os.read(reader, 65536)
    os.close(terminal)
    os.close(reader)
    assert b"Building describe.c" in shown
    assert b"Building" not in shown.split(b"Finished")[1]


def test_builds_at_once_take_turns(app):
    app.write(HEADER, "#define BASE 3\n")
    builds = [start_build(app) for _ in range(3)]
    reports = [build.communicate()[1] for build in builds]
    assert [build.returncode for build in builds] == [0, 0, 0]
    assert sum(b": 0 steps executed" in report for report in reports) == 2
    assert answer(app.folder / "build/app.mln") == b"3" + DESCRIPTION[1:]


def test_killed_build_leaves_a_whole_artifact_and_the_next_one_finishes(app):
    app.write(HEADER, "#define BASE 4\n")
    with start_build(app) as build:
        assert b"Compiling" in build.stderr.readline()
        os.killpg(build.pid, signal.SIGKILL)
    assert answer(app.folder / "build/app.mln")[1:] == DESCRIPTION[1:]
    assert answer(app.build()) == b"4" + DESCRIPTION[1:]


def test_bundled_library_travels_in_the_artifact(app):
    source = app.write("vendor/seven.c", "int seven(void) { return 7; }\n")
    options = ["-shared", "-fPIC", "-Wl,-soname,libseven.so"]
    output_of(run("clang-19", *options, source, "-o", source.with_name("libseven.so")))
    app.write(HEADER, "int seven(void);\n#define BASE seven()\n")
    settings = 'libraries = ["seven"]\nlibrary_directories = ["vendor"]\nbundle = ["libseven.so"]'
    app.replace("synps.toml", 'toolchain = "cpp"', settings)
    artifact = app.build()
    shutil.rmtree(source.parent)
    assert answer(artifact) == b"7" + DESCRIPTION[1:]
