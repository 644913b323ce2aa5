"""Dependencies, capabilities and variables, through commands that compile nothing."""

import pytest
from support.packages import locked, manifest, refusal
from support.project import Project, output_of

PROVIDES = '[capabilities]\nprovides = ["text.split"]\n'
REQUIRES = '[capabilities]\nrequires = ["text.split"]\n'


def providers(folder, tail=""):
    """`lib` needs what both `fast` and `slow` provide."""
    aliases = {"quick": 'path = "fast"', "lib": 'path = "lib"', "slow": 'path = "slow"'}
    files = {
        "synps.toml": manifest("app", tail, **aliases),
        "lib/synps.toml": manifest("lib", REQUIRES),
        "fast/synps.toml": manifest("fast", PROVIDES),
        "slow/synps.toml": manifest("slow", PROVIDES, tables='path = "../tables"'),
        "tables/synps.toml": manifest("tables"),
    }
    return Project(folder, files)


def graph_of(project, *options):
    return output_of(project.synps("graph", *options)).decode()


def test_graph_shows_aliases_sources_and_shared_packages_once(tmp_path):
    files = {
        "synps.toml": manifest("app", a='path = "deps/left/"', right='path = "./deps/right"'),
        "deps/left/synps.toml": manifest("left", right='path = "../right"'),
        "deps/right/synps.toml": manifest("right", tokenizer='version = "0.1"'),
    }
    assert graph_of(Project(tmp_path, files)) == (
        "app 1.0.0\n"
        "├── a: left 1.0.0 (deps/left)\n"
        "│   └── right 1.0.0 (deps/right)\n"
        "│       └── tokenizer 0.1.0 (standard)\n"
        "└── right 1.0.0 (deps/right) (*)\n"
    )
    assert not (tmp_path / "synps.lock").exists()


def test_binding_picks_a_provider_and_leaves_out_the_other(tmp_path):
    project = providers(tmp_path, '[bindings]\n"text.split" = "quick"\n')
    assert graph_of(project) == (
        "app 1.0.0\n"
        "├── lib 1.0.0 (lib)\n"
        "├── quick: fast 1.0.0 (fast)\n"
        "└── slow 1.0.0 (slow) (left out)\n"
        "    └── tables 1.0.0 (tables) (left out)\n"
        "\n"
        "lib requires text.split: fast\n"
    )
    assert graph_of(project, "-dot") == (
        "digraph packages {\n"
        '  "app" [label="app 1.0.0"];\n'
        '  "app" -> "lib" [label="lib"];\n'
        '  "app" -> "fast" [label="quick"];\n'
        '  "app" -> "slow" [label="slow"];\n'
        '  "fast" [label="fast 1.0.0"];\n'
        '  "lib" [label="lib 1.0.0"];\n'
        '  "lib" -> "fast" [label="text.split", style=dashed];\n'
        '  "slow" [label="slow 1.0.0", style=dotted];\n'
        '  "slow" -> "tables" [label="tables"];\n'
        '  "tables" [label="tables 1.0.0", style=dotted];\n'
        "}\n"
    )


def test_provider_that_another_package_depends_on_is_not_left_out(tmp_path):
    project = providers(tmp_path, '[bindings]\n"text.split" = "quick"\n')
    project.write("lib/synps.toml", manifest("lib", REQUIRES, slow='path = "../slow"'))
    assert "left out" not in graph_of(project)


def test_sole_provider_binds_itself_and_a_dependencys_bindings_are_ignored(tmp_path):
    project = providers(tmp_path)
    project.write("fast/synps.toml", manifest("fast", '[bindings]\n"text.split" = "nobody"\n'))
    assert graph_of(project).endswith("\nlib requires text.split: slow\n")


def test_several_providers_need_a_binding(tmp_path):
    assert refusal(providers(tmp_path).synps("install"), 104) == (
        "error[E104]: several packages provide the capability `text.split`: `quick`, `slow`\n"
        " --> lib/synps.toml:6:13\n"
        "  |\n"
        '6 | requires = ["text.split"]\n'
        "  |             ^\n"
        'help: choose one in the root\'s manifest: `[bindings]` with `"text.split" = "quick"`\n'
    )


@pytest.mark.parametrize(
    ("tail", "code", "words"),
    [
        ('[capabilities]\nrequires = ["audio"]\n', 103, "`capabilities.provides`"),
        ('[capabilities]\nrequires = ["text.splt"]\n', 103, "did you mean `text.split`?"),
        ('[capabilities]\nprovide = ["x"]\n', 420, "`provides`?"),
        ('[capabilities]\nprovides = ["a b"]\n', 423, "`a b`"),
        ('[bindings]\n"text.splt" = "slow"\n', 103, "did you mean `text.split`?"),
        ('[bindings]\n"text.split" = "lib"\n', 103, "`lib` does not provide"),
        ('[bindings]\n"text.split" = "quik"\n', 103, "did you mean `quick`?"),
        ('[bindings]\ntext.split = "slow"\n', 421, 'quotes: `"text.split"`'),
    ],
)
def test_capability_fault_has_its_code_and_line(tmp_path, tail, code, words):
    report = refusal(providers(tmp_path, tail).synps("install"), code)
    assert " --> synps.toml:9:" in report
    assert words in report


def test_two_packages_cannot_share_a_name(tmp_path):
    files = {"synps.toml": manifest("app", a='path = "a"', b='path = "b"')}
    files |= {f"{folder}/synps.toml": manifest("twin") for folder in "ab"}
    assert "`twin`: a and b" in refusal(Project(tmp_path, files).synps("graph"), 105)


