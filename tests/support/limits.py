"""The limits of docs/limits.md, each with a command whose input has any amount of what it counts.

tests/limits checks what the commands say, and `./dev bench refusals` times them.
"""

import json
import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from . import large_files as files

MIB = 1 << 20
#: Before a command, it allows each of its processes 1 GiB of address space.
MEMORY_CAP = ["prlimit", f"--as={1 << 30}"]

_ROOT = Path(__file__).resolve().parents[2]
_PACKAGE = '[package]\nname = "p{}"\nversion = "1"\n'

Command = list[str | Path]


class Inputs:
    """Each public method writes an input, which replaces the last, and returns its command."""

    def __init__(self, build: Path, folder: Path) -> None:
        self._synps, self._mln = build / "bin/synps", build / "bin/mln"
        self._folder = folder

    def toml(self, name: str, text: str, size: int = 0) -> Command:
        """A comment brings the file to `size` bytes."""
        folder = self._scratch()
        files.write(folder / "synps.toml", _PACKAGE.format(0))
        text = f"version = 1\n{text}" if name == "synps.lock" else text
        path = files.write(folder / name, f"{text}\n#".ljust(size))
        if name == "myelin.toml":
            return [self._mln, "devices", "--config", path]
        return [self._synps, "test", "--project", folder] if "/" in name else self._install(folder)

    def dependencies(self, depth: int) -> Command:
        folder = self._scratch()
        for i in range(depth + 1):
            below = f'[dependencies]\nnext = {{ path = "../{i + 1}" }}' if i < depth else ""
            files.write(folder / f"{i}/synps.toml", _PACKAGE.format(i) + below)
        return self._install(folder / "0")

    def model(self, name: str, start: bytes | str, size: int = 0) -> Command:
        """A model with this file. Its checkpoint lacks the graph's weight, so no build goes far."""
        folder = self._model_project / "model"
        shutil.rmtree(folder, ignore_errors=True)
        if name.endswith(".json"):
            files.write(folder / "m.safetensors", files.safetensors("{}"))
        files.write(folder / name, start, size)
        return self._build(self._model_project)

    def onnx(self, rank: int) -> Command:
        import onnx

        # The graph's output is undefined, so no build goes far.
        text = f'<opset_import: ["" : 21]> g (float{[1] * rank} x) => (float y) {{z = Abs(x)}}'
        folder = self._scratch()
        files.write(folder / "m.onnx", onnx.parser.parse_model(text).SerializeToString())
        tables = '[entrypoint]\npackage = "p0"\n[models.net]\nsource = "m.onnx"'
        files.write(folder / "synps.toml", _PACKAGE.format(0) + tables)
        return ["env", "OPENBLAS_NUM_THREADS=1", *self._build(folder)]

    def tensor(self, rank: int) -> Command:
        path = files.write(self._scratch() / "x.npy", files.npy(rank))
        return self._run(self._graph_artifact, "--tensor", path, "--output", path.parent)

    def case_tensor(self, rank: int) -> Command:
        self._build_graph()
        values = "[" * rank + "1" + "]" * rank
        tensor = f'{{ dtype = "f32", values = {values} }}'
        case = f"[[case]]\ntensors = [{tensor}]\noutput = {tensor}"
        files.write(self._model_project / "tests/a.toml", case)
        return [self._synps, "test", "--jobs", "1", "--project", self._model_project]

    def artifact(self, old: str = "", new: str = "", count: int = 0, size: int = 0) -> Command:
        """The graph's artifact, with `old` replaced once in its metadata."""
        (kind, metadata), *others = files.sections_of(self._graph_artifact)
        text = json.dumps(json.loads(metadata)).replace(old, new, 1)
        sections = [(kind, text.encode()), *others]
        return [self._mln, "verify", files.artifact(self._scratch() / "a", sections, count, size)]

    def call(self, method: str, data: bytes | str) -> Command:
        path = files.write(self._scratch() / "input", data)
        return self._run(self.app_artifact, "--entry", f"app.{method}", "--file", path)

    def tokenizer(self, start: str, size: int = 0) -> Command:
        """A `tokenizer.json` that is packed as it is, and so first read when the artifact runs."""
        model = files.write(self._scratch() / "tokenizer.json", start, size).parent
        project = self._copy("examples/tokenize")
        self._prepare(["env", f"MODEL={model}", *self._build(project)])
        return self._run(project / "build/tokenize.mln", "--input", "a")

    @cached_property
    def _model_project(self) -> Path:
        """With its graph compiled."""
        project = self._copy("tests/limits/model")
        (project / "model").mkdir(exist_ok=True)
        self._prepare([self._synps, "inspect", "--project", project])
        return project

    @cached_property
    def _graph_artifact(self) -> Path:
        self._build_graph()
        return Path(shutil.copy(self._model_project / "build/model.mln", self._folder))

    @cached_property
    def app_artifact(self) -> Path:
        project = self._copy("tests/limits/app")
        self._prepare([self._synps, "build", "--project", project])
        return project / "build/app.mln"

    def _build_graph(self) -> None:
        """With an input of rank 16."""
        command = self.model("m.safetensors", files.safetensors(files.one_float("w", 1)))
        files.write(self._model_project / "model/config.json", '{"input_rank": 16}')
        self._prepare(command)

    def _copy(self, source: str) -> Path:
        target = self._folder / Path(source).name
        outputs = shutil.ignore_patterns("build", "synps.lock")
        return Path(shutil.copytree(_ROOT / source, target, ignore=outputs, dirs_exist_ok=True))

    def _scratch(self) -> Path:
        shutil.rmtree(self._folder / "scratch", ignore_errors=True)
        return self._folder / "scratch"

    def _install(self, project: Path) -> Command:
        return [self._synps, "install", "--project", project]

    def _build(self, project: Path) -> Command:
        return [self._synps, "build", "--jobs", "1", "--project", project]

    def _run(self, artifact: Path, *options: str | Path) -> Command:
        return [self._mln, "run", artifact, "--threads", "1", *options]

    @staticmethod
    def _prepare(command: Command) -> None:
        result = subprocess.run(command, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr


@dataclass(frozen=True)
class Limit:
    name: str
    most: int
    command: Callable[[Inputs, int], Command]
    #: Part of what the command prints for one more than `most`.
    refusal: str
    #: Likewise for `most`: it succeeds, or meets a later fault. Empty for a silent success, and
    #: None if that is not tried.
    acceptance: str | None
    #: Whether it takes seconds to write or to accept.
    is_slow: bool = False


def _toml_limits(title: str, name: str) -> Iterator[Limit]:
    parsed = "unknown key `a`"
    yield Limit(
        f"{title}: bytes", 4 * MIB, lambda i, n: i.toml(name, "a = 1", n), "is 4194304", parsed
    )

    def nesting(way: str, text: Callable[[int], str]) -> Limit:
        return Limit(f"{title}: {way}", 64, lambda i, n: i.toml(name, text(n)), "64 deep", parsed)

    yield from (nesting(way, text) for way, text in files.NESTED_TOML.items())


def _model_limits() -> Iterator[Limit]:
    header, deep, rank = "limit of 100 MiB", "more than 128 deep", "above the limit of 16"
    read = "the weight `w` is not in"

    def checkpoint(
        name: str, most: int, contents: Callable[[int], bytes], words: str, accepted: str = read
    ) -> Limit:
        file = f"m.{name.split(':')[0].lower()}"
        return Limit(name, most, lambda i, n: i.model(file, contents(n)), words, accepted)

    def settings(name: str, key: str) -> Limit:
        return Limit(
            name, 16, lambda i, n: i.model("config.json", json.dumps({key: n})), rank, read
        )

    def metadata(depth: int) -> str:
        return '{"__metadata__": ' + files.nested_json(depth - 1) + "}"

    yield checkpoint(
        "safetensors: header", 100 * MIB, lambda n: files.safetensors("{}", n - 8), header
    )
    yield checkpoint("safetensors: nesting", 128, lambda n: files.safetensors(metadata(n)), deep)
    yield checkpoint(
        "safetensors: rank", 16, lambda n: files.safetensors(files.one_float("x", n)), rank
    )
    yield Limit(
        "GGUF: header of one text",
        100 * MIB,
        lambda i, n: i.model("m.gguf", files.gguf_text(n - len(files.gguf_text(0))), n),
        header,
        read,
    )
    yield Limit(
        "GGUF: header of settings",
        (100 * MIB - 24) // 13,
        lambda i, n: i.model("m.gguf", files.gguf(0, n), 101 * MIB),
        header,
        read,
    )
    yield Limit(
        "GGUF: header of tensors",
        (100 * MIB - 24) // 24,
        lambda i, n: i.model("m.gguf", files.gguf(n, 0), 101 * MIB),
        header,
        None,
    )
    yield checkpoint("GGUF: nesting", 128, files.gguf_arrays, deep)
    yield checkpoint("GGUF: rank", 16, files.gguf_rank, rank)
    yield Limit(
        "IRPA: header of tensors",
        100 * MIB // 96,
        lambda i, n: i.model("m.irpa", files.irpa(files.irpa_type(1), n)),
        header,
        None,
    )
    yield checkpoint(
        "IRPA: nesting", 128, lambda n: files.irpa(files.nested_json(n)), deep, "a valid dtype"
    )
    yield checkpoint("IRPA: rank", 16, lambda n: files.irpa(files.irpa_type(n)), rank)
    yield Limit(
        "model's JSON: bytes",
        256 * MIB,
        lambda i, n: i.model("tokenizer.json", "[]", n),
        "limit of 256 MiB",
        "`tokenizer.json` is damaged",
        is_slow=True,
    )
    yield Limit(
        "model's JSON: nesting",
        128,
        lambda i, n: i.model("tokenizer.json", files.nested_json(n)),
        deep,
        read,
    )
    yield settings("graph input: rank", "input_rank")
    yield settings("graph weight: rank", "weight_rank")
    yield Limit("ONNX: rank", 16, Inputs.onnx, "more than 16 axes", "nothing before it makes `y`")


def _artifact_limits() -> Iterator[Limit]:
    intact, shape = "is intact", f'"shape": {[1] * 16}'
    yield Limit(
        "artifact: sections",
        1_000_000,
        lambda i, n: i.artifact(count=n),
        "limit of 1000000",
        intact,
        is_slow=True,
    )
    yield Limit(
        "artifact: metadata",
        256 * MIB,
        lambda i, n: i.artifact(size=n),
        "limit of 256 MiB",
        "does not match its hash",
    )
    yield Limit(
        "artifact: nesting",
        128,
        lambda i, n: i.artifact("{", files.nested_json(n)[:-1] + ", "),
        "more than 128 deep",
        intact,
    )
    yield Limit(
        "artifact: rank",
        16,
        lambda i, n: i.artifact(shape, f'"shape": {[1] * n}'),
        "above the limit of 16",
        intact,
    )


def _call_limits() -> Iterator[Limit]:
    pixels, rank = "limit is 256 megapixels", "more than 16 dimensions"
    yield Limit(".npy: rank", 16, Inputs.tensor, rank, "")
    yield Limit("test case: rank", 16, Inputs.case_tensor, rank, "1 of 1 cases passed")
    yield Limit("Buffer: rank", 16, lambda i, n: i.call("rank", str(n)), "16 dimensions", "rank 16")
    yield Limit(
        "request: nesting",
        128,
        lambda i, n: i.call("request", files.nested_json(n)),
        "more than 128 deep",
        "unknown key `a`",
    )
    yield Limit(
        "PNG: rows of 16,000",
        16_000,
        lambda i, n: i.call("image", files.png(16_000, n)),
        pixels,
        "PNG image is cut short",
    )
    yield Limit(
        "JPEG: rows of 16,000",
        16_000,
        lambda i, n: i.call("image", files.jpeg(16_000, n)),
        pixels,
        "Huffman table 0x00 was not defined",
    )
    yield Limit("Wasm: memory", 1 << 30, lambda i, n: i.call("allocate", str(n)), "1 GiB", None)
    yield Limit(
        "packed tokenizer: bytes",
        256 * MIB,
        lambda i, n: i.tokenizer("?", n),
        "limit of 256 MiB",
        "not valid JSON",
        is_slow=True,
    )
    yield Limit(
        "packed tokenizer: nesting",
        128,
        lambda i, n: i.tokenizer(files.nested_json(n)),
        "limit of 128",
        "`model",
        is_slow=True,
    )


LIMITS = [
    *_toml_limits("manifest", "synps.toml"),
    *_toml_limits("lock", "synps.lock"),
    *_toml_limits("configuration", "myelin.toml"),
    *_toml_limits("test cases", "tests/a.toml"),
    Limit("dependencies: depth", 256, Inputs.dependencies, "more than 256 deep", "257 packages"),
    *_model_limits(),
    *_artifact_limits(),
    *_call_limits(),
]
