"""The steps that `steps.cpp` replays.

A step is {"kind", "node": index, "operands": [value], "results": [{"dtype", "shape"}]} and the
fields of its kind. Values are numbered in order, from the inputs on. A dynamic extent is -1.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from .errors import require
from .values import F32, I32, I64, Dim, DType, Known, Operand, Value, constant, dtype_name, is_float

# A larger constant is stored with the weights, and not in the code.
MOST_IN_CODE = 64
MOST_AXES = 16

# None is an extent that only the step itself can tell.
Shape = Sequence[Dim | None]


@dataclass
class Function:
    """A model of one node, for IREE's importer."""

    symbol: str
    model: onnx.ModelProto
    title: str


@dataclass
class Origin:
    """The step that made a value."""

    kind: str
    operands: list[Value]
    fields: dict[str, Any]


def graph_path(name: str) -> str:
    return ".".join(re.findall(r"[^/.\s]+", name))


def describe_type(dtype: DType, shape: Shape) -> dict[str, Any]:
    require(len(shape) <= MOST_AXES, f"a tensor has more than {MOST_AXES} axes")
    require(all(dim >= 0 for dim in shape if isinstance(dim, int)), "an extent is negative")
    return {"dtype": dtype_name(dtype), "shape": [d if isinstance(d, int) else -1 for d in shape]}


class Program:
    def __init__(self) -> None:
        self.inputs: list[dict[str, Any]] = []
        self.nodes: list[dict[str, str]] = []
        self.steps: list[dict[str, Any]] = []
        self.results: list[int] = []
        self.functions: dict[bytes, Function] = {}
        self.checkpoint: dict[str, NDArray[Any]] = {}
        self.weights: set[str] = set()  # The keys that a policy's codec stores.
        self.never_negative: set[Value] = set()
        self.origins: dict[Value, Origin] = {}
        self._count = 0
        self._made: dict[str, list[Value]] = {}
        self._keys: dict[object, str] = {}

    def enter(self, path: str, title: str) -> None:
        """The steps that follow belong to this node."""
        self.nodes.append({"path": path, "title": title})

    def add_input(self, dtype: DType, shape: Shape) -> Value:
        """All come before the first step, so the caller completes their shapes."""
        self.inputs.append(describe_type(dtype, shape))
        return self._new_value(dtype)

    def extent(self, x: Value, axis: int) -> Value:
        dim = self.add("extent", [x], I32, (), axis=axis)
        self.never_negative.add(dim)
        return dim

    def add(
        self, kind: str, operands: Sequence[Operand], dtype: DType, shape: Shape, **fields: Any
    ) -> Value:
        return self.add_many(kind, operands, [(dtype, shape)], **fields)[0]

    def add_many(
        self,
        kind: str,
        operands: Sequence[Operand],
        types: Sequence[tuple[DType, Shape]],
        **fields: Any,
    ) -> list[Value]:
        """The same step twice gives the same values, so equal extents are one object."""
        values = [self.value(x) for x in operands]
        step = {
            "kind": kind,
            "operands": [x.number for x in values],
            "results": [describe_type(*each) for each in types],
            **fields,
        }
        key = json.dumps(step)
        if key not in self._made:
            self.steps.append({**step, "node": len(self.nodes) - 1})
            self._made[key] = [self._new_value(dtype) for dtype, _ in types]
            for x, (_, shape) in zip(self._made[key], types, strict=True):
                self.origins[x] = Origin(kind, values, fields)
                x.shape = tuple(self.extent(x, i) if d is None else d for i, d in enumerate(shape))
        return self._made[key]

    def cast(self, x: Operand, dtype: DType) -> Value:
        x = self.value(x)
        return x if x.dtype == dtype else self.add("cast", [x], dtype, x.shape)

    def scalar(self, dim: Dim) -> Value:
        return dim if isinstance(dim, Value) else self.value(constant(dim, I32))

    def vector(self, dims: Sequence[Dim], dtype: DType = I32) -> Value:
        parts = [self.cast(d, dtype) if isinstance(d, Value) else constant(d, dtype) for d in dims]
        rows = [self.add("reshape", [part], dtype, [1]) for part in parts]
        return self.add("concat", rows, dtype, [len(dims)], axis=0)

    def value(self, x: Operand) -> Value:
        """`x`, as something that a step can read."""
        if isinstance(x, Value):
            return x
        if not x.is_constant:
            return self.add("reshape", [self.vector(list(x.array.flat), x.dtype)], x.dtype, x.shape)
        dtype_name(x.dtype)
        array = x.array
        if array.size > MOST_IN_CODE and (is_float(x.dtype) or _within(array, 2**24)):
            return self.cast(self.add("table", [], F32, x.shape, name=self._key(x)), x.dtype)
        if not is_float(x.dtype) and not _within(array, 2**53):
            return self.cast(self._wide_integers(array.astype(I64)), x.dtype)
        bits = array.astype(np.float64).ravel().view(np.uint64).tolist()
        return self.add("literal", [], x.dtype, x.shape, bits=bits)

    def weight(self, x: Operand) -> Value:
        """Floats `x` as f32. A constant is stored by its policy's codec."""
        if isinstance(x, Value) or x.array.size == 0:
            return self.cast(x, F32)
        key = self._key(x)
        self.weights.add(key)
        return self.add("weight", [], F32, x.shape, name=key)

    def _new_value(self, dtype: DType) -> Value:
        self._count += 1
        return Value(self._count - 1, dtype, ())

    def _wide_integers(self, array: NDArray[np.int64]) -> Value:
        """In two halves, since a literal is a double."""
        high = self.add("<<", [constant(array >> 32), constant(32, I64)], I64, array.shape)
        return self.add("|", [high, constant(array & 0xFFFFFFFF)], I64, array.shape)

    def _key(self, x: Known) -> str:
        """Its key in the checkpoint, which is also its graph path. Tied weights share one."""
        view = (x.array.ctypes.data, x.array.shape, x.array.strides, x.dtype)
        if view not in self._keys:
            # PyTorch exports the matrix of a `Linear` under a name such as `onnx::MatMul_787`.
            stem = "" if x.name.startswith("onnx::") else graph_path(x.name)
            key = stem = stem or self.nodes[-1]["path"] + ".weight"
            while key in self.checkpoint or key == "__metadata__":
                key = f"{stem}_{len(self.checkpoint)}" if key == stem else key + "_"
            self.checkpoint[key] = x.array
            self._keys[view] = key
        return self._keys[view]


def _within(integers: NDArray[Any], bound: int) -> bool:
    return integers.size == 0 or (-bound <= int(integers.min()) and int(integers.max()) <= bound)
