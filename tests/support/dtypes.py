"""`Mln::DType` in NumPy, and how each lies in a Buffer."""

import ml_dtypes
import numpy as np

# In the order of `DType`.
DTYPES = [
    np.dtype(scalar)
    for scalar in (
        *(np.float32, np.float16, ml_dtypes.bfloat16),
        *(np.int32, np.int16, np.int8, ml_dtypes.int4),
        *(np.uint64, np.uint32, np.uint8, ml_dtypes.uint4, np.int64, np.bool_),
    )
]
FLOATS = DTYPES[:3]
NIBBLES = [np.dtype(ml_dtypes.int4), np.dtype(ml_dtypes.uint4)]


def to_bytes(array):
    if array.dtype not in NIBBLES:
        return array.tobytes()
    nibbles = np.append(array.astype(np.uint8) & 15, np.zeros(array.size % 2, np.uint8))
    return (nibbles[::2] | nibbles[1::2] << 4).tobytes()


def from_bytes(data, dtype, shape):
    if np.dtype(dtype) not in NIBBLES:
        return np.frombuffer(data, dtype).reshape(shape).copy()
    packed = np.frombuffer(data, np.uint8)
    nibbles = np.stack([packed & 15, packed >> 4], -1).ravel()
    array = nibbles[: np.prod(shape, dtype=int)].astype(dtype).reshape(shape)
    assert to_bytes(array) == data, "the spare bits of the last byte are zero"
    return array


def wrapped(integers, dtype):
    """Python's integers, cut to the width of `dtype`."""
    return np.array([int(x) % 2**64 for x in integers], np.uint64).view(np.int64).astype(dtype)


def samples(dtype, count, seed):
    """Edge values of `dtype` among random ones. Floats are never subnormal in f32."""
    generator = np.random.default_rng(seed)
    if dtype == np.bool_:
        return generator.random(count) < 0.5
    if dtype in FLOATS:
        limits = ml_dtypes.finfo(dtype)
        edges = [0, 0.5, 1, 2, 2.5, 3, 7, 20, 1e5, np.pi, np.inf, np.nan, float(limits.max)]
        edges += [0.49999997, 1.5, 2**23 - 0.5, 2**23 + 1]
        edges += [-x for x in edges]
        sizes = 2 ** generator.uniform(max(limits.minexp - 11, -126), limits.maxexp - 1, count)
        kinds = [sizes * generator.choice([-1, 1], count), generator.normal(0, 4, count)]
        kinds.append(generator.choice(edges, count))
        with np.errstate(over="ignore"):
            return np.choose(generator.integers(0, 3, count), kinds).astype(dtype)
    limits = ml_dtypes.iinfo(dtype)
    edges = [0, 1, -1, 2, 3, limits.min, limits.max, limits.bits - 1, limits.bits]
    kinds = [generator.integers(-(2**63), 2**63, count), generator.integers(-5, 70, count)]
    kinds.append(generator.choice(wrapped(edges, np.int64), count))
    return np.choose(generator.integers(0, 3, count), kinds).astype(dtype)
