"""examples/chat with its real model and `loading.mode = "streamed"`."""

import re
from pathlib import Path

from support.chat import ChatSession

STREAMED = '[policies."*"]\nloading.mode = "streamed"\n'


def answer_and_peak(artifact):
    with ChatSession(artifact) as session:
        # The prompt is long enough for the products of prefill.
        prompt = "Once upon a time, in a village by the sea, there lived a fisherman. " * 4
        text = session.send(prompt=prompt, max_tokens=16, ignore_eos=True).text
        status = Path(f"/proc/{session.process_id}/status").read_text()
        return text, session.cached_tokens(), int(re.search(r"VmHWM:\s*(\d+)", status)[1])


def test_it_gives_the_same_tokens_in_under_half_the_memory(chat_project):
    *expected, resident = answer_and_peak(chat_project.build())
    *answer, streamed = answer_and_peak(chat_project.build(settings=STREAMED))
    assert answer == expected
    assert streamed < resident / 2
