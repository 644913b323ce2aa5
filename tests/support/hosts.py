"""Programs that embed the Runtime under test."""

import os
import sys

from support.project import BUILD, ROOT, output_of, run
from support.sanitizers import SANITIZERS, python_environment

LIBRARY = BUILD / "lib/libmln_runtime.so"

#: For a program that links our libraries. A user's compiler is seldom the one that made them.
C, CXX = ["cc"], ["c++"]
if SANITIZERS:
    C = ["clang-19", f"-fsanitize={SANITIZERS}", "-fsanitize-link-c++-runtime"]
    C += ["-Wl,--no-as-needed", "-lstdc++"]
    CXX = ["clang++-19", f"-fsanitize={SANITIZERS}"]


def compile_host(source, *flags):
    """Of a `.c` or `.cpp` file, and beside it. Returns the program."""
    compiler = [*C, "-std=c99"] if source.suffix == ".c" else [*CXX, "-std=c++20"]
    program = source.with_suffix("")
    linking = [f"-L{LIBRARY.parent}", f"-Wl,-rpath,{LIBRARY.parent}", "-lmln_runtime"]
    output_of(run(*compiler, f"-I{ROOT}/include", *flags, source, *linking, "-o", program))
    return program


def run_python(*arguments, interpreter=sys.executable, env=None, **options):
    """In a new process, which can `import myelin`."""
    sanitizer = python_environment(os.environ.get("ASAN_OPTIONS"))
    env = {"PYTHONPATH": ROOT / "python", **sanitizer, **(env or {})}
    return run(interpreter, *arguments, env=env, **options)
