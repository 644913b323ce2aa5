"""GraphRT gives the same bits as `iree-run-module`, on the same bytecode."""

import json
import re
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file
from support import vulkan
from support.project import BUILD, diagnostic_of, output_of, run

PROGRAMS = Path(__file__).parent / "programs"
IREE = Path(sysconfig.get_path("platlib")) / "iree"
DTYPES = {
    "f32": np.float32,
    "f16": np.float16,
    "i64": np.int64,
    "i32": np.int32,
    "i16": np.int16,
    "i8": np.int8,
    "bool": np.bool_,
}
DTYPE_NAMES = {np.dtype(dtype): name for name, dtype in DTYPES.items()}
i32, i64, f32 = np.int32, np.int64, np.float32


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, dtype=f32)


PARAMETERS = {"first": normal(4, 8), "second": normal(8, 3), "total": normal(4)}


class Module:
    """Compiled source. Arrays are passed to it as tensors, and NumPy scalars as scalars."""

    def __init__(self, folder, source, *flags):
        self.folder = folder
        self.path = folder / "module.vmfb"
        compiler = IREE / "compiler" / "_mlir_libs" / "iree-compile"
        output_of(run(compiler, "-", "-o", self.path, *flags, stdin=source.encode()))
        save_file(PARAMETERS, folder / "model.safetensors")
        for key, values in PARAMETERS.items():
            values.tofile(folder / f"model.{key}")

    def run(self, function, arguments=(), device="local-sync"):
        words = []
        for index, argument in enumerate(arguments):
            path = self.folder / f"argument{index}"
            path.write_bytes(argument.tobytes())
            is_tensor = isinstance(argument, np.ndarray)
            shape = " ".join(map(str, argument.shape)) if is_tensor else "scalar"
            words += [DTYPE_NAMES[argument.dtype], shape, path]
        runner = BUILD / "tests" / "graphrt_runner"
        return run(runner, device, self.path, function, self.folder, *words)

    def ours(self, function, arguments, device="local-sync"):
        lines = output_of(self.run(function, arguments, device)).decode().splitlines()
        results = []
        for index, line in enumerate(lines):
            dtype, shape = line.split(" ", 1)
            values = np.fromfile(self.folder / f"result{index}", DTYPES[dtype])
            results.append(values.reshape(json.loads(shape)))
        return results

    def theirs(self, function, arguments, count, device):
        flags = [f"--parameters=model={self.folder / 'model.safetensors'}"]
        for index, argument in enumerate(arguments):
            if isinstance(argument, np.ndarray):
                np.save(self.folder / f"input{index}.npy", argument)
                flags.append(f"--input=@{self.folder}/input{index}.npy")
            else:
                flags.append(f"--input={argument.item()}")
        outputs = [self.folder / f"output{index}.npy" for index in range(count)]
        flags += [f"--output=@{path}" for path in outputs]
        flags += [f"--device={device}", f"--module={self.path}", f"--function={function}"]
        runner = IREE / "_runtime_libs" / "iree-run-module"
        output_of(run(runner, *flags, env=vulkan.UNVALIDATED))
        return [np.load(path) for path in outputs]

    def assert_same(self, function, arguments, devices=("local-sync",)):
        ours = [self.ours(function, arguments, device) for device in devices]
        expected = bits(self.theirs(function, arguments, len(ours[0]), devices[0]))
        assert expected
        for results in ours:
            assert bits(results) == expected


def bits(arrays):
    return [(array.dtype, array.shape, array.tobytes()) for array in arrays]


CPU = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=generic",
    "--iree-opt-const-expr-hoisting=false",
]
VULKAN = [f"--iree-hal-target-device={vulkan.TARGET}", "--iree-opt-const-expr-hoisting=false"]
VM = ["--compile-mode=vm"]


@pytest.fixture(scope="module")
def tensors(tmp_path_factory):
    source = (PROGRAMS / "tensors.mlir").read_text()
    return Module(tmp_path_factory.mktemp("tensors"), source, *CPU)


@pytest.fixture(scope="module")
def vulkan_tensors(tmp_path_factory):
    source = (PROGRAMS / "tensors.mlir").read_text()
    return Module(tmp_path_factory.mktemp("vulkan_tensors"), source, *VULKAN)


@pytest.fixture(scope="module")
def storage(tmp_path_factory):
    source = (PROGRAMS / "storage.mlir").read_text()
    return Module(tmp_path_factory.mktemp("storage"), source, *VM)


