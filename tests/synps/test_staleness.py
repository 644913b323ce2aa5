"""Changes that no command line shows, and things around a build that it must leave alone."""

import fcntl
import os

import numpy as np
import pytest
from support.graph_source import PRELUDE, graph_source
from support.project import Project, diagnostic_of, mln, output_of
from support.providers import HEAD, NATIVE, answer_of, c_project, returning, script


def test_new_header_beside_the_source_hides_one_of_the_include_folder(tmp_path):
    source = returning("TEXT", before='#include "text.h"')
    app = c_project(
        tmp_path, NATIVE, {"src/answer.c": source, "include/text.h": '#define TEXT "a"'}
    )
    assert answer_of(app) == "a"
    app.write("src/text.h", '#define TEXT "b"')
    assert answer_of(app) == "b"


def test_changed_response_file(tmp_path):
    tables = NATIVE + '[toolchain.c]\nflags = ["@flags"]\n'
    app = c_project(tmp_path, tables, {"src/answer.c": returning('"ab" + V'), "flags": "-DV=0"})
    assert answer_of(app) == "ab"
    app.write("flags", "-DV=1")
    assert answer_of(app) == "b"


@pytest.mark.full
def test_changed_library_that_a_graph_calls(tmp_path):
    tables = '[build.graph]\nexports = ["net"]\nuses = ["k"]\nlibraries = ["k"]\n'
    tables += '[build.native.k]\ntoolchain = "c"\nsources = ["k.c"]\nartifact = "libk.so"\n'
    graph = graph_source("net", {"x": np.zeros(1, np.uint8)}, ["x + k()"])
    source = PRELUDE + 'extern "C" int k();' + graph
    app = Project(tmp_path, {"synps.toml": HEAD + tables, "src/net.cpp": source})
    for step, letter in [(1, b"b"), (2, b"c")]:
        app.write("k.c", f"int k(void) {{ return {step}; }}")
        assert output_of(mln("run", app.build(), "--input", "a")) == letter


def test_assets_from_the_whole_folder_leave_out_the_last_build(tmp_path):
    app = c_project(tmp_path, NATIVE + '[layout]\nassets = "."\n')
    first = app.build().read_bytes()
    assert app.build().read_bytes() == first


def test_model_files_need_a_model(tmp_path):
    app = c_project(tmp_path, NATIVE + 'model_files = ["merges.txt"]\n')
    assert "E177" in diagnostic_of(app.synps("build"))


def test_a_server_that_the_compiler_starts_does_not_keep_the_project_locked(tmp_path):
    app = c_project(tmp_path, NATIVE + '[toolchain.c]\ncompiler = "./cc"\n')
    script(app, "cc", 'setsid sleep 5 >/dev/null 2>&1 &\nexec clang-19 "$@"')
    app.build()
    folder = os.open(tmp_path, os.O_RDONLY)
    try:
        assert fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB) is None
    finally:
        os.close(folder)


def test_clean_leaves_another_tools_build_folder(tmp_path):
    other = Project(tmp_path, {"pyproject.toml": "[project]\n", "build/data": "kept"})
    diagnostic_of(other.synps("clean", "--project", "pyproject.toml"))
    assert (tmp_path / "build/data").read_text() == "kept"


def test_clean_keeps_a_link_and_what_else_its_target_holds(tmp_path):
    app = Project(tmp_path, {"synps.toml": HEAD, "disk/steps/old": "", "disk/data": ""})
    (tmp_path / "build").symlink_to("disk")
    output_of(app.synps("clean"))
    assert [path.name for path in (tmp_path / "build").iterdir()] == ["data"]
