"""What `synps` refuses before it compiles anything."""

import pytest
from support.project import ROOT, Project, diagnostic_of
from support.providers import HEAD

LIBRARY = """\
[package]
name = "library"
version = "1.0.0"
[package.variables]
size = { type = "uint32", default = 4, min = 2, max = 8, define = "SIZE" }
[build.native]
toolchain = "cpp"
"""
USES_LIBRARY = '[dependencies]\nlib = { path = "library" }\n'
NATIVE = '[build.native]\ntoolchain = "cpp"\n'
SCHEME = '[[policies.net.schemes]]\nformat = "q8"\n'


def refusal(folder, manifest, files=None, **options):
    standard = {"src/main.cpp": "", "library/synps.toml": LIBRARY, "library/src/main.cpp": ""}
    project = Project(folder, {"synps.toml": manifest, **standard, **(files or {})})
    return diagnostic_of(project.synps("build", "--offline", **options))


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.rstrip().encode(),
    ],
    ids=["plain", "crlf", "bom", "no-final-newline"],
)
def test_mistyped_key_is_shown_with_the_nearest_valid_one(tmp_path, save):
    assert refusal(tmp_path, save(HEAD + '[build.native]\n  source = ["src"]\n')) == (
        "error[E420]: unknown key `build.native.source`\n"
        " --> synps.toml:7:3\n"
        "  |\n"
        '7 |   source = ["src"]\n'
        "  |   ^\n"
        "help: did you mean `sources`?\n"
    )


@pytest.mark.parametrize(
    ("contents", "fix"),
    [
        (HEAD.encode("utf-16"), "UTF-8"),
        (HEAD.replace("\n", "\r").encode(), "line endings"),
        (HEAD.replace(" =", "\xa0=").encode(), "no-break space"),
    ],
    ids=["utf-16", "cr", "no-break-space"],
)
def test_fault_that_an_editor_hides_is_named(tmp_path, contents, fix):
    assert fix in refusal(tmp_path, contents).split("help: ")[1]


def test_caret_counts_characters_and_keeps_tabs(tmp_path):
    report = refusal(tmp_path, HEAD + '[assets]\n\t"größe" = 3\n')
    assert 'synps.toml:7:12\n  |\n7 | \t"größe" = 3\n  | \t          ^\n' in report


