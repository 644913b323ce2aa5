"""Native facets in Rust, with Debian's Cargo."""

import shutil

import pytest
from support.project import Project, diagnostic_of, mln, output_of
from support.providers import answer_of, c_project, returning

ENV = {"PATH": "/usr/bin:/bin"}
pytestmark = [
    pytest.mark.full,
    pytest.mark.skipif(not shutil.which("cargo", path=ENV["PATH"]), reason="Cargo is missing"),
]


@pytest.fixture
def reverse(tmp_path):
    return Project.from_example("reverse", tmp_path)


def test_example_answers_and_reports_failures(reverse):
    artifact = reverse.build(env=ENV)
    assert output_of(mln("run", artifact, stdin="Zoë 世界".encode())).decode() == "界世 ëoZ"
    assert output_of(mln("run", artifact)) == b""
    assert "invalid utf-8" in diagnostic_of(mln("run", artifact, stdin=b"\xff"))
    assert reverse.synps("build", env=ENV).stderr.endswith(": 0 steps executed, 3 cached\n")

    reverse.replace("src/lib.rs", ".rev()", ".backwards()")
    report = diagnostic_of(reverse.synps("build", env=ENV))
    assert "no method named `backwards`" in report
    assert "error[E605]: cannot build `Cargo.toml`" in report


def test_release_gives_the_same_bytes_in_any_folder(reverse, tmp_path):
    other = Project.from_example("reverse", tmp_path / "an other")
    artifacts = [project.build("--release", env=ENV) for project in (reverse, other)]
    assert artifacts[0].read_bytes() == artifacts[1].read_bytes()


def test_cargos_lock_is_not_changed(reverse):
    (reverse.folder / "Cargo.lock").unlink()
    assert "cargo generate-lockfile" in diagnostic_of(reverse.synps("build", env=ENV))
    assert not (reverse.folder / "Cargo.lock").exists()


def test_crate_links_an_archive_and_links_again_when_that_changes(reverse):
    tables = 'uses = ["c"]\n[build.native.c]\ntoolchain = "c"\nsources = ["c"]\nartifact = "c.a"\n'
    reverse.write("synps.toml", (reverse.folder / "synps.toml").read_text() + tables)
    calls = 'extern "C" { fn number() -> i32; }\nOk(format!("{text}{}", unsafe { number() }))'
    reverse.replace("src/lib.rs", "Ok(text.chars().rev().collect())", calls)
    for number in ("1", "2"):
        reverse.write("c/number.c", f"int number(void) {{ return {number}; }}")
        assert answer_of(reverse, env=ENV) == number


def test_c_links_a_crate_that_reads_a_definition(reverse):
    tables = """
[build.native]
toolchain = "c"
uses = ["crate"]
[build.native.crate]
toolchain = "rust"
sources = ["reverse"]
artifact = "libcrate.a"
defines = ["WORD=${a b}"]
"""
    body = 'concat!(env!("WORD"), "\\0").as_ptr()'
    reverse.write("src/lib.rs", f'#[no_mangle]\npub extern "C" fn word() -> *const u8 {{ {body} }}')
    files = {"src/answer.c": returning("word()", before="const char* word(void);")}
    assert answer_of(c_project(reverse.folder.parent, tables, files), env=ENV) == "${a b}"
