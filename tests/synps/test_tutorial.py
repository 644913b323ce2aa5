"""Follows docs/tutorial.md, in a folder outside the checkout."""

import os
import re

import pytest
from support.project import BUILD, ROOT, Project, output_of, run


def test_every_step_prints_what_is_shown(tmp_path):
    page = (ROOT / "docs/tutorial.md").read_text()
    env = {"PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}", "PLEX": ROOT, "GREETING": "Hello"}
    folder = tmp_path
    commands = []
    for language, block in re.findall(r"```(toml|cpp|console)\n(.*?)```", page, re.DOTALL):
        if language != "console":
            name, is_addition = re.match(r"(?:#|//) (\S+?)(, at its end)?\n", block).groups()
            Project(folder).write(
                name, ((folder / name).read_text() if is_addition else "") + block
            )
            continue
        for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", block, re.MULTILINE):
            commands.append(command)
            if command.startswith("cd "):
                folder /= command.split()[1]
                continue
            line = command.replace("$PLEX/build", str(BUILD))
            assert output_of(run("sh", "-c", line, cwd=folder, env=env)).decode() == shown, command
    assert commands[:3] == ["synps new app", "cd app", "synps run -- --input hi"]
    assert commands[-1].startswith("./host")


@pytest.mark.full
def test_chat_template_answers_with_no_edit(tmp_path):
    output_of(Project(tmp_path).synps("new", "app", "--template", "chat"))
    question = ["--input", "What is the capital of France?"]
    result = Project(tmp_path / "app").synps("run", "--", *question, env={"MODEL": ""})
    assert output_of(result).startswith(b"The capital of France is Paris")
