"""Small WordPiece, SentencePiece BPE and Unigram files, in the forms that real models have."""

import json
import random
import unicodedata

from tokenizer import texts
from tokenizer.cases import (
    ADDED,
    BEHAVIORS,
    ROBERTA,
    added,
    byte_level,
    digits,
    sequence,
    split,
    template,
)
from tokenizer.charsmap import charsmap, pack
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

TRAINING = texts.generate("training", 150)
BYTES = [f"<0x{byte:02X}>" for byte in range(256)]


def train(model, trainer, pre_tokenizer, **options):
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = pre_tokenizer
    tokenizer.train_from_iterator(TRAINING, trainer(show_progress=False, **options))
    return json.loads(tokenizer.to_str())["model"]


def step(type, **settings):
    return {"type": type, **settings}


def replace(pattern, content, kind="String"):
    return step("Replace", pattern={kind: pattern}, content=content)


def metaspace(**settings):
    return step("Metaspace", **{"replacement": "▁", **settings})


def normalizers(*steps):
    return sequence("normalizers", *steps)


def pre_tokenizing(*steps):
    return sequence("pretokenizers", *steps)


def decoders(*steps):
    return sequence("decoders", *steps)


def family(base_model, **defaults):
    """A function that gives the file with some settings changed. `...` removes one of `model`."""

    def file(model=None, **settings):
        merged = {**base_model, **(model or {})}
        return {**defaults, **settings, "model": {k: v for k, v in merged.items() if v is not ...}}

    return file


def bert_normalizer(clean=True, chinese=True, accents=None, lowercase=True):
    flags = {"clean_text": clean, "handle_chinese_chars": chinese, "strip_accents": accents}
    return step("BertNormalizer", **flags, lowercase=lowercase)


WORDPIECE = train(
    models.WordPiece(unk_token="[UNK]"),
    trainers.WordPieceTrainer,
    pre_tokenizers.WhitespaceSplit(),
    vocab_size=900,
    special_tokens=["[UNK]", "[CLS]", "[SEP]", "do not", "' x", "n't", "##"],
)
bert = family(
    WORDPIECE,
    added_tokens=[added(token, "special") for token in ["[UNK]", "[CLS]", "[SEP]"]],
    normalizer=bert_normalizer(),
    pre_tokenizer=step("BertPreTokenizer"),
    post_processor=step("BertProcessing", cls=["[CLS]", 1], sep=["[SEP]", 2]),
    decoder=step("WordPiece", prefix="##", cleanup=True),
)


def train_bpe(split_words):
    return train(
        models.BPE(unk_token="<unk>", fuse_unk=True, byte_fallback=True),
        trainers.BpeTrainer,
        pre_tokenizers.Metaspace(split=split_words),
        vocab_size=800,
        limit_alphabet=120,
        special_tokens=["<unk>", "<s>", "</s>", *BYTES],
    )


def strip(start=1, stop=0, content=" "):
    return step("Strip", content=content, start=start, stop=stop)


BPE = train_bpe(split_words=True)
FUSING = [replace("▁", " "), step("ByteFallback"), step("Fuse")]
llama2 = family(
    BPE,
    added_tokens=[added("<unk>", "special"), added("<s>", "special"), added("</s>", "special")],
    normalizer=normalizers(step("Prepend", prepend="▁"), replace(" ", "▁")),
    post_processor=template("bos", "A"),
    decoder=decoders(*FUSING, strip()),
)
FIRST = metaspace(prepend_scheme="first", split=False)
FEWER_BYTES = {token: id for token, id in BPE["vocab"].items() if token not in BYTES[0xE3:0xE8]}


def unigram_vocabulary():
    """Scores are a few 32-bit floats, so that paths tie as they do in real files."""
    rng = random.Random("scores")
    scores = [-rng.randint(1 << 23, 1 << 24) / (1 << 20) for _ in range(12)]
    tokens = ["<unk>", *list(BPE["vocab"])[1:], "", "the", "▁"]
    return [[token, rng.choice(scores)] for token in tokens]


RULES = {
    **{
        f: unicodedata.normalize("NFKC", f) for f in ["e\u0301", "ﬁ", "ﷺ", "㍿", "²", "Å", "ｶ", "ｶﾞ"]
    },
    **{"\t": " ", "\n": " ", "\r": " ", "\xa0": " ", "\x04": "", "\u200b": "", "\u0958": "k"},
}
PRECOMPILED = step("Precompiled", precompiled_charsmap=charsmap(RULES))
t5 = family(
    {"type": "Unigram", "unk_id": 0, "vocab": unigram_vocabulary()},
    added_tokens=[added("<unk>", "special"), added("</s>", "special", "lstrip")],
    normalizer=PRECOMPILED,
    pre_tokenizer=pre_tokenizing(step("WhitespaceSplit"), metaspace(add_prefix_space=True)),
    post_processor=ROBERTA,
    decoder=metaspace(add_prefix_space=True, str_rep="▁"),
)


