"""What differs when PLEX_BUILD_DIR names the build of the preset `asan`."""

import functools
import os
import re
from pathlib import Path

import pytest

from support.project import BUILD, output_of, run

SANITIZERS = re.search(r"^PLEX_SANITIZE:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.M)[1]

_OPTIONS = ":".join(
    [
        # Some tests crash a package's code on purpose, and expect the signal.
        "handle_segv=0:handle_sigbus=0:handle_sigfpe=0",
        # Some ask for too much memory, and expect a diagnostic.
        "allocator_may_return_null=1",
        # Some preload a library of their own.
        "verify_asan_link_order=0",
        # Lavapipe frees millions of tiny blocks that each take two pages, but count as tiny here.
        "quarantine_size_mb=16",
    ]
)

# Neither is a finding: a forked child misses its parent's threads, and the emulated GPU switches
# stacks.
_REMARK = re.compile(r"==\d+==(Running thread \d+ was not suspended|WARNING: .* makecontext).*\n")

needs_plain_memory = pytest.mark.skipif(
    bool(SANITIZERS), reason="AddressSanitizer takes memory and address space of its own"
)

needs_plain_build = pytest.mark.skipif(
    bool(SANITIZERS), reason="it runs another build, or this one where a sanitizer cannot start"
)


@functools.cache
def _libraries_to_preload():
    # The sanitizer wraps the C++ library's `throw`, and looks for it only at the start.
    names = [f"libclang_rt.asan-{os.uname().machine}.so", "libstdc++.so"]
    paths = [output_of(run("clang++-19", f"-print-file-name={name}")).decode() for name in names]
    return " ".join(map(str.strip, paths))


def python_environment(options=None):
    """Python is not instrumented, so it must start with the sanitizer's library."""
    if not SANITIZERS:
        return {}
    # Python itself does not free everything.
    options = f"{options or _OPTIONS}:detect_leaks=0"
    return {"LD_PRELOAD": _libraries_to_preload(), "ASAN_OPTIONS": options}


class SanitizerLog:
    """The reports of every program that a test starts, also of one that should fail anyway."""

    def __init__(self, folder: Path):
        self._folder = folder
        self.environment = {
            "ASAN_OPTIONS": f"log_path='{folder}/report':{_OPTIONS}",
            "UBSAN_OPTIONS": "print_stacktrace=1",
        }

    def take(self) -> str:
        """The reports since the last call."""
        reports = ""
        for path in self._folder.iterdir():
            reports += path.read_text(errors="replace")
            path.unlink()
        return _REMARK.sub("", reports)
