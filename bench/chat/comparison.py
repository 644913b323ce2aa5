"""The rows of the chat benchmark."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from bench.chat.driver import Answer, Driver
from bench.chat.oracle import Oracle
from bench.environment import BUILD, BenchmarkError
from bench.report import Row, alternate
from tests.support.llama_reference import mean_kl_divergence

CONTEXT = 4096
OURS = "PLeX"

_TEXT = Path("/usr/share/common-licenses/GPL-3")
_SHORT_PROMPT = "Once upon a time"
_PREFILL_TOKENS = 256
_DECODE_TOKENS = 64
_LONG_TOKENS = 2048


class Comparison:
    """Runs the same work on each side. `commands` starts ours, and the peer at each setting."""

    def __init__(
        self, commands: Mapping[str, Sequence[str]], oracle: Oracle, rounds: int, stack: ExitStack
    ) -> None:
        self._commands = commands
        self._oracle = oracle
        self._rounds = rounds
        self._text = oracle.encode(_TEXT.read_text())[:_LONG_TOKENS]
        self._answers: list[tuple[Driver, str, int, Answer]] = []
        self.drivers = {
            name: stack.enter_context(closing(Driver(command)))
            for name, command in commands.items()
        }
        for name, driver in self.drivers.items():
            if driver.context != CONTEXT:
                raise BenchmarkError(f"{name} has a context of {driver.context}, not {CONTEXT}")

    def prefill(self) -> Row:
        prompt = self._oracle.decode(self._text[:_PREFILL_TOKENS])

        def speed(driver: Driver) -> float:
            # This shares no token with the prompt, and so leaves nothing of it in the cache.
            driver.generate(_SHORT_PROMPT, 1)
            answer = self._generate(driver, prompt, 1)
            return _PREFILL_TOKENS / (answer.first_chunk - answer.start)

        samples = alternate(self.drivers, self._rounds, speed)
        return _row("prefill", "Prefill of 256", "tokens/s", samples, max, target=2)

    def decode(self) -> Row:
        return self._decode("decode", "Decode from an empty context", _SHORT_PROMPT)

    def long_decode(self) -> Row:
        return self._decode("long-decode", "Decode after 2,048", self._oracle.decode(self._text))

    def start(self) -> Row:
        def milliseconds(command: Sequence[str]) -> float:
            with closing(Driver(command)) as driver:
                answer = self._generate(driver, _SHORT_PROMPT, 1)
                return 1000 * (answer.first_chunk - driver.launched)

        samples = alternate(self._commands, self._rounds, milliseconds)
        return _row("start", "Process start to first token", "ms", samples, min)

    def memory(self) -> Row:
        for driver in self.drivers.values():
            self._generate(driver, self._oracle.decode(self._text), _DECODE_TOKENS + 1)
        samples = {name: [driver.peak_memory() / 2**20] for name, driver in self.drivers.items()}
        return _row("memory", "Peak memory", "MiB", samples, min, target=1)

    def divergence(self) -> Row:
        expected = self._oracle.logits(self._text)
        samples = {}
        with TemporaryDirectory(dir=BUILD) as folder:
            path = Path(folder) / "logits"
            for name, driver in self.drivers.items():
                driver.score(self._text, path)
                actual = np.fromfile(path, np.float32).reshape(expected.shape)
                samples[name] = [mean_kl_divergence(expected, actual)]
        return _row("kl", "Mean KL divergence from f32", "nats", samples, min, target=1.2)

    def check_answers(self) -> None:
        """Checks what was generated since the last call. NumPy's threads would upset a timing."""
        while self._answers:
            driver, prompt, count, answer = self._answers.pop()
            try:
                self._oracle.check(prompt, count, answer)
            except BenchmarkError as error:
                raise BenchmarkError(f"wrong answer from {driver.program}: {error}") from error

    def _decode(self, name: str, title: str, prompt: str) -> Row:
        def speed(driver: Driver) -> float:
            # The first token belongs to the prefill.
            answer = self._generate(driver, prompt, _DECODE_TOKENS + 1)
            return _DECODE_TOKENS / (answer.end - answer.first_chunk)

        samples = alternate(self.drivers, self._rounds, speed)
        return _row(name, title, "tokens/s", samples, max, target=1)

    def _generate(self, driver: Driver, prompt: str, count: int) -> Answer:
        answer = driver.generate(prompt, count)
        self._answers.append((driver, prompt, count, answer))
        return answer


def _row(
    name: str,
    title: str,
    unit: str,
    samples: Mapping[str, Sequence[float]],
    best: Callable[..., str],
    target: float | None = None,
) -> Row:
    """Sets our samples beside those of the peer's `best` (`min` or `max`) setting."""
    setting = best(samples.keys() - {OURS}, key=lambda side: median(samples[side]))
    note = f"peer with {setting}"
    return Row(name, title, unit, best is max, samples[OURS], samples[setting], target, note)
