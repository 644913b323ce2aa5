"""The command line of `./dev bench`."""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from bench import builds, chart, classify, embed, refusals, tokenizing
from bench.call import run as call
from bench.chat import run as chat
from bench.environment import BenchmarkError
from bench.limits import run as limits
from bench.on_ray import run as ray
from bench.report import Report
from bench.settings import ALL_CORES, Settings
from bench.vulkan import run as vulkan

#: These run on all cores and on one, and by default.
_SPEEDS = {"limits": limits, "chat": chat, "embed": embed, "classify": classify}
_BENCHMARKS = {
    **_SPEEDS,
    "tokenize": tokenizing,
    "call": call,
    "vulkan": vulkan,
    "build": builds,
    "refusals": refusals,
    "ray": ray,
}
_DEFAULT = [*_SPEEDS, "tokenize"]


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench", description="Measures PLeX beside a peer, and checks the answers."
    )
    add = parser.add_argument
    add("name", nargs="?", choices=_BENCHMARKS, help=f"default: {', '.join(_DEFAULT)}")
    add("--json", action="store_true", help="print every sample, as JSON")
    add("--chart", type=Path, metavar="FILE", help="also draw the speeds, as SVG")
    listing = "; ".join(f"of {name}: {', '.join(each.ROWS)}" for name, each in _BENCHMARKS.items())
    add("--rows", nargs="+", metavar="ROW", help=f"some {listing}")
    add("--codecs", nargs="+", choices=["f32", *chat.CODECS], default=(), help="default: all")
    add("--model", default=Settings.model, help="for chat and tokenize; default: %(default)s")
    add("--avx2", action="store_true", help="for chat: hold both sides to AVX2")
    add("--rounds", type=positive, default=5, help="default: %(default)s")
    add("--threads", type=positive, nargs="+", metavar="N", help="default: all cores, and one")
    options = parser.parse_args()
    options.names = [options.name] if options.name else _DEFAULT
    if options.avx2 and options.name != "chat":
        parser.error("--avx2 is for chat only")
    known = {row for name in options.names for row in _BENCHMARKS[name].ROWS}
    if unknown := set(options.rows or ()) - known:
        parser.error(f"there is no row `{min(unknown)}` in {', '.join(options.names)}")
    return options


def _reports(options: argparse.Namespace) -> Iterator[Report]:
    for name in options.names:
        benchmark = _BENCHMARKS[name]
        rows = [row for row in benchmark.ROWS if not options.rows or row in options.rows]
        usual = sorted({ALL_CORES, 1}, reverse=True) if name in _SPEEDS else [ALL_CORES]
        for threads in (options.threads or usual) if rows else ():
            settings = Settings(
                options.rounds, threads, options.codecs, options.model, options.avx2
            )
            yield benchmark.run(rows, settings)


def main() -> None:
    options = _options()
    reports = []
    try:
        for report in _reports(options):
            reports.append(report)
            if not options.json:
                print(report.markdown(), end="\n\n", flush=True)
    except (BenchmarkError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
    if options.json:
        print(json.dumps([report.plain() for report in reports], indent=2))
    if options.chart:
        chart.draw(reports, options.chart)


if __name__ == "__main__":
    main()
