"""Embeds the texts of a folder on a new cluster, and saves the answers and the time there.

It runs in the Python that has Ray: `job.py <folder> <artifact> <CPUs>`.
"""

import json
import sys
import time
from pathlib import Path

import myelin.ray
import numpy as np
import pyarrow as pa
import ray

from tests.support.local_ray import two_nodes

#: Short enough that the workers end together.
_BLOCK_ROWS = 256


def _embed(texts: list[str], artifact: str, workers: int) -> pa.Table:
    table = pa.table({"id": range(len(texts)), "text": texts})
    blocks = [table.slice(at, _BLOCK_ROWS) for at in range(0, len(texts), _BLOCK_ROWS)]
    result = myelin.ray.infer(
        ray.data.from_arrow(blocks),
        artifact,
        "text",
        "vector",
        entrypoint="embed.vectors",
        batched=True,
        dtype="float32",
        workers=workers,
    )
    return pa.concat_tables(result.iter_batches(batch_size=None, batch_format="pyarrow"))


def main(folder: Path, artifact: str, cpus: int) -> None:
    texts = json.loads((folder / "texts.json").read_text())
    with two_nodes(cpus // 2):
        _embed(texts[:8], artifact, 1)  # The first job of a cluster starts Ray Data's own actors.
        start = time.perf_counter()
        table = _embed(texts, artifact, cpus // 2 * 2)
        seconds = time.perf_counter() - start
    vectors = np.stack(table.sort_by("id")["vector"].to_numpy())
    np.savez(folder / "result.npz", vectors=vectors, seconds=seconds)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
