"""Examples, completion and colour, for both commands."""

import contextlib
import os
import re
import shutil
import subprocess

import pytest
from support.installed import bash
from support.project import BUILD, Project, output_of, run

ON_PATH = {"PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}"}


def help_of(program, *command):
    return output_of(run(BUILD / "bin" / program, *command, "--help")).decode()


def commands_of(program):
    section = re.search(r"ommands:\n(.*?)\n\n", help_of(program), re.DOTALL)[1]
    return re.findall(r"^  (\w+)", section, re.MULTILINE)


def examples_of(program, *command):
    return re.findall(r"^  \$ (.*)", help_of(program, *command), re.MULTILINE)


@pytest.mark.parametrize("program", ["synps", "mln"])
def test_every_command_has_an_example(program):
    assert examples_of(program)
    assert "completion" in commands_of(program)
    for command in commands_of(program):
        assert any(f"{program} {command}" in line for line in examples_of(program, command))


@pytest.mark.full
def test_the_examples_run(tmp_path):
    Project(
        tmp_path / "filters", {"synps.toml": '[package]\nname = "filters"\nversion = "1.0.0"\n'}
    )
    (tmp_path / "empty").mkdir()
    app = tmp_path / "app"
    for command in commands_of("synps"):
        folder = {"new": tmp_path, "init": tmp_path / "empty"}.get(command, app)
        output_of(bash("\n".join(examples_of("synps", command)), cwd=folder, env=ON_PATH))

    output_of(Project(tmp_path).synps("new", "other", "--name", "app"))
    shutil.copy(Project(tmp_path / "other").build("--release"), tmp_path)
    (tmp_path / "photo.jpg").write_text("any bytes")
    for command in [[], *([name] for name in commands_of("mln"))]:
        output_of(bash("\n".join(examples_of("mln", *command)), cwd=tmp_path, env=ON_PATH))


def offered_by_bash(program, line, folder):
    script = f"""
        source <({program} completion bash)
        IFS=' ' read -ra COMP_WORDS <<< "$LINE"
        [[ $LINE != *' ' ]] || COMP_WORDS+=('')
        COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        $(complete -p {program} | cut -d ' ' -f 5) {program} "${{COMP_WORDS[-1]}}"
        echo "${{COMPREPLY[@]}}"
    """
    return output_of(bash(script, cwd=folder, env={**ON_PATH, "LINE": line})).decode().split()


def offered_by_fish(program, line, folder):
    script = f'{program} completion fish | source; complete --do-complete "$LINE"'
    env = {**ON_PATH, "LINE": line, "HOME": folder}
    listing = output_of(run("fish", "--no-config", "-c", script, cwd=folder, env=env)).decode()
    return [row.split("\t")[0] for row in listing.splitlines()]


def offered_by_zsh(program, line, folder):
    """Types the line and a tab into a terminal, in which every match is inserted at once."""
    (folder / ".zshrc").write_text(f"""
        autoload compinit && compinit -u -D
        source <({program} completion zsh)
        zstyle ':completion:*' completer _all_matches _complete
        zstyle ':completion:*' insert true
        zstyle ':completion:*' old-matches false
        {program}() {{ print -rl -- "$@" > words; exit }}
    """)
    script = """
        zmodload zsh/zpty
        zpty shell zsh --no-globalrcs -i
        zpty -w shell "$LINE"$'\\t'
        zpty -r shell > /dev/null
    """
    env = {**ON_PATH, "LINE": line, "ZDOTDIR": folder, "TERM": "xterm"}
    run("zsh", "-f", "-c", script, cwd=folder, env=env, timeout=120)
    return (folder / "words").read_text().split()[line.count(" ") - 1 :]


@pytest.mark.parametrize(
    "shell", ["bash", *(pytest.param(name, marks=pytest.mark.full) for name in ("zsh", "fish"))]
)
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("synps in", ["init", "inspect", "install"]),
        ("synps --v", ["--version"]),
        ("synps build --re", ["--release"]),
        ("synps add x --pa", ["--path"]),
        ("synps help do", ["doctor"]),
        ("mln completion ", ["bash", "fish", "zsh"]),
        ("mln run x.mln --ti", ["--timeout"]),
        ("mln inspect --", ["--help", "--json"]),
    ],
)
def test_completion(tmp_path, shell, line, expected):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    offered = {"bash": offered_by_bash, "zsh": offered_by_zsh, "fish": offered_by_fish}[shell]
    assert sorted(offered(line.split()[0], line, tmp_path)) == expected


@pytest.mark.parametrize("program", ["synps", "mln"])
def test_an_unknown_shell_is_misuse(program):
    result = run(BUILD / "bin" / program, "completion", "csh")
    assert (result.returncode, result.stdout) == (2, b"")
    assert "csh" in result.stderr


@pytest.mark.parametrize("program", ["synps", "mln"])
def test_an_unknown_command_is_named(program):
    result = run(BUILD / "bin" / program, "frob", "app.mln")
    assert (result.returncode, result.stdout) == (2, b"")
    assert "`frob`" in result.stderr


def on_a_terminal(folder, no_color, program, *arguments):
    reader, terminal = os.openpty()
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": no_color}
    command = [BUILD / "bin" / program, *arguments]
    with subprocess.Popen(command, cwd=folder, env=env, stdout=terminal, stderr=terminal):
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):  # How a terminal ends.
            while chunk := os.read(reader, 4096):
                shown += chunk
    os.close(reader)
    assert shown
    return shown


def test_no_color_turns_colour_off_unless_it_is_empty(tmp_path):
    colour = re.compile(rb"\x1b\[[\d;]*m")
    assert colour.search(on_a_terminal(tmp_path, "", "synps", "new", "a"))
    assert not colour.search(on_a_terminal(tmp_path, "1", "synps", "new", "b"))
    for arguments in (["--help"], ["run", "absent.mln", "--input", "x"], ["--wrong"]):
        assert not colour.search(on_a_terminal(tmp_path, "1", "mln", *arguments))