CASES = {
    "bad-toml": ("[weights\n", 413, "synps.toml:6:"),
    "mistyped-table": ("[dependancies]\n", 420, "did you mean `dependencies`?"),
    "string-for-array": ('[build.native]\nsources = "src"\n', 421, "square brackets"),
    "nul": ('[build.native]\ndefines = ["A\\u0000B"]\n', 423, "NUL"),
    "unknown-domain": ('[build.grph]\ntoolchain = "cpp"\n', 417, "did you mean `graph`?"),
    "empty-domain": ("[build.graph]\n", 418, "`build.graph`"),
    "same-label": ("[build.graph.x]\n[build.native.x]\n", 419, "`x`"),
    "language": ('[build.native]\ntoolchain = "zig"\n', 121, "`zig`"),
    "toolchain": ('[build.native]\ntoolchain = "cpp.native.arm"\n', 428, "cpp.native.arm"),
    "absent-source": ('[build.native]\nsources = ["gone.cpp"]\n', 151, "gone.cpp"),
    "not-a-source": ('[build.native]\nsources = ["synps.toml"]\n', 152, "synps.toml`"),
    "no-sources": ('[build.native]\ntoolchain = "c"\n', 153, "`native`"),
    "no-exports": ('[build.graph]\ntoolchain = "cpp"\n', 422, "`exports`"),
    "other-domain's-key": (NATIVE + 'exports = ["x"]\n', 423, "only to graph facets"),
    "absent-bundle": (NATIVE + 'bundle = ["libabsent.so.9"]\n', 151, "libabsent.so.9"),
    "escaping-model-file": (NATIVE + 'model_files = ["../x"]\n', 423, "inside"),
    "no-facets": ("", 141, "`app`"),
    "extends-syntax": (NATIVE + 'extends = ["lib"]\n', 156, "alias:facet"),
    "extends-package": (NATIVE + 'extends = ["lip:native"]\n' + USES_LIBRARY, 157, "`lib`?"),
    "extends-facet": (NATIVE + 'extends = ["lib:nativ"]\n' + USES_LIBRARY, 158, "`native`?"),
    "extends-domain": ('[build.graph]\nextends = ["lib:native"]\n' + USES_LIBRARY, 159, "graph"),
    "absent-dependency": ('[dependencies]\nx = { path = "gone" }\n', 414, "gone/synps.toml"),
    "no-source": ("[dependencies]\nx = {}\n", 415, "`x`"),
    "two-sources": ('[dependencies]\nx = { path = ".", version = "1" }\n', 416, "`x`"),
    "self-dependency": ('[dependencies]\nx = { path = "." }\n', 102, "app -> app"),
    "standard-name": ('[dependencies]\nlama = { version = "0.1.0" }\n', 106, "`llama`?"),
    "standard-version": ('[dependencies]\ntokenizer = "0.0"\n', 106, "not 0.0"),
    "unknown-alias": (USES_LIBRARY + "[packages.library]\n", 441, "`lib`"),
    "unknown-variable": (USES_LIBRARY + "[packages.lib]\nsise = 3\n", 433, "`size`?"),
    "variable-type": (USES_LIBRARY + '[packages.lib]\nsize = "3"\n', 434, "an integer"),
    "below-minimum": (USES_LIBRARY + "[packages.lib]\nsize = 1\n", 446, "minimum of 2"),
    "above-maximum": (USES_LIBRARY + "[packages.lib]\nsize = 9\n", 447, "maximum of 8"),
    "required": ('[package.variables]\nx = { type = "bool", required = true }\n', 435, "`x`"),
    "uint32": ('[package.variables]\nx = { type = "uint32", default = -1 }\n', 446, "-1"),
    "variable-facet": ('[package.variables]\nx = { type = "bool", facets = ["y"] }\n', 423, "`y`"),
    "weights-keys": ('[weights]\npath = "src"\npaths = ["src"]\n', 170, "exactly one"),
    "weights-empty": ("[weights]\npaths = []\n", 175, "`weights.paths`"),
    "absent-weights": ('[weights]\npath = "w.safetensors"\n', 151, "w.safetensors"),
    "unset-variable": ('[weights]\npath = "${SYNPS_TEST_UNSET}/w"\n', 426, "SYNPS_TEST_UNSET"),
    "open-reference": ('[weights]\npath = "${HOME"\n', 423, "no `}`"),
    "model-is-a-file": ('[models.net]\nsource = "src/main.cpp"\n', 152, "a folder"),
    "model-of-no-graph": (NATIVE + '[models.net]\nsource = "src"\n', 176, "`net`"),
    "policy-of-no-graph": (NATIVE + '[policies.net]\ndtype = "f32"\n', 176, "`net`"),
    "hub-without-owner": ('[models.net]\nsource = "hf://gpt2"\n', 415, "<owner>/<name>"),
    "hub-asset-without-file": ('[assets]\nx = "hf://a/b"\n', 415, "/<file>"),
    "unquoted-asset": ('[assets]\nwords.txt = "src/main.cpp"\n', 421, '`"words.txt"`'),
    "unquoted-pattern": ('[policies.net.up]\ndtype = "f32"\n', 420, '[policies."net.up"]'),
    "dtype": ('[policies.net]\ndtype = "fp16"\n', 423, "`f16`?"),
    "backend-key": ('[policies.net]\nbackend.devise = "local"\n', 420, "`device`?"),
    "same-scheme": (SCHEME + SCHEME, 423, "same scope"),
}


