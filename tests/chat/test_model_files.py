"""A model's text settings as old and new Transformers save them, and damaged models."""

import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from support.chat import ChatSession
from support.generation_reference import generate
from support.project import diagnostic_of
from support.tiny_llama import CHATML, FAMILIES, write_tiny_llama
from tokenizers import Tokenizer, processors

HI = [{"role": "user", "content": "Hi"}]
TEMPLATE = "{{ bos_token }}{{ messages[0].content }}{{ eos_token }}\n"


@pytest.fixture
def model(tiny_model, tmp_path):
    return shutil.copytree(tiny_model, tmp_path / "model")


def edit(path, **changes):
    path.write_text(json.dumps({**json.loads(path.read_text()), **changes}))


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
    # Training leaves these in the file, and Transformers turns them off.
    tokenizer.enable_truncation(1)
    tokenizer.enable_padding(length=9)
    tokenizer.save(str(model / "tokenizer.json"))

    def expected(**settings):
        return tokenizer.decode(generate(reference, [1, *hi], 25, seed=3, **sampling | settings))

    with ChatSession(chat_project.build(model, format="f32")) as session:
        assert session.send(prompt="Hi", seed=3).text == expected(stop=stop)
        assert session.send(prompt="Hi", seed=3, ignore_eos=True).text == expected()
        greedy = session.send(prompt="Hi", temperature=0, ignore_eos=True)
        assert greedy.text == expected(temperature=0)
        assert session.prompt_of(messages=HI) == [1, *hi, 2]
        assert session.prompt_of(prompt="<|im_start|>Hi") == [1, *hi]
        assert session.prompt_of(prompt="") == [1]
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
        assert session.prompt_of(messages=HI) == [0, *reference.tokenizer.encode("Hi").ids, 1]


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ({"num_beams": 4}, "`num_beams` in the model's `generation_config.json` is not"),
        ({"forced_eos_token_id": 0}, "`forced_eos_token_id`"),
        ({"bad_words_ids": [[5]]}, "`bad_words_ids`"),
        ({"top_p": 90}, "`top_p` in the model's `generation_config.json` is 90, but must be"),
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
        ("tokenizer.json", {"model": {"type": "WordPiece", "vocab": {}}}, '"WordPiece"'),
        ("tokenizer.json", {"decoder": {"type": "CTC"}}, "`decoder.type` in the model's"),
        ("tokenizer_config.json", {"split_special_tokens": True}, "`split_special_tokens`"),
        ("tokenizer_config.json", {"added_tokens_decoder": {"2": {"content": "a"}}}, "decoder.2`"),
        ("tokenizer_config.json", {"add_prefix_space": True}, "false, as in `tokenizer.json`"),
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


def test_a_prefix_space_that_llamas_class_would_drop_fails_the_build(chat_project, tmp_path):
    model = write_tiny_llama(tmp_path, **FAMILIES["llama2"])
    edit(model / "tokenizer_config.json", tokenizer_class="LlamaTokenizer", add_prefix_space=False)
    assert "true, as in `tokenizer.json`" in diagnostic_of(chat_project.synps_build(model))


def test_marks_of_turns_stay_text_though_the_tokenizer_does_not_call_them_special(
    chat_project, tmp_path
):
    model = write_tiny_llama(tmp_path, vocab_size=512)
    tokenizer = Tokenizer.from_file(str(model / "tokenizer.json"))
    # The template writes the first two, and the settings name the next two.
    marks, others = ["<User>", "<Bot>", "<stop>", "<tool>"], ["<think>", "\n\n"]
    tokenizer.add_tokens(marks + others)
    tokenizer.save(str(model / "tokenizer.json"))
    user, bot, stop, _, think, gap = map(tokenizer.token_to_id, marks + others)
    edit(model / "generation_config.json", eos_token_id=stop)
    edit(model / "tokenizer_config.json", additional_special_tokens=["<tool>"])
    (model / "chat_template.jinja").write_text(
        "{% for m in messages %}{{ '<User>' if m.role == 'user' else '<Bot>' }}{{ m.content }}"
        "{{ '\\n\\n' }}{% endfor %}<Bot><think>"
    )
    typed = "".join(marks + others) + "a"
    with ChatSession(chat_project.build(model, format="f32")) as session:
        prompt = session.prompt_of(turn=typed)
    assert [token for token in prompt if token >= user] == [user, think, gap, gap, bot, think]
    assert tokenizer.decode(prompt) == f"<User>{typed}\n\n<Bot><think>"


