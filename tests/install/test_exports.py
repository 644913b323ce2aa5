"""`libmln_runtime` exports what the hosts' headers declare, as clang reads them, and no more."""

import re

import pytest
from support.hosts import LIBRARY
from support.project import BUILD, ROOT, output_of, run


def demangled(names):
    """Also makes one name of a constructor's or destructor's variants."""
    return set(output_of(run("c++filt", stdin=b"\n".join(names))).decode().splitlines())


def symbols(kinds, *options):
    listing = output_of(run("nm", "--defined-only", *options))
    return demangled(re.findall(rb" [%s] (_Z\w+)" % kinds, listing))


@pytest.fixture(scope="module")
def declared():
    headers = [*ROOT.glob("include/mln/*.hpp"), *ROOT.glob("include/mln/runtime/*.hpp")]
    source = "".join(f'#include "{header}"\n' for header in headers).encode()
    dump = ["-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=Mln"]
    flags = ["-std=c++20", f"-I{ROOT}/include", "-fsyntax-only", *dump, "-xc++", "-"]
    tree = output_of(run("clang++-19", *flags, stdin=source))
    return demangled(re.findall(rb'"mangledName": "(_Z\w+)"', tree))


def test_every_export_is_declared(declared):
    assert symbols(b"TDBR", "--dynamic", LIBRARY) - declared == set()
    # Inline code is weak. The headers need not have instantiated it, but they have its class.
    classes = {name.split("(")[0].rpartition("::")[0] for name in declared}
    for name in symbols(b"WVu", "--dynamic", LIBRARY):
        member = re.sub(r"^(typeinfo|typeinfo name|vtable) for (.*)", r"\2::", name)
        assert re.split(r"[(<]", member)[0].rpartition("::")[0] in classes, name


def test_every_declared_function_is_exported(declared):
    archives = ["base/libmln_base.a", "artifact/libmln_artifact.a", "runtime/libmln_runtime_core.a"]
    public = symbols(b"T", *(BUILD / "src" / archive for archive in archives)) & declared
    assert "Mln::Runtime::session()" in public
    assert public - symbols(b"T", "--dynamic", LIBRARY) == set()


def test_the_sdk_keeps_the_libraries_inside_it_to_itself():
    exported = symbols(b"A-Za-z", "--dynamic", BUILD / "lib/libmln_sdk.so")
    assert exported
    assert [name for name in exported if not re.search("Mln|Syn", name)] == []


def test_it_has_a_versioned_soname():
    assert b"soname: [libmln_runtime.so.1]" in output_of(run("readelf", "--dynamic", LIBRARY))
