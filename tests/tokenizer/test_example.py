"""examples/tokenize, as docs/tokenizer.md runs it."""

import json
import re

import pytest
from huggingface_hub import hf_hub_download
from support.project import ROOT, Project, diagnostic_of, mln, output_of
from tokenizer import cases
from tokenizers import Tokenizer

TEXTS = ["", "Hello, wörld! 123 😀\n", "<|im_start|>user\r\n\0"]


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    return Project.from_example("tokenize", tmp_path_factory.mktemp("example"))


def assert_prints_the_oracles_ids(artifact, path):
    oracle = Tokenizer.from_file(str(path))
    for text in TEXTS:
        output = output_of(mln("run", artifact, stdin=text.encode()))
        assert json.loads(output) == oracle.encode(text).ids


def test_the_default_model(example, monkeypatch):
    monkeypatch.delenv("MODEL", raising=False)
    artifact = example.build()

    assert artifact.name == "tokenize.mln"
    path = hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", "tokenizer.json")
    assert_prints_the_oracles_ids(artifact, path)
    page = (ROOT / "docs/tokenizer.md").read_text()
    text, ids = re.search(r'--input "(.*)"\n(\[.*\]\n)', page).groups()
    assert output_of(mln("run", artifact, "--input", text)).decode() == ids


def test_model_names_another_folder(example):
    path = example.write("my model/tokenizer.json", json.dumps(cases.SUPPORTED["template"]))
    assert_prints_the_oracles_ids(example.build(env={"MODEL": path.parent}), path)


@pytest.mark.full
def test_a_file_past_the_limit(example):
    path = example.write("huge/tokenizer.json", b" " * (2**28 + 1))
    artifact = example.build(env={"MODEL": path.parent})
    assert "past the limit of 256 MiB" in diagnostic_of(mln("run", artifact, "--input", "a"))
