"""Compiles the graphs of the `vulkan` benchmark, and times both drivers on them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bench import iree_tools
from bench.environment import BUILD, BenchmarkError, output_of, status
from bench.report import Report, Row, alternate
from bench.settings import Settings
from tests.support.vulkan import TARGET

Matrix = NDArray[np.float32]

_FOLDER = BUILD / "bench" / "vulkan-graphs"
_CHAIN = 300


def _function(type_: str, lines: list[str]) -> str:
    """Line `i` makes `%x<i + 1>`, and the last is the result."""
    body = "\n".join(lines)
    return f"""util.func public @main(%x0: {type_}) -> {type_} {{
      %zero = arith.constant 0 : index
      %rows = tensor.dim %x0, %zero : {type_}
      {body}
      util.return %x{len(lines)} : {type_}
    }}"""


def _sums(type_: str, count: int) -> str:
    """Adds the input to itself `count` times. A region keeps IREE from fusing them."""
    sized = f"{type_}{{%rows}}" if "?" in type_ else type_
    lines = [
        f"""%x{step + 1} = flow.dispatch.region -> ({sized}) {{
          %sum = arith.addf %x{step}, %x0 : {type_}
          flow.return %sum : {type_}
        }}"""
        for step in range(count)
    ]
    return _function(type_, lines)


def _square(size: int) -> str:
    type_ = f"tensor<{size}x{size}xf32>"
    product = f"""%zeros = arith.constant dense<0.0> : {type_}
      %x1 = linalg.matmul ins(%x0, %x0 : {type_}, {type_}) outs(%zeros : {type_}) -> {type_}"""
    return _function(type_, [product])


@dataclass(frozen=True)
class _Graph:
    title: str
    source: str
    shape: tuple[int, int]
    expected: Callable[[Matrix], Matrix]


_GRAPHS = {
    "tiny": _Graph("One dispatch", _sums("tensor<1x4xf32>", 1), (1, 4), lambda x: 2 * x),
    "chain": _Graph(
        f"{_CHAIN} dispatches",
        _sums("tensor<4x64xf32>", _CHAIN),
        (4, 64),
        lambda x: (_CHAIN + 1) * x,
    ),
    "dynamic": _Graph(
        f"{_CHAIN} dispatches of a dynamic shape",
        _sums("tensor<?x64xf32>", _CHAIN),
        (4, 64),
        lambda x: (_CHAIN + 1) * x,
    ),
    "large": _Graph("A product of 512 by 512 matrices", _square(512), (512, 512), lambda x: x @ x),
}
ROWS = list(_GRAPHS)


def _measure(name: str, graph: _Graph, rounds: int) -> Row:
    module, given, got = (_FOLDER / f"{name}.{suffix}" for suffix in ("vmfb", "bin", "out"))
    iree_tools.compile_module(graph.source, module, f"--iree-hal-target-device={TARGET}")
    # Small whole numbers, whose sums are exact in any order.
    matrix = np.random.default_rng(0).integers(-8, 8, graph.shape).astype(np.float32)
    matrix.tofile(given)
    rows, columns = graph.shape

    def ours() -> float:
        time = output_of(BUILD / "bench" / "bench_vulkan", module, rows, columns, given, got)
        if not np.array_equal(np.fromfile(got, np.float32), graph.expected(matrix).ravel()):
            raise BenchmarkError(f"the answer of `{name}` is wrong")
        return float(time)

    def peer() -> float:
        flags = ["--device=vulkan", "--function=main", f"--input={rows}x{columns}xf32=@{given}"]
        # Its first call, like ours, compiles the shaders.
        return iree_tools.call_microseconds(module, *flags, "--benchmark_min_warmup_time=0.01")

    samples = alternate({"ours": ours, "peer": peer}, rounds, lambda side: side())
    return Row(name, graph.title, "µs", False, samples["ours"], samples["peer"], target=1)


def run(chosen: Collection[str], settings: Settings) -> Report:
    _FOLDER.mkdir(exist_ok=True)
    rows = []
    for name in chosen:
        status(f"Measuring {name}")
        rows.append(_measure(name, _GRAPHS[name], settings.rounds))
    return Report("IREE `vulkan`", settings.conditions(), rows)
