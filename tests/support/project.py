"""Runs the built commands on small projects, as a user would."""

import os
import re
import shutil
import subprocess
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PLEX_BUILD_DIR", ROOT / "build")).resolve()


def run(*arguments, cwd=None, env=None, stdin=b"", timeout=900):
    """Runs a program to its end. `stdout` stays bytes, and `stderr` becomes text."""
    result = subprocess.run(
        [str(argument) for argument in arguments],
        cwd=cwd,
        env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
        input=stdin,
        capture_output=True,
        timeout=timeout,
    )
    result.stderr = result.stderr.decode(errors="replace")
    return result


def mln(*arguments, **options):
    return run(BUILD / "bin" / "mln", *arguments, **options)


def output_of(result):
    assert result.returncode == 0, result.stderr
    return result.stdout


def diagnostic_of(result):
    """What a command printed, given that it failed in the orderly way."""
    assert result.returncode == 1, result.stderr
    assert "error[E" in result.stderr
    return result.stderr


def code_blocks(page, language):
    """The examples of a page under docs/ whose language matches the pattern."""
    return re.findall(
        rf"```(?:{language})\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL
    )


class Project:
    def __init__(self, folder, files=None):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        for name, contents in (files or {}).items():
            self.write(name, contents)

    @classmethod
    def from_example(cls, name, parent):
        ignore = shutil.ignore_patterns("build", "synps.lock")
        return cls(shutil.copytree(ROOT / "examples" / name, Path(parent) / name, ignore=ignore))

    def write(self, name, contents):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        is_text = isinstance(contents, str)
        path.write_bytes(textwrap.dedent(contents).encode() if is_text else contents)
        return path

    def replace(self, name, old, new):
        path = self.folder / name
        text = path.read_text()
        assert old in text
        path.write_text(text.replace(old, new))

    def synps(self, *arguments, **options):
        return run(BUILD / "bin" / "synps", *arguments, cwd=self.folder, **options)

    def build(self, *arguments, **options):
        """Builds, and returns the artifact's path."""
        output_of(self.synps("build", *arguments, **options))
        (artifact,) = (self.folder / "build").glob("*.mln")
        return artifact
