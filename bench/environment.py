"""Where the benchmarks find things, and what they know about this machine."""

import hashlib
import os
import platform
import resource
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("PLEX_BUILD_DIR", ROOT / "build")).resolve()
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "plex"
LONG_TEXT = Path("/usr/share/common-licenses/GPL-3")

# The fields of /proc/cpuinfo that decide what -march=native means, on x86-64 and on Arm.
_CPU_FIELDS = (
    "vendor_id",
    "cpu family",
    "model",
    "flags",
    "CPU implementer",
    "CPU part",
    "Features",
)


class BenchmarkError(Exception):
    """The run cannot give figures that can be trusted."""


def status(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def output_of(*command: object, stdin: str = "") -> str:
    words = [str(word) for word in command]
    result = subprocess.run(words, input=stdin, capture_output=True, text=True)
    if result.returncode != 0:
        raise BenchmarkError(f"{Path(words[0]).name} failed:\n{result.stderr}")
    return result.stdout


def copy_project(source: Path, target: Path) -> Path:
    """Copies its sources. The outputs of an earlier run stay in `target`, and save a build."""
    outputs = shutil.ignore_patterns("build", "synps.lock")
    shutil.copytree(source, target, ignore=outputs, dirs_exist_ok=True)
    return target


def proc_fields(path: str) -> dict[str, str]:
    """The `name: value` lines of a file in /proc."""
    lines = (line.partition(":") for line in Path(path).read_text().splitlines())
    return {name.strip(): value.strip() for name, _, value in lines}


def cpu_name() -> str:
    return proc_fields("/proc/cpuinfo").get("model name", platform.machine())


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_key() -> str:
    """A digest that differs between CPUs that need different native builds."""
    fields = proc_fields("/proc/cpuinfo")
    return digest(repr([fields.get(name) for name in _CPU_FIELDS]).encode())


def digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:12]


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A name to write to that becomes `path` on success, so that no cache entry is ever partial."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder) / path.name
        yield draft
        draft.rename(path)
