"""Seeded random graphs, in which each kernel primitive also runs as IREE's own code.

Both forms of a step take the same input, which is a result too, so that each tolerance follows from
the arithmetic of that one step.
"""

import math

import numpy as np
import pytest
from support.graph_source import braces, graph_project, graph_source

EPSILON = np.finfo(np.float32).eps
VOCABULARY = 19
CONTEXT = 48


class RandomGraph:
    def __init__(self, name, seed, steps):
        self.name, self.random = name, np.random.default_rng(seed)
        self.weights, self.statements, self.results, self.bounds = {}, [], [], []
        self.width = self._any_width()
        self.caches = {}
        # Every other graph has q8 weights and f16 caches.
        self.is_narrow = seed % 2 == 1
        table = self._weight(VOCABULARY, self.width)
        self._step("tokens", f"take({table}, x)", f"take({self._hidden(table)}, x)", lambda _: 0)
        kinds = [self._linear, self._product, self._norm, self._rotary, self._attention]
        for kind in self.random.permutation([*kinds, *self.random.choice(kinds, steps)]):
            kind()

    def _any_width(self):
        return 2 * int(self.random.integers(1, 50))

    def _weight(self, *shape):
        key = f"{self.name}_{len(self.weights)}"
        self.weights[key] = self.last = self.random.standard_normal(shape, np.float32)
        self.statements.append(f'parameters.insert("{key}", Weight{{{{}}, {braces(shape)}}});')
        return f'parameters.at("{key}")'

    @staticmethod
    def _hidden(weight):
        """No kernel takes a weight that an operation has passed on."""
        return f"operations.insert<F::OptimizationBarrier>({weight})"

    def _step(self, source, primitive, plain, bound):
        index = len(self.bounds)
        for variable, text in {"a": primitive, "b": plain}.items():
            self.statements.append(
                f"const Tensor {variable}{index} = "
                f"[&](const Tensor& x) {{ return {text}; }}({source});"
            )
        self.results += [f"a{index}", f"b{index}"]
        self.bounds.append(bound)

    def _next(self, primitive, plain, bound):
        self._step(f"a{len(self.bounds) - 1}", primitive, plain, bound)

    def _multiply(self, weight, matrix, turn):
        # Each side's sum of n products is within n eps of the sum of their magnitudes.
        # At q8 the kernel also moves each activation by up to half of one of 127 steps.
        step = 1 / 250 if self.is_narrow else 0
        self._next(
            f"matmul(x, {turn}({weight}))",
            f"matmul(x, {turn}({self._hidden(weight)}))",
            lambda x: (
                (2 * len(matrix) * EPSILON * abs(x) + step * abs(x).max(-1, keepdims=True))
                @ (abs(matrix) + step * abs(matrix).max())
            ),
        )
        self.width = matrix.shape[1]

    def _linear(self):
        weight = self._weight(self._any_width(), self.width)
        self._multiply(weight, self.last.T, "transpose")

    def _product(self):
        weight = self._weight(self.width, self._any_width())
        self._multiply(weight, self.last, "")

    def _norm(self):
        gain, values, width = self._weight(self.width), self.last, self.width
        self._next(
            f"operations.insert<F::RmsNorm>(x, {gain}, 1e-5)",
            f"x * rsqrt(mean(square(x), -1, true) + 1e-5) * {gain}",
            lambda x: (width + 8) * EPSILON * abs(x * values) / np.sqrt((x**2).mean(-1))[:, None],
        )

    def _head_size(self):
        return int(self.random.choice([n for n in range(2, 100, 2) if self.width % n == 0]))

    def _rotary(self):
        size = self._head_size()
        frequencies = braces(np.float32(self.random.random(size // 2)))
        heads = f"unflatten(x, 1, {{-1, {size}}})"
        angles = "reshape(cast(positions(x, 0) + 3, Float32), {-1, 1, 1})"
        angles += f" * constant({frequencies}, {{{size // 2}}})"
        self._next(
            f"flatten(operations.insert<F::Rotary>({heads}, full({{}}, 3, Int32), "
            f"std::vector<float>{frequencies}), 1)",
            f"[&](const std::vector<Tensor>& h, const Tensor& t) {{ return flatten(concat("
            f"{{h[0] * cos(t) - h[1] * sin(t), h[1] * cos(t) + h[0] * sin(t)}}, 2), 1); }}"
            f"(split({heads}, 2, 2), {angles})",
            # An angle below CONTEXT is off by at most its last place, on each of two terms.
            lambda x: 2 * (CONTEXT + 8) * EPSILON * abs(x).max(-1, keepdims=True),
        )

    def _attention(self):
        size = self._head_size()
        heads = self.width // size
        shared = int(self.random.choice([n for n in range(1, heads + 1) if heads % n == 0]))
        cache = f"cache{len(self.caches)}"
        self.caches[cache] = np.zeros(
            (1, 2, shared, 64, size), np.float16 if self.is_narrow else np.float32
        )
        stored = 2.0**-11 if self.is_narrow else 0
        q = f"unflatten(tanh(x), 1, {{-1, {size}}})"
        k, v = f"slice({q}, 1, 0, {shared})", f"slice(-{q}, 1, -{shared})"
        scale = 1 / math.sqrt(size)
        turned = ", ".join(f"transpose({part}, 0, 1)" for part in (q, k, v))
        mask = "where(unsqueeze(positions(x, 0), 1) >= positions(x, 0), 0, -1e30)"
        self.statements.append(f"Tensor updated_{cache};")
        self._next(
            f"[&](const std::vector<Tensor>& r) {{ updated_{cache} = r[1]; "
            f"return flatten(r[0], 1); }}(operations.insert_many<F::CachedAttention>("
            f"{q}, {k}, {v}, {cache}, full({{}}, 0, Int32), 0, {scale}))",
            f"flatten(transpose(operations.insert<F::Attention>({turned}, {scale}, {mask}), "
            "0, 1), 1)",
            # With values within 1: the scores' error, through the softmax, and the weighted sum's.
            lambda x: (
                2 * (2 * size * size * scale + len(x) + 16) * EPSILON
                + (2 * size * scale + 1) * stored
            ),
        )

    def inputs(self, rows):
        return {"tokens": self.random.integers(0, VOCABULARY, rows, np.int32), **self.caches}

    def source(self):
        results = [*self.results, *(f"updated_{cache}" for cache in self.caches)]
        aliases = [(len(self.results) + i, 1 + i) for i in range(len(self.caches))]
        inputs = self.inputs(101)
        return graph_source(
            self.name, inputs, results, self.statements, lambda n: n == 101, aliases
        )


@pytest.mark.parametrize(
    ("seeds", "steps"), [([0, 1], 1), pytest.param(range(2, 8), 4, marks=pytest.mark.full)]
)
def test_primitives_agree_with_the_code_of_iree(tmp_path, call, seeds, steps):
    graphs = [RandomGraph(f"g{seed}", seed, steps) for seed in seeds]
    weights = {key: array for graph in graphs for key, array in graph.weights.items()}
    sources = {graph.name: graph.source() for graph in graphs}
    policies = "".join(
        f'[[policies.{graph.name}.schemes]]\nformat = "{"q8" if graph.is_narrow else "f32"}"\n'
        for graph in graphs
    )
    artifact = graph_project(tmp_path / "project", sources, weights, policies).build()
    for graph in graphs:
        for rows in (1, 7, CONTEXT - 3):
            inputs = list(graph.inputs(rows).values())
            dtypes = [np.float32] * len(graph.results) + [cache.dtype for cache in inputs[1:]]
            results = call.results(artifact, graph.name, inputs, dtypes, range(1, len(inputs)))
            x = inputs[0]
            for i, bound in enumerate(graph.bounds):
                primitive, plain = results[2 * i : 2 * i + 2]
                assert primitive.shape == plain.shape and primitive.any()
                assert (abs(primitive - plain) <= bound(x)).all(), f"{graph.name}, step {i}"
                x = primitive
