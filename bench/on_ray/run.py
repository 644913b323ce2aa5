"""`examples/embed` on a Ray cluster of two nodes, beside one process on the same cores."""

import json
import random
import sys
import time
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from typing import Any

import myelin
import numpy as np

from bench import artifacts, in_process
from bench.environment import LONG_TEXT, ROOT, BenchmarkError, status
from bench.report import Report, Row
from bench.settings import ALL_CORES, Settings
from tests.support import local_ray

ROWS = ["ray"]

_TEXTS, _BATCH = 10_000, 64


def _texts() -> list[str]:
    """As long as sentences are."""
    words, choose = LONG_TEXT.read_text().split(), random.Random(0)
    starts = (choose.randrange(len(words) - 30) for _ in range(_TEXTS))
    return [" ".join(words[at : at + choose.randint(10, 30)]) for at in starts]


def _in_one_process(texts: list[str], artifact: Path, sessions: int) -> tuple[Any, float]:
    """The cores are divided among the Sessions, which are loaded before the clock starts."""
    free: SimpleQueue[myelin.Session] = SimpleQueue()

    def embed(at: int) -> Any:
        request = in_process.embedding_request(texts[at : at + _BATCH])
        session = free.get()
        vectors = in_process.embed(session, request)
        free.put(session)
        return vectors

    with ExitStack() as stack, ThreadPoolExecutor(sessions) as threads:
        runtime = stack.enter_context(myelin.Runtime(threads=ALL_CORES // sessions))
        for _ in range(sessions):
            session = stack.enter_context(runtime.session())
            session.load(artifact)
            free.put(session)
        list(threads.map(embed, [0] * sessions))
        start = time.perf_counter()
        vectors = np.concatenate(list(threads.map(embed, range(0, len(texts), _BATCH))))
        return vectors, len(texts) / (time.perf_counter() - start)


def _on_ray(texts: list[str], artifact: Path) -> tuple[Any, float]:
    """The cluster lives only now, so that it takes nothing from the other side."""
    with TemporaryDirectory() as folder:
        Path(folder, "texts.json").write_text(json.dumps(texts))
        job = ["-m", "bench.on_ray.job", folder, artifact, str(ALL_CORES)]
        local_ray.run_isolated(*job, cwd=ROOT, stdout=sys.stderr, check=True)
        with np.load(Path(folder, "result.npz")) as result:
            return result["vectors"], len(texts) / float(result["seconds"])


def run(chosen: Collection[str], settings: Settings) -> Report:
    if settings.threads != ALL_CORES or ALL_CORES < 2:
        raise BenchmarkError("`ray` runs on all cores, at least two: choose them with `taskset`")
    if not local_ray.PYTHON.exists():
        raise BenchmarkError("`ray` needs the wheels of requirements/ray.txt in .venv/ray")
    texts, artifact = _texts(), artifacts.build(ROOT / "examples" / "embed", codec="f32")
    ours, peer = [], []
    for _ in range(settings.rounds):
        status("Measuring one process")
        alone = [_in_one_process(texts, artifact, sessions) for sessions in (1, ALL_CORES)]
        status("Measuring Ray")
        vectors, rate = _on_ray(texts, artifact)
        if not all(np.array_equal(vectors, expected) for expected, _ in alone):
            raise BenchmarkError("the vectors from Ray differ from those of one process")
        ours.append(rate)
        peer.append(max(rate for _, rate in alone))
    row = Row("ray", f"MiniLM f32 on Ray, {_TEXTS:,} texts", "texts/s", True, ours, peer, 0.8)
    return Report("One process", settings.conditions(), [row])
