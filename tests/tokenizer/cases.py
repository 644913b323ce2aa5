"""Small `tokenizer.json` files, one for each setting. All are assets of one artifact."""

import json

from tokenizer import texts
from tokenizers import Tokenizer, models, pre_tokenizers, trainers


def train():
    tokenizer = Tokenizer(models.BPE())
    # Without the pattern, merges cross word boundaries, so a wrong boundary changes the ids.
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=700, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator(texts.generate("training", 300), trainer)
    return json.loads(tokenizer.to_str())["model"]


MODEL = train()
VOCAB = MODEL["vocab"]


def byte_level(add_prefix_space=False, use_regex=True):
    flags = {"add_prefix_space": add_prefix_space, "trim_offsets": True, "use_regex": use_regex}
    return {"type": "ByteLevel", **flags}


def file(model=None, **settings):
    return {
        "version": "1.0",
        "pre_tokenizer": byte_level(),
        "decoder": byte_level(),
        **settings,
        "model": {**MODEL, **(model or {})},
    }


def sequence(key, *steps):
    return {"type": "Sequence", key: steps}


def split(pattern, behavior="Isolated", invert=False, kind="Regex"):
    return {"type": "Split", "pattern": {kind: pattern}, "behavior": behavior, "invert": invert}


def digits(individual):
    return {"type": "Digits", "individual_digits": individual}


def splitting(*steps, **settings):
    """A space goes before each word, so that the ids show every boundary."""
    last = byte_level(add_prefix_space=True, use_regex=False)
    return file(pre_tokenizer=sequence("pretokenizers", *steps, last), **settings)


def added(content, *flags):
    names = ["single_word", "lstrip", "rstrip", "normalized", "special"]
    return {"id": 0, "content": content, **{name: name in flags for name in names}}


def template(*pieces):
    single = [{"Sequence" if p == "A" else "SpecialToken": {"id": p, "type_id": 0}} for p in pieces]
    tokens = {
        "bos": {"id": "bos", "ids": [900], "tokens": ["<s>"]},
        "two": {"id": "two", "ids": [5, 901], "tokens": ["x", "y"]},
    }
    return {"type": "TemplateProcessing", "single": single, "pair": [], "special_tokens": tokens}


def without_bytes(**model):
    """Lacks the symbols of the digit 7 and of two bytes of `日`."""
    vocab = {token: id for token, id in VOCAB.items() if not set(token) & set("7æĹ")}
    merges = [pair for pair in MODEL["merges"] if "".join(pair) in vocab]
    return file({"vocab": {**vocab, "<unk>": 2_000_000_000}, "merges": merges, **model})


def oldest_form():
    merges = ["#version: 0.2", *(" ".join(pair) for pair in MODEL["merges"])]
    model = {"continuing_subword_prefix": "", "dropout": 0.0, "vocab": VOCAB, "merges": merges}
    pre_tokenizer = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    return {"pre_tokenizer": pre_tokenizer, "model": model}


CONTRACTIONS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
UPPER, LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
PATTERNS = {
    "llama3": CONTRACTIONS + r"|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+",
    "qwen": CONTRACTIONS + r"|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+",
    "cased": rf"[^\r\n\p{{L}}\p{{N}}]?{UPPER}*{LOWER}+{CONTRACTIONS}?|{UPPER}+{LOWER}*",
    "possessive": r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|(?>\d+)\.|\s+?",
    "nested-class": r" ?[^(\s|[.,!?…。，、।۔،])]+",
    "ranges": r"[一-龥\u3040-\x{309f}]+|[!-/:-@\[-`\\\]-]|[]a]|\x04|\v|[\p{P}\p{S}]+",
    "anchors": r"\s+$|^.|\A..|.\z|.\Z|(?<=\d)\D|(?<!e)\P{L}{2}|\p{^N}(?=7)",
    "intervals": r"\d{,2}\.|\s{2,}?|[\S]{3}",
    "empty-matches": r"\d*",
    "repeated-group": r"(a|b|ab)+",
}
BEHAVIORS = ["Isolated", "Removed", "MergedWithPrevious", "MergedWithNext", "Contiguous"]
FORMS = ["NFC", "NFD", "NFKC", "NFKD"]
ADDED = [
    added("<s>", "special"),
    added("<s><s>x", "special"),
    added("<n>", "special", "normalized"),
    added("<l>", "special", "lstrip"),
    added("<r>", "special", "rstrip"),
    added("<lr>", "lstrip", "rstrip", "normalized"),
    added("word", "single_word"),
    added("wor"),
    added("the"),
    added("  "),
    added("\t\t", "rstrip"),
    added("ﬁn", "normalized"),
    added("fin", "normalized", "special"),
    added("e\u0301!", "normalized"),
    added("é?"),
    added("two words"),
    added(""),
]
ROBERTA = {"type": "RobertaProcessing", "sep": ["</s>", 2], "cls": ["<s>", 0]}

