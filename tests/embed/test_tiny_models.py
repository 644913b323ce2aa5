"""examples/embed on tiny random models, against NumPy."""

import json
import random
import struct
import subprocess

import numpy as np
import pytest
from support.examples import refusal_of, session_of
from support.project import diagnostic_of, mln, output_of, run
from support.tiny_bert import POOLING_FLAGS, WORDS, TinyBert

USUAL = TinyBert()
MODELS = {
    "bert": USUAL,
    "roberta": TinyBert(
        "roberta",
        "gelu_new",
        tuple(POOLING_FLAGS),
        normalize=False,
        max_tokens=68,
        prompts={"search": "find: ", "query": "unused"},
        default_prompt="search",
        old_keys=True,
    ),
    "distilbert": TinyBert("distilbert", "relu", pooling=(), normalize=False, uncased=False),
    "lower-cased": TinyBert("bert", "silu", ("cls",), uncased=False, lower_case=True),
}

_words = random.Random(0)
# Of every length up to past the limit, and together several batches.
TEXTS = [" ".join(_words.choices(WORDS, k=count)) for count in _words.sample(range(50), 50)] + [
    "Café, CAFE: 日本 naïve?",
    "\u3000 the fox\xa0\r\n",
    "a [SEP] b <pad> c [PAD]</s>",
    "x" * 500,
    '"quoted" \\ \0 🙂',
]


def embeddings(session, texts):
    return np.array(json.loads(session.invoke(json.dumps({"texts": texts}))))


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=5e-5)


def artifact_of(workshop, folder, *edits):
    return workshop.switch_to("embed", *edits).artifact(model=folder)


def update(path, changes):
    """Merges keys into a JSON object, or replaces the file by text, by a list or by nothing."""
    if changes is None:
        path.unlink()
        return
    if isinstance(changes, dict) and path.exists():
        changes = json.loads(path.read_text()) | changes
    path.parent.mkdir(exist_ok=True)
    path.write_text(changes if isinstance(changes, str) else json.dumps(changes))


@pytest.fixture(scope="module")
def artifact(workshop, tmp_path_factory):
    return artifact_of(workshop, USUAL.write(tmp_path_factory.mktemp("bert")))


@pytest.fixture(scope="module")
def session(artifact):
    with session_of(artifact) as opened:
        yield opened


def test_each_text_gets_numpys_embedding_alone_and_in_a_batch(session):
    expected = [USUAL.embed(text) for text in TEXTS]
    assert_close(embeddings(session, TEXTS), expected)
    assert_close([json.loads(session.invoke(text)) for text in TEXTS], expected)
    assert session.invoke('{"texts": []}') == b"[]\n"


def test_json_holds_the_typed_entrypoints_floats_exactly(session, artifact):
    floats = output_of(mln("run", artifact, "--entry", "embed.vector", "--input", "the fox"))
    printed = output_of(mln("run", artifact, stdin=b"\xef\xbb\xbfthe fox\r\n"))
    assert np.array(json.loads(printed), np.float32).tobytes() == floats

    def serialized(fields):
        return struct.pack("<I", len(fields)) + b"".join(
            struct.pack("<I", len(field)) + field for field in fields
        )

    texts = ["a cat", "", '{"texts": []}']
    rows = [row.tobytes() for row in embeddings(session, texts).astype(np.float32)]
    request = serialized([text.encode() for text in texts])
    assert session.invoke(request, "embed.vectors") == serialized(rows)
    assert refusal_of(session, request[:-1], "embed.vectors").startswith("E3810")
    assert refusal_of(session, serialized([b"a", b"b\xff"]), "embed.vectors") == (
        "E1041: text 1 is not UTF-8 text, at byte 1"
    )


@pytest.mark.parametrize("text", ["{fox}", "{ the: dog", '["a"]', '{"a": 1} b', "{text} a: b"])
def test_text_that_only_looks_like_a_request_is_text(session, text):
    assert_close(json.loads(session.invoke(text)), USUAL.embed(text))


def test_text_that_is_json_goes_in_a_request(session):
    text = '{"fox": 1}'
    assert_close(json.loads(session.invoke(json.dumps({"text": text}))), USUAL.embed(text))