def showing(normalizer=None, pre_tokenizer=None, **settings):
    """The ids show every byte and every boundary."""
    words = pre_tokenizing(*filter(None, [pre_tokenizer]), metaspace(split=False))
    return llama2(normalizer=normalizer, pre_tokenizer=words, **settings)


def truncation(**settings):
    return {"max_length": 8, "strategy": "LongestFirst", "stride": 0, **settings}


PADDING = {
    **{"strategy": {"Fixed": 8}, "direction": "Right", "pad_to_multiple_of": None},
    **{"pad_id": 0, "pad_type_id": 0, "pad_token": "[UNK]"},
}
TRIM = step("Strip", strip_left=True, strip_right=True)

SUPPORTED = {
    "bert": bert(),
    "bert-untyped": bert({"type": ...}),
    "bert-saved-lengths": bert(truncation=truncation(), padding=PADDING),
    "bert-cuts-left": bert(truncation=truncation(direction="Left")),
    "bert-short-words": bert({"max_input_chars_per_word": 3}),
    "bert-any-length": bert({"max_input_chars_per_word": 2**64 - 1}, normalizer=None),
    "bert-no-prefix": bert({"continuing_subword_prefix": ""}),
    "bert-added": bert(added_tokens=[token for token in ADDED if token["content"] != "  "]),
    "bert-no-cleanup": bert(decoder=step("WordPiece", prefix="##", cleanup=False)),
    "bert-no-decoder": bert(decoder=None),
    "bert-normalizer": showing(bert_normalizer()),
    "bert-normalizer-cased": showing(bert_normalizer(lowercase=False)),
    "bert-normalizer-keeps-accents": showing(bert_normalizer(clean=False, accents=False)),
    "bert-normalizer-only-accents": showing(bert_normalizer(False, False, True, False)),
    "lowercase": showing(step("Lowercase")),
    "strip-accents": showing(step("StripAccents")),
    "strip": showing(TRIM),
    "strip-right": showing({**TRIM, "strip_left": False}),
    "replace": showing(normalizers(replace(r"\s{2,}|\d*", "<>", "Regex"), replace("e", ""))),
    "precompiled": showing(PRECOMPILED),
    **{
        name: showing(pre_tokenizer=step(name))
        for name in ["BertPreTokenizer", "Whitespace", "WhitespaceSplit", "Punctuation"]
    },
    **{f"punctuation-{b}": showing(None, step("Punctuation", behavior=b)) for b in BEHAVIORS[1:]},
    "llama2": llama2(),
    "llama2-normalized-tokens": llama2(added_tokens=[added("<s>", "special", "normalized")]),
    "llama2-merges-across-words": llama2(train_bpe(split_words=False)),
    "llama2-fewer-bytes": llama2({"vocab": FEWER_BYTES}),
    "llama2-unfused": llama2({"vocab": FEWER_BYTES, "fuse_unk": False}),
    "llama2-no-fallback": llama2({"byte_fallback": False}),
    "llama2-strips-three": llama2(decoder=decoders(*FUSING, strip(3))),
    "gemma": llama2(
        normalizer=replace(" ", "▁"),
        pre_tokenizer=split(" ", "MergedWithPrevious", kind="String"),
        decoder=decoders(*FUSING),
    ),
    "mistral": llama2(normalizer=None, pre_tokenizer=FIRST, added_tokens=ADDED),
    "first-after-split": llama2(normalizer=None, pre_tokenizer=pre_tokenizing(digits(True), FIRST)),
    **{
        f"first-after-{name}": llama2(normalizer=normalizer, pre_tokenizer=FIRST)
        for name, normalizer in [
            ("strip", TRIM),
            ("bert", bert_normalizer(chinese=False, lowercase=False)),
            ("precompiled", PRECOMPILED),
            ("replace", replace(r"\d+|\s", "#", "Regex")),
        ]
    },
    "t5": t5(),
    "t5-untyped": t5({"type": ...}),
    "t5-new-form": t5(
        normalizer=normalizers(PRECOMPILED, TRIM, replace(" {2,}", "▁", "Regex")),
        pre_tokenizer=metaspace(prepend_scheme="always", split=True),
    ),
    "t5-never": t5(
        pre_tokenizer=metaspace(prepend_scheme="never", replacement="_"),
        decoder=metaspace(prepend_scheme="never", add_prefix_space=False),
    ),
    "t5-one-word": t5(pre_tokenizer=FIRST, added_tokens=[]),
    "t5-byte-fallback": t5({"byte_fallback": True}, added_tokens=[], decoder=decoders(*FUSING)),
}


