"""Runs each fuzzer in turn, and fails if one finds something. See docs/fuzzing.md."""

import argparse
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from fuzz.runner import Progress, prepare
from fuzz.seeds import PROGRAMS, WRITERS


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def passes(name, seconds):
    folder = PROGRAMS.parent / "fuzz" / name
    command = prepare(name, folder)
    used = 0
    with (folder / "log").open("wb") as log, subprocess.Popen(command, stderr=log) as fuzzer:
        # libFuzzer's own limit is by the clock, which counts the waits on a busy machine too.
        while fuzzer.poll() is None and (used := cpu_seconds(fuzzer)) < seconds:
            time.sleep(1)
        fuzzer.send_signal(signal.SIGUSR1)  # Asks it to finish.
    text = (folder / "log").read_text(errors="replace")
    if fuzzer.returncode != 0:
        print(*text.splitlines()[-60:], sep="\n", file=sys.stderr)
        print(f"{name}: FAILED after {used:.0f} s; see {folder / 'log'}", flush=True)
        return False
    done = Progress.of(text)
    print(f"{name}: {used:.0f} s, {done.executions} inputs, {done.edges} edges", flush=True)
    return True


def main():
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="name", help=f"of {', '.join(WRITERS)}")
    parser.add_argument("--seconds", type=int, default=600, help="of CPU time for each (600)")
    options = parser.parse_args()
    if unknown := set(options.names) - set(WRITERS):
        parser.error(f"there is no fuzzer `{min(unknown)}`; there are {', '.join(WRITERS)}")
    results = [passes(name, options.seconds) for name in options.names or WRITERS]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