@pytest.mark.parametrize(("tail", "code", "words"), CASES.values(), ids=CASES)
def test_fault_has_its_code_and_line(tmp_path, tail, code, words):
    report = refusal(tmp_path, HEAD + tail)
    assert report.startswith(f"error[E{code}]: ")
    assert " --> synps.toml:" in report
    assert words in report


def test_entrypoint_must_be_the_root_or_a_dependency(tmp_path):
    assert "E141" in refusal(tmp_path, HEAD.split("[entrypoint]")[0] + NATIVE)
    report = refusal(tmp_path, HEAD.replace('package = "app"', 'package = "ap"') + NATIVE)
    assert "E190" in report
    assert "did you mean `app`?" in report


@pytest.mark.parametrize("name", ["", "../app", "my app"])
def test_package_name_must_be_safe_as_a_file_name(tmp_path, name):
    assert "E423" in refusal(tmp_path, HEAD.replace('"app"', f'"{name}"') + NATIVE)


def test_cycle_is_listed_and_shown_in_the_manifest_that_closes_it(tmp_path):
    files = {"library/synps.toml": LIBRARY + '[dependencies]\napp = { path = ".." }\n'}
    report = refusal(tmp_path, HEAD + USES_LIBRARY, files)
    assert "error[E102]" in report
    assert "app -> library -> app\n --> library/synps.toml:9:1" in report


@pytest.mark.parametrize(
    "tail",
    [
        "#" * (4 << 20),
        "a." * 500_000 + "a = 1",
        "[" + "a." * 500_000 + "a]",
        "a = " + "[" * 500_000,
        "[" + "a." * 40 + "a]\n" + "b." * 40 + "b = 1",
        '[weights]\npath = "' + "${A:-" * 100_000 + '"',
    ],
    ids=["size", "dotted-key", "header", "arrays", "header-and-key", "expansion"],
)
def test_manifest_past_a_limit_is_refused_briefly(tmp_path, tail):
    report = refusal(tmp_path, HEAD + tail)
    assert report.startswith("error[E425]: ")
    assert len(report) < 1000


def test_dependencies_nest_256_deep_and_no_deeper(tmp_path):
    def link(index, is_last=False):
        below = "" if is_last else f'[dependencies]\nnext = {{ path = "../{index + 1}" }}\n'
        return {f"{index}/synps.toml": f'[package]\nname = "p{index}"\nversion = "1"\n{below}'}

    manifest = HEAD + '[dependencies]\nnext = { path = "1" }\n'
    chain = {name: text for index in range(1, 257) for name, text in link(index).items()}
    assert "E141" in refusal(tmp_path, manifest, chain | link(256, is_last=True))
    assert "E107" in refusal(tmp_path, manifest, chain | link(257, is_last=True))


def test_old_compiler_is_refused(tmp_path):
    fake = Project(tmp_path / "bin").write("clang++", "#!/bin/sh\necho 14.0.6\n")
    fake.chmod(0o755)
    assert "E125" in refusal(tmp_path, HEAD + NATIVE, env={"PATH": fake.parent})


def test_sdk_override_without_the_libraries_is_named(tmp_path):
    report = refusal(tmp_path, HEAD + NATIVE, env={"MLN_ROOT": tmp_path / "sdk"})
    assert "E124" in report
    assert str(tmp_path / "sdk") in report


def test_manifest_of_the_docs_passes_every_check_up_to_its_download(tmp_path):
    manifest = (ROOT / "docs/manifest.md").read_text().split("```toml\n")[1].split("```")[0]
    project = Project(tmp_path, {"synps.toml": manifest})
    env = {"MODEL": "", "HF_HUB_CACHE": tmp_path / "empty"}
    report = diagnostic_of(project.synps("build", "--offline", "--jobs", "1", env=env))
    assert "error[E179]: cannot get `hf://HuggingFaceTB/SmolLM2-135M-Instruct`" in report
