import re

import pytest
from support.project import ROOT, Project, diagnostic_of, output_of


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ([], 168, "synps help"),
        (["biuld"], 168, "did you mean `build`?"),
        (["build", "--relase"], 180, "did you mean `--release`?"),
        (["clean", "--release"], 180, "`synps clean`"),
        (["run", "--input", "x"], 180, "after `--`"),
        (["build", "extra"], 168, "`extra`"),
        (["build", "--jobs"], 169, "`--jobs`"),
        (["build", "--project", "--release"], 169, "`--project`"),
        (["build", "-jobs", "0"], 168, "from 1 to"),
        (["build", "--jobs=2x"], 168, "`2x`"),
        (["build", "--weight-memory-mib", "-1"], 168, "`-1`"),
        (["build", "--project", "-release"], 169, "`--project FILE`"),
        (["--release", "build"], 168, "after the command"),
        (["new"], 168, "needs <folder>"),
        (["new", "a", "b"], 168, "`b`"),
        (["new", "a", "--template"], 169, "`--template`"),
        (["add", "a.b"], 168, "not a valid alias"),
        (["add", "a", "--path", "b", "--git", "c"], 168, "does not go with"),
        (["add", "a", "--rev", "b"], 168, "needs `--git`"),
        (["update", "--locked"], 180, "`synps update`"),
        (["help", "biuld"], 168, "did you mean `build`?"),
        (["build", "--release=no"], 168, "takes no value"),
    ],
)
def test_misuse_exits_with_2(tmp_path, arguments, code, words):
    result = Project(tmp_path).synps(*arguments)
    assert result.returncode == 2
    assert result.stderr.startswith(f"error[E{code}]: ")
    assert words in result.stderr


def test_help_goes_to_standard_output(tmp_path):
    synps = Project(tmp_path).synps
    assert b"clean" in output_of(synps("help"))
    assert output_of(synps("--help")) == output_of(synps("help"))
    assert b"--weight-memory-mib N" in output_of(synps("help", "build"))
    assert output_of(synps("build", "-h")) == output_of(synps("help", "build"))


def test_docs_name_every_command_and_option(tmp_path):
    synps = Project(tmp_path).synps
    page = (ROOT / "docs/commands.md").read_text()
    commands = re.findall(r"^  (\w+) ", output_of(synps("help")).decode(), re.MULTILINE)
    assert {"new", "test", "help"} <= set(commands)
    for command in commands:
        assert f"|`{command}" in page
        for option in re.findall(r"--\w[\w-]*", output_of(synps("help", command)).decode()):
            assert f"`{option}" in page


def test_missing_manifest(tmp_path):
    assert "E101" in diagnostic_of(Project(tmp_path).synps("build"))
    assert "E414" in diagnostic_of(Project(tmp_path).synps("build", "-project", "other.toml"))


def test_clean_deletes_only_the_build_folder_of_the_nearest_manifest(tmp_path):
    Project(
        tmp_path, dict.fromkeys(["synps.toml", "synps.lock", "build/app.mln", "src/build/x"], "")
    )
    output_of(Project(tmp_path / "src").synps("clean"))
    assert sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*")) == [
        "src",
        "src/build",
        "src/build/x",
        "synps.lock",
        "synps.toml",
    ]
