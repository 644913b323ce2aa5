"""Starts a fuzzer on fresh seeds, and reads what it has printed."""

import re
import shutil
from dataclasses import dataclass

from fuzz.seeds import PROGRAMS, WRITERS

# More than these for an input of a few kilobytes is a finding.
LIMITS = ["-timeout=10", "-malloc_limit_mb=256", "-rss_limit_mb=1536"]


def program(name):
    return PROGRAMS / f"{name}_fuzzer"


def prepare(name, folder):
    """Returns the command. It adds to `folder/corpus`, and leaves what fails in `folder`."""
    seeds, corpus = folder / "seeds", folder / "corpus"
    shutil.rmtree(seeds, ignore_errors=True)
    seeds.mkdir(parents=True)
    corpus.mkdir(exist_ok=True)
    WRITERS[name](seeds)
    longest = max(seed.stat().st_size for seed in seeds.iterdir())
    options = [f"-max_len={longest + 1024}", f"-artifact_prefix={folder}/", "-print_final_stats=1"]
    return [program(name), *LIMITS, *options, corpus, seeds]


@dataclass
class Progress:
    executions: int
    edges: int

    @classmethod
    def of(cls, log):
        executions = re.search(r"number_of_executed_units: (\d+)", log)[1]
        return cls(int(executions), int(re.findall(r" cov: (\d+)", log)[-1]))
