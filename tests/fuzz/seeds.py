"""Each fuzzer's first inputs: small files from our own writers, or from the format's makers."""

import io
import json
import struct
import sysconfig
from pathlib import Path

import gguf
import iree.runtime
import ml_dtypes
import numpy as np
import safetensors.numpy
from graphrt.test_same_as_iree import float_operations, function_of, integer_operations
from support.project import ROOT, output_of, run

PROGRAMS = ROOT / "build-fuzz" / "tests"
ARRAYS = {dtype: np.arange(6).astype(dtype).reshape(2, 3) for dtype in ["f4", "f2", "i8", "u1"]}


def write_own(name, folder):
    output_of(run(PROGRAMS / "write_seeds", name, folder))


def write_serialization(folder):
    write_own("serialization", folder)
    selector = (folder / "array").read_bytes()[:1]
    for version, array in [(1, ARRAYS["f4"].T), (2, ARRAYS["i8"].astype(">i2")), (3, np.ones(()))]:
        file = io.BytesIO()
        np.lib.format.write_array(file, array, (version, 0))
        (folder / f"numpy-{version}").write_bytes(selector + file.getvalue())


def write_bytecode(folder):
    compiler = Path(sysconfig.get_path("platlib")) / "iree/compiler/_mlir_libs/iree-compile"
    for source in (ROOT / "tests/graphrt/programs").glob("*.mlir"):
        flags = ["--iree-vm-bytecode-module-strip-source-map", "--iree-input-demote-i64-to-i32=0"]
        if "vm.module" in source.read_text():
            flags += ["--compile-mode=vm", "--iree-vm-emit-polyglot-zip=0"]
        else:
            flags += [
                "--iree-hal-target-device=local",
                "--iree-hal-local-target-device-backends=llvm-cpu",
                "--iree-llvmcpu-target-cpu=generic",
                "--iree-llvmcpu-debug-symbols=0",
            ]
        output_of(run(compiler, source, "-o", folder / source.stem, *flags))
    operations = {t: integer_operations(t) for t in ["i32", "i64"]} | {"f32": float_operations()}
    for t, texts in operations.items():
        source = f"vm.module @module {{ {function_of(t, texts)} }}".encode()
        output_of(run(compiler, "-", "-o", folder / t, "--compile-mode=vm", stdin=source))


def write_safetensors(folder):
    files = {"all": ARRAYS, "empty": {"e": np.zeros((0, 3)), "s": np.ones(())}}
    eighths = ["e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz", "e8m0fnu"]
    floats = [ml_dtypes.bfloat16, *(getattr(ml_dtypes, f"float8_{name}") for name in eighths)]
    for dtype in map(np.dtype, [*floats, "i4", "i2", "i1", "u8", "u4", "u2", "?"]):
        files[dtype.name] = {"w": np.ones(2, dtype)}
    for name, tensors in files.items():
        file = safetensors.numpy.save(tensors, {"format": "np"})
        end = 8 + struct.unpack_from("<Q", file)[0]
        (folder / name).write_bytes(file)
        (folder / f"{name}-header").write_bytes(file[8:end] + b"\0" + file[end:])


def write_gguf(folder):
    def write(name, fill):
        writer = gguf.GGUFWriter(folder / name, "a")
        fill(writer)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()

    def add_settings(writer):
        writer.add_custom_alignment(8)
        writer.add_array("words", ["a", "", "é"])
        writer.add_array("nested", [[1.5], [2.5, 3.5]])
        for kind in gguf.GGUFValueType:
            if kind.name not in ("STRING", "ARRAY"):
                writer.add_key_value(kind.name, 1, kind)
        for name in ["f4", "f2", "i8"]:
            writer.add_tensor(name, ARRAYS[name])

    write("settings", add_settings)
    for name in ["Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q8_0", "Q2_K", "Q4_K", "Q5_K", "Q6_K"]:
        kind = gguf.GGMLQuantizationType[name]
        blocks = np.ones((2, gguf.GGML_QUANT_SIZES[kind][1]), "u1")
        write(name, lambda writer, b=blocks, k=kind: writer.add_tensor("w", b, raw_dtype=k))


def write_irpa(folder):
    index = iree.runtime.ParameterIndex()
    for key, array in ARRAYS.items():
        iree.runtime.io.parameter_index_add_numpy_ndarray(index, key, array)
    index.create_archive_file(str(folder / "typed"))
    index = iree.runtime.ParameterIndex()
    index.add_buffer("bytes", b"12345678")
    index.add_splat("bare", b"ab", 12)
    index.add_splat("typed", b"abcd", 24, metadata='PYTORCH:{"dtype":"float16","shape":[3,4]}')
    index.create_archive_file(str(folder / "splats"))

    # The writer pads a file to a page, where a change would tell nothing.
    typed, splats = ((folder / name).read_bytes().rstrip(b"\0") for name in ["typed", "splats"])
    chained = bytearray(splats)
    struct.pack_into("<Q", chained, 16, len(chained))
    for name, contents in [("typed", typed), ("splats", splats), ("chain", chained + typed)]:
        (folder / name).write_bytes(contents)


def small_model(model):
    """With the start of its vocabulary, and enough more to merge and to spell."""
    if isinstance(model["vocab"], list):
        return {**model, "vocab": model["vocab"][:2] + model["vocab"][-12:] + [["<0x37>", -1]]}
    tokens = [*list(model["vocab"])[:3], *"theĠ▁", "th", "the", "Ġthe", "▁the", "##e", "<0x37>"]
    small = {**model, "vocab": {token: id for id, token in enumerate(dict.fromkeys(tokens))}}
    if "merges" in model:
        merges = [["t", "h"], ["th", "e"], ["Ġ", "the"], ["▁", "the"]]
        small["merges"] = merges if "type" in model else [" ".join(pair) for pair in merges]
    return small


def write_tokenizer(folder):
    from tokenizer import cases, charsmap, families, texts  # Importing them trains tokenizers.

    files = cases.SUPPORTED | families.SUPPORTED
    samples = texts.generate("fuzz", len(files), ["the", " the", "<s>", "word"])
    for (name, file), text in zip(files.items(), samples, strict=True):
        if isinstance(file, dict):
            small = json.dumps({**file, "model": small_model(file["model"])}, ensure_ascii=False)
            small = small.replace(
                families.PRECOMPILED["precompiled_charsmap"],
                charsmap.pack(families.SEVEN, b"\0a\0"),
            )
            (folder / name).write_bytes(f"{small}\0{text[:40]}7".encode())


def write_template(folder):
    from chat.test_template import EXPRESSIONS, STATEMENTS, TEMPLATES

    templates = [path.read_text() for path in TEMPLATES] + STATEMENTS.strip().splitlines()
    templates += ["{{ " + expression + " }}" for expression in EXPRESSIONS.strip().splitlines()]
    for index, template in enumerate(templates):
        (folder / str(index)).write_text(template)


WRITERS = {
    "mln": lambda folder: write_own("mln", folder),
    "bytecode": write_bytecode,
    "safetensors": write_safetensors,
    "gguf": write_gguf,
    "irpa": write_irpa,
    "tokenizer": write_tokenizer,
    "serialization": write_serialization,
    "state": lambda folder: write_own("state", folder),
    "template": write_template,
}
