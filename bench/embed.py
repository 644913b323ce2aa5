"""all-MiniLM-L6-v2 beside ONNX Runtime: as `examples/embed`, and imported from the peer's file."""

import itertools
import shutil
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import myelin
import numpy as np
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import quantize_dynamic
from tokenizers import Tokenizer

from bench import artifacts, in_process
from bench.environment import CACHE, LONG_TEXT, ROOT, BenchmarkError, staged, status
from bench.limits import run as limits
from bench.report import Report, Row
from bench.settings import Settings

ROWS = ["embed", "embed-onnx"]

_MODEL = "Xenova/all-MiniLM-L6-v2"
_LEAST_COSINE = {"f32": 0.9999, "q8": 0.999}
_TARGETS = {"embed": 1.2, "embed-onnx": 1.0}
_LAYERS, _WIDTH, _MLP_WIDTH = 6, 384, 1536


class _Batch:
    """Texts that are all `length` tokens long, and what each side takes for them."""

    def __init__(self, tokenizer: Tokenizer, length: int, size: int) -> None:
        words = LONG_TEXT.read_text().split()
        tokens = (word for word in words if len(tokenizer.encode(word).ids) == 3)
        source = itertools.cycle(tokens)
        texts = [" ".join(itertools.islice(source, length - 2)) for _ in range(size)]
        self.request = in_process.embedding_request(texts)
        ids = np.array([tokenizer.encode(text).ids for text in texts], np.int64)
        if ids.shape != (size, length):
            raise BenchmarkError(f"the texts became {ids.shape} tokens, not {(size, length)}")
        self.inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        self.size = size
        self.title = f"{size} x {length} tokens"
        per_token = 4 * _WIDTH**2 + 2 * _WIDTH * _MLP_WIDTH + 2 * _WIDTH * length
        self.products = size * length * _LAYERS * per_token


def _embed(session: myelin.Session, batch: _Batch) -> Any:
    return in_process.embed(session, batch.request)


def _imported(session: myelin.Session, batch: _Batch) -> Any:
    return session.arrays("model.forward", list(batch.inputs.values()))[0]


def _at_8_bits(model: Path) -> Path:
    path = CACHE / f"minilm-int8-{model.resolve().name[:12]}.onnx"
    if not path.exists():
        with staged(path) as draft:
            # It writes beside its input, which must not be the hub's cache.
            quantize_dynamic(shutil.copy(model, draft.with_name("f32.onnx")), draft)
    return path


def _rows(name: str, codec: str, batches: list[_Batch], settings: Settings) -> Iterator[Row]:
    model = Path(hf_hub_download(_MODEL, "onnx/model.onnx"))
    exact = in_process.onnx_session(model, settings)
    peer = exact if codec == "f32" else in_process.onnx_session(_at_8_bits(model), settings)
    example, call = ("embed", _embed) if name == "embed" else ("onnx", _imported)
    artifact = artifacts.build(ROOT / "examples" / example, codec=codec)
    limit = limits.arithmetic(codec, settings)
    with in_process.our_session(artifact, settings) as session:
        for batch in batches:
            title = f"MiniLM {codec}{'' if name == 'embed' else ' from ONNX'}, {batch.title}"
            status(f"Measuring {title}")
            answer = call(session, batch)
            pooled = answer if answer.ndim == 2 else answer.mean(1)
            expected = exact.run(None, batch.inputs)[0].mean(1)
            in_process.require_close(title, pooled, expected, _LEAST_COSINE[codec])
            rates = in_process.calls_a_second(
                partial(call, session, batch), partial(peer.run, None, batch.inputs), settings
            )
            ours, theirs = ([rate * batch.size for rate in side] for side in rates)
            share = median(rates[0]) * batch.products / limit
            yield Row(name, title, "texts/s", True, ours, theirs, _TARGETS[name], share=share)


def run(chosen: Collection[str], settings: Settings) -> Report:
    tokenizer = Tokenizer.from_file(hf_hub_download(_MODEL, "tokenizer.json"))
    tokenizer.no_padding()
    batches = [_Batch(tokenizer, length, size) for size in (1, 32) for length in (16, 128)]
    rows = [
        row
        for name in ROWS
        if name in chosen
        for codec in settings.codecs_among(list(_LEAST_COSINE))
        for row in _rows(name, codec, batches, settings)
    ]
    return Report(in_process.onnx_runtime_version(), settings.conditions(), rows)
