"""How long input that is just past a limit takes to be refused, in 1 GiB of memory."""

import subprocess
import time
from collections.abc import Collection
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from bench.environment import BUILD, BenchmarkError, children_cpu_seconds, status
from bench.report import Report, Row
from bench.settings import Settings
from tests.support.limits import LIMITS, MEMORY_CAP, Inputs, Limit

ROWS = ["refusals"]


def _measure(limit: Limit, inputs: Inputs, rounds: int) -> Row:
    status(f"Measuring {limit.name}")
    command = [*MEMORY_CAP, *limit.command(inputs, limit.most + 1)]
    wall, cpu = [], []
    for _ in range(rounds):
        start, cpu_start = time.monotonic(), children_cpu_seconds()
        result = subprocess.run(command, capture_output=True, text=True)
        wall.append((time.monotonic() - start) * 1000)
        cpu.append((children_cpu_seconds() - cpu_start) * 1000)
        if result.returncode != 1 or limit.refusal not in result.stderr:
            raise BenchmarkError(f"{limit.name} was not refused for its limit:\n{result.stderr}")
    note = f"{median(cpu):,.0f} ms of CPU"
    return Row(limit.name, limit.name, "ms", False, wall, target=1000, note=note)


def run(_chosen: Collection[str], settings: Settings) -> Report:
    with TemporaryDirectory(dir=BUILD) as folder:
        inputs = Inputs(BUILD, Path(folder))
        rows = [_measure(limit, inputs, settings.rounds) for limit in LIMITS]
    return Report("", settings.conditions(), rows)
