"""What cannot be tokenized right is an error that says why."""

import pytest
from support.project import diagnostic_of
from tokenizer import cases, families
from tokenizer.batch import call

REFUSED = cases.REFUSED | families.REFUSED


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_or_unsupported_file(batch, name):
    report = batch(f"refused-{name}").failure("7")
    assert REFUSED[name][1] in report
    assert f"refused-{name}.json" in report


@pytest.mark.parametrize(
    "text",
    [
        b"caf\xe9 au lait",
        b"ab\x80",
        b"\xe8\xaa\x9e\xe8\xaa",
        b"a\xc0\xaf",
        b"a\xe0\x80\xaf",
        b"a\xed\xa0\x80",
        b"a\xf4\x90\x80\x80",
        "text".encode("utf-16"),
    ],
)
def test_text_that_is_not_utf8(batch, text):
    with pytest.raises(UnicodeDecodeError) as python:
        text.decode()
    assert f"not valid UTF-8 at byte {python.value.start}" in batch("plain").failure(text)


def test_a_length_that_has_no_room_for_the_special_tokens(batch):
    report = diagnostic_of(batch("bert").run([call("cut", flag=True, text="a", numbers=[1])]))
    assert "`max_length` is 1, but the tokenizer adds 2 special tokens" in report


@pytest.mark.parametrize("name", ["growing-at-once", "growing-in-steps", "growing-words"])
def test_steps_that_grow_a_text_without_bound(batch, name):
    assert "past the limit of 64 times its length" in batch(name).failure("aé")


def test_steps_that_grow_a_token_without_bound(batch):
    report = diagnostic_of(batch("growing-tokens").run([call("decode", numbers=[300])]))
    assert "past the limit of 64 times its length" in report


def test_growth_inside_the_limit_is_kept(batch):
    batch("growing-60-times").assert_encodes_like_the_oracle(["a" * 1000])


@pytest.mark.full
def test_replacements_that_grow_a_text_past_the_limit(batch):
    assert "past the limit of 1 GiB" in batch("growing-60-times").failure("a" * 18_000_000)


def test_a_missing_asset(batch):
    assert "absent.json" in batch("absent").failure()


def test_a_pattern_that_backtracks_without_bound(batch):
    assert "cannot split the text" in batch("backtracking").failure("a" * 100)


@pytest.mark.full
def test_a_text_past_the_limit(batch):
    report = batch("plain").failure(b"a" * (2**27 + 1))
    assert "a text of 134217729 bytes is past the limit of 128 MiB" in report
