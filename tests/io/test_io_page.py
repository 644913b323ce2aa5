import textwrap

from support.project import ROOT, code_blocks


def test_the_example_is_the_one_that_io_test_runs():
    (example,) = code_blocks("io.md", "cpp")
    assert textwrap.indent(example, "  ") in (ROOT / "tests/io/io_test.cpp").read_text()