BAD_INPUTS = {
    "key": ('{"input": ["a"]}', "E1043: the request has the unknown key `input`"),
    "twice": ('{"text": "a", "text": "b"}', "E1043: the request has `text` twice"),
    "no-list": ('{"texts": "a"}', "E1043: the request needs a list of strings for `texts`"),
    "null": ('{"texts": ["a", null]}', "E1043: the request needs a list of strings for `texts`"),
    "no-string": ('{"text": ["a"]}', "E1043: the request needs a string for `text`"),
    "deep": (
        '{"texts": ' + "[" * 10**5 + "]" * 10**5 + "}",
        "E1042: the request is not valid JSON: it is nested",
    ),
    "neither": ("{}", "E4400: a request needs either"),
    "both": ('{"text": "a", "texts": []}', "E4400: a request needs either"),
    "comma": ('{"texts": ["a",]}', "E1042: the request is not valid JSON: parse error at line 1"),
    "quotes": ("{'texts': ['a']}", "E1042"),
    "surrogate": ('{"text": "\\ud800"}', "E1042"),
    "latin-1": ("café".encode("latin-1"), "E1041: the input is not UTF-8 text, at byte 3"),
    "overlong": (b"a\xe0\x80\x80", "E1041: the input is not UTF-8 text, at byte 1"),
    "utf-16": ("a".encode("utf-16"), "E1041: the input is not UTF-8 text, at byte 0"),
    "many": (json.dumps({"texts": [""] * 8193}), "E4400: the request has 8193 texts, but the"),
    "large": (bytes(2**24 + 1), "E1040: the input has 16777217 bytes, but the limit is 16777216"),
}


@pytest.mark.parametrize(("data", "start"), BAD_INPUTS.values(), ids=BAD_INPUTS)
def test_bad_input_is_refused_and_the_session_goes_on(session, data, start):
    assert refusal_of(session, data).startswith(start)
    assert_close(json.loads(session.invoke("a dog")), USUAL.embed("a dog"))


def module(name, path):
    return {"type": f"sentence_transformers.{name}", "path": path}


def test_files_of_sentence_transformers_6_give_the_same_model(workshop, session, tmp_path):
    folder = USUAL.write(tmp_path)
    modules = [
        module("base.modules.transformer.Transformer", ""),
        module("sentence_transformer.modules.pooling.Pooling", "1_Mean"),
        module("base.modules.normalize.Normalize", "2_Normalize"),
    ]
    text = {"method": "forward", "method_output_name": "last_hidden_state"}
    transformer = {"transformer_task": "feature-extraction", "modality_config": {"text": text}}
    for name, changes in {
        "modules.json": modules,
        "sentence_bert_config.json": "\ufeff" + json.dumps(transformer),
        "tokenizer_config.json": {"model_max_length": USUAL.max_tokens},
        "1_Pooling/config.json": None,
        "1_Mean/config.json": {"embedding_dimension": 30, "pooling_mode": "mean"},
        "2_Normalize/config.json": {"module_input_name": "sentence_embedding"},
    }.items():
        update(folder / name, changes)
    with session_of(artifact_of(workshop, folder)) as newer:
        assert (embeddings(newer, TEXTS) == embeddings(session, TEXTS)).all()


CHAIN = [module("models.Transformer", ""), module("models.Pooling", "1_Pooling")]
BAD_FILES = [
    ("config.json", None, "E1030]: the model has no `config.json`"),
    ("config.json", '{"model_type": ', "E1031]: the model's `config.json` is damaged: parse error"),
    ("config.json", "[" * 200 + "]" * 200, "nested more than 128 deep"),
    ("config.json", json.dumps({"model_type": '\\"' + "[" * 200}), "`model_type` in the model's"),
    ("config.json", "[]", "is damaged: it is no JSON object"),
    ("config.json", {"model_type": "mpnet"}, 'is "mpnet", but must be "bert", "distilbert",'),
    ("config.json", {"hidden_act": "mish"}, '`hidden_act` in the model\'s `config.json` is "mish"'),
    ("config.json", {"position_embedding_type": "relative_key"}, 'is "relative_key"'),
    ("config.json", {"is_decoder": True}, "`is_decoder`"),
    ("config.json", {"auto_map": {"AutoModel": "own.Model"}}, "its own Python code"),
    ("config.json", {"num_attention_heads": 4}, "is 4, but must be a divisor of the width, 30"),
    ("config.json", {"num_hidden_layers": 10**9}, "a whole number from 1 to 1024"),
    ("modules.json", [*CHAIN, module("models.Dense", "2_Dense")], "models.Dense"),
    ("modules.json", CHAIN[:1], "`[1]` in the model's `modules.json` is absent"),
    ("modules.json", [7], "`[0].type` in the model's `modules.json` is absent"),
    ("1_Pooling/config.json", None, "the model has no `1_Pooling/config.json`"),
    ("1_Pooling/config.json", {"pooling_mode": ["cls", "median"]}, 'is "median"'),
    ("sentence_bert_config.json", {"query_length": 8}, "E1033]: `query_length` in the model's"),
    ("config_sentence_transformers.json", {"model_type": "SparseEncoder"}, 'is "SparseEncoder"'),
    ("config_sentence_transformers.json", {"default_prompt_name": "x"}, "one of `prompts`"),
    ("tokenizer_config.json", {"truncation_side": "left"}, 'is "left", but must be "right"'),
    ("tokenizer.json", "version https://git-lfs.github.com/spec/v1\n", "run `git lfs pull`"),
    ("tokenizer.json", {"model": {"type": "WordLevel", "vocab": {}}}, 'is "WordLevel", but must'),
    ("tokenizer.json", {"model": {"vocab": {}, "merges": [], "dropout": 0.1}}, "`model.dropout`"),
    (
        "tokenizer.json",
        {"normalizer": {"type": "Sequence", "normalizers": [{"type": "NFC"}, {"type": "Nmt"}]}},
        '`normalizer.type` in the model\'s `tokenizer.json` is "Nmt", but must be BertNormalizer,',
    ),
    ("config.json", {"tokenizer_class": "PhobertTokenizer"}, 'json` is "PhobertTokenizer"'),
    ("tokenizer_config.json", {"added_tokens_decoder": {"9": {"content": "<q>"}}}, "decoder.9`"),
    ("added_tokens.json", {"<q>": 99}, "`<q>` in the model's `added_tokens.json`"),
    ("tokenizer.json", None, "the model has no `tokenizer.json`"),
]


