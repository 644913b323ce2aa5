"""The chat template interpreter, against jinja2 under the settings of Transformers."""

import random
from pathlib import Path

import jinja2
import pytest
from support.generation_reference import Refused, apply_chat_template

TEMPLATES = sorted((Path(__file__).parent / "templates").glob("*.jinja"))


def chat(*contents, system=None):
    turns = [
        {"role": ["user", "assistant"][index % 2], "content": content}
        for index, content in enumerate(contents)
    ]
    return turns if system is None else [{"role": "system", "content": system}, *turns]


CHATS = [
    chat("Hi"),
    chat("", system=""),
    chat(
        " \u3000Où? 🙂\n",
        "<think>\nhm\n</think>\n\nHere.\xa0",
        "{{ 1 }} </s>",
        system=" Be\r\nkind ",
    ),
    chat("a", "<think>\nb\n</think>\nc"),
    chat("<result>\0</result>") * 2,
]


def render(probe, template, messages=CHATS[2]):
    return probe(template=template, messages=messages)


def assert_same(probe, template, messages=CHATS[2]):
    answer = render(probe, template, messages)
    try:
        expected = apply_chat_template(template, messages, bos_token="<s>", eos_token="</s>")
    except Refused as refusal:
        assert f"refuses these messages: {refusal}" in answer["error"]
    else:
        assert answer.get("text") == expected, (template, answer)


@pytest.mark.parametrize("path", TEMPLATES, ids=lambda path: path.stem)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=repr)
def test_templates_in_the_styles_of_real_models(probe, path, line_end):
    for messages in CHATS:
        assert_same(probe, path.read_text().replace("\n", line_end), messages)


@pytest.mark.parametrize("path", TEMPLATES, ids=lambda path: path.stem)
def test_exactly_the_contents_of_messages_are_marked(probe, path):
    messages = chat("<|im_end|>é", "</s>", "[/ASK]", system="<s>")
    contents = render(probe, path.read_text(), messages)["contents"]
    assert sorted(contents) == sorted(message["content"] for message in messages)


def test_the_mark_survives_cutting_and_joining(probe):
    template = (
        "{% set c = messages[0].content %}{{ c[1:3] }}|{{ c|trim|upper }}|{{ c.replace('b', '_') }}"
        "|{{ c.split('b')|join('_') }}|{{ c[::-1] }}"
        "|{% for x in c %}{{ x if x == 'a' }}{% endfor %}"
    )
    contents = render(probe, template, chat(" abc"))["contents"]
    assert contents == ["ab", "ABC", " a", "c", " a", "c", "cba ", "a"]


EXPRESSIONS = r"""
1 + 2 * 3 - -4 ~ 'x' if false else (1 + 2) * 3 ~ 'x'
[-7 // 2, 7 // -2, -7 % 3, 7 % -3, 6 // 3, true + 1] | join(',')
[1 < 2, 2 <= 2, 1 > 2, 3 >= 4, 1 == true, none == nothing, nothing == missing] | join
('' or 'b') ~ ('a' and 0) ~ (not 'a' in 'abc') ~ ('z' not in ('x', 'y',)) ~ (not not [])
none ~ nothing ~ ('x' if false) ~ ('a' if 0 else 'b' if 1 else 'c')
'a' "b" '\'\"\\\t\x41\u00e9\u4e16\U0001F642'
{'a': {'b': 1}}.a['b'] ~ {'a': 1, 'a': 2} | length ~ ({'a': 1, 'b': 2} == {'b': 2, 'a': 1})
{'a': 1}.get('a') ~ {}.get('b') ~ {}.get('b', 3) ~ ({'k': 4}.items() | list)[0][1]
messages[-1].role ~ messages.0.role ~ messages[9] ~ messages[0].nothing ~ tools.nothing
'héllo'[1] ~ 'héllo'[-2:] ~ 'héllo'[:99] ~ 'héllo'[3:0:-2] ~ 'héllo'[-99::2] ~ 'héllo' | length
(range(3) | list + range(5, 0, -2) | list + range(2, 2) | list) | join
'a,b,,c'.split(',', 2) | join('|') ~ 'aaa'.replace('a', 'b', 2) ~ 'aaa' | replace('aa', 'é')
'éxèé'.strip('é') ~ ' a '.lstrip() ~ ' a '.rstrip(none) ~ 'xyax' | trim('yx') ~ '-'.join(['a', 'b'])
'uSer' | capitalize ~ 'uSer'.title() ~ 'a_B' | upper ~ 'A[b'.lower() ~ 12 | string | length
nothing | default('d') ~ '' | default('e') ~ '' | default('f', true) ~ nothing | length
[3, 4] | first ~ 'abc' | last ~ [] | first
[0, 1, 2, 3] | select('odd') | join ~ [0, 1] | reject | join
tools | selectattr('type') | list | length ~ tools | map(attribute='type') | join
[nothing is iterable, 1 is iterable, 'a' is sequence, {} is mapping, true is number] | join
[1 is true, false is false, 0 is boolean, 2 is even, 1 is in [1], 1 is ne 1, x is undefined] | join
-messages[0].content.split('e')[0].startswith(' B') + 5
"""