SUPPORTED = {
    "plain": file(),
    "oldest-form": oldest_form(),
    "sorted-keys": json.dumps(file(), sort_keys=True, indent="\t"),
    "merges-in-any-order": file({"merges": MODEL["merges"][::-1] + MODEL["merges"][::7]}),
    "ignore-merges": file({"ignore_merges": True, "merges": MODEL["merges"][::2]}),
    "missing-bytes": without_bytes(),
    "unknown": without_bytes(unk_token="<unk>"),
    "fused-unknown": without_bytes(unk_token="<unk>", fuse_unk=True),
    "unknown-never-needed": file({"unk_token": "<absent>"}),
    "prefix-space": file(pre_tokenizer=byte_level(add_prefix_space=True), added_tokens=ADDED),
    "no-regex": file(pre_tokenizer=byte_level(use_regex=False)),
    "each-digit": splitting(digits(True)),
    "runs-of-digits": splitting(digits(False)),
    "split-after-bytes": file(
        pre_tokenizer=sequence("pretokenizers", byte_level(), digits(False), split("[0-9]{3}"))
    ),
    **{
        f"whole-{name}": file(
            {"ignore_merges": name == "llama3", "merges": MODEL["merges"][::2]},
            normalizer={"type": "NFC"} if name == "qwen" else None,
            pre_tokenizer=sequence(
                "pretokenizers", split(PATTERNS[name]), byte_level(use_regex=False)
            ),
            added_tokens=ADDED,
        )
        for name in ["llama3", "qwen"]
    },
    "split-string": splitting(sequence("pretokenizers", split(".", "Removed", kind="String"))),
    **{name: splitting(split(pattern)) for name, pattern in PATTERNS.items()},
    **{
        f"{behavior}-{invert}-{name}": splitting(split(pattern, behavior, invert))
        for behavior in BEHAVIORS
        for invert in [False, True]
        for name, pattern in [("one", r"[\s.]"), ("any", r"[\s.]*")]
    },
    **{form: file(normalizer={"type": form}, added_tokens=ADDED) for form in FORMS},
    "normalizers": file(normalizer=sequence("normalizers", {"type": "NFKD"}, {"type": "NFC"})),
    "no-normalizers": file(normalizer=sequence("normalizers")),
    "added": file(added_tokens=ADDED),
    "template": file(post_processor=template("bos", "A", "two", "bos")),
    "processors": file(post_processor=sequence("processors", byte_level(), template("bos", "A"))),
    "roberta": file(post_processor={**ROBERTA, "trim_offsets": True, "add_prefix_space": False}),
}

# Each drops the characters outside one class.
CLASSES = {
    f"class-{name}": splitting(split(pattern + "+", "Removed", invert=True))
    for name, pattern in [
        ("space", r"\s"),
        ("digit", r"\d"),
        ("folded", "(?i:[a-z])"),
        *[(name, rf"\p{{{name}}}") for name in ["L", "Lu", "Ll", "Lt", "M", "N", "P", "S", "Z"]],
    ]
}

