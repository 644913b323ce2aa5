"""The programs of docs/core.md, which link Core alone."""

import re

import pytest
from support.hosts import CXX
from support.project import BUILD, ROOT, code_blocks, output_of, run

PROGRAMS = [block for block in code_blocks("core.md", "cpp") if "int main" in block]
LIBRARIES = ["mlrt/core/libmlrt_core.a", "asyncrt/libasyncrt.a", "base/libmln_base.a"]


@pytest.mark.parametrize("source", PROGRAMS, ids=["tensors", "state"])
def test_it_prints_what_its_comment_says(source, tmp_path):
    (tmp_path / "main.cpp").write_text(source)
    libraries = [BUILD / "src" / name for name in LIBRARIES]
    output_of(run(*CXX, "-std=c++20", f"-I{ROOT}/include", "main.cpp", *libraries, cwd=tmp_path))
    assert output_of(run(tmp_path / "a.out")).decode() == re.search(r";  // (\d+\n)", source)[1]
