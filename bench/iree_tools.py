"""IREE's own programs, as the peer of `call` and `vulkan`."""

import json
import sys
from pathlib import Path

from bench.environment import output_of

_FOLDER = Path(sys.executable).parent


def compile_module(source: str, module: Path, *flags: str) -> None:
    output_of(_FOLDER / "iree-compile", "-", "-o", module, *flags, stdin=source)


def call_microseconds(module: Path, *flags: str) -> float:
    """The mean time of the call that `flags` describe."""
    options = [f"--module={module}", "--time_unit=us", "--benchmark_format=json"]
    report = json.loads(output_of(_FOLDER / "iree-benchmark-module", *options, *flags))
    return float(report["benchmarks"][0]["real_time"])
