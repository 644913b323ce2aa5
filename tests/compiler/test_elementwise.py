"""The elementwise operations and the tables, in every dtype.

Floats are held against NumPy in f64, and integers against Python's, by StableHLO's definitions.
"""

import math
import operator

import ml_dtypes
import numpy as np
import pytest
from support.dtypes import DTYPES, FLOATS, samples, wrapped

pytestmark = [pytest.mark.each_device, pytest.mark.filterwarnings("ignore::RuntimeWarning")]

# IREE takes a second or two for each dtype, so the default run has these.
FEW = [DTYPES[i] for i in (0, 3, 10, 12)]
CONVERTED = [DTYPES[i] for i in (0, 1, 2, 6, 7, 12)]

COMPARISONS = {
    "Equal": operator.eq,
    "NotEqual": operator.ne,
    "Less": operator.lt,
    "LessEqual": operator.le,
    "Greater": operator.gt,
    "GreaterEqual": operator.ge,
}
BITWISE = {"BitwiseAnd": operator.and_, "BitwiseOr": operator.or_, "BitwiseXor": operator.xor}
# The most that a result in f32 may be off, in units of its last place. The others are exact.
ULPS = dict.fromkeys(["Exp", "Expm1", "Log", "Log1p", "Rsqrt", "Cbrt", "Logistic", "Erf"], 5)
ULPS |= {"Sin": 5, "Cos": 5, "Tanh": 5, "Atan2": 5, "Tan": 6, "Softplus": 6, "Power": 32}


@pytest.fixture(scope="module")
def artifact(graphs_of):
    exports = "elementwise scalars conversions bits broadcasting tables"
    return graphs_of("elements").artifact(exports.split())


def of_first(**functions):
    return {name: lambda a, _, f=function: f(a) for name, function in functions.items()}


def e4m3(x):
    """Three bits of mantissa, to even, and the normal exponents from -6 to 7."""
    fraction, exponent = np.frexp(x)
    rounded = np.ldexp(np.rint(fraction * 16) / 16, exponent)
    return rounded * np.select([abs(rounded) >= 2**8, abs(rounded) < 2**-6], [np.inf, 0], 1)


def float_cases():
    return {
        **{"Add": np.add, "Multiply": np.multiply, "Maximum": np.maximum, "Minimum": np.minimum},
        **COMPARISONS,
        "Clamp": lambda a, b: np.clip(a, b, 5),
        **{"Subtract": np.subtract, "Divide": np.divide, "Remainder": np.fmod, "Power": np.power},
        **of_first(Abs=abs, Negate=np.negative, Sign=np.sign, Floor=np.floor, Ceil=np.ceil),
        **of_first(Round=lambda x: np.copysign(np.floor(abs(x) + 0.5), x), Even=np.rint),
        **of_first(Exp=np.exp, Expm1=np.expm1, Log=np.log, Log1p=np.log1p, Sqrt=np.sqrt),
        **of_first(Rsqrt=lambda x: 1 / np.sqrt(x), Cbrt=np.cbrt, Sin=np.sin, Cos=np.cos),
        **of_first(Tan=np.tan, Tanh=np.tanh, Erf=np.vectorize(math.erf)),
        **of_first(Logistic=lambda x: 1 / (1 + np.exp(-x)), Softplus=lambda x: np.logaddexp(x, 0)),
        **of_first(IsFinite=np.isfinite),
        "Atan2": np.arctan2,
        **of_first(ReduceToE4M3=e4m3, ReduceToMore=np.positive),
    }


