"""Times calls from this process: ours through `myelin`, and a peer's through its own package."""

import struct
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any

import myelin
import numpy as np
import onnxruntime

from bench.environment import BenchmarkError
from bench.report import alternate
from bench.settings import Settings

Call = Callable[[], object]

_ROUND_SECONDS = 0.25


@contextmanager
def our_session(artifact: Path, settings: Settings) -> Iterator[myelin.Session]:
    with myelin.Runtime(threads=settings.threads) as runtime, runtime.session() as session:
        session.load(artifact)
        yield session


def embedding_request(texts: Sequence[str]) -> bytes:
    """A serialized vector of strings."""
    fields = (struct.pack("<I", len(text)) + text for text in map(str.encode, texts))
    return struct.pack("<I", len(texts)) + b"".join(fields)


def embed(session: myelin.Session, request: bytes) -> Any:
    """The vectors of `examples/embed`, a row for each text."""
    reply = np.frombuffer(session.invoke(request, "embed.vectors"), np.float32)
    # A count comes first, and a length before each vector.
    return reply[1:].reshape(reply.view(np.uint32)[0], -1)[:, 1:]


def onnx_session(model: Path, settings: Settings) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = settings.threads
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def onnx_runtime_version() -> str:
    return f"ONNX Runtime {onnxruntime.__version__}"


def calls_a_second(ours: Call, peer: Call, settings: Settings) -> tuple[list[float], list[float]]:
    # On the main thread, `myelin` hands each call to another thread so that Ctrl-C can cancel it.
    with ThreadPoolExecutor(1) as thread:
        sides = {"ours": ours, "peer": peer}
        samples = thread.submit(alternate, sides, settings.rounds, _rate).result()
    return samples["ours"], samples["peer"]


def _rate(call: Call) -> float:
    call()  # The other side has had the caches.
    times: list[float] = []
    while sum(times) < _ROUND_SECONDS:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1 / median(times)


def require_close(what: str, ours: Any, expected: Any, least_cosine: float) -> None:
    """Compares along the last axis."""
    norms = np.linalg.norm(ours, axis=-1) * np.linalg.norm(expected, axis=-1)
    cosine = np.min(np.sum(ours * expected, axis=-1) / norms)
    if not cosine >= least_cosine:
        raise BenchmarkError(f"{what} has a cosine of {cosine:.6f} to ONNX Runtime's f32 answer")
