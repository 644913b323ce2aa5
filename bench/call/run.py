"""Builds the two artifacts of the `call` benchmark, and runs the chosen rows."""

import json
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from statistics import median

from bench import artifacts, iree_tools
from bench.environment import BUILD, LONG_TEXT, ROOT, output_of, status
from bench.report import Report, Row, alternate
from bench.settings import Settings

_FOLDER = BUILD / "bench" / "calls"
_REQUEST = json.dumps({"prompt": "Once upon a time", "max_tokens": 64, "ignore_eos": True})


class _Calls:
    def __init__(self, settings: Settings) -> None:
        self._rounds = settings.rounds
        self._threads = settings.threads
        _FOLDER.mkdir(exist_ok=True)

    @cached_property
    def _tiny(self) -> Path:
        """Not a release, so that the file has one module for its graph: this CPU's."""
        return artifacts.build(ROOT / "bench" / "call" / "app", release=False)

    @cached_property
    def _chat(self) -> Path:
        return artifacts.build(ROOT / "examples" / "chat", codec="q8")

    def _job(self, name: str, artifact: Path, argument: object = "") -> float:
        return float(
            output_of(BUILD / "bench" / "bench_call", name, artifact, self._threads, argument)
        )

    def _samples(self, name: str, artifact: Path, argument: object = "") -> list[float]:
        return [self._job(name, artifact, argument) for _ in range(self._rounds)]

    def graph(self) -> list[Row]:
        bytecode = _FOLDER / "square.vmfb"
        self._job("extract-bytecode", self._tiny, bytecode)
        flags = ["--device=local-sync", "--function=forward_0", "--input=4xf32=1 2 3 4"]
        sides = {
            "ours": lambda: self._job("graph", self._tiny),
            "peer": lambda: iree_tools.call_microseconds(bytecode, *flags),
        }
        ours, peer = alternate(sides, self._rounds, lambda measure: measure()).values()
        return [Row("graph", "A graph of one dispatch", "µs", False, ours, peer, target=0.5)]

    def wasm(self) -> list[Row]:
        samples = self._samples("wasm", self._tiny)
        return [Row("wasm", "An empty Wasm entrypoint", "µs", False, samples, target=2)]

    def load(self) -> list[Row]:
        files = {"whole": self._chat}
        for part in ("providers", "assets"):
            files[part] = _FOLDER / f"{part}.mln"
            self._job(f"keep-{part}", self._chat, files[part])
        times = alternate(files, self._rounds, lambda file: self._job("load", file))
        tokenizer = median(times["providers"]) - median(times["assets"])
        beyond = [whole - tokenizer for whole in times["whole"]]
        note = f"the tokenizer takes {tokenizer:.0f} more"
        title = "Loading chat, beyond the tokenizer's start"
        return [Row("load", title, "ms", False, beyond, target=30, note=note)]

    def cancel(self) -> list[Row]:
        prefill = self._samples("cancel-prefill", self._chat, LONG_TEXT.read_text()[:12_000])
        loop = self._samples("cancel-wasm", self._tiny)
        return [
            Row("cancel", "Cancelling a prefill", "ms", False, prefill, target=20),
            Row("cancel", "Cancelling a Wasm loop", "ms", False, loop, target=20),
        ]

    def idle(self) -> list[Row]:
        samples = self._samples("idle", self._chat, _REQUEST)
        return [Row("idle", "CPU time in an idle second", "ms", False, samples, target=1)]

    def growth(self) -> list[Row]:
        calls = [self._job("growth-calls", self._tiny)]
        loads = [self._job("growth-loads", self._chat)]
        return [
            Row("growth", "Memory growth over 100,000 calls", "KiB", False, calls, target=1024),
            Row("growth", "Memory growth over 1,000 loads", "KiB", False, loads, target=1024),
        ]

    def crowded(self) -> list[Row]:
        def slowest(processes: int) -> float:
            with ThreadPoolExecutor(processes) as pool:
                jobs = [("answer", chat, _REQUEST)] * processes
                return max(pool.map(lambda job: self._job(*job), jobs))

        chat = self._chat
        alone, two = alternate({"alone": 1, "two": 2}, self._rounds, slowest).values()
        ratios = [both / one for one, both in zip(alone, two, strict=True)]
        title = "Chat in two processes that each want every core"
        return [Row("crowded", title, "times as long", False, ratios, target=2.5)]


_MEASURES: Mapping[str, Callable[[_Calls], list[Row]]] = {
    "graph": _Calls.graph,
    "wasm": _Calls.wasm,
    "load": _Calls.load,
    "cancel": _Calls.cancel,
    "idle": _Calls.idle,
    "growth": _Calls.growth,
    "crowded": _Calls.crowded,
}
ROWS = list(_MEASURES)


def run(chosen: Collection[str], settings: Settings) -> Report:
    calls = _Calls(settings)
    rows = []
    for name, measure in _MEASURES.items():
        if name in chosen:
            status(f"Measuring {name}")
            rows += measure(calls)
    return Report("IREE `local-sync`", settings.conditions(), rows)
