"""Batch inference over a Ray Data dataset."""

from __future__ import annotations

import reprlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike
from ray.data import ActorPoolStrategy, Dataset

from .._errors import MyeLiNError
from .._library import Path
from .._session import Session
from . import _lists
from ._worker import Artifact, Worker, for_workers


class Inference:
    """The actor. Ray shows this name in its progress and its errors."""

    def __init__(self, artifact: Artifact, function: Callable[[Worker, Any], Any]) -> None:
        self._worker = Worker(artifact)
        self._function = function

    def __call__(self, batch: Any) -> Any:
        return self._function(self._worker, batch)


def _on_workers(
    dataset: Dataset,
    artifact: Artifact | Path,
    function: Callable[[Worker, Any], Any],
    workers: int | None,
    options: dict[str, Any],
) -> Dataset:
    artifact = for_workers(artifact)
    defaults = {
        "batch_size": 64,
        "compute": ActorPoolStrategy(size=workers),
        "num_cpus": artifact.threads,
    }
    return dataset.map_batches(
        Inference, fn_constructor_args=(artifact, function), **defaults | options
    )


def map_batches(
    dataset: Dataset,
    artifact: Artifact | Path,
    function: Callable[[Session, Any], Any],
    *,
    workers: int | None = None,
    **options: Any,
) -> Dataset:
    """Replaces each batch by `function(session, batch)`. The Session has the artifact loaded, and
    no state of earlier batches. Without `workers`, Ray adds them as the work needs. `options` go to
    `Dataset.map_batches`."""

    def call(worker: Worker, batch: Any) -> Any:
        worker.reset()
        return function(worker.session, batch)

    return _on_workers(dataset, artifact, call, workers, options)


@dataclass(frozen=True)
class _Column:
    """Adds a column of answers to an Arrow table."""

    source: str
    target: str
    entrypoint: str | None
    batched: bool
    dtype: np.dtype[Any] | None

    def __call__(self, worker: Worker, table: pa.Table) -> pa.Table:
        if self.source not in table.column_names:
            raise ValueError(f"there is no column `{self.source}` among {table.column_names}")
        if self.target in table.column_names:
            raise ValueError(f"there is a column `{self.target}` already")
        values = table[self.source].to_pylist()
        given = [value for value in values if value is not None]
        if self.batched and given:
            answers = iter(self._call_with_list(worker, given))
        else:
            answers = (self._call(worker, value, value) for value in given)
        column = self._column([None if value is None else next(answers) for value in values])
        return table.append_column(self.target, column)

    def _call(self, worker: Worker, request: object, shown: object) -> bytes:
        worker.reset()
        try:
            return worker.session.invoke(request, self.entrypoint)
        except MyeLiNError as failure:
            places = [failure.location, f"`{self.source}` = {reprlib.repr(shown)}"]
            located = replace(failure.diagnostic, location=", ".join(filter(None, places)))
            raise MyeLiNError(located, failure.status) from None

    def _call_with_list(self, worker: Worker, values: list[Any]) -> list[bytes]:
        if not isinstance(values[0], str | bytes):
            raise TypeError(f"with `batched`, the column `{self.source}` must hold text or bytes")
        fields = [value.encode() if isinstance(value, str) else value for value in values]
        answers = _lists.deserialize(self._call(worker, _lists.serialize(fields), values))
        if answers is None or len(answers) != len(values):
            raise ValueError(
                f"the entrypoint did not answer a list of {len(values)} with one as long: "
                "name one that does, or leave out `batched`"
            )
        return answers

    def _column(self, answers: list[bytes | None]) -> pa.Array:
        if self.dtype is None or self.dtype.kind == "S":
            return pa.array(answers, pa.large_binary())
        if self.dtype.kind == "U":
            return pa.array(answers, pa.large_string())
        rows = [None if each is None else np.frombuffer(each, self.dtype) for each in answers]
        return pa.array(rows, pa.large_list(pa.from_numpy_dtype(self.dtype)))


def infer(
    dataset: Dataset,
    artifact: Artifact | Path,
    source: str,
    target: str,
    *,
    entrypoint: str | None = None,
    batched: bool = False,
    dtype: DTypeLike | None = None,
    workers: int | None = None,
    **options: Any,
) -> Dataset:
    """Calls an entrypoint with each value of the column `source`, and adds the answers as the
    column `target`: bytes, text if `dtype` is `str`, or else lists of that NumPy type.

    With `batched`, one call takes a batch as a `std::vector<std::string>`, and answers with a
    `std::vector` of strings or vectors. The rest is as in `map_batches`.
    """
    column = _Column(
        source, target, entrypoint, batched, None if dtype is None else np.dtype(dtype)
    )
    fixed = {"batch_format": "pyarrow", "udf_modifying_row_count": False}
    return _on_workers(dataset, artifact, column, workers, options | fixed)