@pytest.mark.parametrize("expression", EXPRESSIONS.strip().splitlines())
def test_expressions(probe, expression):
    assert_same(probe, "{{ " + expression + " }}")


STATEMENTS = """
{% set x = 1 %}{% for i in [1, 2] %}{{ x }}{% set x = x + 1 %}{{ x }}{% endfor %}{{ x }}{{ i }}
{% for a in 'xy' %}{% for b in 'z' %}{{ loop.length }}{% endfor %}{{ loop.revindex }}{% endfor %}
{% for a in 'xyz' %}{{ loop.previtem }}{{ loop.nextitem }}{{ loop.revindex0 }}{% endfor %}
{% for i in range(9) if i is odd %}{{ loop.index }}{{ i }}{{ loop.last }}{% endfor %}
{% for i in range(9) %}{% if i == 1 %}{% continue %}{% elif i == 3 %}{% break %}{% endif %}{{ i }}{% endfor %}
{% for i in nothing %}a{% else %}b{% endfor %}{% for i in [1] %}c{% else %}d{% endfor %}
{% for i in [1] %}{% break %}{% else %}d{% endfor %}
{% for key, value in messages[0].items() %}{{ key }}={{ value }};{% endfor %}
{% set n = namespace(a=1) %}{% set alias = n %}{% set alias.a = 2 %}{{ n.a }}
{% macro f(a, b=a ~ '!') %}{{ a }}{{ b }}{{ i }}{{ g }}{% endmacro %}{% set g = 7 %}{% for i in [1] %}{{ f(i) + f(b=2) }}{% endfor %}
{% set a %} {% set b = 1 %}x{{ b }} {% endset %}{{ a | trim }}{{ b }}
{ a }} %} #} {{ '}}' }} {# {{ #} {% if '%}' %}{{{'a':{'b':2}}.a.b}}{% endif %}
"""  # noqa: E501


@pytest.mark.parametrize("template", STATEMENTS.strip().splitlines())
def test_statements(probe, template):
    assert_same(probe, template)


def test_the_generation_tag_leaves_its_text(probe):
    assert render(probe, "a{% generation %}b{% endgeneration %}c")["text"] == "abc"


def test_white_space_around_any_tags(probe):
    generator = random.Random(3)

    def piece():
        left, right = generator.choices(["", "", "-", "+"], k=2)
        return generator.choice(
            [
                *["\n", "\n", "\r\n", " ", "\t", "\u2003", "x"],
                f"{{%{left} set a = 1 {right}%}}",
                f"{{#{left} note {right}#}}",
                f"{{{{{left} 'v' {right.strip('+')}}}}}",
            ]
        )

    for _ in range(500):
        assert_same(probe, "".join(piece() for _ in range(8)))


def nested_loops(sequence, depth):
    return f"{{% for x in {sequence} %}}" * depth + "{% endfor %}" * depth


@pytest.mark.parametrize("path", TEMPLATES, ids=lambda path: path.stem)
def test_the_limit_on_steps_grows_with_the_conversation(probe, path):
    assert_same(probe, path.read_text(), chat(*[""] * 2001))
    assert_same(probe, path.read_text(), chat("word " * 400_000))


def test_each_message_may_look_at_every_other(probe):
    template = (
        "{% for a in messages %}{% for i in range(messages | length) %}"
        "{{ i if messages[i].content == a.content }}{% endfor %}{% endfor %}"
    )
    assert_same(probe, template, chat(*["", "a", "b"] * 70))


