"""The C header against the library, its test and Python; the package; and the docs' examples."""

import re
import shutil
import sys

import myelin._library
import pytest
from support.hosts import LIBRARY, compile_host
from support.project import ROOT, code_blocks, diagnostic_of, output_of, run


def without_comments(path):
    return re.sub(r"/\*.*?\*/", "", (ROOT / path).read_text(), flags=re.DOTALL)


def functions_in(path):
    return set(re.findall(r"\b(mln_\w+)\(", without_comments(path)))


FUNCTIONS = functions_in("include/mln/c/runtime.h")


def test_the_c_test_calls_every_function():
    assert functions_in("tests/bindings/c_host_test.c") == FUNCTIONS


def test_the_library_exports_just_those_names_to_c():
    listing = output_of(run("nm", "--dynamic", "--defined-only", LIBRARY))
    names = {line.split()[-1] for line in listing.decode().splitlines()}
    assert {name for name in names if not name.startswith("_Z")} == FUNCTIONS


def test_the_hosts_and_the_providers_headers_go_together():
    assert not FUNCTIONS & functions_in("include/mln/c/sdk.h")
    source = b"#include <mln/c/runtime.h>\n#include <mln/c/sdk.h>\n"
    output_of(run("cc", "-fsyntax-only", "-Werror", f"-I{ROOT}/include", "-xc", "-", stdin=source))


def test_python_declares_each_function_as_the_header_does():
    def letter(declaration):
        if declaration.startswith("const char*"):
            return "s"
        if "*" in declaration or "callback_t" in declaration:
            return "p"
        kinds = {"mln_status_t": "!", "void": "-", "double": "d", "int": "i", "int64_t": "l"}
        return {**kinds, "size_t": "n"}[declaration.split()[0]]

    header = " ".join(without_comments("include/mln/c/runtime.h").split())
    for name, letters in myelin._library.PROTOTYPES.items():
        result, listed = re.search(rf"; ([\w *]+) mln_{name}\((.*?)\);", header).groups()
        parameters = [] if listed == "void" else listed.split(", ")
        assert "".join(map(letter, [result, *parameters])) == letters, name


def test_a_missing_library_is_an_error_with_its_fix(python):
    result = python("import myelin; myelin.Runtime()", env={"MLN_RUNTIME_LIBRARY": "/absent.so"})
    assert "E3023" in diagnostic_of(result)
    assert "help: set MLN_RUNTIME_LIBRARY" in result.stderr


def test_the_package_needs_no_numpy(python):
    script = """
        import array, sys
        sys.modules["numpy"] = None
        import myelin
        session = myelin.Runtime().session()
        session.load("app.mln")
        (result,) = session.buffers("model.forward", [array.array("f", [1, 2]).tobytes()])
        print(result.view().tolist())
    """
    assert output_of(python(script)) == b"[[3.0, 6.0]]\n"


def test_the_package_builds_with_its_type_hints(python, tmp_path):
    pytest.importorskip("setuptools")
    shutil.copytree(ROOT / "python", tmp_path / "source")
    build = ["-c", "import setuptools; setuptools.setup()", "build", "--build-lib", "../site"]
    output_of(run(sys.executable, *build, cwd=tmp_path / "source"))
    assert (tmp_path / "site/myelin/py.typed").exists()
    output_of(python("import myelin; myelin.Runtime()", env={"PYTHONPATH": "site"}))


def test_the_documented_c_host(app, tmp_path):
    (source,) = code_blocks("embedding-c.md", "c")
    (tmp_path / "host.c").write_text(source)
    compile_host(tmp_path / "host.c", "-pedantic", "-Wall", "-Wextra", "-Werror")
    assert output_of(run(tmp_path / "host", app, "hello")) == b"hello"
    assert "E606" in diagnostic_of(run(tmp_path / "host", "absent.mln", "hello"))


def test_the_documented_python(python):
    """Each `print` there is followed by a comment with what it prints."""
    script = "".join(code_blocks("python.md", "python"))
    expected = re.findall(r"print\(.*\)  # (.*)", script)
    assert output_of(python(script)).decode().splitlines() == expected
