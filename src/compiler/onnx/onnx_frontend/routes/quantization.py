"""Conversions to and from integers with a scale."""

from ..builder import Builder
from ..errors import require
from ..node import Node, Results, Route
from ..values import F32, I32, I64, Operand, from_onnx, is_float


def _per_axis(b: Builder, node: Node, index: int) -> Operand:
    """A scale or a zero point, in a form that broadcasts to the first input."""
    x, axis, block = node[index], node.attribute("axis", 1), node.attribute("block_size", 0)
    if block:
        axis = node.axis(axis)
        return b.take(x, b.binary("/", b.places([node[0].shape[axis]], 0, I64), block), axis)
    if b.dims.product(x.shape) == 1:
        return b.reshape(x, [])
    return b.reshape(x, [*x.shape, *[1] * (node.rank - 1 - node.axis(axis))])


def quantize(b: Builder, node: Node) -> Results:
    node.ignore("saturate")
    asked = node.attribute("output_dtype") or 2
    dtype = node[2].dtype if node.optional(2) else from_onnx(asked)
    require(dtype.kind in "iu", f"the type {dtype.name} is not supported")
    scale = _per_axis(b, node, 1)
    precision = scale.dtype if is_float(scale.dtype) else F32
    quotient = b.binary("/", b.cast(node[0], precision), b.cast(scale, precision))
    y = b.unary("round", b.cast(quotient, F32))
    if node.optional(2):
        y = b.binary("+", y, b.cast(_per_axis(b, node, 2), F32))
    return b.cast(y, dtype)  # This saturates.


def dequantize(b: Builder, node: Node) -> Results:
    x = b.cast(node[0], I32)
    if node.optional(2):
        x = b.binary("-", x, b.cast(_per_axis(b, node, 2), I32))
    y = b.binary("*", b.cast(x, F32), b.cast(_per_axis(b, node, 1), F32))
    asked = node.attribute("output_dtype")
    return b.cast(y, from_onnx(asked) if asked else node[1].dtype)


ROUTES: dict[str, Route] = {
    "DequantizeLinear": dequantize,
    "QuantizeLinear": quantize,
}
