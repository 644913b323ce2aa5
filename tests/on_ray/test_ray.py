"""`myelin.ray`. This builds the artifacts, and runs the cases in the Python that has Ray."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
from support import local_ray
from support.examples import session_of, workshop  # noqa: F401
from support.project import BUILD, Project, run
from support.sanitizers import needs_plain_build
from support.tiny_bert import WORDS, TinyBert

pytestmark = [pytest.mark.full, needs_plain_build]


@pytest.fixture(scope="module")
def folder(workshop, tmp_path_factory):  # noqa: F811
    """What the cases find in their working directory."""
    if not local_ray.PYTHON.exists():
        pytest.skip("needs Ray, which `./dev test --full` installs")
    if run(*local_ray.ISOLATE, "true").returncode != 0:
        pytest.skip("needs to make a network namespace")
    folder = tmp_path_factory.mktemp("ray")
    model = TinyBert()
    artifact = workshop.switch_to("embed").artifact(model=model.write(folder / "model"))
    (folder / "embed.mln").symlink_to(artifact)
    (folder / "app.mln").symlink_to(Project(BUILD / "tests/bindings/app").build())

    words = random.Random(0)
    texts = [" ".join(words.choices(WORDS, k=words.randrange(5, 30))) for _ in range(10_000)]
    with session_of(artifact) as session:
        vectors = [np.frombuffer(session.invoke(text, "embed.vector"), "f4") for text in texts]
    np.testing.assert_allclose(vectors[0], model.embed(texts[0]), atol=1e-5)
    (folder / "texts.json").write_text(json.dumps(texts))
    np.save(folder / "vectors.npy", vectors)
    return folder


@pytest.mark.parametrize("cases", ["data_cases.py", "serve_cases.py"])
def test_on_a_cluster_of_two_nodes(folder, cases):
    options = ["--noconftest", "-p", "no:cacheprovider", "-o", "filterwarnings=", "--tb=short"]
    path = Path(__file__).with_name(cases)
    result = local_ray.run_isolated("-m", "pytest", *options, path, cwd=folder, timeout=900)
    assert result.returncode == 0
