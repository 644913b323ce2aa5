"""What a change reruns, as `build --explain` tells it."""

import os
import re

import pytest
from support.project import output_of, run
from support.providers import answer_of, c_project, returning, script

TABLES = """\
[build.native]
toolchain = "c"
includes = ["first", "second"]
defines = ["LEVEL=1"]
"""
FILES = {
    "src/answer.c": returning("TEXT", before="#include <text.h>"),
    "first/unrelated.h": "",
    "second/text.h": '#define TEXT "second"',
}
LATER_STEPS = ["app.native.so", "entrypoints", "build/app.mln"]


@pytest.fixture
def app(tmp_path):
    project = c_project(tmp_path, TABLES, FILES)
    project.build()
    return project


def reasons(project, **options):
    result = project.synps("build", "--explain", **options)
    output_of(result)
    return dict(re.findall(r"^       Stale (.*?): (.*)$", result.stderr, re.MULTILINE))


def test_first_build_runs_everything_and_the_second_nothing(tmp_path):
    project = c_project(tmp_path, TABLES, FILES)
    steps = ["src/answer.c", "src/provider.c", *LATER_STEPS]
    assert reasons(project) == dict.fromkeys(steps, "it has no earlier result")
    assert reasons(project) == {}


def test_header(app):
    app.write("second/text.h", '#define TEXT "edited"')
    found = reasons(app)
    assert list(found) == ["src/answer.c", *LATER_STEPS]
    assert found["src/answer.c"] == "`second/text.h` changed"
    assert found["app.native.so"].endswith("object.o` changed")


def test_edit_that_keeps_the_size_and_the_time(app):
    header = app.folder / "second/text.h"
    before = header.stat()
    app.build()
    header.write_text('#define TEXT "SECOND"')
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert answer_of(app) == "SECOND"


def test_new_header_counts_only_if_it_hides_one(app):
    app.write("first/another.h", "")
    assert reasons(app) == {}
    app.write("first/text.h", '#define TEXT "first"')
    assert reasons(app)["src/answer.c"] == "`first/text.h` is new"
    assert answer_of(app) == "first"
    (app.folder / "first/text.h").unlink()
    assert reasons(app)["src/answer.c"] == "`first/text.h` is gone"


def test_flag_that_changes_no_object(app):
    app.replace("synps.toml", "LEVEL=1", "LEVEL=2")
    assert list(reasons(app).values()) == ["`-DLEVEL=1` became `-DLEVEL=2`"] * 2


def test_environment_of_the_compiler(app):
    assert set(reasons(app, env={"CPATH": "/opt"}).values()) == {"`CPATH=/opt` was added"}


def test_missing_artifact(app):
    (app.folder / "build/app.mln").unlink()
    assert reasons(app) == {"build/app.mln": "its output `build/app.mln` is gone"}


def test_library_that_the_linker_finds_by_itself(app):
    def install(text):
        app.write("vendor/text.c", returning(f'"{text}"', "text"))
        output_of(run("clang-19", "-fPIC", "-c", "text.c", cwd=app.folder / "vendor"))
        output_of(run("ar", "rcs", "libtext.a", "text.o", cwd=app.folder / "vendor"))

    env = {"LIBRARY_PATH": app.folder / "vendor"}
    app.write("second/text.h", "const char* text(void);\n#define TEXT text()")
    app.replace("synps.toml", "defines", 'libraries = ["text"]\ndefines')
    install("old")
    assert answer_of(app, env=env) == "old"
    install("new")
    assert reasons(app, env=env)["app.native.so"] == "`vendor/libtext.a` changed"
    assert answer_of(app, env=env) == "new"


def test_header_that_is_saved_while_the_compiler_runs(app):
    save = (
        """case "$*" in *answer.c*) sleep 0.05; echo '#define TEXT "late"' >second/text.h; esac"""
    )
    script(app, "cc", f'clang-19 "$@" || exit\n[ -n "$SAVE" ] || exit 0\n{save}')
    app.replace("synps.toml", "[build", '[toolchain.c]\ncompiler = "./cc"\n[build')
    assert answer_of(app, env={"SAVE": "1"}) == "second"
    assert answer_of(app) == "late"