@pytest.mark.parametrize(("name", "changes", "words"), BAD_FILES, ids=lambda x: str(x)[:30])
def test_what_is_not_supported_fails_the_build_by_name(workshop, tmp_path, name, changes, words):
    update(USUAL.write(tmp_path) / name, changes)
    report = diagnostic_of(workshop.switch_to("embed").synps("build", model=tmp_path))
    assert words in report
    assert "models.bert.source" in report


@pytest.mark.full
@pytest.mark.parametrize("name", list(MODELS)[1:])
def test_the_family_and_its_settings(workshop, tmp_path, name):
    model = MODELS[name]
    # The reference lower-cases as version 5.3 does, which also turns `[SEP]` into plain text.
    texts = [text for text in TEXTS if not (model.lower_case and "[SEP]" in text)]
    with session_of(artifact_of(workshop, model.write(tmp_path))) as other:
        assert_close(embeddings(other, texts), [model.embed(text) for text in texts])


@pytest.mark.full
def test_truncate_dim_cuts_after_normalizing_under_another_graph_name(workshop, tmp_path):
    update(USUAL.write(tmp_path) / "config_sentence_transformers.json", {"truncate_dim": 7})
    edits = [
        ("[models.bert]", '[packages.bert]\ngraph = "reader"\n[models.reader]'),
        ('policies."bert"', 'policies."reader"'),
    ]
    with session_of(artifact_of(workshop, tmp_path, *edits)) as other:
        assert_close(embeddings(other, TEXTS), [USUAL.embed(text)[:7] for text in TEXTS])


ORACLE = """
import json, sys
from sentence_transformers import SentenceTransformer
folders, texts = json.load(sys.stdin)
json.dump([SentenceTransformer(folder).encode(texts).tolist() for folder in folders], sys.stdout)
"""


@pytest.mark.full
def test_the_numpy_reference_agrees_with_sentence_transformers(oracle_python, tmp_path):
    folders = [str(model.write(tmp_path / name)) for name, model in MODELS.items()]
    result = subprocess.run(
        [oracle_python, "-c", ORACLE],
        input=json.dumps([folders, TEXTS]),
        capture_output=True,
        text=True,
    )
    for model, expected in zip(MODELS.values(), json.loads(output_of(result)), strict=True):
        assert_close([model.embed(text) for text in TEXTS], expected)


@pytest.mark.full
def test_tokenizer_settings_in_other_files_count_as_in_transformers(
    workshop, oracle_python, tmp_path
):
    USUAL.write(tmp_path)
    # This class leaves the normalizer alone, whatever `do_lower_case` says.
    update(tmp_path / "config.json", {"tokenizer_class": "PreTrainedTokenizerFast"})
    mask = {"content": "[MASK]", "special": True, "single_word": True, "normalized": False}
    settings = {"added_tokens_decoder": {"4": mask}, "additional_special_tokens": ["fox"]}
    settings |= {"do_lower_case": False, "pad_token": "[PAD]"}
    update(tmp_path / "tokenizer_config.json", settings)
    texts = ["The Dog", "a[MASK]b [MASK]", "foxes"]
    request = json.dumps([[str(tmp_path)], texts]).encode()
    [expected] = json.loads(output_of(run(oracle_python, "-c", ORACLE, stdin=request)))
    with session_of(artifact_of(workshop, tmp_path)) as other:
        assert_close(embeddings(other, texts), expected)


@pytest.mark.full
def test_f16_activations_stay_close_with_every_pooling(workshop, tmp_path):
    model = MODELS["roberta"]
    edit = ('dtype = "f32"', 'dtype = "f16"')
    with session_of(artifact_of(workshop, model.write(tmp_path), edit)) as other:
        expected = [model.embed(text) for text in TEXTS]
        np.testing.assert_allclose(embeddings(other, TEXTS), expected, rtol=0.01, atol=0.03)
