"""Each checkpoint format, as its own tools write it, and each way in which a file goes wrong."""

import json
import os
import shutil
import struct
import subprocess
import time
from pathlib import Path

import gguf
import iree.runtime
import ml_dtypes
import numpy as np
import pytest
from gguf import GGMLQuantizationType as Ggml
from safetensors.numpy import save_file
from support.packages import Hub
from support.project import BUILD, ROOT, code_blocks, diagnostic_of, output_of, run
from support.sanitizers import needs_plain_memory

SHAPE = (96, 768)
ROW = np.float32([[1, -2, 0.5, 8]])
FOLDER = '[weights]\npath = "model"\n'


def write_gguf(path, tensors, alignment=None, **options):
    """A tensor is an array, or a pair of bytes and their GGML type."""
    writer = gguf.GGUFWriter(path, "test", **options)
    writer.add_array("words", ["a", "", "é"])
    writer.add_array("nested", [[1.5], [2.5, 3.5]])
    for number in set(gguf.GGUFValueType) - {gguf.GGUFValueType.STRING, gguf.GGUFValueType.ARRAY}:
        writer.add_key_value(number.name, 1, number)
    if alignment:
        writer.add_custom_alignment(alignment)
    for key, tensor in tensors.items():
        data, kind = tensor if isinstance(tensor, tuple) else (tensor, None)
        writer.add_tensor(key, data, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def write_irpa(path, tensors):
    index = iree.runtime.ParameterIndex()
    for key, array in tensors.items():
        iree.runtime.io.parameter_index_add_numpy_ndarray(index, key, array)
    index.create_archive_file(str(path))


def iree_tool(name, *arguments):
    output_of(run(ROOT / ".venv/bin" / name, *arguments))


WRITERS = {
    "safetensors": lambda path, tensors: save_file(tensors, path),
    "gguf": write_gguf,
    "irpa": write_irpa,
}
each_format = pytest.mark.parametrize("extension", WRITERS)


@pytest.fixture
def project(graphs_of):
    project = graphs_of("checkpoints")
    shutil.rmtree(project.folder / "model", ignore_errors=True)
    (project.folder / "model").mkdir()
    project.configure(["stored"], FOLDER)
    return project


@pytest.fixture
def model(project):
    return project.folder / "model"


@pytest.fixture
def matrix(normal):
    return normal(*SHAPE)


@pytest.fixture
def expect(project, call):
    """Builds, and checks that the artifact holds exactly these values."""

    def check(matrix, row=ROW):
        matrix = np.broadcast_to(matrix, SHAPE).astype(np.float32)
        results = call.results(project.build(), "stored", [np.eye(96, dtype=np.float32)])
        np.testing.assert_array_equal(results[0], matrix)
        if np.isfinite(matrix).all():
            np.testing.assert_array_equal(results[1], matrix)
        np.testing.assert_array_equal(results[2], np.broadcast_to(row, (1, 4)))

    return check


@pytest.mark.parametrize("name", ["Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q8_0", "Q4_K", "Q5_K", "Q6_K"])
def test_gguf_blocks_decode_as_the_gguf_package_does(model, expect, name):
    kind = Ggml[name]
    elements, size = gguf.GGML_QUANT_SIZES[kind]
    blocks = np.random.default_rng(1).integers(256, size=(96 * 768 // elements, size), dtype="u1")
    # Random bytes reach every code and scale. Those that spell an infinite scale lose a bit.
    with np.errstate(all="ignore"):
        blocks[~np.isfinite(gguf.dequantize(blocks, kind)).all(1)] &= 0xBF
    blocks = blocks.reshape(96, -1)
    write_gguf(model / "m.gguf", {"row": ROW, "matrix": (blocks, kind)})
    expect(gguf.dequantize(blocks, kind))


@pytest.mark.parametrize("dtype", ["f8", "f4", "f2", ml_dtypes.bfloat16, "i8", "i4", "i2", "i1"])
def test_gguf_numbers_load(model, matrix, expect, dtype):
    matrix = (20 * matrix).astype(dtype)
    stored = (matrix.view("u1"), Ggml.BF16) if dtype is ml_dtypes.bfloat16 else matrix
    write_gguf(model / "m.gguf", {"row": ROW, "matrix": stored})
    expect(matrix)


@pytest.mark.parametrize("name", ["e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz", "e8m0fnu"])
def test_every_code_of_an_8_bit_float_loads(model, expect, name):
    codes = np.resize(np.arange(256, dtype="u1"), SHAPE).view(getattr(ml_dtypes, f"float8_{name}"))
    save_file({"matrix": codes, "row": ROW}, model / "m.safetensors")
    expect(codes)


def test_gguf_with_its_own_alignment_a_squeezed_row_and_an_unused_type(model, matrix, expect):
    unused = (np.zeros((1, 84), "u1"), Ggml.Q2_K)
    write_gguf(model / "m.gguf", {"row": ROW[0], "unused": unused, "matrix": matrix}, 4096)
    expect(matrix)


@each_format
def test_shards_links_tied_names_and_empty_tensors_load(project, model, matrix, expect, extension):
    write = WRITERS[extension]
    write(model / f"a.{extension}", {"tied": matrix, "empty": np.zeros((0, 3), np.float32)})
    write(model / "0a1b", {"row": ROW})
    (model / f"b.{extension}").symlink_to("0a1b")
    project.write(f"model/._b.{extension}", b"\0\5\26\7")
    expect(matrix)
    write(model / "0a1b", {"row": -ROW, "matrix": -matrix})
    expect(-matrix, -ROW)


def test_formats_mix_and_go_by_contents(project, model, matrix, expect):
    write_gguf(model / "matrix.bin", {"matrix": matrix})
    write_irpa(model / "row", {"row": ROW})
    project.configure(["stored"], '[weights]\npaths = ["model/matrix.bin", "model/row"]')
    expect(matrix)


def test_a_folder_with_conversions_gives_its_safetensors(model, matrix, expect):
    write_gguf(model / "m.gguf", {"matrix": -matrix, "row": ROW})
    expect(-matrix)
    save_file({"matrix": matrix, "row": ROW}, model / "m.safetensors")
    expect(matrix)


def test_a_model_may_be_a_split_gguf_file(project, model, matrix, expect):
    tensors = {"matrix": matrix, "row": ROW}
    write_gguf(model / "m.gguf", tensors, split_max_tensors=1, small_first_shard=True)
    expect(matrix)
    project.configure(["stored"], '[models.stored]\nsource = "model/m-00001-of-00003.gguf"')
    expect(matrix)
    (model / "m-00003-of-00003.gguf").unlink()
    assert "m-00003-of-00003.gguf` is missing" in project.refusal()


def test_a_split_gguf_file_comes_whole_from_the_hub(project, matrix, tmp_path):
    write_gguf(tmp_path / "m.gguf", {"matrix": matrix, "row": ROW}, split_max_tensors=1)
    with Hub(tmp_path) as hub:
        hub.publish({part.name: part.read_bytes() for part in tmp_path.glob("*.gguf")})
        project.configure(["stored"], '[models.stored]\nsource = "hf://owner/tiny"')
        assert "for GGUF or IRPA, name the file" in diagnostic_of(
            project.synps("build", env=hub.env)
        )
        project.replace("synps.toml", "tiny", "tiny/m-00001-of-00002.gguf")
        project.build(env=hub.env)


@pytest.mark.parametrize("dtype", ["f8", "f2", "i4", "u1", bool])
def test_irpa_with_recorded_dtypes_loads(model, matrix, expect, dtype):
    matrix = abs(20 * matrix).astype(dtype)
    write_irpa(model / "m.irpa", {"matrix": matrix, "row": ROW})
    expect(matrix)


def test_irpa_of_iree_create_parameters_loads(model, expect):
    create = ["iree-create-parameters", f"--output={model}/m.irpa", "--splat=unused=3xi8=1"]
    iree_tool(*create, "--splat=matrix=96x768xf32=-2.25", "--data=row=4xf32")
    expect(-2.25, 0)
    # The tool fails to fill data with a pattern of more than one byte.
    iree_tool(*create, "--data=matrix=96x768x4xi8=65", "--splat=row=16xi8=64")
    expect(*np.frombuffer(b"AAAA@@@@", np.float32))


def test_irpa_of_iree_convert_parameters_loads(model, matrix, expect):
    source = model / ".source.safetensors"
    save_file({"matrix": matrix, "row": ROW}, source)
    convert = ["iree-convert-parameters", f"--parameters={source}", f"--output={model}/m.irpa"]
    iree_tool(*convert)
    expect(matrix)
    iree_tool(*convert, "--splat=matrix")
    expect(0)


def test_irpa_chains_erased_entries_and_wide_patterns(model, matrix, expect):
    write_irpa(model / "m.irpa", {"row": -ROW})
    first = bytearray((model / "m.irpa").read_bytes())
    struct.pack_into("<Q", first, 16, len(first))
    struct.pack_into("<I", first, struct.unpack_from("<Q", first, 40)[0] + 8, 0)
    pair = iree.runtime.io.SplatValue(np.complex64(1 + 2j), 96 * 384)
    iree.runtime.io.save_archive_file({"matrix": pair, "row": ROW}, model / "m.irpa")
    (model / "m.irpa").write_bytes(first + (model / "m.irpa").read_bytes())
    expect(np.resize([1, 2], 768))


@pytest.mark.parametrize("dtype", ["f16", "bf16"])
def test_the_manifest_names_the_16_bit_type_of_an_irpa_file(project, model, expect, dtype):
    entries = [f"--splat=matrix=96x768x{dtype}=1.5", "--splat=row=4xf32=3"]
    iree_tool("iree-create-parameters", *entries, f"--output={model}/m.irpa")
    project.configure(["stored"], FOLDER + f'[myelin]\nformats = ["{dtype}"]')
    expect(1.5, 3)


def test_irpa_with_no_dtype_is_refused_where_it_is_ambiguous(project, model):
    for shape, words in [("96x768xf16", "is f16 or bf16"), ("96x768xi8", "is 73728 bytes in")]:
        entries = [f"--splat=matrix={shape}=1", "--splat=row=4xf32=1"]
        iree_tool("iree-create-parameters", *entries, f"--output={model}/m.irpa")
        assert words in project.refusal()


def gguf_bytes(*tensors, settings=(), version=3):
    """A setting is its bytes, and a tensor is a name, extents, a type and an offset."""
    header = b"GGUF" + struct.pack("<IQQ", version, len(tensors), len(settings))
    header += b"".join(settings)
    for name, extents, kind, offset in tensors:
        header += text(name) + struct.pack(
            f"<I{len(extents)}QIQ", len(extents), *extents, kind, offset
        )
    return header + bytes(100)


def text(name):
    return struct.pack("<Q", len(name)) + name.encode()


def safetensors_bytes(header):
    return struct.pack("<Q", len(header)) + header.encode() + bytes(4)


def put(offset, layout, *values):
    def damage(whole):
        whole = bytearray(whole)
        struct.pack_into(layout, whole, offset, *values)
        return whole

    return damage


ARRAY = text("a") + struct.pack("<I", 9)
RANK_17 = json.dumps({"x": {"dtype": "F32", "shape": [1] * 17, "data_offsets": [0, 4]}})
ENTRY = 96  # Where an archive's first entry is.
LFS = b"version https://git-lfs.github.com/spec/v1\n"
DAMAGE = [
    *((extension, LFS, "Git LFS pointer") for extension in WRITERS),
    *(
        (extension, lambda whole: whole[:50], "cut short, inside its header")
        for extension in WRITERS
    ),
    *((extension, lambda whole: whole[:9000], "cut short: `matrix` ends") for extension in WRITERS),
    ("safetensors", safetensors_bytes(RANK_17), "17 dimensions, above the limit of 16"),
    ("safetensors", safetensors_bytes('{"[\\"":' + "[" * 128), "nested more than 128 deep"),
    ("gguf", gguf_bytes(version=1), "GGUF version 1"),
    ("gguf", gguf_bytes(version=3 << 24), "big-endian"),
    ("gguf", put(8, "<Q", 2**63), "m.gguf`: "),
    ("gguf", put(24, "<Q", 2**64 - 1), "above the limit of 100 MiB"),
    ("gguf", gguf_bytes(settings=[ARRAY + struct.pack("<IQ", 10, 2**61)]), "limit of 100 MiB"),
    ("gguf", gguf_bytes(settings=[ARRAY + struct.pack("<IQ", 9, 1) * 200]), "nested more than 128"),
    ("gguf", gguf_bytes(settings=[ARRAY + struct.pack("<IQ", 13, 1)]), "unknown type 13"),
    ("gguf", gguf_bytes(settings=[text("general.alignment") + b"\4" + bytes(7)]), "power of two"),
    ("gguf", gguf_bytes(("x", [1] * 17, Ggml.F32, 0)), "17 dimensions, above the limit of 16"),
    ("gguf", gguf_bytes(("x", [2**62, 2], Ggml.F32, 0)), "size overflows"),
    ("gguf", gguf_bytes(("x", [2**63], Ggml.I8, 0)), "size overflows"),
    ("gguf", gguf_bytes(("x", [16, 2], Ggml.Q8_0, 0)), "not whole blocks"),
    ("gguf", gguf_bytes(("x", [1], Ggml.F32, 2**64 - 2)), "byte range of `x` overflows"),
    ("gguf", gguf_bytes(*[("x", [1], Ggml.F32, 0)] * 2), "twice"),
    ("gguf", gguf_bytes(("matrix", [3, 2], Ggml.F32, 0)), "is [2, 3] in"),
    ("gguf", gguf_bytes(("matrix", [768, 96], Ggml.IQ4_XS, 0)), "unsupported dtype IQ4_XS"),
    ("gguf", gguf_bytes(("matrix", [768, 96], 999, 0)), "unsupported dtype number 999"),
    ("irpa", put(4, "<H", 1), "IRPA version 1.0"),
    ("irpa", put(16, "<Q", 2**64 - 1), "cut short, inside its header"),
    ("irpa", put(16, "<Q", 16), "no IRPA header at byte 16"),
    ("irpa", put(32, "<Q", 2**63), "table of entries is inconsistent"),
    ("irpa", put(56, "<Q", 2**64 - 1), "cut short, inside its header"),
    ("irpa", put(ENTRY, "<Q", 0), "table of entries is inconsistent"),
    ("irpa", put(ENTRY + 8, "<I", 3), "the data of `matrix` is not in the file"),
    ("irpa", put(ENTRY + 28, "<Q", 2**64 - 1), "table of entries is inconsistent"),
    ("irpa", put(ENTRY + 60, "<Q", 2**64 - 1), "table of entries is inconsistent"),
    ("irpa", put(ENTRY + 68, "<Q", 8), "disagrees with its 8 bytes"),
    ("irpa", put(ENTRY, "<QI", 85, 1), "cannot fill 0 bytes with a pattern of 0"),
    ("irpa", lambda whole: whole.replace(b"float32", b"float33"), "unsupported dtype `float33`"),
    ("irpa", lambda whole: whole.replace(b"[96,", b"[-9,"), "lacks a valid dtype or shape"),
]


@pytest.mark.parametrize(
    ("extension", "damage", "words"), DAMAGE, ids=[f"{case[0]}: {case[2]}" for case in DAMAGE]
)
def test_a_damaged_file_is_named_with_its_fault(project, model, matrix, extension, damage, words):
    file = model / f"m.{extension}"
    WRITERS[extension](file, {"matrix": matrix, "row": ROW})
    file.write_bytes(damage(file.read_bytes()) if callable(damage) else damage)
    refusal = project.refusal()
    assert words in refusal
    assert file.name in refusal


def test_the_example_of_the_docs(project, model, matrix, expect):
    (tables,) = code_blocks("checkpoints.md", "toml")
    save_file({"matrix": matrix}, model / "base.safetensors")
    write_gguf(model / "head.gguf", {"row": ROW})
    project.configure(["stored"], tables)
    expect(matrix)


def anonymous_bytes(pid):
    """Of a process and all that it has started, as far as they still run."""
    try:
        fields = dict(
            line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines()
        )
        children = [task.read_text() for task in Path(f"/proc/{pid}/task").glob("*/children")]
    except (FileNotFoundError, ProcessLookupError):
        return 0
    own = sum(int(fields.get(name, "0").split()[0]) for name in ("RssAnon", "RssShmem", "VmSwap"))
    return (own << 10) + sum(map(anonymous_bytes, " ".join(children).split()))


@pytest.mark.full
@needs_plain_memory
def test_a_4_gib_checkpoint_builds_in_under_1_gib(project, model, call, record_property):
    if not Path(f"/proc/self/task/{os.getpid()}/children").exists():
        pytest.skip("this kernel does not list the children of a process")
    rows, width, size = 32768, 16384, 2**31
    header = {
        key: {"dtype": "F32", "shape": [rows, width], "data_offsets": [i * size, (i + 1) * size]}
        for i, key in enumerate(["first", "second"])
    }
    # Every group reaches 127, so q8 stores it exactly. The other rows are holes in the file.
    marked = np.resize(np.float32([127, -3, 50, 1]), width)
    with open(model / "m.safetensors", "wb") as file:
        start = file.write(safetensors_bytes(json.dumps(header))[:-4])
        for end, row in [(size, marked), (2 * size, -marked)]:
            file.seek(start + end - row.nbytes)
            file.write(row.tobytes())
    project.configure(["large"], FOLDER + '[[policies.large.schemes]]\nformat = "q8"')
    try:
        peak = 0
        command = [BUILD / "bin/synps", "build", "--weight-memory-mib", "256"]
        with subprocess.Popen(command, cwd=project.folder) as build:
            while build.poll() is None:
                peak = max(peak, anonymous_bytes(build.pid))
                time.sleep(0.02)
        assert build.returncode == 0
        record_property("peak_anonymous_mib", peak >> 20)
        assert 0 < peak < 2**30
        expected = np.stack([0 * marked, marked])
        artifact = project.folder / "build/graphs.mln"
        call.check(artifact, "large", [np.int32([5, rows - 1])], [expected, -expected])
    finally:
        shutil.rmtree(model)
        shutil.rmtree(project.folder / "build")
