"""Runs every linter over the files that Git knows or would add. `--fix` reformats them first."""

import argparse
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WHEELS = ROOT / ".venv" / "bin"
SHELL_SCRIPTS = ["dev", ".ci/run"]
# Only `./dev bench` installs the headers that this includes.
NEEDS_PEER = "bench/chat/llama_cpp_engine.cpp"


def files(*patterns: str) -> list[str]:
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *patterns]
    names = subprocess.run(listing, check=True, capture_output=True, text=True).stdout.split("\0")
    return [name for name in names if Path(name).is_file()]


def flags_outside_cmake(source: str) -> list[str]:
    """How to parse a source that `synps`, a test or a custom command compiles."""
    folders = ["build/share/synps/sdk/include", "src", "tests"]
    folders += [str(folder) for folder in Path("packages").glob("*/include")]
    standard = "-std=gnu11" if source.endswith(".c") else "-std=c++23"
    flags = [standard, "-Wall", "-Wextra", *(f"-I{folder}" for folder in folders)]
    # A `lint.flags` file gives what the sources below it are compiled with besides.
    for folder in Path(source).parents:
        if (folder / "lint.flags").exists():
            flags += (folder / "lint.flags").read_text().splitlines()
    return flags


def translation_units(sources: list[str]) -> list[str]:
    """Without the parts of a unity build, which are checked through the file that includes them."""
    parts = {
        str(Path(source).parent / part)
        for source in sources
        for part in re.findall(r'^#include "(.+\.cpp)"', Path(source).read_text(), re.MULTILINE)
    }
    return [source for source in sources if source not in parts]


def tidy_commands(sources: list[str]) -> list[list[str]]:
    database = json.loads(Path("build/compile_commands.json").read_text())
    known = {Path(entry["file"]) for entry in database}
    return [
        ["clang-tidy-19", "--quiet", source, "-p", "build"]
        if ROOT / source in known
        else ["clang-tidy-19", "--quiet", source, "--", *flags_outside_cmake(source)]
        for source in sources
        if source != NEEDS_PEER
    ]


def passes(command: list[str]) -> bool:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if result.returncode != 0:
        print(f"{' '.join(command[:3])} failed:\n{result.stdout}", flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev lint", description=__doc__)
    parser.add_argument("--fix", action="store_true")
    parser.add_argument("paths", nargs="*", help="run clang-tidy only below these")
    options = parser.parse_args()
    os.chdir(ROOT)

    cpp = files("*.cpp", "*.hpp", "*.c", "*.h")
    python = files("*.py")
    ruff = str(WHEELS / "ruff")
    if options.fix:
        passes(["clang-format-19", "-i", *cpp])
        passes([ruff, "check", "--fix-only", *python])
        passes([ruff, "format", *python])

    below = tuple(options.paths) or ("",)
    units = translation_units(files("*.cpp", "*.c"))
    commands = [
        ["clang-format-19", "--dry-run", "--Werror", *cpp],
        [ruff, "check", *python],
        [ruff, "format", "--check", *python],
        [str(WHEELS / "mypy"), *(name for name in python if not name.startswith("tests/"))],
        ["shellcheck", *SHELL_SCRIPTS, *files("*.sh")],
        *tidy_commands([name for name in units if name.startswith(below)]),
    ]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = sum(not passed for passed in pool.map(passes, commands))
    print(f"lint: {len(commands) - failures} of {len(commands)} checks are clean")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