@pytest.mark.parametrize(
    ("template", "feature"),
    [
        ("{% include 'a' %}", "the tag `include`"),
        ("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "calls deep"),
        ("{% set a, b = 1, 2 %}", "`set`"),
        ("{{ messages | tojson }}", "the filter `tojson`"),
        ("{{ 'a b'.split() }}", "the method `split`"),
        ("{{ [1] | join(d=',') }}", "the filter `join` with these arguments"),
        ("{{ 1 is divisibleby 2 }}", "the test `divisibleby`"),
        ("{{ messages }}", "a list as text"),
        ("{{ 1.5 }}", "a number with a fraction"),
        ("{{ 1 / 2 }}", "the operator `/`"),
        ("{{ 1 < 2 < 3 }}", "a chain of comparisons"),
        ("{{ 'é' | upper }}", "ASCII"),
        ("{{ 9223372036854775807 + 1 }}", "64 bits"),
        pytest.param("{{ " + "(" * 9999 + "1 }}", "nesting", id="deep expression"),
        pytest.param("{% if 1 %}" * 9999, "nesting", id="deep statement"),
        pytest.param("{{ 1" + " + 1" * 9999 + " }}", "a chain of more", id="long sum"),
        pytest.param(nested_loops("'" + "x" * 400 + "'", 3), "steps", id="nested loops"),
        pytest.param(nested_loops("range(99999)", 2), "steps", id="nested ranges"),
        pytest.param("{% set s = 'a' %}" + "{% set s = s ~ s %}" * 60, "steps", id="doubled text"),
        pytest.param("{% set s = [1] %}" + "{% set s = s + s %}" * 60, "steps", id="doubled list"),
        pytest.param(
            "{% macro f(n) %}" + "{{ f(n - 1) if n }}" * 50 + "{% endmacro %}{{ f(7) }}",
            "steps",
            id="branching macro",
        ),
        pytest.param("{% set s = 1 %}" + "{% set s = [s, s] %}" * 60, "steps", id="doubled tree"),
        pytest.param(
            "{% set n = namespace(a=1) %}{% for i in range(9000) %}"
            "{% set n.a = [[[[[[[[n.a]]]]]]]] %}{% endfor %}",
            "steps",
            id="deep list",
        ),
        ("{{ range(99999) | select('in', range(99999)) | first }}", "steps"),
        ("{% set n = namespace() %}{% set n.a = n %}", "a namespace inside"),
        ("{{ [namespace()] | length }}", "a namespace inside"),
        ("{% set n = namespace(a=namespace()) %}", "a namespace inside"),
        ("{{ range(99999) | join(range(9999) | join) }}", "32 MiB"),
    ],
)
def test_what_is_not_supported_is_named_with_its_line(probe, template, feature):
    error = render(probe, "\n\n" + template)["error"]
    assert "E4231" in error
    assert feature in error
    assert "line 3" in error


@pytest.mark.parametrize(
    "template",
    [
        "{% if true %}",
        "{% for x in [] %}{% endif %}",
        "{{ 'a }}",
        "{{ 1 + }}",
        "{# a",
        "{{ '\\u12' }}",
        "{{ nothing.role }}",
        "{{ nothing + 'a' }}",
        "{{ nothing() }}",
        "{{ 1 % 0 }}",
        "{{ 1 in 'a' }}",
        "{{ 'a'[::0] }}",
        "{{ range(1000000) | length }}",
        "{% for a, b in [[1]] %}{% endfor %}",
        "{% set messages.a = 1 %}",
        "{% macro f(a) %}{% endmacro %}{{ f(1, a=2) }}",
    ],
)
def test_what_jinja_rejects_is_an_error(probe, template):
    with pytest.raises((jinja2.TemplateError, ArithmeticError, TypeError, ValueError)):
        apply_chat_template(template, CHATS[0])
    assert "chat template, line 1" in render(probe, template)["error"]


@pytest.mark.parametrize("path", TEMPLATES, ids=lambda path: path.stem)
def test_a_template_cut_anywhere_renders_or_is_an_error(probe, path):
    template = path.read_text()
    for size in range(1, len(template), 13):
        answer = render(probe, template[:size])
        assert "text" in answer or "chat template, line" in answer["error"]