def precompiled(data):
    return t5(normalizer=step("Precompiled", precompiled_charsmap=data))


# One rule, for `7`, whose replacement is at 1.
SEVEN = [256 << 10, *[0] * 255, 1 << 31 | 1, *[0] * 54, 55 << 10 | 256 | 55]

# A file, and what its diagnostic must say.
REFUSED = {
    "direction": (bert(truncation=truncation(direction="Up")), "`truncation.direction` is `Up`"),
    "word-length": (bert({"max_input_chars_per_word": -1}), "word` must be a whole number"),
    "wordpiece-unknown": (bert({"vocab": {}, "unk_token": "?"}), "`model.unk_token` is `?`"),
    "wordpiece-list": (bert({"vocab": [["a", 0]]}), "`model.vocab` must be an object"),
    "vanishing-token": (bert(added_tokens=[added("\x04", "normalized")]), "[0].content` is empty"),
    "unigram-object": (t5({"vocab": {"a": 0}}), "`model.vocab` must be an array"),
    "unigram-empty": (t5({"vocab": []}), "`model.vocab` must list tokens"),
    **{
        f"unigram-entry-{index}": (t5({"vocab": [["a", 0], entry]}), "`model.vocab[1]` must be a")
        for index, entry in enumerate(["b", [], ["b"], ["b", "c"], [0, "b"], ["b", 0, 0], [[]], {}])
    },
    "unigram-unknown": (t5({"unk_id": 99999}), "`model.unk_id` is not in `model.vocab`"),
    "unigram-no-unknown": (t5({"unk_id": None, "vocab": [["a", 0]]}), "`model.unk_id` is missing"),
    "charsmap-text": (precompiled("a b"), "precompiled_charsmap` must be Base64"),
    "charsmap-empty": (precompiled(""), "does not hold a whole trie"),
    "charsmap-cut": (precompiled(charsmap(RULES)[:400]), "does not hold a whole trie"),
    "charsmap-bytes": (precompiled(pack(SEVEN, b"\xff\0")), "a replacement is not UTF-8"),
    "charsmap-outside": (precompiled(pack(SEVEN, b"\0")), "a rule has no replacement"),
    "charsmap-inside": (precompiled(pack(SEVEN, "é\0".encode())), "a rule has no replacement"),
    "scheme": (t5(pre_tokenizer=metaspace(prepend_scheme="last")), "prepend_scheme` is `last`"),
    "two-schemes": (t5(decoder={**FIRST, "add_prefix_space": False}), "must be `never`"),
    "long-symbol": (t5(pre_tokenizer=metaspace(replacement="ab")), "must be one character"),
    "late-first": (
        t5(pre_tokenizer=pre_tokenizing(FIRST, FIRST)),
        "[1].prepend_scheme` is `first`",
    ),
    "late-replace": (llama2(decoder=decoders(*FUSING[::-1])), "[1].type` is `ByteFallback`"),
    "early-strip": (llama2(decoder=strip()), "`decoder.type` is `Strip`"),
    "strip-end": (llama2(decoder=decoders(*FUSING, strip(stop=1))), "[3].stop` is 1"),
    "strip-symbol": (llama2(decoder=decoders(*FUSING, strip(content="▁"))), "content` is `▁`"),
}

FILES = {
    **SUPPORTED,
    **{f"refused-{name}": contents for name, (contents, _) in REFUSED.items()},
    "t5-old-never": t5(
        pre_tokenizer=metaspace(add_prefix_space=False, replacement="_"),
        decoder=metaspace(add_prefix_space=False),
    ),
    "growing-at-once": showing(replace("a", "a" * 40_000)),
    "growing-in-steps": showing(normalizers(*[replace("a", "aa")] * 40)),
    "growing-words": llama2(pre_tokenizer=pre_tokenizing(*[byte_level(use_regex=False)] * 40)),
    "growing-tokens": llama2(decoder=decoders(*[replace(".", "aa", "Regex")] * 40)),
    "growing-60-times": showing(replace("a", "a" * 60)),
}
