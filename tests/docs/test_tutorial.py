"""Follows docs/tutorial.md, in a folder outside the checkout."""

import re

from support.project import ROOT, Project


def test_every_step_prints_what_is_shown(terminal):
    page = (ROOT / "docs/tutorial.md").read_text()
    for language, block in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "console":
            terminal.follow(block)
            continue
        name, is_addition = re.match(r"(?:#|//) (\S+?)(, at its end)?\n", block).groups()
        earlier = (terminal.folder / name).read_text() if is_addition else ""
        Project(terminal.folder).write(name, earlier + block)
    assert terminal.type("./host") == "SO LONG, ADA!\nSO LONG, ALAN!\n"
