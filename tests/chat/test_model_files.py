"""A model's text settings as old and new Transformers save them, and damaged models."""

import json
import shutil

import pytest
from support.chat import ChatSession
from support.generation_reference import generate
from support.project import diagnostic_of
from tokenizers import Tokenizer, processors

HI = [{"role": "user", "content": "Hi"}]
TEMPLATE = "{{ bos_token }}{{ messages[0].content }}{{ eos_token }}\n"


@pytest.fixture
def model(tiny_model, tmp_path):
    return shutil.copytree(tiny_model, tmp_path / "model")


def edit(path, **changes):
    path.write_text(json.dumps({**json.loads(path.read_text()), **changes}))


def prompt_of(session, **request):
    assert session.send(**request, max_tokens=1).error is None
    return session.cached_tokens()


def test_a_recent_model_with_its_own_sampling_and_a_bos(chat_project, model, reference):
    sampling = {"temperature": 1.5, "top_k": 9, "top_p": 0.9, "repetition_penalty": 1.4}
    hi = reference.tokenizer.encode("Hi").ids
    stop = [2, generate(reference, [1, *hi], 20, seed=3, **sampling)[-1]]
    edit(model / "generation_config.json", do_sample=True, max_new_tokens=25, eos_token_id=stop)
    edit(model / "generation_config.json", num_beams=1, suppress_tokens=[], min_p=None, **sampling)
    (model / "chat_template.jinja").write_text(TEMPLATE)
    tokenizer = Tokenizer.from_file(str(model / "tokenizer.json"))
    tokenizer.post_processor = processors.TemplateProcessing(
        single="<|im_start|> $A", special_tokens=[("<|im_start|>", 1)]
    )
    tokenizer.add_tokens(["<beyond the weights>"])
    tokenizer.save(str(model / "tokenizer.json"))

    def expected(**settings):
        return tokenizer.decode(generate(reference, [1, *hi], 25, seed=3, **sampling | settings))

    with ChatSession(chat_project.build(model, format="f32")) as session:
        assert session.send(prompt="Hi", seed=3).text == expected(stop=stop)
        assert session.send(prompt="Hi", seed=3, ignore_eos=True).text == expected()
        greedy = session.send(prompt="Hi", temperature=0, ignore_eos=True)
        assert greedy.text == expected(temperature=0)
        assert prompt_of(session, messages=HI) == [1, *hi, 2]
        assert prompt_of(session, prompt="<|im_start|>Hi") == [1, *hi]
        assert prompt_of(session, prompt="") == [1]
        assert "the token 320" in session.send(prompt="<beyond the weights>").error


def test_an_old_base_model_serves_raw_prompts_only(chat_project, model, reference):
    hi = reference.tokenizer.encode("Hi").ids
    greedy = reference.greedy(hi, 30 - len(hi))
    (model / "generation_config.json").unlink()
    (model / "tokenizer_config.json").unlink()
    edit(model / "config.json", eos_token_id=greedy[9], max_length=30, temperature=0.7)

    with ChatSession(chat_project.build(model, format="f32")) as session:
        decode = reference.tokenizer.decode
        assert session.send(prompt="Hi").text == decode(greedy[: greedy.index(greedy[9])])
        assert session.send(prompt="Hi", ignore_eos=True).text == decode(greedy)
        assert "`max_length` is 30" in session.send(prompt="~" * 30).error
        assert session.send(prompt="~" * 30, max_tokens=5).error is None
        assert "no chat template" in session.send("Hi").error
        assert "no chat template" in session.send(messages=HI).error


@pytest.mark.full
def test_named_templates_and_tokens_saved_as_objects(chat_project, model, reference):
    edit(
        model / "tokenizer_config.json",
        bos_token={"__type": "AddedToken", "content": "<|endoftext|>"},
        chat_template=[
            {"name": "tool_use", "template": "{% include 'a' %}"},
            {"name": "default", "template": TEMPLATE},
        ],
    )
    (model / "special_tokens_map.json").write_text('{"eos_token": {"content": "<|im_start|>"}}')
    with ChatSession(chat_project.build(model, format="f32")) as session:
        assert prompt_of(session, messages=HI) == [0, *reference.tokenizer.encode("Hi").ids, 1]


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ({"num_beams": 4}, "`num_beams` in the model's `generation_config.json` changes the"),
        ({"forced_eos_token_id": 0}, "`forced_eos_token_id`"),
        ({"bad_words_ids": [[5]]}, "`bad_words_ids`"),
        ({"top_p": 90}, "`top_p` in the model's `generation_config.json` must be from 0 to 1"),
        ({"eos_token_id": "</s>"}, "must be an id or a list of ids"),
    ],
    ids=str,
)
def test_a_setting_that_cannot_be_honoured_fails_the_build(chat_project, model, setting, words):
    edit(model / "generation_config.json", **setting)
    assert words in diagnostic_of(chat_project.synps_build(model))


@pytest.mark.parametrize(
    "name",
    ["model.safetensors", "generation_config.json", "tokenizer_config.json", "tokenizer.json"],
)
def test_a_cut_file_fails_the_build(chat_project, model, name):
    contents = (model / name).read_bytes()
    (model / name).write_bytes(contents[: len(contents) // 2])
    assert name in diagnostic_of(chat_project.synps_build(model))


@pytest.mark.parametrize(
    ("name", "setting", "words"),
    [
        ("tokenizer.json", {"truncation": {"max_length": 8}}, "`truncation`"),
        ("tokenizer.json", {"model": {"merges": [], "byte_fallback": True}}, "byte-level BPE"),
        ("tokenizer_config.json", {"added_tokens_decoder": {"2": {"content": "a"}}}, "token 2"),
        (
            "tokenizer_config.json",
            {"tokenizer_class": "LlamaTokenizer", "add_eos_token": True},
            "`add_eos_token`",
        ),
    ],
)
def test_a_tokenizer_that_would_give_other_ids_fails_the_build(
    chat_project, model, name, setting, words
):
    edit(model / name, **setting)
    assert words in diagnostic_of(chat_project.synps_build(model))


def test_llamas_tokenizer_class_adds_its_own_bos(chat_project, model, reference):
    settings = {"tokenizer_class": "LlamaTokenizerFast", "add_bos_token": True}
    edit(model / "tokenizer_config.json", bos_token="<|im_start|>", **settings)
    hi = reference.tokenizer.encode("Hi").ids
    with ChatSession(chat_project.build(model, format="f32")) as session:
        assert prompt_of(session, prompt="Hi") == [1, *hi]
        assert prompt_of(session, prompt="<|im_start|>Hi") == [1, *hi]


def test_a_missing_checkpoint_fails_the_build(chat_project, model):
    (model / "model.safetensors").unlink()
    assert str(model) in diagnostic_of(chat_project.synps_build(model))
    assert "absent" in diagnostic_of(chat_project.synps_build(model / "absent"))
