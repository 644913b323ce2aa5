"""The real model at f32, from text to text, against the NumPy reference."""

import pytest
from huggingface_hub import snapshot_download
from support.chat import ChatSession
from support.llama_reference import LlamaReference

pytestmark = pytest.mark.full

TOKENS = 64

PROMPTS = {
    "story": "Once upon a time",
    "chat": "<|im_start|>user\nWhy is the sky blue?<|im_end|>\n<|im_start|>assistant\n",
    "code": 'def fibonacci(n):\n    """Returns the nth Fibonacci number."""\n',
    "unicode": "Le café coûte 3,50 € à Paris. 东京的咖啡",
    "long": "".join(f"{number} squared is {number**2}.\n" for number in range(1, 31)),
}


@pytest.fixture(scope="module")
def model():
    files = ["*config.json", "tokenizer.json", "*.safetensors"]
    return snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=files)


@pytest.fixture(scope="module")
def reference(model):
    return LlamaReference(model)


@pytest.fixture(scope="module")
def session(chat_project, model):
    with ChatSession(chat_project.build(model, format="f32")) as session:
        yield session


@pytest.mark.parametrize("name", PROMPTS)
def test_greedy_tokens_are_the_references(session, reference, name):
    prompt = reference.tokenizer.encode(PROMPTS[name]).ids
    # One more, because the last token does not enter the cache, where the ids can be read.
    expected = reference.greedy(prompt, TOKENS + 1)
    answer = session.send(
        prompt=PROMPTS[name], max_tokens=TOKENS + 1, temperature=0, ignore_eos=True
    )
    assert session.cached_tokens() == prompt + expected[:TOKENS]
    assert answer.text == reference.tokenizer.decode(expected)
