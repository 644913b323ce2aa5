"""What Transformers does around a language model: the oracle for chat format and sampling."""

import itertools
from datetime import datetime, timezone

import numpy as np
from jinja2.sandbox import ImmutableSandboxedEnvironment


class Refused(Exception):
    """A template called `raise_exception`."""


def apply_chat_template(template, messages, **special_tokens):
    def refuse(reason):
        raise Refused(reason)

    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    environment.globals["raise_exception"] = refuse
    environment.globals["strftime_now"] = lambda form: datetime.now(timezone.utc).strftime(form)
    return environment.from_string(template).render(
        messages=messages, add_generation_prompt=True, tools=None, documents=None, **special_tokens
    )


def probabilities(logits, *, temperature, top_k=0, top_p=1, repetition_penalty=1, seen=()):
    """The distribution of the next token, by the definitions and with a full sort."""
    scores = np.array(logits, np.float32)
    seen = list(set(seen))
    penalty = np.float32(repetition_penalty)
    scores[seen] = np.where(scores[seen] < 0, scores[seen] * penalty, scores[seen] / penalty)
    if temperature == 0:
        return np.arange(len(scores)) == scores.argmax()
    if 0 < top_k < len(scores):
        scores[scores < np.sort(scores)[-top_k]] = -np.inf
    weights = np.exp((scores.astype(np.float64) - scores.max()) / temperature)
    if top_p < 1:
        # Among equals, the highest ids go first.
        ascending = np.argsort(-weights, kind="stable")[::-1]
        dropped = np.cumsum(weights[ascending]) <= (1 - top_p) * weights.sum()
        weights[ascending[:-1][dropped[:-1]]] = 0
    return weights / weights.sum()


def pick(distribution, uniform):
    return int(np.searchsorted(np.cumsum(distribution), uniform, side="right"))


def uniforms(seed):
    """The numbers that a seed stands for: the top 53 bits of each output of SplitMix64."""
    for count in itertools.count(1):
        bits = (seed + count * 0x9E3779B97F4A7C15) % 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        yield ((bits ^ bits >> 31) >> 11) / 2**53


def generate(model, prompt, count, *, stop=(), seed=0, temperature=0, **sampling):
    """Up to `count` ids after the ids `prompt`, from a LlamaReference."""
    model.reset()
    generated, pending = [], prompt
    for uniform in itertools.islice(uniforms(seed), count):
        logits = model.forward(pending)[-1]
        seen = prompt + generated
        token = pick(probabilities(logits, temperature=temperature, seen=seen, **sampling), uniform)
        if token in stop:
            break
        generated.append(token)
        pending = [token]
    return generated
