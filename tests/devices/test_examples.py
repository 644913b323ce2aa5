"""The examples on Vulkan, by a change of `backend.device` alone."""

import json
from collections import Counter

import numpy as np
import pytest
from huggingface_hub import snapshot_download
from support.chat import ChatSession, assert_same_logits, graph_logits
from support.examples import session_of
from support.images import photo, saved
from support.llama_reference import LlamaReference, mean_kl_divergence
from support.project import Project, mln, output_of
from support.tiny_bert import TinyBert
from support.tiny_llama import write_tiny_llama
from support.tiny_resnet import TinyResNet

MODELS = ["tiny", pytest.param("real", marks=pytest.mark.full)]
TEXTS = ["the quick brown fox", "", "Café, 日本? " * 9]


def on_both(workshop, example, model, call):
    """What `call` makes of a Session on the CPU, and of one on Vulkan."""
    manifest = (workshop.switch_to(example).folder / "synps.toml").read_text()
    manifest = manifest.replace('backend.device = "local"\n', "")
    policy = '[policies."*"]\nbackend.flags.iree-hal-target-device = "local,vulkan"\n'
    workshop.write("synps.toml", manifest + policy)
    artifact = workshop.artifact(model=model)
    results = []
    for backend, uri in [("local", "local-task://"), ("vulkan", "vulkan://")]:
        with session_of(artifact, backend) as session:
            results.append(call(session))
            assert session.devices() == [uri]
    return results


@pytest.mark.parametrize("size", MODELS)
def test_embed_matches_the_cpu(workshop, tmp_path, size):
    def embed(session):
        return json.loads(session.invoke(json.dumps({"texts": TEXTS})))

    model = TinyBert().write(tmp_path / "model") if size == "tiny" else ""
    cpu, vulkan = on_both(workshop, "embed", model, embed)
    np.testing.assert_allclose(vulkan, cpu, atol=1e-5)


@pytest.mark.parametrize("size", MODELS)
def test_classify_matches_the_cpu(workshop, tmp_path, size):
    def classify(session):
        lines = session.invoke(saved(photo(300, 260), "PNG")).decode().splitlines()
        return {label: float(score) for label, score in (line.split("\t") for line in lines)}

    model = TinyResNet(tmp_path / "model").folder if size == "tiny" else ""
    cpu, vulkan = on_both(workshop, "classify", model, classify)
    assert list(vulkan) == list(cpu) and vulkan == pytest.approx(cpu, abs=2e-4)


@pytest.mark.full
def test_the_cases_of_the_onnx_example_pass(tmp_path):
    project = Project.from_example("onnx", tmp_path)
    project.replace("synps.toml", 'device = "local"', 'device = "vulkan"')
    output_of(project.synps("test"))


@pytest.fixture(scope="module")
def tiny_llama(tmp_path_factory):
    return write_tiny_llama(tmp_path_factory.mktemp("llama"), odd_sizes=True)


def decoding(tokens):
    """A prompt, and then one token at a time."""
    return [(0, tokens[:8]), *((i, [tokens[i]]) for i in range(8, len(tokens)))]


@pytest.mark.parametrize("size", MODELS)
def test_chat_at_q8_is_as_close_to_f32_as_on_the_cpu(chat_project, tiny_llama, size):
    if size == "tiny":
        model = tiny_llama
        tokens = np.random.default_rng(1).integers(0, 300, 40).tolist()
    else:
        files = ["*config.json", "tokenizer.json", "*.safetensors"]
        model = snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=files)
        text = (
            "Once upon a time, a fox lived in a forest by the sea. Each morning, it walked to the"
        )
        tokens = LlamaReference(model).tokenizer.encode(text).ids
    exact = LlamaReference(model).logits(tokens)[7:]
    artifacts = [chat_project.build(model, device=device) for device in ("local", "vulkan")]
    cpu, vulkan = (mean_kl_divergence(exact, graph_logits(a, decoding(tokens))) for a in artifacts)
    print(f"{size}: the KL divergence is {cpu:.6f} on the CPU, and {vulkan:.6f} on Vulkan")
    assert vulkan <= 1.1 * cpu
    if size == "real":
        with ChatSession(artifacts[1]) as session:
            assert "Tokyo" in session.send("What is the capital of Japan?", max_tokens=10).text


def test_chat_leaves_its_cache_on_the_device(chat_project, tiny_llama, tmp_path):
    artifact, trace = chat_project.build(tiny_llama, device="vulkan"), tmp_path / "trace.json"
    request = json.dumps({"prompt": "a", "max_tokens": 6, "ignore_eos": True})
    output_of(mln("run", artifact, "--input", request, "--trace", trace))
    spans = Counter(event["name"] for event in json.loads(trace.read_text())["traceEvents"])
    calls = spans["llama.forward"]
    # The tokens and the wanted rows go there, and the logits come back.
    assert calls > 1 and (spans["to vulkan://"], spans["from vulkan://"]) == (2 * calls, calls)


@pytest.mark.full
@pytest.mark.parametrize("pattern", ["llama.layers", "llama.layers.1"])
def test_chat_spread_over_the_cpu_and_vulkan(chat_project, tmp_path, pattern):
    model = write_tiny_llama(tmp_path)
    settings = f'[policies."{pattern}"]\nbackend.device = "vulkan"'
    tokens = list(range(40, 60))
    actual = graph_logits(
        chat_project.build(model, format="f32", settings=settings), decoding(tokens)
    )
    assert_same_logits(actual, LlamaReference(model).logits(tokens)[7:])
