"""How long `synps` makes its user wait. There is no peer: each row has a target of its own."""

import os
import shutil
import subprocess
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench.environment import (
    BUILD,
    ROOT,
    BenchmarkError,
    children_cpu_seconds,
    copy_project,
    status,
)
from bench.report import Report, Row
from bench.settings import Settings

_FOLDER = BUILD / "bench" / "builds"
_FEW_PACKAGES = 200


@dataclass(frozen=True)
class _Run:
    seconds: float
    cpu_seconds: float
    status: str


def _synps(project: Path, *arguments: str) -> _Run:
    start, cpu_start = time.monotonic(), children_cpu_seconds()
    result = subprocess.run(
        [BUILD / "bin" / "synps", *arguments], cwd=project, capture_output=True, text=True
    )
    if result.returncode != 0:
        raise BenchmarkError(f"`synps {arguments[0]}` failed in {project}:\n{result.stderr}")
    return _Run(time.monotonic() - start, children_cpu_seconds() - cpu_start, result.stderr)


def _example(name: str) -> Path:
    return copy_project(ROOT / "examples" / name, _FOLDER / name)


def _row(name: str, title: str, unit: str, target: float, runs: list[_Run]) -> Row:
    scale = {"s": 1, "ms": 1000}[unit]
    cpu = median(run.cpu_seconds for run in runs) * scale
    samples = [run.seconds * scale for run in runs]
    return Row(name, title, unit, False, samples, target=target, note=f"{cpu:.3g} {unit} of CPU")


def _unchanged(rounds: int, jobs: str) -> Row:
    chat = _example("chat")
    runs = [_synps(chat, "build", "--jobs", jobs) for _ in range(rounds + 2)][2:]
    if any(": 0 steps executed" not in run.status for run in runs):
        raise BenchmarkError("a build with nothing changed ran a step")
    return _row("unchanged", "examples/chat with nothing changed", "ms", 100, runs)


def _edit(rounds: int, jobs: str) -> Row:
    chat = _example("chat")
    _synps(chat, "build", "--jobs", jobs)
    source = chat / "src" / "chat.cpp"
    original = source.read_text()
    runs = []
    for number in range(rounds):
        # An edit that reaches the Wasm, so that every later step runs too.
        source.write_text(f"{original}\n[[gnu::used]] int edit() {{ return {number}; }}\n")
        runs.append(_synps(chat, "build", "--jobs", jobs))
        verbs = {line.split()[0] for line in runs[-1].status.splitlines()}
        if verbs != {"Compiling", "Precompiling", "Finished"} or "(graph)" in runs[-1].status:
            raise BenchmarkError(f"an edit to the orchestration ran:\n{runs[-1].status}")
    return _row("edit", "examples/chat after an edit to its orchestration", "s", 5, runs)


def _clean(rounds: int, jobs: str) -> Row:
    hello = _example("hello")
    runs = []
    for _ in range(rounds):
        _synps(hello, "clean")
        runs.append(_synps(hello, "build", "--jobs", jobs))
    command = [f"{BUILD}/bin/mln", "run", f"{hello}/build/hello.mln", "--input", "you"]
    if subprocess.check_output(command, env={}) != b"HELLO, YOU!\n":
        raise BenchmarkError("examples/hello gave a wrong answer")
    return _row("clean", "examples/hello from clean", "s", 10, runs)


def _release(_rounds: int, jobs: str) -> Row:
    chat = _example("chat")
    _synps(chat, "build", "--jobs", jobs)  # This downloads the model.
    _synps(chat, "clean")
    runs = [_synps(chat, "build", "--release", "--jobs", jobs)]
    return _row("release", "A release of examples/chat from clean", "s", 90, runs)


def _packages(size: int) -> Path:
    """A tree in which each package has four below it, and all depend on the last."""
    folder = _FOLDER / f"packages-{size}"
    shutil.rmtree(folder, ignore_errors=True)
    for index in range(size):
        below = {*range(4 * index + 1, min(4 * index + 5, size)), size - 1} - {index}
        lines = ["[package]", f'name = "p{index}"', 'version = "1.0.0"', "[dependencies]"]
        lines += [f'p{other} = {{ path = "../{other}" }}' for other in sorted(below)]
        (folder / str(index)).mkdir(parents=True)
        (folder / str(index) / "synps.toml").write_text("\n".join(lines))
    return folder / "0"


def _resolve(rounds: int, _jobs: str) -> Row:
    projects = [_packages(size) for size in (_FEW_PACKAGES, 10 * _FEW_PACKAGES)]
    pairs = [[_synps(project, "install") for project in projects] for _ in range(rounds + 1)][1:]
    few, many = (median(pair[side].seconds for pair in pairs) * 1000 for side in (0, 1))
    title = f"Resolving {10 * _FEW_PACKAGES:,} packages against {_FEW_PACKAGES}"
    ratios = [large.seconds / small.seconds for small, large in pairs]
    note = f"{many:,.0f} ms against {few:,.0f}"
    return Row("resolve", title, "times as long", False, ratios, target=12, note=note)


_MEASURES: Mapping[str, Callable[[int, str], Row]] = {
    "unchanged": _unchanged,
    "edit": _edit,
    "clean": _clean,
    "release": _release,
    "resolve": _resolve,
}
ROWS = list(_MEASURES)


def run(chosen: Collection[str], settings: Settings) -> Report:
    rows = []
    for name, measure in _MEASURES.items():
        if name in chosen:
            status(f"Measuring {name}")
            rows.append(measure(settings.rounds, str(settings.threads)))
    model = os.environ.get("MODEL") or "that of examples/chat"
    return Report("", {"Model": model, **settings.conditions()}, rows)
