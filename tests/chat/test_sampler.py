import numpy as np
import pytest
from support.generation_reference import pick, probabilities

ALMOST_ONE = 1 - 2**-53


@pytest.fixture
def sample(probe):
    def ask(logits, uniforms, **settings):
        bits = np.array(logits, np.float32).view(np.uint32).tolist()
        defaults = {"temperature": 1, "top_k": 0, "top_p": 1, "repetition_penalty": 1, "seen": []}
        answer = probe(logits=bits, uniforms=list(uniforms), **{**defaults, **settings})
        return answer.get("tokens", answer.get("error"))

    return ask


@pytest.mark.parametrize("size", [1, 3, 64, 301, 5000])
@pytest.mark.parametrize(
    "settings",
    [
        {"temperature": 0},
        {"temperature": 1},
        {"temperature": 0.2},
        {"temperature": 0.7, "top_k": 1},
        {"temperature": 1.5, "top_k": 5},
        {"temperature": 3, "top_k": 200},
        {"temperature": 1, "top_k": 2**63},
        {"temperature": 1, "top_p": 0},
        {"temperature": 0.6, "top_p": 0.9},
        {"temperature": 5, "top_p": 0.31},
        {"temperature": 2, "top_k": 50, "top_p": 0.77},
    ],
    ids=str,
)
def test_tokens_are_those_of_a_full_sort(sample, size, settings):
    random = np.random.default_rng(size)
    smooth = random.normal(0, 3, size)
    masked = np.where((random.random(size) < 0.5) & (smooth < smooth.max()), -np.inf, smooth)
    for logits in (smooth, smooth.round(), smooth - 1000, masked):
        distribution = probabilities(logits, **settings)
        # The middle of a token's share, so that rounding cannot change the answer.
        likely = np.flatnonzero(distribution > 1e-5)
        tokens = random.choice(likely, 12).tolist()
        middles = (np.cumsum(distribution) - distribution / 2)[tokens]
        assert sample(logits, middles, **settings) == tokens
        assert all(distribution[sample(logits, [0, ALMOST_ONE], **settings)] > 0)


def test_a_real_vocabulary_with_the_best_tokens_side_by_side(sample):
    random = np.random.default_rng(0)
    logits = random.normal(0, 2, 49152)
    logits[-40:] += 8
    uniforms = random.random(8)
    for settings in ({"top_k": 50}, {"top_p": 0.5}):
        distribution = probabilities(logits, temperature=0.8, **settings)
        expected = [pick(distribution, uniform) for uniform in uniforms]
        assert sample(logits, uniforms, temperature=0.8, **settings) == expected


@pytest.mark.parametrize("gap", [0.001, 0.35, 1, 7.3, 40, 80])
def test_probabilities_are_right_to_five_digits(sample, gap):
    edge = 1 / (1 + np.exp(np.float64(np.float32(gap))))
    assert sample([-gap, 0], [edge * (1 - 2e-6), edge * (1 + 2e-6)]) == [0, 1]


def test_extreme_temperatures_give_the_best_token_and_any_possible_token(sample):
    logits = [1, -np.inf, 3, 2]
    assert sample(logits, [0, ALMOST_ONE], temperature=1e-300) == [2, 2]
    assert sample(logits, [0.1, 0.5, 0.9], temperature=1e300) == [0, 2, 3]


def test_a_seen_token_is_penalized_once_whatever_its_sign(sample):
    settings = {"temperature": 0, "repetition_penalty": 2, "seen": [0, 0]}
    assert sample([4, 2.1], [0], **settings) == [1]
    assert sample([4, 1.9], [0], **settings) == [0]
    assert sample([-1, -1.9], [0], **settings) == [1]


@pytest.mark.parametrize("logits", [[0, np.nan, 1], [np.inf, 0], [-np.inf, -np.inf]], ids=str)
@pytest.mark.parametrize("temperature", [0, 1])
def test_logits_that_are_not_finite_are_an_error(sample, logits, temperature):
    assert "E4220" in sample(logits, [0.5], temperature=temperature)