def integer_cases(dtype):
    common = {"Add": operator.add, "Multiply": operator.mul, "Maximum": max, "Minimum": min}
    common |= COMPARISONS | {"Clamp": lambda a, b: min(max(a, b), 5)}
    if dtype == np.bool_:
        return common | BITWISE | of_first(BitwiseNot=operator.not_)
    bits = ml_dtypes.iinfo(dtype).bits
    size = 2**bits

    def divide(a, b):
        return -1 if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)

    def shift(b):
        return b if 0 <= b < bits else bits

    return {
        **common,
        "Subtract": operator.sub,
        "Divide": divide,
        "Remainder": lambda a, b: a - divide(a, b) * b,
        "Power": lambda a, b: pow(a, abs(b), size) if b >= 0 or abs(a) == 1 else 0,
        **of_first(Abs=abs, Negate=operator.neg, Sign=lambda a: (a > 0) - (a < 0)),
        **BITWISE,
        **of_first(BitwiseNot=operator.invert),
        "ShiftLeftLogical": lambda a, b: a << shift(b),
        "ShiftRightLogical": lambda a, b: a % size >> shift(b),
        "ShiftRightArithmetic": lambda a, b: (a + size // 2) % size - size // 2 >> shift(b),
        **of_first(CountLeadingZeros=lambda a: bits - (a % size).bit_length()),
        **of_first(PopulationCount=lambda a: (a % size).bit_count()),
    }


def cases(dtype):
    """In the order of elements.cpp's `cases`."""
    return float_cases() if dtype in FLOATS else integer_cases(dtype)


def assert_same(result, expected, note=""):
    """NumPy's own comparison does not know the NaN of bf16."""
    assert result.dtype == expected.dtype
    wide = np.float64 if result.dtype in FLOATS else np.int64
    np.testing.assert_array_equal(result.astype(wide), expected.astype(wide), note, strict=True)


def check_floats(name, function, a, b, result):
    exact = function(a.astype(float), b.astype(float)).astype(float)
    nearest = exact.astype(np.float32)
    # Subnormal f32 results are flushed to zero.
    slack = np.nan_to_num(ULPS.get(name, 0) * np.spacing(abs(nearest))) + 2**-126 * (exact != 0)
    low, high = ((nearest + sign * slack).astype(result.dtype).astype(float) for sign in (-1, 1))
    got = result.astype(float)
    right = np.where(np.isnan(exact), np.isnan(got), (low <= got) & (got <= high))
    if name in ("Power", "Atan2", "Sin", "Tan", "Cbrt", "Negate", "Floor", "Ceil", "Round", "Even"):
        right &= np.isnan(exact) | (np.signbit(got) == np.signbit(exact))
    wrong = np.stack([a.astype(float), b.astype(float), got, exact], 1)[~right]
    return [f"{result.dtype} {name}: a, b, result, expected = {row}" for row in wrong[:3]]


def check_integers(name, function, a, b, result):
    rows = [(int(x), int(y)) for x, y in zip(a[:600], b[:600], strict=True)]
    expected = wrapped([function(*row) for row in rows], result.dtype)
    wrong = np.flatnonzero(result[:600] != expected)
    return [f"{result.dtype} {name}{rows[i]} is {result[i]}, not {expected[i]}" for i in wrong[:3]]


def check_elementwise(artifact, call, dtypes, length):
    which = (np.arange(length) % len(float_cases())).astype(np.uint8)
    pairs = [(samples(dtype, length, 1), samples(dtype, length, 2)) for dtype in dtypes]
    inputs = [which, *(x for pair in pairs for x in pair)]
    faults = []
    results = call.results(artifact, "elementwise", inputs, dtypes)
    for (a, b), result in zip(pairs, results, strict=True):
        check = check_floats if a.dtype in FLOATS else check_integers
        for i, (name, function) in enumerate(cases(a.dtype).items()):
            faults += check(name, function, a[which == i], b[which == i], result[which == i])
    assert not faults, "\n".join(faults)


def test_every_operation(artifact, call):
    check_elementwise(artifact, call, FEW, 400_001)


@pytest.mark.full
@pytest.mark.parametrize(
    ("export", "dtypes", "length"),
    [("every_elementwise", DTYPES, 800_001), ("fixed_elementwise", FEW, 4099)],
)
def test_every_dtype_and_a_static_shape(graphs_of, call, export, dtypes, length):
    check_elementwise(graphs_of("elements").artifact([export]), call, dtypes, length)


def test_the_values_that_iree_gets_wrong(artifact, call):
    rows = [
        ("Power", -2, 3, -8),
        ("Power", 3, 2, 9),
        ("Power", -2, -31, -(2.0**-31)),
        ("Atan2", 0, 0, 0),
        ("Sin", 1e5, 0, math.sin(1e5)),
        ("Cos", 2.0**100, 0, math.cos(2.0**100)),
        ("Cbrt", -np.inf, 0, -np.inf),
    ]
    names, a, b, expected = zip(*rows, strict=True)
    which = np.uint8([list(float_cases()).index(name) for name in names])
    others = [np.zeros(len(rows), dtype) for dtype in FEW[1:] for _ in "ab"]
    inputs = [which, np.float32(a), np.float32(b), *others]
    result = call.results(artifact, "elementwise", inputs, FEW)[0]
    assert list(result[:4]) == list(expected[:4])
    np.testing.assert_allclose(result, expected, 3e-7)


@pytest.mark.full
def test_rounding_links_for_every_cpu_level(graphs_of, call):
    graphs = graphs_of("elements")
    graphs.configure(["whole_numbers"], "")
    x = np.float32([-3, 0.25, 2])
    call.check(graphs.build("--release"), "whole_numbers", [x], [x**x, *[x % 1 == 0] * 4], 1e-6)


@pytest.mark.parametrize("pair", [(-7, 2), (5, 0), (-(2**31), -1), (-3, 33), (1, -4)])
def test_integer_scalars_follow_the_same_rules(artifact, call, pair):
    int32 = np.dtype(np.int32)
    values = [function(*pair) for name, function in cases(int32).items() if name not in COMPARISONS]
    call.check(artifact, "scalars", list(np.int32(pair)), list(wrapped(values, int32)))


def converted(x, dtype):
    if dtype == np.bool_:
        return x.astype(float) != 0
    if dtype in FLOATS:
        return x.astype(np.float32).astype(dtype)
    if x.dtype not in FLOATS:
        return x.astype(np.int64).astype(dtype)
    limits = ml_dtypes.iinfo(dtype)
    cut = [min(max(int(y), limits.min), limits.max) for y in np.nan_to_num(x.astype(float))]
    return wrapped(cut, dtype)


def check_conversions(artifact, call, dtypes):
    which = (np.arange(13_001) % len(dtypes)).astype(np.uint8)
    inputs = [samples(dtype, which.size, 3) for dtype in dtypes]
    for result in call.results(artifact, "conversions", [which, *inputs], dtypes):
        for i, x in enumerate(inputs):
            expected = converted(x[which == i], result.dtype)
            assert_same(result[which == i], expected, f"{x.dtype} to {result.dtype}")


def test_conversions_saturate_wrap_and_round(artifact, call):
    check_conversions(artifact, call, CONVERTED)


@pytest.mark.full
def test_each_dtype_converts_to_each_other(graphs_of, call):
    check_conversions(graphs_of("elements").artifact(["every_conversion"]), call, DTYPES)


def test_every_f16_widens_exactly_and_every_tie_rounds_to_even(artifact, call):
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    ties = ((halves.astype(float) + np.roll(halves, 1)) / 2).astype(np.float32)
    others = [np.zeros(halves.size, dtype) for dtype in CONVERTED[2:]]
    for source, x in enumerate([ties, halves]):
        inputs = [np.full(halves.size, source, np.uint8), ties, halves, *others]
        for result in call.results(artifact, "conversions", inputs, CONVERTED)[:3]:
            assert_same(result, converted(x, result.dtype))


@pytest.mark.parametrize("rows", [0, 1, 3, 38])
def test_bits_are_split_and_joined_lowest_first(artifact, call, normal, rows):
    floats = normal(rows)
    packed = floats.view(np.uint8).reshape(rows, 4)
    odd = samples(np.dtype(ml_dtypes.int4), 3 * rows, 4).reshape(rows, 3)
    flags = (np.arange(rows) * 128 // 3).astype(np.uint8)
    expected = [
        np.stack([packed & 15, packed >> 4], -1).astype(ml_dtypes.int4),
        floats,
        packed.view(np.int8),
        floats.view(np.uint16).reshape(rows, 2),
        floats.view(np.uint32),
        odd.astype(np.int8).astype(ml_dtypes.uint4),
        (flags != 0).astype(np.uint8),
    ]
    call.check(artifact, "bits", [packed, odd, flags], expected)


@pytest.mark.parametrize("rows", [1, 2, 37])
def test_operands_broadcast_and_open_constants_take_their_dtype(artifact, call, normal, rows):
    x, flags, words = normal(rows, 3), normal(rows, 1) > 0, np.arange(rows, dtype=np.uint32)
    row = np.float32([-0.5, 0, 0.25])
    expected = [np.where(flags, row, 7), np.clip(x, row, 0.5), x + 1024 - 1024]
    expected += [words.max() > 0, 0x9E3779B9 ^ words]
    call.check(artifact, "broadcasting", [x, flags, words], expected)


def test_dynamic_extents_that_differ_fail_the_call(artifact, call):
    inputs = [np.zeros(900, np.uint8), *(np.zeros(900, dtype) for dtype in FEW for _ in "ab")]
    inputs[2] = inputs[2][:1]
    refusal = call.refusal(artifact, "elementwise", inputs)
    assert "at `elementwise`: the operands' extents differ" in refusal


def test_tables_and_counts(artifact, call):
    values = np.float32([0, -1.5, 7.25, 300, 1e-6, 2**53, np.nan, -np.inf, 0.1])
    expected = [converted(values, dtype).reshape(3, 3) for dtype in DTYPES]
    expected += [
        np.zeros((0, 2), np.float32),
        np.indices((2, 3, 4))[1].astype(np.float16),
        np.arange(19).astype(ml_dtypes.uint4),
        np.indices((3, 2, 21))[2],
    ]
    dtypes = [array.dtype for array in expected]
    results = call.results(artifact, "tables", [np.int64([3, 2, 21])], dtypes)
    for result, array in zip(results, expected, strict=True):
        assert_same(result, array)


@pytest.mark.parametrize(
    ("extents", "words"),
    [
        ([3, 5, 1], "does not have the shape"),
        ([-1, 2, 1], "negative"),
        ([2**32, 2, 2**32], "large"),
    ],
)
def test_extents_that_cannot_be_fail_the_call(artifact, call, extents, words):
    refusal = call.refusal(artifact, "tables", [np.int64(extents)])
    assert "DynamicIota at `tables`" in refusal
    assert words in refusal
