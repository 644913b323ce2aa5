"""Ray Data. test_ray.py runs these, in a folder with the artifacts and one process's answers."""

import errno
import json
import os
import signal
import time
import traceback
from pathlib import Path

import myelin.ray
import numpy as np
import pyarrow as pa
import pytest
import ray
from support.local_ray import two_nodes
from support.project import code_blocks


@pytest.fixture(scope="module", autouse=True)
def cluster():
    with two_nodes():
        yield


def table(blocks=1, **columns):
    return ray.data.from_arrow(pa.table(columns), override_num_blocks=blocks)


def answers(values, entrypoint, artifact="app.mln", **options):
    given = table(x=values)
    result = myelin.ray.infer(given, artifact, "x", "y", entrypoint=entrypoint, **options)
    return [row["y"] for row in result.take_all()]


def test_texts_embed_as_in_one_process_though_a_worker_is_killed(tmp_path):
    texts = json.loads(Path("texts.json").read_text())
    death = tmp_path / "death"

    def die_once(batch):
        """Ray fuses this into the actor, which by then has answered a part of the block."""
        if 5300 in batch["id"] and not death.exists():
            death.write_text(Path("/proc/self/maps").read_text())
            os.kill(os.getpid(), signal.SIGKILL)
        return batch

    given = table(20, id=range(len(texts)), text=texts).map_batches(
        die_once, batch_size=64, udf_modifying_row_count=False
    )
    call = {"entrypoint": "embed.vectors", "batched": True, "dtype": "float32"}
    rows = myelin.ray.infer(given, "embed.mln", "text", "vector", **call, workers=2).take_all()
    assert "embed.mln" in death.read_text()
    rows.sort(key=lambda row: row["id"])
    assert [(row["id"], row["text"]) for row in rows] == list(enumerate(texts))
    np.testing.assert_array_equal([row["vector"] for row in rows], np.load("vectors.npy"))


def test_each_node_keeps_one_session_that_forgets_each_batch(tmp_path):
    def describe(session, batch):
        # Neither node may take all the blocks.
        (tmp_path / ray.get_runtime_context().get_node_id()).touch()
        while len(list(tmp_path.iterdir())) < 2:
            time.sleep(0.01)
        session.batches = getattr(session, "batches", 0) + 1
        count = session.invoke(b"", "application.count")
        return {"process": [os.getpid()], "batches": [session.batches], "count": [count]}

    given = table(16, id=range(16))
    rows = myelin.ray.map_batches(given, "app.mln", describe, workers=2, batch_size=1).take_all()
    assert [row["count"] for row in rows] == [b"1"] * 16
    processes = {row["process"] for row in rows}
    assert len(processes) == 2
    for process in processes:
        batches = sorted(row["batches"] for row in rows if row["process"] == process)
        assert batches == list(range(1, len(batches) + 1))


def test_rows_are_independent_and_keep_their_bytes_and_nulls():
    assert answers([b"a\0", None, b"", b"\xff"], None) == [b"a\0", None, b"", b"\xff"]
    assert answers(["é", None, "b"], "application.count", dtype=str) == ["1", None, "1"]


@pytest.mark.parametrize(
    ("value", "entrypoint", "options", "cause"),
    [
        ("no!", "generate", {}, "too loud\n --> prompt, `x` = 'no!'"),
        ("a", "count", {"batched": True}, "did not answer a list of 1"),
        ("", "spin", {"artifact": myelin.ray.Artifact("app.mln", timeout=0.01)}, "E3503"),
        ("a", "count", {"artifact": "absent.mln"}, "absent.mln`: No such file"),
    ],
)
def test_a_failure_ends_the_job_and_names_its_cause(value, entrypoint, options, cause):
    with pytest.raises(ray.exceptions.RayError) as failure:
        answers([value], f"application.{entrypoint}", **options)
    assert cause in "".join(traceback.format_exception(failure.value))


def test_the_callers_default_configuration_reaches_the_workers(tmp_path, monkeypatch):
    artifact = os.path.abspath("app.mln")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "myelin.toml").write_text('[runtime]\ntrusted_keys = ["absent.pub"]\n')
    with pytest.raises(ray.exceptions.RayError) as failure:
        answers(["a"], "application.count", artifact=artifact)
    assert "absent.pub" in "".join(traceback.format_exception(failure.value))


def test_a_configuration_that_may_be_there_is_not_taken_for_absent(monkeypatch):
    def refusing(path, lstat=os.lstat, **options):
        if path == "myelin.toml":  # No permission keeps root from looking.
            raise PermissionError(errno.EACCES, "Permission denied", path)
        return lstat(path, **options)

    monkeypatch.setattr(os, "lstat", refusing)
    with pytest.raises(PermissionError, match=r"myelin\.toml"):
        answers(["a"], "application.count")


def test_the_documented_examples():
    names = {}
    exec("".join(code_blocks("ray.md", "python")[:2]), names)
    assert [len(row["vector"]) for row in names["rows"]] == [30, 30]
    assert names["scores"].count() == 2
