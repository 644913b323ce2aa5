"""Packs the GPU tests and the decode benchmark for a machine with no network and no compiler."""

import argparse
import json
import math
import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from tokenizers import Tokenizer, models

from bench.environment import BUILD, ROOT, copy_project, status

HERE = Path(__file__).parent
PROGRAMS = [
    "bin/mln",
    "tests/driver_test",
    "tests/gpu_kernels_test",
    "bench/bench_gpu_bandwidth",
    "bench/bench_gpu_decode",
    "bench/bench_gpu_weights",
]
# The machine's own, since its GPU's driver may need newer ones than ours.
SYSTEM_LIBRARY = re.compile(r"lib(c|m|dl|pthread|gcc_s|stdc\+\+)\.so")
MOST_BYTES = 50 << 20

SIZE_KEYS = (
    "hidden_size",
    "intermediate_size",
    "num_hidden_layers",
    "num_attention_heads",
    "num_key_value_heads",
    "head_dim",
    "vocab_size",
)
# The first has the shape of Llama 3.2 1B.
SIZES = {"1b": (2048, 8192, 16, 32, 8, 64, 128256), "tiny": (128, 256, 2, 4, 2, 32, 512)}


def shapes_of(size: str) -> dict[str, list[int]]:
    width, inner, layers, _, kv_heads, head_size, vocabulary = SIZES[size]
    layer = {
        "input_layernorm": [width],
        "self_attn.q_proj": [width, width],
        "self_attn.k_proj": [kv_heads * head_size, width],
        "self_attn.v_proj": [kv_heads * head_size, width],
        "self_attn.o_proj": [width, width],
        "post_attention_layernorm": [width],
        "mlp.gate_proj": [inner, width],
        "mlp.up_proj": [inner, width],
        "mlp.down_proj": [width, inner],
    }
    shapes = {"embed_tokens": [vocabulary, width], "norm": [width]}
    shapes |= {f"layers.{i}.{name}": shape for i in range(layers) for name, shape in layer.items()}
    return {f"model.{name}.weight": shape for name, shape in shapes.items()}


def write_blank_checkpoint(path: Path, shapes: dict[str, list[int]]) -> None:
    """The gains are ones, and the matrices are holes in the file, which read as zeros."""
    entries, gains, end = {}, {}, 0
    for name, shape in shapes.items():
        start, end = end, end + 2 * math.prod(shape)
        entries[name] = {"dtype": "F16", "shape": shape, "data_offsets": [start, end]}
        if len(shape) == 1:
            gains[start] = struct.pack("<e", 1) * shape[0]
    header = json.dumps(entries).encode()
    header += b" " * (-len(header) % 8)
    with path.open("wb") as file:
        first = file.write(struct.pack("<Q", len(header)) + header)
        file.truncate(first + end)
        for start, ones in gains.items():
            file.seek(first + start)
            file.write(ones)


def write_blank_model(folder: Path, size: str) -> None:
    folder.mkdir()
    config = {
        "model_type": "llama",
        **dict(zip(SIZE_KEYS, SIZES[size], strict=True)),
        "max_position_embeddings": 2048,
        "rope_theta": 500000,
        "tie_word_embeddings": True,
    }
    (folder / "config.json").write_text(json.dumps(config, indent=2))
    Tokenizer(models.BPE({"a": 0}, [])).save(str(folder / "tokenizer.json"))
    write_blank_checkpoint(folder / "model.safetensors", shapes_of(size))


def add_blank_llama(bundle: Path, work: Path, size: str) -> None:
    """The chat example for both kinds of GPU and the CPU. Its zeros take no room in the archive."""
    write_blank_model(work / "model", size)
    project = copy_project(ROOT / "examples/chat", work / "chat")
    manifest = project / "synps.toml"
    alternatives = 'backend.flags.iree-hal-target-device = "local,vulkan,cuda"'
    manifest.write_text(manifest.read_text().replace('backend.device = "local"', alternatives))
    subprocess.run(
        [BUILD / "bin/synps", "build", "--release"],
        cwd=project,
        env={**os.environ, "MODEL": str(work / "model"), "FORMAT": "q8", "LAYERS": "q8"},
        stdout=sys.stderr,
        check=True,
    )
    shutil.move(project / "build/chat.mln", bundle / "blank.mln")
    shutil.copy(work / "model/config.json", bundle)


def add_programs(bundle: Path) -> None:
    for folder in ("bin", "lib"):
        (bundle / folder).mkdir(parents=True)
    for program in PROGRAMS:
        shutil.copy(BUILD / program, bundle / "bin")
        needed = subprocess.check_output(["ldd", BUILD / program], text=True)
        for name, path in re.findall(r"(\S+) => (.+) \(0x", needed):
            if not SYSTEM_LIBRARY.match(name):
                shutil.copyfile(path, bundle / "lib" / name)
    (bundle / "bin/driver").mkdir()
    for backend in ("local", "vulkan", "cuda"):
        for executable in (BUILD / "tests/driver").glob(f"*.{backend}"):
            shutil.copy(executable, bundle / "bin/driver")
    shutil.copy(HERE / "run.sh", bundle / "run")
    shutil.copy(HERE / "torch_decode.py", bundle)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev gpu-bundle", description=__doc__)
    parser.add_argument("--size", choices=SIZES, default="1b", help="of the generated Llama")
    parser.add_argument("--output", type=Path, default=BUILD / "plex-gpu.tar.gz")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        work = Path(folder)
        add_programs(work / "plex-gpu")
        status(f"Building a Llama of the size {options.size}")
        add_blank_llama(work / "plex-gpu", work, options.size)
        status("Compressing")
        archive = work / "archive.tar.gz"
        subprocess.run(["tar", "-czf", archive, "-C", work, "plex-gpu"], check=True)
        size = archive.stat().st_size
        if size >= MOST_BYTES:
            sys.exit(
                f"the bundle would have {size >> 20} MiB, and must be under {MOST_BYTES >> 20}"
            )
        shutil.move(archive, options.output)
    print(f"{options.output}: {size / (1 << 20):.1f} MiB")


if __name__ == "__main__":
    main()
