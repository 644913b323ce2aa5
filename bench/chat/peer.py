"""Prepares llama.cpp, its driver and its model file. Each is made once and then cached."""

import os
import re
import subprocess
import sys
from pathlib import Path

from bench.chat import gguf_file
from bench.environment import CACHE, ROOT, cpu_key, digest, staged, status

_REQUIREMENTS = ROOT / "bench" / "llama-cpp.txt"
_SOURCES = ROOT / "bench" / "chat"


def version() -> str:
    """That of llama-cpp-python, whose source package carries llama.cpp."""
    return str(re.findall(r"==(\S+)", _REQUIREMENTS.read_text())[0])


def commands(model: Path, threads: int, context: int) -> dict[str, list[str]]:
    """The peer's driver under each of the settings that may be its best."""
    command = [str(part) for part in (_driver(_library()), _gguf(model), threads, context)]
    return {"flash attention on": [*command, "1"], "flash attention off": [*command, "0"]}


def _library() -> Path:
    folder = CACHE / f"llama-cpp-python-{version()}-{cpu_key()}"
    if not folder.exists():
        status("Compiling llama.cpp for this CPU, which takes several minutes")
        # pip's own cache of wheels would hand back one that was built for another CPU.
        options = [
            "--no-cache-dir",
            "--no-binary=llama-cpp-python",
            "--no-deps",
            "--require-hashes",
        ]
        install = [sys.executable, "-m", "pip", "install", *options, "-r", str(_REQUIREMENTS)]
        without_vision = {**os.environ, "CMAKE_ARGS": "-DLLAVA_BUILD=OFF"}
        with staged(folder) as draft:
            command = [*install, "--target", str(draft)]
            subprocess.run(command, stdout=sys.stderr, env=without_vision, check=True)
    return folder


def _driver(library: Path) -> Path:
    sources = [_SOURCES / "driver.cpp", _SOURCES / "llama_cpp_engine.cpp"]
    key = digest(*(path.read_bytes() for path in [*sources, _SOURCES / "engine.hpp"]))
    program = library / "bin" / f"driver-{key}"
    if not program.exists():
        status("Compiling the driver for llama.cpp")
        options = ["-std=c++20", "-O2", f"-I{library}/include", f"-L{library}/lib"]
        libraries = ["-lllama", "-lggml-cpu", "-lggml-base", "-Wl,-rpath,$ORIGIN/../lib"]
        with staged(program) as draft:
            subprocess.run(["c++", *options, *sources, *libraries, "-o", draft], check=True)
    return program


def _gguf(model: Path) -> Path:
    # A snapshot in the Hugging Face cache is named after its revision.
    key = digest(model.name.encode(), Path(gguf_file.__file__).read_bytes())
    path = CACHE / f"smollm2-q8_0-{key}.gguf"
    if not path.exists():
        status("Writing the GGUF file")
        with staged(path) as draft:
            gguf_file.write_gguf(model, draft)
    return path
