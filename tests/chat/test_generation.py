"""Raw prompts, on a tiny model at f32, against the NumPy reference."""

import pytest
from support.generation_reference import generate

EOS = 2
CONTEXT = 600


def prompt_of(length, filler="~"):
    """A prompt of that many tokens, not all alike."""
    return "".join(filler if index % 7 else "^" for index in range(length))


@pytest.fixture
def expect(reference):
    def continuation(prompt, count, **settings):
        ids = reference.tokenizer.encode(prompt).ids
        return reference.tokenizer.decode(generate(reference, ids, count, **settings))

    return continuation


@pytest.mark.parametrize(
    "prompt",
    ["a", "Café 你好 🙂\0", "<|im_start|>user\n", *map(prompt_of, [256, 257, 512, 550])],
    ids=len,
)
def test_only_the_greedy_continuation_is_emitted(session, expect, prompt):
    outcome = session.send(prompt=prompt, max_tokens=40, ignore_eos=True)
    assert outcome.text == expect(prompt, 40)
    assert len(outcome.chunks) > 10


def test_the_last_token_does_not_go_through_the_graph(session, reference):
    prompt = reference.tokenizer.encode("Hello there").ids
    session.send(prompt="Hello there", max_tokens=5, ignore_eos=True)
    assert session.cached_tokens() == prompt + reference.greedy(prompt, 4)


def test_no_tokens_are_an_empty_answer(session):
    assert session.send(prompt="a", max_tokens=0).text == ""


@pytest.mark.parametrize(
    "settings",
    [
        {"temperature": 1},
        {"temperature": 2, "top_k": 0},
        {"temperature": 0.7, "top_k": 3},
        {"temperature": 1.3, "top_k": 0, "top_p": 0.6},
    ],
    ids=str,
)
def test_a_seed_gives_the_reference_sample(session, expect, settings):
    for seed in (0, 7, 2**64 - 1):
        outcome = session.send(prompt="Once", max_tokens=16, ignore_eos=True, seed=seed, **settings)
        assert outcome.text == expect("Once", 16, seed=seed, **{"top_k": 50, **settings})


def test_runs_without_a_seed_differ(session):
    request = {"prompt": "Once", "max_tokens": 40, "ignore_eos": True, "temperature": 2}
    assert session.send(**request).text != session.send(**request).text


def test_a_stop_token_ends_the_answer_unless_ignored(session, reference, expect):
    sampling = {"temperature": 5, "top_k": 0}
    prompt = reference.tokenizer.encode("a").ids
    seed = next(s for s in range(99) if EOS in generate(reference, prompt, 30, seed=s, **sampling))
    request = {"prompt": "a", "max_tokens": 40, "seed": seed, **sampling}
    stopped, whole = session.send(**request).text, session.send(**request, ignore_eos=True).text
    assert stopped == expect("a", 40, seed=seed, stop=[EOS], **sampling)
    assert whole == expect("a", 40, seed=seed, **sampling) != stopped


def test_a_stop_string_ends_the_answer_and_is_left_out(session, expect):
    whole = expect("The dog", 60)
    stop = whole[20:25]
    for given in (stop, ["never there", stop]):
        outcome = session.send(prompt="The dog", max_tokens=60, ignore_eos=True, stop=given)
        assert outcome.text == whole[: whole.index(stop)]
        assert len(session.cached_tokens()) < 40


def test_prompts_that_share_a_start_do_not_disturb_each_other(session, expect):
    for prompt in (prompt_of(300), prompt_of(300), prompt_of(100) + "!", prompt_of(400), "^"):
        assert session.send(prompt=prompt, max_tokens=8, ignore_eos=True).text == expect(prompt, 8)


@pytest.mark.parametrize(
    ("length", "seeded", "reuses"), [(100, False, True), (100, True, False), (300, True, True)]
)
def test_the_cache_is_reused_but_with_a_seed_only_in_whole_chunks(session, length, seeded, reuses):
    request = {"prompt": prompt_of(length), "max_tokens": 20, "ignore_eos": True}
    first = session.send(**request).text
    session.erase_cache()
    assert (session.send(**request, seed=1 if seeded else None).text != first) == reuses


@pytest.mark.parametrize("length", [CONTEXT - 5, CONTEXT])
def test_a_full_context_cuts_the_answer_with_a_warning(session, expect, length):
    outcome = session.send(prompt=prompt_of(length), max_tokens=99, ignore_eos=True)
    assert outcome.text == expect(prompt_of(length), CONTEXT - length + 1)
    assert ["context is full" in warning for warning in outcome.warnings] == [True]


def test_a_prompt_that_is_too_long_is_an_error_with_both_numbers(session):
    error = session.send(prompt=prompt_of(CONTEXT + 1)).error
    assert "the prompt has 601 tokens, but the context holds 600" in error


@pytest.mark.parametrize("how", ["cancel", "throw"])
def test_an_interrupted_call_leaves_the_cache_right(session, expect, how):
    old, new = prompt_of(200), prompt_of(50) + prompt_of(100, "|")
    session.send(prompt=old, max_tokens=1)
    assert session.interrupt(how, 3, prompt=new, ignore_eos=True).error is not None
    for prompt in (old, new):
        assert session.send(prompt=prompt, max_tokens=8, ignore_eos=True).text == expect(prompt, 8)
