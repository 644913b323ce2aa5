"""The rows of the chat benchmark."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from bench.chat.driver import Answer, Driver
from bench.chat.oracle import Oracle
from bench.chat.work import Work
from bench.environment import BUILD, LONG_TEXT, BenchmarkError
from bench.limits import run as limits
from bench.report import Row, alternate
from bench.settings import Settings
from tests.support.llama_reference import mean_kl_divergence

CONTEXT = 4096
OURS = "PLeX"

_SHORT_PROMPT = "Once upon a time"
_PREFILL_TOKENS = 256
_DECODE_TOKENS = 64
_LONG_TOKENS = 2048
_PREFILL_TARGETS = {"q8": 3.5, "q4": 2, "f16": 1.3}

_COPY_EDITING = """<|im_start|>user
Fix the spelling in this text, and change nothing else.

The museum opens at nine in the morning and closes at five in the afternon. Tickets cost ten euros \
for adults, and children under twelve get in for free. Large bags must be left in the cloakroom \
near the entrence. Visitors may take photographs in most of the galleries, but the use of a flash \
is not allowed. The cafe on the second floor serves lunch untill three.<|im_end|>
<|im_start|>assistant
The museum opens"""


class Comparison:
    """Runs the same work on each side. `commands` starts ours, and the peer at each setting."""

    def __init__(
        self,
        commands: Mapping[str, Sequence[str]],
        work: Work,
        oracle: Oracle,
        settings: Settings,
        stack: ExitStack,
    ) -> None:
        self._commands = commands
        self._work = work
        self._oracle = oracle
        self._settings = settings
        self._rounds = settings.rounds
        self._text = oracle.encode(LONG_TEXT.read_text())[:_LONG_TOKENS]
        self._answers: list[tuple[Driver, str, int, Answer]] = []
        self.drivers = {
            name: stack.enter_context(closing(Driver(command)))
            for name, command in commands.items()
        }
        for name, driver in self.drivers.items():
            if driver.context != CONTEXT:
                raise BenchmarkError(f"{name} has a context of {driver.context}, not {CONTEXT}")

    def prefill(self) -> Row:
        speed = partial(self._prefill_speed, _PREFILL_TOKENS)
        samples = alternate(self.drivers, self._rounds, speed)
        target = 1.5 if self._settings.avx2 else _PREFILL_TARGETS[self._work.codec]
        row = self._row("prefill", "prefill of 256", "tokens/s", samples, max, target)
        if self._settings.avx2:  # The limit is that of the best instruction set.
            return row
        limit = limits.arithmetic(self._work.codec, self._settings)
        return replace(row, share=median(row.ours) * self._work.products(_PREFILL_TOKENS) / limit)

    def scaling(self) -> Row:
        rates = [limits.arithmetic(codec, self._settings) for codec in (self._work.codec, "f32")]

        def slowdown(tokens: int) -> float:
            least = self._work.least_seconds(tokens, *rates)
            return 1 / (self._prefill_speed(tokens, self.drivers[OURS]) * least)

        samples = alternate(
            {"short": _PREFILL_TOKENS, "long": _LONG_TOKENS}, self._rounds, slowdown
        )
        ratios = [long / short for short, long in zip(*samples.values(), strict=True)]
        title = f"{self._work.codec} prefill of 2,048 over 256"
        return Row("scaling", title, "time over arithmetic", False, ratios, target=1)

    def decode(self) -> Row:
        return self._decode("decode", "decode", _SHORT_PROMPT)

    def long_decode(self) -> Row:
        return self._decode("long-decode", "decode after 2,048", self._oracle.decode(self._text))

    def speculation(self) -> Row:
        samples = self._decode_speeds(_COPY_EDITING, speculate=True)
        ours = self.drivers[OURS]
        texts = {
            "".join(ours.generate(_COPY_EDITING, _DECODE_TOKENS, speculate=each).chunks)
            for each in (False, True)
        }
        if len(texts) != 1:
            raise BenchmarkError(f"speculation changed the answer: {texts}")
        return self._row("speculation", "copy-editing with speculation", "tokens/s", samples, max)

    def start(self) -> Row:
        def milliseconds(command: Sequence[str]) -> float:
            with closing(Driver(command)) as driver:
                answer = self._generate(driver, _SHORT_PROMPT, 1)
                return 1000 * (answer.first_chunk - driver.launched)

        samples = alternate(self._commands, self._rounds, milliseconds)
        return self._row("start", "start to first token", "ms", samples, min, target=0.5)

    def memory(self) -> Row:
        for driver in self.drivers.values():
            self._generate(driver, self._oracle.decode(self._text), _DECODE_TOKENS + 1)
        samples = {name: [driver.peak_memory() / 2**20] for name, driver in self.drivers.items()}
        return self._row("memory", "peak memory", "MiB", samples, min, target=1)

    def divergence(self) -> Row:
        expected = self._oracle.logits(self._text)
        samples = {}
        with TemporaryDirectory(dir=BUILD) as folder:
            path = Path(folder) / "logits"
            for name, driver in self.drivers.items():
                driver.score(self._text, path)
                actual = np.fromfile(path, np.float32).reshape(expected.shape)
                samples[name] = [mean_kl_divergence(expected, actual)]
        return self._row("kl", "KL divergence from f32", "nats", samples, min, target=1.1)

    def size(self) -> Row:
        ours, peer = ([size / 1e6] for size in (self._work.our_bytes, self._work.peer_bytes))
        return Row("size", f"{self._work.codec} weights", "MB", False, ours, peer, target=1.03)

    def check_answers(self) -> None:
        """Checks what was generated since the last call. NumPy's threads would upset a timing."""
        while self._answers:
            driver, prompt, count, answer = self._answers.pop()
            try:
                self._oracle.check(prompt, count, answer, self._work.codec)
            except BenchmarkError as error:
                raise BenchmarkError(f"wrong answer from {driver.program}: {error}") from error

    def _prefill_speed(self, tokens: int, driver: Driver) -> float:
        # This shares no token with the prompt, and so leaves nothing of it in the cache.
        driver.generate(_SHORT_PROMPT, 1)
        answer = self._generate(driver, self._oracle.decode(self._text[:tokens]), 1)
        return tokens / (answer.first_chunk - answer.start)

    def _decode(self, name: str, title: str, prompt: str) -> Row:
        if self._settings.avx2:
            target, enough_share = 1.1, None
        elif self._work.is_small:
            target, enough_share = 1.4, 0.85
        else:  # On a larger model, the peer is nearer the limit.
            target, enough_share = 1.25, None
        row = self._row(name, title, "tokens/s", self._decode_speeds(prompt), max, target)
        size = self._work.bytes_read(len(self._oracle.encode(prompt)) + _DECODE_TOKENS // 2)
        share = median(row.ours) * size / limits.bandwidth(size, self._settings)
        return replace(row, share=share, enough_share=enough_share)

    def _decode_speeds(self, prompt: str, *, speculate: bool = False) -> dict[str, list[float]]:
        def speed(driver: Driver) -> float:
            # The first token belongs to the prefill.
            answer = self._generate(driver, prompt, _DECODE_TOKENS + 1, speculate=speculate)
            return _DECODE_TOKENS / (answer.end - answer.first_chunk)

        return alternate(self.drivers, self._rounds, speed)

    def _generate(self, driver: Driver, prompt: str, count: int, **options: bool) -> Answer:
        answer = driver.generate(prompt, count, **options)
        self._answers.append((driver, prompt, count, answer))
        return answer

    def _row(
        self,
        name: str,
        title: str,
        unit: str,
        samples: Mapping[str, Sequence[float]],
        best: Callable[..., str],
        target: float | None = None,
    ) -> Row:
        """Sets our samples beside those of the peer's `best` (`min` or `max`) setting."""
        setting = best(samples.keys() - {OURS}, key=lambda side: median(samples[side]))
        title = f"{self._work.codec} {title}"
        return Row(name, title, unit, best is max, samples[OURS], samples[setting], target)