def test_one_folder_by_two_paths_is_one_package(tmp_path):
    files = {"synps.toml": manifest("app", a='path = "a"', b='path = "link"')}
    project = Project(tmp_path, files | {"a/synps.toml": manifest("lib")})
    (tmp_path / "link").symlink_to("a")
    output_of(project.synps("install"))
    assert locked(project)["app"]["dependencies"] == ["lib"]


def test_shared_packages_are_visited_once_however_many_ways_lead_there(tmp_path):
    def layer(depth):
        return {side: f'path = "../{side}{depth}"' for side in "ab"} if depth <= 100 else {}

    files = {
        f"{side}{depth}/synps.toml": manifest(f"{side}{depth}", **layer(depth + 1))
        for depth in range(101)
        for side in "ab"
    }
    Project(tmp_path, files)
    project = Project(tmp_path / "a0")
    output_of(project.synps("install"))
    assert len(locked(project)) == 201
    assert len(graph_of(project).splitlines()) == 1 + 2 + 99 * 4


def test_depth_counts_the_longest_way_even_if_a_short_one_comes_first(tmp_path):
    files = {f"{i}/synps.toml": manifest(f"p{i}", next=f'path = "../{i + 1}"') for i in range(256)}
    files["256/synps.toml"] = manifest("p256")
    files["synps.toml"] = manifest("app", short='path = "200"', long='path = "1"')
    project = Project(tmp_path, files)
    output_of(project.synps("install"))
    project.replace("synps.toml", '"1"', '"0"')
    refusal(project.synps("install"), 107)


def with_variable(folder, declaration, setting=None):
    tail = "" if setting is None else f"[packages.lib]\nx = {setting}\n"
    files = {
        "synps.toml": manifest("app", tail, lib='path = "lib"'),
        "lib/synps.toml": manifest(
            "lib", f"[build.native.core]\n[package.variables]\n{declaration}"
        ),
    }
    return Project(folder, files).synps("install")


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        ("string", '"a"', "1"),
        ("boolean", "true", "1"),
        ("bool", "false", '"false"'),
        ("integer", "-1", "1.0"),
        ("int64", "9223372036854775807", "true"),
        ("uint32", "4294967295", "[1]"),
        ("float", "1", "nan"),
        ("number", "1.5", '"1.5"'),
        ("array", '[1, "a"]', "{}"),
        ("table", "{ a = [1] }", "[]"),
    ],
)
def test_variable_takes_only_its_type(tmp_path, kind, good, bad):
    declaration = f'x = {{ type = "{kind}", required = true }}'
    output_of(with_variable(tmp_path, declaration, good))
    refusal(with_variable(tmp_path, declaration, bad), 434)


@pytest.mark.parametrize(
    ("declaration", "setting", "code", "words"),
    [
        ("", "1", 442, "`lib` declares no variables"),
        ("x = 4", None, 421, "type = "),
        ('x = { type = "int" }', None, 423, "`int64`?"),
        ("x = { default = 1 }", None, 422, "`type`"),
        ('x = { type = "bool", required = true }', None, 435, "[packages.<alias>]"),
        ('x = { type = "uint32" }', "4294967296", 447, "4294967295 or less"),
        ('x = { type = "float", min = 0.5 }', "0", 446, "0.5 or more"),
        ('x = { type = "int64", max = 9007199254740992 }', "9007199254740993", 447, "maximum"),
        ('x = { type = "integer", min = 2, max = 1 }', None, 423, "below the minimum"),
        ('x = { type = "string", min = 2 }', None, 423, "only to numbers"),
        ('x = { type = "array", define = "X" }', None, 423, "only to scalars"),
        ('x = { type = "bool", define = "1X" }', None, 423, "digit"),
        ('x = {type="bool", define="X"}\ny = {type="bool", define="X"}', None, 423, "of `x`"),
    ],
)
def test_variable_fault_has_its_code_and_line(tmp_path, declaration, setting, code, words):
    report = refusal(with_variable(tmp_path, declaration, setting), code)
    assert "synps.toml:" in report
    assert words in report


def test_library_resolves_alone_with_its_required_variables_unset(tmp_path):
    tail = '[package.variables]\nx = { type = "bool", required = true }\n'
    assert graph_of(Project(tmp_path, {"synps.toml": manifest("lib", tail)})) == "lib 1.0.0\n"


def test_package_with_only_labelled_facets_is_no_entrypoint(tmp_path):
    tail = '[entrypoint]\npackage = "app"\n[build.native.core]\ntoolchain = "c"\n'
    project = Project(tmp_path, {"synps.toml": manifest("app", tail), "src/a.c": ""})
    assert '6 | package = "app"' in refusal(project.synps("build"), 145)


@pytest.mark.parametrize("key", ["sources", "includes", "assets"])
def test_folder_that_the_layout_names_must_exist(tmp_path, key):
    tables = f'[entrypoint]\npackage = "app"\n[layout]\n{key} = "gone"\n'
    project = Project(tmp_path, {"synps.toml": manifest("app", tables)})
    assert "gone` does not exist" in refusal(project.synps("build"), 151)


def test_unreadable_manifest_is_named(tmp_path):
    (tmp_path / "synps.toml").mkdir()
    assert "synps.toml" in refusal(Project(tmp_path).synps("graph"), 606)


def test_path_that_the_system_refuses_is_named(tmp_path):
    project = Project(tmp_path, {"synps.toml": manifest("app", lib='path = "loop"')})
    (tmp_path / "loop").symlink_to("loop")
    assert "loop" in refusal(project.synps("graph"), 609)