# A file, and what its diagnostic must say.
REFUSED = {
    "version": (file(version="2.0"), "`version` is `2.0`"),
    "word-level": (file({"type": "WordLevel"}), "`model.type` is `WordLevel`"),
    "untyped-word-level": ({"model": {"vocab": {"a": 0}}}, "are BPE, Unigram and WordPiece"),
    "dropout": (file({"dropout": 0.5}), "`model.dropout` is 0.5"),
    "prefix": (file({"continuing_subword_prefix": "##"}), "`model.continuing_subword_prefix`"),
    "suffix": (file({"end_of_word_suffix": "</w>"}), "`model.end_of_word_suffix` is `</w>`"),
    "normalizer": (
        file(normalizer=sequence("normalizers", {"type": "NFC"}, {"type": "Nmt"})),
        "`normalizer.normalizers[1].type` is `Nmt`",
    ),
    "pre-tokenizer": (splitting({"type": "UnicodeScripts"}), "[0].type` is `UnicodeScripts`"),
    "behavior": (splitting(split("a", "Sideways")), "behavior` is `Sideways`"),
    "script": (splitting(split(r"\p{Han}+")), r"without this: `\p{Han}`"),
    "word-class": (splitting(split(r"\w+")), r"without this: `\w`"),
    "intersection": (splitting(split("[a-z&&b]")), "without this: `&&`"),
    "repeated-interval": (splitting(split("a{1,3}+")), "without this: `+`"),
    "folded-pair": (splitting(split("(?i:ss)")), "without this: `ss`"),
    "inline-option": (splitting(split("(?m).")), "without this: `(?m`"),
    "open-group": (splitting(split("(a")), "without this: an unfinished group"),
    "backward-range": (splitting(split("[z-a]")), "pattern.Regex` is `[z-a]`"),
    "processor": (file(post_processor={"type": "New"}), "`post_processor.type` is `New`"),
    "two-processors": (
        file(post_processor=sequence("processors", ROBERTA, ROBERTA)),
        "only one step of a post-processor may add tokens",
    ),
    "text-twice": (file(post_processor=template("A", "A")), "`post_processor.single`"),
    "long-template": (file(post_processor=template("A", *["two"] * 129)), "the limit of 256"),
    "template-token": (file(post_processor=template("eos", "A")), "special_tokens.eos` is missing"),
    "decoder": (file(decoder={"type": "CTC"}), "`decoder.type` is `CTC`"),
    "flag-type": (file({"ignore_merges": "yes"}), "`model.ignore_merges` must be true or false"),
    "added-token": (file(added_tokens=[{"content": 1}]), "`added_tokens[0].content` must be a"),
    "negative-id": (file({"vocab": {"a": -1}}), "`model.vocab` must give `a` a token id"),
    "huge-id": (file({"vocab": {"a": 2**31}}), "`model.vocab` must give `a` a token id"),
    "token-twice": ('{"model": {"vocab": {"a": 0, "a": 1}, "merges": []}}', "has `a` twice"),
    "no-merges": (file({"merges": None}), "`model.merges` must be an array"),
    "short-merge": (file({"merges": [["t", "h"], ["a"]]}), "`model.merges[1]` must be two tokens"),
    "long-merge": (file({"merges": ["a b c"]}), "`model.merges[0]` must be two tokens"),
    "merge-token": (file({"merges": ["q qq"]}), "`model.merges[0]` needs `qq`"),
    "unknown-needed": (without_bytes(unk_token="<absent>"), "`model.unk_token` is `<absent>`"),
    "other-file": ({"hidden_size": 576}, "`model` is missing"),
    "array": ([], "must be an object"),
    "empty": ("", "not valid JSON"),
    "cut": (json.dumps(file())[:1000], "not valid JSON: parse error at line 1, column 1001"),
    "lfs-pointer": ("version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    "deep": ("[" * 129 + "]" * 129, "the nesting is past the limit of 128"),
}

FILES = {
    **SUPPORTED,
    **CLASSES,
    **{f"refused-{name}": contents for name, (contents, _) in REFUSED.items()},
    "without-spaces": splitting(split(r"\s*[\r\n]+|\s+", "Removed")),
    "backtracking": splitting(split("(a+)+[bc]")),
}
