"""The ids are those of Hugging Face `tokenizers`."""

import pytest
from tokenizer import cases, texts

SPECIALS = ["<|im_start|>", "<|im_end|>", "<|endoftext|>", "<|im_", "<|endoftext|"]
# The other planes are unassigned or for private use.
CHARACTERS = [
    chr(code) for code in [*range(0xD800), *range(0xE000, 0x34000), *range(0xE0000, 0xE0200)]
]


@pytest.mark.parametrize("name", ["smollm2", "gpt2"])
def test_real_models_on_generated_text(batch, name):
    batch(name).assert_encodes_like_the_oracle(texts.generate(name, 5000, SPECIALS))


@pytest.mark.parametrize("name", cases.SUPPORTED)
def test_each_setting(batch, name):
    contents = [token["content"] for token in cases.ADDED]
    batch(name).assert_encodes_like_the_oracle(texts.generate(name, 300, [*contents, " ", "\t"]))


@pytest.mark.parametrize("name", ["template", "processors", "roberta"])
def test_the_post_processors_tokens_can_be_left_out(batch, name):
    batch(name).assert_encodes_like_the_oracle(texts.generate(name, 20), add_special_tokens=False)


@pytest.mark.parametrize("name", ["smollm2", "llama3", "repeated-group", "NFC"])
def test_very_long_words_and_runs(batch, name):
    units = ["a", "ab", " ", "\n", " \n", "7", "語", "\u0307\u0323"]
    batch(name).assert_encodes_like_the_oracle([unit * 30_000 + "x" for unit in units])


@pytest.mark.full
def test_a_run_of_spaces_longer_than_pcre2s_own_step_limit(batch):
    tokenizer = batch("without-spaces")
    assert tokenizer.encode([" " * 12_000_000 + "x"]) == [tokenizer.oracle().encode("x").ids]


def each_character(pattern):
    """`pattern` with each character in turn, in texts of a handy size."""
    chunks = (CHARACTERS[begin : begin + 256] for begin in range(0, len(CHARACTERS), 256))
    return ["".join(pattern.format(character) for character in chunk) for chunk in chunks]


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        *[(name, "{}") for name in cases.CLASSES],
        ("each-digit", "a{}"),
        ("added", "{0}word.<r>{0}"),
        ("NFD", "\u0345{}"),
        ("NFKC", "\u0345{}"),
    ],
)
def test_every_character_has_the_oracles_properties(batch, name, pattern):
    batch(name).assert_encodes_like_the_oracle(each_character(pattern))
