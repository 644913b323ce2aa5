"""The weights of app/, inputs for its graphs, and what NumPy makes of them."""

import math

import numpy as np

_random = np.random.RandomState(1)  # NumPy never changes this generator's numbers.


def _normal(*shape):
    return _random.standard_normal(shape).astype(np.float32)


# Eighths, with -1 in each group of 32. So q4 holds them exactly, and 8 bits hold them to 1/254.
MATRIX = (_random.randint(-8, 8, (24, 64)) / 8).astype(np.float32)
MATRIX[:, ::32] = -1
WEIGHTS = {
    "matrix": MATRIX,
    "bias": MATRIX[:, 1].copy(),
    "layers.norm.weight": _normal(16),
    "layers.norm.bias": _normal(16),
    "layers.convolution.weight": _normal(5, 2, 3, 3),
    "layers.convolution.bias": _normal(5),
    "decoder.norm.weight": _normal(16),
    "driven.norm.weight": _normal(64),
}
ROWS, RESIDUAL, IDS = _normal(3, 64) / 4, _normal(3, 24), np.int32([23, 0, 17])
HEADS, MASK, ENDS, IMAGE = _normal(5, 2, 16), _normal(2), np.int32([2, 5]), _normal(1, 2, 6, 6)

#: The saved state is that of a Session which has decoded these letters, and recalled "hi".
SAVED_LETTERS = "cabbage"
#: What app/tests needs beside cases.toml.
CASE_TENSORS = {"heads.npy": HEADS, "image.npy": IMAGE}


def _attention(q, k, v, scale, mask=0):
    """On [heads, rows, size]."""
    weights = np.exp(q @ k.swapaxes(1, 2) * scale + mask)
    return weights / weights.sum(-1, keepdims=True) @ v


def products():
    """The three results that each codec has."""
    hidden = -ROWS @ MATRIX.T + WEIGHTS["bias"]
    gelu = hidden * (1 + np.vectorize(math.erf)(hidden / math.sqrt(2))) / 2
    return [ROWS @ MATRIX.T, gelu + RESIDUAL, MATRIX[IDS]]


def layers():
    x = HEADS.astype(np.float64)
    normal = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
    normal = normal * WEIGHTS["layers.norm.weight"] + WEIGHTS["layers.norm.bias"]
    sequences = (np.split(each.swapaxes(0, 1), ENDS[:-1], axis=1) for each in (x, normal))
    packed = [_attention(q, k, q, 0.25) for q, k in zip(*sequences, strict=True)]

    padded = np.pad(IMAGE[0], [(0, 0), (1, 1), (1, 1)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(1, 2))
    image = np.einsum("cyxij,ocij->oyx", windows, WEIGHTS["layers.convolution.weight"])
    image = np.maximum(image + WEIGHTS["layers.convolution.bias"][:, None, None], 0)
    return [
        _attention(x, normal, x, 0.25, MASK),
        np.concatenate(packed, axis=1).swapaxes(0, 1),
        image.reshape(1, 5, 3, 2, 3, 2).max(axis=(3, 5)),
        -MASK,
    ]


def decoded(letters):
    """A row of 64 for each letter."""
    x = MATRIX[[ord(letter) - ord("a") for letter in letters]].reshape(-1, 4, 16).swapaxes(0, 1)
    x = x / np.sqrt((x**2).mean(-1, keepdims=True) + 1e-6) * WEIGHTS["decoder.norm.weight"]
    angles = np.arange(len(letters))[:, None] * 10000 ** (-np.arange(8) / 8)
    turned = (x[..., :8] + 1j * x[..., 8:]) * np.exp(1j * angles)
    queries = np.concatenate([turned.real, turned.imag], axis=-1)
    keys, values = queries[:2].repeat(2, axis=0), x[2:].repeat(2, axis=0)
    causal = np.triu(np.full((len(letters), len(letters)), -np.inf), 1)
    wide = _attention(queries, keys, values, 0.125, causal)
    narrow = _attention(wide, keys.astype(np.float16), values.astype(np.float16), 0.125, causal)
    return narrow.swapaxes(0, 1).reshape(-1, 64)


def driven(offset):
    return ROWS * WEIGHTS["driven.norm.weight"] + offset


def split():
    return abs(ROWS) @ MATRIX.T
