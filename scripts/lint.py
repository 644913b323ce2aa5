"""Runs every linter over the files that Git knows or would add. `--fix` reformats them first."""

import argparse
import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WHEELS = ROOT / ".venv" / "bin"
SHELL_SCRIPTS = ["dev", ".ci/run"]
# Only `./dev bench` installs the headers that these include.
NEEDS_PEER = "bench/chat/llama_cpp_"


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


def tidy_command(sources: list[str], in_cmake: bool) -> list[str]:
    """Checks `sources`, which have the same flags, as one translation unit."""
    *others, last = sources
    command = ["clang-tidy-19", "--quiet", last]
    if others:
        command += [f"--extra-arg=--include={ROOT / source}" for source in others]
        command += ["--extra-arg=-Wno-shadow"]  # One file's names may hide another's.
    return [*command, "-p", "build"] if in_cmake else [*command, "--", *flags_outside_cmake(last)]


def tidy_batches(sources: list[str]) -> list[tuple[list[str], bool]]:
    """Sources that can share a run, since clang-tidy spends most of its time on the headers."""
    database = json.loads(Path("build/compile_commands.json").read_text())
    cmake_flags = {Path(entry["file"]): entry["command"].split(" -o ")[0] for entry in database}
    groups: dict[tuple[Path, str, str], list[str]] = defaultdict(list)
    for source in sources:
        path = Path(source)
        entry = r'^(int main|ENTRYPOINT|extern "C" int LLVMFuzzerTestOneInput)\('
        is_program = re.search(entry, path.read_text(), re.MULTILINE)
        place = path if is_program else path.parent
        groups[place, path.suffix, cmake_flags.get(ROOT / path, "")].append(source)
    batches = [(group, bool(flags)) for (_, _, flags), group in groups.items()]
    return sorted(batches, key=lambda batch: -len(batch[0]))


def run(command: list[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def passes(command: list[str]) -> bool:
    result = run(command)
    if result.returncode != 0:
        print(f"{' '.join(command[:3])} failed:\n{result.stdout}", flush=True)
    return result.returncode == 0


def is_tidy(sources: list[str], in_cmake: bool) -> bool:
    result = run(tidy_command(sources, in_cmake))
    if len(sources) > 1 and "[clang-diagnostic-error]" in result.stdout:
        # Two of them may give one private name different meanings.
        half = len(sources) // 2
        return is_tidy(sources[:half], in_cmake) & is_tidy(sources[half:], in_cmake)
    if result.returncode != 0:
        print(f"clang-tidy failed:\n{result.stdout}", flush=True)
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
    units = [name for name in translation_units(files("*.cpp", "*.c")) if NEEDS_PEER not in name]
    commands = [
        ["clang-format-19", "--dry-run", "--Werror", *cpp],
        [ruff, "check", *python],
        [ruff, "format", "--check", *python],
        [str(WHEELS / "mypy"), *(name for name in python if not name.startswith("tests/"))],
        ["shellcheck", *SHELL_SCRIPTS, *files("*.sh")],
    ]
    batches = tidy_batches([name for name in units if name.startswith(below)])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        checks = [pool.submit(passes, command) for command in commands]
        checks += [pool.submit(is_tidy, *batch) for batch in batches]
    clean = sum(check.result() for check in checks)
    print(f"lint: {clean} of {len(checks)} checks are clean")
    return 0 if clean == len(checks) else 1


if __name__ == "__main__":
    sys.exit(main())