def test_llamas_tokenizer_class_adds_its_own_bos(chat_project, model, reference):
    settings = {"tokenizer_class": "LlamaTokenizerFast", "add_bos_token": True}
    edit(model / "tokenizer_config.json", bos_token="<|im_start|>", **settings)
    hi = reference.tokenizer.encode("Hi").ids
    with ChatSession(chat_project.build(model, format="f32")) as session:
        assert session.prompt_of(prompt="Hi") == [1, *hi]
        assert session.prompt_of(prompt="<|im_start|>Hi") == [1, *hi]


def test_a_missing_checkpoint_fails_the_build(chat_project, model):
    (model / "model.safetensors").unlink()
    assert str(model) in diagnostic_of(chat_project.synps_build(model))
    assert "absent" in diagnostic_of(chat_project.synps_build(model / "absent"))


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_git_lfs_pointer_fails_the_build(chat_project, model, name):
    (model / name).write_text("version https://git-lfs.github.com/spec/v1\nsize 99\n")
    error = diagnostic_of(chat_project.synps_build(model))
    assert name in error
    assert "git lfs pull" in error


def test_a_missing_tokenizer_fails_the_build(chat_project, model):
    (model / "tokenizer.json").unlink()
    assert "no `tokenizer.json`" in diagnostic_of(chat_project.synps_build(model))


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ({"model_type": "qwen3_moe"}, '`model_type` in the model\'s `config.json` is "qwen3_moe"'),
        ({"hidden_act": "gelu"}, '"gelu"'),
        ({"rope_parameters": {"rope_type": "default"}, "rope_scaling": {"type": "su"}}, '"su"'),
        ({"rope_parameters": {"full_attention": {"rope_theta": 5}}}, "one object for all layers"),
        ({"rope_parameters": {"partial_rotary_factor": 0.5}}, "`partial_rotary_factor`"),
        ({"model_type": "qwen2", "use_sliding_window": True, "max_window_layers": 1}, "`use_slid"),
        ({"model_type": "qwen3", "layer_types": ["sliding_attention"] * 2}, '"sliding_attention"'),
    ],
    ids=str,
)
def test_an_architecture_that_is_not_supported_is_named(chat_project, model, setting, words):
    edit(model / "config.json", **setting)
    assert words in diagnostic_of(chat_project.synps_build(model))


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("\n{% include 'a' %}", "the tag `include`"),
        ("\n{% if messages[2] %}{{ messages[2].content | wordwrap }}{% endif %}", "`wordwrap`"),
        ("\n{{ nothing.role }}", "E4230"),
        ("\n" + "{% for i in range(9999) %}" * 3 + "{% endfor %}" * 3, "steps"),
    ],
)
def test_a_template_that_cannot_run_fails_the_build(chat_project, model, template, words):
    (model / "chat_template.jinja").write_text(template)
    error = diagnostic_of(chat_project.synps_build(model))
    assert words in error
    assert "chat template, line 2" in error
    assert "`chat_template` under `[packages.llama]`" in error


def test_shards_in_a_hub_cache_with_tied_weights_under_the_heads_name(chat_project, model, session):
    weights = load_file(model / "model.safetensors")
    (model / "model.safetensors").unlink()
    head = {"lm_head.weight": weights.pop("model.embed_tokens.weight")}
    # Old versions saved the frequencies too.
    weights["model.layers.0.self_attn.rotary_emb.inv_freq"] = np.zeros(8, np.float32)
    for number, shard in enumerate([weights, head], 1):
        save_file(shard, model / f"model-0000{number}-of-00002.safetensors")
    # A template may refuse some conversations.
    picky = "{% if messages[0].role == 'system' %}{{ raise_exception('no system') }}{% endif %}"
    (model / "chat_template.jinja").write_text(picky + CHATML)
    for number, file in enumerate(sorted(model.iterdir())):
        file.symlink_to(file.rename(model.parent / f"blob{number}"))
    with ChatSession(chat_project.build(model, format="f32")) as linked:
        assert (
            linked.send(turn="Hi", max_tokens=20).text
            == session.send(turn="Hi", max_tokens=20).text
        )
        assert "no system" in linked.send(messages=[{"role": "system", "content": ""}]).error
