"""Types the commands of the manual into a shell, as they are written."""

import os
import re
import shlex
import sys
from pathlib import Path

import pytest
from support import hosts
from support.project import BUILD, ROOT, code_blocks, output_of, run

_NUMBER = r"(-?\d+\.\d+(?:e-?\d+)?)"
# These become the sanitized build's compilers, if that is the one under test.
_COMPILERS = "".join(
    f'{name}() {{ command {shlex.join(words)} "$@"; }}\n'
    for name, words in [("cc", hosts.C), ("c++", hosts.CXX)]
)


def documented(page, words, language="sh"):
    """The one example of that page which has those words."""
    (block,) = (block for block in code_blocks(page, language) if words in block)
    return block


def assert_shows(printed, shown):
    """Decimal numbers may differ in their last digits, and `...` stands for the rest."""
    start, has_more, _ = shown.partition("...")
    expected, actual = (re.split(_NUMBER, text.rstrip("\n")) for text in (start, printed))
    if has_more:
        actual = actual[: len(expected)]
    assert actual[::2] == expected[::2]
    numbers = [float(number) for number in expected[1::2]]
    assert [float(number) for number in actual[1::2]] == pytest.approx(numbers, abs=2e-4)


class Terminal:
    """A shell with PLeX installed. It keeps its folder from one example to the next."""

    def __init__(self, parent):
        self.folder, prefix = parent / "work", parent / "prefix"
        self.folder.mkdir()
        prefix.mkdir()
        (prefix / "include").symlink_to(ROOT / "include")
        (prefix / "lib").symlink_to(BUILD / "lib")
        path = f"{BUILD / 'bin'}:{Path(sys.executable).parent}:{os.environ['PATH']}"
        self._env = {"PATH": path, "PREFIX": prefix, "VIRTUAL_ENV": prefix}

    def enter_checkout(self):
        """Makes the folder look like one. What a command writes stays out of the real one."""
        for name in ("examples", ".venv"):
            (self.folder / name).symlink_to(ROOT / name)
        (self.folder / "build").symlink_to(BUILD)

    def _run(self, script, launcher=()):
        script = f"unset MODEL EMBED_MODEL GREETING\n{_COMPILERS}{script}\nprintf '\\0%s' \"$PWD\""
        shell = [*launcher, "bash", "-e", "-o", "pipefail", "-c", script]
        result = run(*shell, cwd=self.folder, env=self._env)
        printed, _, folder = output_of(result).decode().rpartition("\0")
        self.folder = Path(folder)
        return printed, result.stderr

    def type(self, script, launcher=()):
        """Returns its standard output."""
        return self._run(script, launcher)[0]

    def follow(self, console):
        """Each `$` line must print what is shown below it: its output, or with none its status."""
        steps = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", console, re.MULTILINE)
        # `set -e` alone lets the first half of an `&&` fail.
        script = "".join(
            f"{{ {line}; }} || exit; printf '\\0'; printf '\\0' >&2\n" for line, _ in steps
        )
        outputs, statuses = (text.split("\0")[:-1] for text in self._run(script))
        for (_, shown), output, status in zip(steps, outputs, statuses, strict=True):
            assert_shows(status if shown and not output else output, shown)
