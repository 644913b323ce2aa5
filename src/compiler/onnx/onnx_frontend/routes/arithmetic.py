"""Elementwise operators.

IREE's forms of these trap on an integer over zero, do not check that dynamic extents agree, and are
far off for a large sine or a negative base.
"""

import functools
import math

from ..builder import Builder
from ..errors import require
from ..node import Node, Results, Route
from ..values import BOOL, F32, I64, Operand, Value, constant, from_onnx, is_float

UNARY = {
    "Abs": "abs",
    "BitwiseNot": "not",
    "Ceil": "ceil",
    "Cos": "cos",
    "Erf": "erf",
    "Exp": "exp",
    "Expm1": "expm1",
    "Floor": "floor",
    "Log": "log",
    "Log1p": "log1p",
    "Neg": "negate",
    "Not": "not",
    "Relu": "relu",
    "Round": "round",
    "Sigmoid": "sigmoid",
    "Sign": "sign",
    "Sin": "sin",
    "Softplus": "softplus",
    "Sqrt": "sqrt",
    "Tan": "tan",
    "Tanh": "tanh",
}

# Each takes its operands from left to right.
BINARY = {
    "Add": "+",
    "And": "&",
    "BitwiseAnd": "&",
    "BitwiseOr": "|",
    "BitwiseXor": "^",
    "Div": "/",
    "Equal": "==",
    "Greater": ">",
    "GreaterOrEqual": ">=",
    "Less": "<",
    "LessOrEqual": "<=",
    "Max": "maximum",
    "Min": "minimum",
    "Mul": "*",
    "Or": "|",
    "Sub": "-",
    "Sum": "+",
    "Xor": "^",
}


def unary(b: Builder, node: Node) -> Results:
    return b.unary(UNARY[node.kind], node[0])


def binary(b: Builder, node: Node) -> Operand:
    kind = BINARY.get(node.kind, "+")
    return functools.reduce(lambda x, y: b.binary(kind, x, y), node.present)


def mean(b: Builder, node: Node) -> Results:
    return b.binary("/", binary(b, node), len(node.present))


def power(b: Builder, node: Node) -> Results:
    x, y = node[0], node[1]
    if not isinstance(y, Value) and y.is_constant and not y.shape and y.array in (2, 3):
        square = b.binary("*", x, x)
        return square if y.array == 2 else b.binary("*", square, x)
    dtype = F32 if is_float(x.dtype) or is_float(y.dtype) else I64
    return b.cast(b.binary("pow", b.cast(x, dtype), b.cast(y, dtype)), x.dtype)


def modulo(b: Builder, node: Node) -> Results:
    rest, y = b.binary("%", node[0], node[1]), node[1]
    if node.attribute("fmod"):
        return rest
    differ = b.binary("!=", b.binary("<", rest, 0), b.binary("<", y, 0))
    return b.where(b.binary("&", differ, b.binary("!=", rest, 0)), b.binary("+", rest, y), rest)


def shift(b: Builder, node: Node) -> Results:
    return b.binary({"LEFT": "<<", "RIGHT": ">>"}[node.attribute("direction")], node[0], node[1])


def clip(b: Builder, node: Node) -> Results:
    x = node[0]
    for index, name, kind in ((1, "min", "maximum"), (2, "max", "minimum")):
        bound = node.attribute(name) if node.opset < 11 else node.optional(index)
        x = x if bound is None else b.binary(kind, x, bound)
    return x


def prelu(b: Builder, node: Node) -> Results:
    return b.where(b.binary("<", node[0], 0), b.binary("*", node[0], node[1]), node[0])


def gelu(b: Builder, node: Node) -> Results:
    x = b.cast(node[0], F32)
    if {"none": False, "tanh": True}[node.attribute("approximate")]:
        # (1 + tanh(u)) / 2 as a sigmoid, which keeps its digits where the tanh is near -1.
        cubic = b.binary("*", b.binary("+", b.binary("*", b.binary("*", x, x), 0.044715), 1), x)
        share = b.unary("sigmoid", b.binary("*", cubic, math.sqrt(8 / math.pi)))
    else:
        share = b.binary("*", b.binary("+", b.unary("erf", b.binary("*", x, 0.5**0.5)), 1), 0.5)
    return b.cast(b.binary("*", x, share), node[0].dtype)


def cast(b: Builder, node: Node) -> Results:
    node.ignore("saturate", "round_mode")  # They are about 8-bit floats.
    dtype = node[1].dtype if node.kind == "CastLike" else from_onnx(node.attribute("to"))
    return node[0] if node[0].dtype == dtype else b.cast(node[0], dtype)


def dropout(b: Builder, node: Node) -> Results:
    node.ignore("ratio", "seed")
    require(not any(node.integers(2) or []), "training is not supported")
    kept = constant(1, BOOL if node.opset >= 10 else node[0].dtype)
    return [node[0], b.broadcast(kept, node[0].shape)]


ROUTES: dict[str, Route] = {
    **dict.fromkeys(UNARY, unary),
    **dict.fromkeys(BINARY, binary),
    "BitShift": shift,
    "Cast": cast,
    "CastLike": cast,
    "Clip": clip,
    "Dropout": dropout,
    "Gelu": gelu,
    "Mean": mean,
    "Mod": modulo,
    "PRelu": prelu,
    "Pow": power,
    "Where": lambda b, node: b.where(node[0], node[1], node[2]),
}
