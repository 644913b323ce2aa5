"""Operators that fold axes. IREE's forms take the maximum of negative numbers as -0."""

import numpy as np

from ..builder import Builder, replaced
from ..node import Node, Results, Route
from ..values import F32, I32, I64, Operand, Value, constant, is_float

FOLDS = {
    "ReduceMax": "max",
    "ReduceMean": "mean",
    "ReduceMin": "min",
    "ReduceProd": "prod",
    "ReduceSum": "sum",
}


def reduce(b: Builder, node: Node) -> Results:
    x, keep = node[0], bool(node.attribute("keepdims"))
    axes = [node.axis(axis) for axis in node.integers(1, "axes") or []]
    if not node.attribute("noop_with_empty_axes") and not axes:
        axes = list(range(node.rank))

    def fold(kind: str, terms: Operand, keep: bool = keep) -> Operand:
        return b.fold(kind, terms, axes, keep) if axes else terms

    if node.kind == "ReduceMean" and not is_float(x.dtype):
        count = b.dims.product([x.shape[axis] for axis in axes])
        return b.binary("/", fold("sum", x), b.number(count, x.dtype))
    if node.kind in FOLDS:
        return fold(FOLDS[node.kind], x)
    if node.kind == "ReduceL1":
        return fold("sum", b.unary("abs", x))
    if node.kind == "ReduceSumSquare":
        return fold("sum", b.binary("*", x, x))
    wide = b.cast(x, F32)
    if node.kind == "ReduceL2":
        return b.cast(b.unary("sqrt", fold("sum", b.binary("*", wide, wide))), x.dtype)
    if node.kind == "ReduceLogSum":
        return b.cast(b.unary("log", fold("sum", wide)), x.dtype)
    # With a finite peak, infinities stay what they are.
    largest = float(np.finfo(F32).max)
    peak = b.binary("minimum", b.binary("maximum", fold("max", wide, True), -largest), largest)
    total = b.unary("log", fold("sum", b.unary("exp", b.binary("-", wide, peak))))
    return b.cast(b.binary("+", total, b.reshape(peak, total.shape)), x.dtype)


def _argmax(b: Builder, x: Operand, axis: int) -> Value:
    return b.add("argmax", [x], I32, replaced(x.shape, axis), axis=axis)


def arg_extreme(b: Builder, node: Node) -> Results:
    x, axis = node[0], node.axis(node.attribute("axis"))
    if node.kind == "ArgMin":
        x = b.unary("negate" if is_float(x.dtype) else "not", x)
    if node.attribute("select_last_index"):
        last = b.number(b.dims.subtract(x.shape[axis], 1), I32)
        places = b.binary("-", last, _argmax(b, b.flip(x, axis), axis))
    else:
        places = _argmax(b, x, axis)
    shape = replaced(x.shape, axis, 1) if node.attribute("keepdims") else places.shape
    return b.reshape(b.cast(places, I64), shape)


def _log_softmax(b: Builder, x: Operand, axis: int) -> Operand:
    """The peak's own 1 stays out of the sum, or a probability near 1 would have the logarithm 0."""
    shifted = b.binary("-", x, b.fold("max", x, [axis], keep=True))
    is_peak = b.binary("==", shifted, 0)
    ties = b.binary("-", b.fold("sum", b.cast(is_peak, F32), [axis], keep=True), 1)
    lower = b.where(is_peak, constant(0, F32), b.unary("exp", shifted))
    rest = b.binary("+", b.fold("sum", lower, [axis], keep=True), ties)
    return b.binary("-", shifted, b.unary("log1p", rest))


def softmax(b: Builder, node: Node) -> Results:
    x, axis = node[0], node.axis(node.attribute("axis"))
    if node.opset < 13:  # It then took the axes from `axis` on as one.
        x = b.reshape(x, [*x.shape[:axis], b.dims.product(x.shape[axis:])])
    if node.kind == "Hardmax":
        best = b.reshape(_argmax(b, x, axis), replaced(x.shape, axis, 1))
        y = b.cast(b.binary("==", best, b.places(x.shape, axis, I32)), x.dtype)
    elif node.kind == "LogSoftmax":
        y = b.cast(_log_softmax(b, b.cast(x, F32), axis), x.dtype)
    else:
        y = b.add("softmax", [x], x.dtype, x.shape, axis=axis)
    return b.reshape(y, node[0].shape)


REDUCTIONS = [*FOLDS, "ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceSumSquare"]


ROUTES: dict[str, Route] = {
    **dict.fromkeys(REDUCTIONS, reduce),
    "ArgMax": arg_extreme,
    "ArgMin": arg_extreme,
    "Hardmax": softmax,
    "LogSoftmax": softmax,
    "Softmax": softmax,
}
