import json
import shutil
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download
from support.project import Project
from tokenizer import cases
from tokenizer.batch import Batch

MODELS = {"smollm2": "HuggingFaceTB/SmolLM2-135M-Instruct", "gpt2": "openai-community/gpt2"}


@pytest.fixture(scope="session")
def batch(tmp_path_factory):
    """Gives the Batch of a name in MODELS or `cases.FILES`."""
    folder = tmp_path_factory.mktemp("tokenizer") / "batch"
    project = Project(shutil.copytree(Path(__file__).parent / "batch", folder))
    for name, contents in cases.FILES.items():
        text = contents if isinstance(contents, str) else json.dumps(contents, ensure_ascii=False)
        project.write(f"assets/{name}.json", text.encode())
    for name, model in MODELS.items():
        shutil.copy(hf_hub_download(model, "tokenizer.json"), folder / f"assets/{name}.json")
    artifact = project.build("--release")
    return lambda name: Batch(artifact, folder / f"assets/{name}.json")