TENSOR_CALLS = [
    ("static_chain", [normal(96, 80), normal(80, 96)]),
    *[("layers", [normal(rows, 4)]) for rows in (1, 7, 1000)],
    *[("several_results", [normal(*shape)]) for shape in ((1, 1), (5, 3), (130, 257))],
    ("three_dimensional_grid", [np.arange(70 * 130 * 67, dtype=i32).reshape(70, 130, 67)]),
    *[("collatz", [np.array(start, i32)]) for start in (1, 27)],
    *[("fibonacci", [normal(300), normal(300) + 1, i32(rounds)]) for rounds in (0, 1, 12)],
    *[("append", [normal(4), i32(position), normal(64)]) for position in (0, 60)],
    ("accumulate", [normal(4) * 3]),
    *[("fills", [i64(count), i32(-3), f32(1.25)]) for count in (1, 13, 300_001)],
    *[("tail_and_constant", [np.arange(size, dtype=i32), i64(3)]) for size in (4, 100_000)],
    ("elements", [np.array([1, -(2**40) - 5, 3], i64), normal(3), f32(2.5)]),
    ("sort", [normal(33)]),
    ("multiply", [np.array([1e-20, 1e-40, np.nan], f32), np.array([1e-20, 1e10, 1], f32)]),
    ("multiply", [np.full(20_000, 1e-20, f32)] * 2),
]


@pytest.mark.parametrize(("function", "arguments"), TENSOR_CALLS, ids=[c[0] for c in TENSOR_CALLS])
def test_tensor_programs(tensors, function, arguments):
    tensors.assert_same(function, arguments, devices=("local-sync", "local-task"))


@pytest.mark.parametrize(("function", "arguments"), TENSOR_CALLS, ids=[c[0] for c in TENSOR_CALLS])
def test_tensor_programs_on_vulkan(vulkan_tensors, function, arguments):
    vulkan_tensors.assert_same(function, arguments, devices=("vulkan",))


def test_a_run_on_the_cpu_opens_no_vendors_library(tensors, vulkan_tensors, monkeypatch):
    monkeypatch.setenv("LD_DEBUG", "files")
    assert "libvulkan" in vulkan_tensors.run("sort", [normal(33)], "vulkan").stderr
    result = tensors.run("sort", [normal(33)], "local-task")
    assert result.returncode == 0
    assert not re.search("libvulkan|libcuda|libcublas", result.stderr)


@pytest.mark.parametrize("function", ["globals", "lists", "buffers", "choices", "calls"])
@pytest.mark.parametrize("selector", [0, 1, 2, -0x1234_5678])
def test_storage_and_branches(storage, function, selector):
    storage.assert_same(function, [i32(selector), i64(-0x0123_4567_89AB_CDEF), f32(-2.75)])


def test_an_i64_passes_whole_through_a_call_and_a_switch(storage):
    """IREE's runtime is no oracle here: it keeps only 32 bits of these."""
    wide = i64(-0x0123_4567_89AB_CDEF)
    assert storage.ours("pass_wide", [i32(0), wide]) == [wide, wide]


def test_a_graph_that_gives_up_says_why(storage):
    assert "the graph failed: no can do" in diagnostic_of(storage.run("give_up", [i32(9)]))


def integer_operations(t):
    """Each is the text after `vm.`, and its result type. %a and %b have type `t`."""
    for name in ["add", "sub", "mul", "and", "or", "xor"]:
        yield f"{name}.{t} %a, %b : {t}", t
    for sign in "su":
        for name in ["div", "rem", "min", "max"]:
            yield f"{name}.{t}.{sign} %a, %b : {t}", t
        yield f"shr.{t}.{sign} %a, %n : {t}", t
        yield f"cmp.lt.{t}.{sign} %a, %b : {t}", "i32"
        yield f"cast.{sign}{t}.f32 %a : {t} -> f32", "f32"
    for name in ["not", "abs", "ctlz"]:
        yield f"{name}.{t} %a : {t}", t
    yield f"fma.{t} %a, %b, %a : {t}", t
    yield f"shl.{t} %a, %n : {t}", t
    yield f"select.{t} %n, %a, %b : {t}", t
    yield f"cmp.eq.{t} %a, %b : {t}", "i32"
    yield f"cmp.ne.{t} %a, %b : {t}", "i32"
    yield f"cmp.nz.{t} %a : {t}", "i32"
    if t == "i64":
        yield "trunc.i64.i32 %a : i64 -> i32", "i32"
        return
    yield "bitcast.i32.f32 %a : i32 -> f32", "f32"
    for narrow in ["i8", "i16"]:
        yield f"trunc.i32.{narrow} %a : i32 -> i32", "i32"
    for sign in "su":
        yield f"ext.i8.i32.{sign} %a : i32 -> i32", "i32"
        yield f"ext.i16.i32.{sign} %a : i32 -> i32", "i32"
        yield f"ext.i32.i64.{sign} %a : i32 -> i64", "i64"


