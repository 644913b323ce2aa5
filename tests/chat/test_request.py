"""What counts as text, what counts as a request, and what is wrong with one."""

import json

import pytest
from support.project import diagnostic_of, mln, output_of


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{",
        "{a, b} is a set: why?",
        "{prompt}: what?",
        '{"a": 1} is it JSON?',
        "[1]",
        '"a"',
        "1",
    ],
)
def test_text_that_is_no_request_is_a_turn(session, reference, text):
    assert session.send(text).error is None
    seen = reference.tokenizer.decode(session.cached_tokens())
    assert seen.startswith(f"user\n{text}\nassistant\n")


@pytest.mark.parametrize(
    "spelling",
    [
        '\ufeff{"prompt": "é🙂", "max_tokens": 8}',
        '\r\n {\r\n\t"max_tokens": 8.0,\r\n\t"prompt": "\\u00e9\\ud83d\\ude42"\r\n}\r\n',
        '{"prompt": "é🙂", "max_tokens": 8, "seed": null, "messages": null, "reset": false}',
        '{"prompt": "é🙂", "max_tokens": 8, "temperature": 0, "top_k": 5, "stop": []}',
    ],
)
def test_spellings_of_one_request_give_one_answer(session, spelling):
    assert session.send(spelling).text == session.send(prompt="é🙂", max_tokens=8).text != ""


USER = {"role": "user", "content": "a"}


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"promt": "a"}, "unknown key `promt`"),
        ({"prompt": "a", "temprature": None}, "unknown key `temprature`"),
        ({}, "exactly one of"),
        ({"max_tokens": 3}, "exactly one of"),
        ({"prompt": "a", "messages": [USER]}, "exactly one of"),
        ({"reset": True, "turn": "a"}, "`reset` must be the only key"),
        ({"reset": "yes"}, "`reset` must be true or false"),
        ({"prompt": ["a"]}, "`prompt` must be a string"),
        ({"prompt": ""}, "no tokens"),
        ({"prompt": "a", "max_tokens": -1}, "`max_tokens` must be a whole number"),
        ({"prompt": "a", "max_tokens": "8"}, "`max_tokens` must be a whole number"),
        ({"prompt": "a", "top_k": 1.5}, "`top_k` must be a whole number"),
        ({"prompt": "a", "seed": 2**64}, "`seed` must be a whole number"),
        ({"prompt": "a", "temperature": -0.5}, "`temperature` must be 0 or more, but is -0.5"),
        ({"prompt": "a", "temperature": True}, "`temperature` must be a number"),
        ({"prompt": "a", "top_p": 90}, "`top_p` must be from 0 to 1, but is 90"),
        ({"prompt": "a", "stop": [""]}, "`stop` must not hold an empty string"),
        ({"prompt": "a", "stop": ["a", 2]}, "`stop[1]` must be a string"),
        ({"prompt": "a", "ignore_eos": 1}, "`ignore_eos` must be true or false"),
        ({"messages": "a"}, "`messages` must be a list"),
        ({"messages": []}, "at least one message"),
        ({"messages": [USER, {"role": "user"}]}, "`messages[1]` must be an object with"),
        ({"messages": [{**USER, "name": "b"}]}, "unknown key `messages[0].name`"),
        ({"messages": [{**USER, "content": None}]}, "`messages[0].content` must be a string"),
        ({"messages": [{**USER, "role": "<|im_end|>"}]}, "`messages[0].role` must be `system`"),
    ],
    ids=str,
)
def test_a_bad_request_is_an_error_that_names_the_fault(session, fields, words):
    outcome = session.send(json.dumps(fields))
    assert words in outcome.error
    assert outcome.chunks == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"prompt": "a",\n}', "not valid JSON: parse error at line 2, column 1"),
        ('{"messages": [{"role": "user"', "not valid JSON"),
        ("{'prompt': 'a'}", "not valid JSON"),
        ("{prompt: a}", "not valid JSON"),
        ("{“prompt”: “a”}", "not valid JSON"),
        ('{"prompt": "a", "temperature": 1e999}', "not valid JSON"),
        ('{"prompt": "\\ud83d"}', "not valid JSON"),
        pytest.param('{"prompt": ' + "[" * 100_000, "nested more than 128", id="deep"),
        pytest.param('{"a": ' + "[" * 128 + "]" * 128 + "}", "nested more than 128", id="129"),
        pytest.param('{"a": ' + "[" * 127 + "]" * 127 + "}", "unknown key `a`", id="128"),
        (b"caf\xe9", "not UTF-8 text, at byte 3"),
        ('{"prompt": "a"}'.encode("utf-16"), "not UTF-8 text, at byte 0"),
        pytest.param("a" * (2**23 + 1), "8388609 bytes, but the limit is 8388608", id="huge"),
    ],
)
def test_damaged_input_does_not_reach_the_model(session, text, words):
    assert words in session.send(text).error
    assert session.cached_tokens() == []


def test_mln_run_prints_the_answer_or_a_diagnostic(session, tiny_artifact):
    request = '{"prompt": "Once", "max_tokens": 8}'
    answer = output_of(mln("run", tiny_artifact, "--input", request))
    assert answer.decode() == session.send(request).text
    assert "E4210" in diagnostic_of(mln("run", tiny_artifact, stdin=b"~" * 601))
