"""The command line of `./dev bench`."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from bench.chat import run as chat
from bench.environment import BenchmarkError


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="./dev bench", description="Measures PLeX beside a peer, and checks the answers."
    )
    parser.add_argument("name", nargs="?", choices=["chat"], default="chat")
    parser.add_argument("--json", action="store_true", help="print every sample, as JSON")
    parser.add_argument(
        "--rows", nargs="+", choices=chat.ROWS, metavar="ROW", help="some of: %(choices)s"
    )
    parser.add_argument("--rounds", type=positive, default=7, help="default: %(default)s")
    parser.add_argument(
        "--threads",
        type=positive,
        default=len(os.sched_getaffinity(0)),
        help="for each side; default: %(default)s",
    )
    parser.add_argument(
        "--artifact", type=Path, help="a chat.mln to measure, in place of a fresh build"
    )
    options = parser.parse_args()
    if options.artifact and "build" in (options.rows or ()):
        parser.error("--artifact leaves no build to time")
    try:
        rows = options.rows or chat.ROWS
        report = chat.run(rows, options.rounds, options.threads, options.artifact)
    except (BenchmarkError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
    print(report.json() if options.json else report.markdown())


if __name__ == "__main__":
    main()