def float_operations():
    unary = "abs neg ceil floor round atan cos sin exp exp2 expm1 log log10 log1p log2 rsqrt sqrt"
    for name in [*unary.split(), "tanh", "erf"]:
        yield f"{name}.f32 %a : f32", "f32"
    for name in ["add", "sub", "mul", "div", "rem", "atan2", "pow", "min", "max"]:
        yield f"{name}.f32 %a, %b : f32", "f32"
    for name in ["eq", "ne", "lt", "lte"]:
        for order in "ou":
            yield f"cmp.{name}.f32.{order} %a, %b : f32", "i32"
    for integer in ["i32", "i64"]:
        yield f"cast.f32.s{integer} %a : f32 -> {integer}", integer
        yield f"cast.f32.u{integer} %b : f32 -> {integer}", integer
    yield "round.f32.even %a : f32", "f32"
    yield "fma.f32 %a, %b, %a : f32", "f32"
    yield "select.f32 %n, %a, %b : f32", "f32"
    yield "cmp.nan.f32 %a : f32", "i32"
    yield "bitcast.f32.i32 %a : f32 -> i32", "i32"


def function_of(t, operations):
    texts, types = zip(*operations, strict=True)
    body = "\n".join(f"%r{index} = vm.{text}" for index, text in enumerate(texts))
    results = ", ".join(f"%r{index}" for index in range(len(texts)))
    return f"""
        vm.export @all_{t}
        vm.func @all_{t}(%n: i32, %a: {t}, %b: {t}) -> ({", ".join(types)}) {{
          {body}
          vm.return {results} : {", ".join(types)}
        }}"""


@pytest.fixture(scope="module")
def scalars(tmp_path_factory):
    functions = [function_of(t, integer_operations(t)) for t in ("i32", "i64")]
    functions.append(function_of("f32", float_operations()))
    source = f"vm.module @module {{ {''.join(functions)} }}"
    return Module(tmp_path_factory.mktemp("scalars"), source, *VM)


@pytest.mark.parametrize("t", ["i32", "i64"])
@pytest.mark.parametrize(
    ("n", "a", "b"),
    [(0, 0, 1), (3, 7, 7), (5, -0x1234_5678, 77), (33, 0x7FFF_8080, -3), (70, -9, -1)],
)
def test_integer_operations(scalars, t, n, a, b):
    scale = 2**31 + 1 if t == "i64" and n > 3 else 1
    scalars.assert_same(f"all_{t}", [i32(n), DTYPES[t](a * scale), DTYPES[t](b)])


@pytest.mark.parametrize(
    ("n", "a", "b"), [(0, 2.5, 2.5), (1, 0.625, 7.75), (1, -3.5, 2.0), (0, np.nan, 1.0)]
)
def test_float_operations(scalars, n, a, b):
    scalars.assert_same("all_f32", [i32(n), f32(a), f32(b)])


@pytest.mark.parametrize(
    ("declarations", "body", "words"),
    [
        ("", 'vm.print "hello"(%a) : i32', "needs `vm.print`, which is not supported"),
        (
            "vm.global.f64 private mutable @wide : f64",
            "%x = vm.const.f64 1.5\n vm.global.store.f64 %x, @wide : f64",
            "needs f64 scalars",
        ),
        (
            "vm.import private @hal.teleport(%a: i32)",
            "vm.call @hal.teleport(%a) : (i32) -> ()",
            "unknown host primitive `hal.teleport`",
        ),
        (
            "vm.import private @hal.fence.signal(%a: i32)",
            "vm.call @hal.fence.signal(%a) : (i32) -> ()",
            "`hal.fence.signal` with signature `0i_v`",
        ),
    ],
    ids=["print", "f64", "import", "signature"],
)
def test_what_is_not_covered_is_refused_by_name(tmp_path, declarations, body, words):
    source = f"""vm.module @module {{
        {declarations}
        vm.export @main
        vm.func @main(%a: i32) {{
          {body}
          vm.return
        }}
    }}"""
    module = Module(tmp_path, source, *VM)
    assert words in diagnostic_of(module.run("main", [i32(1)]))
