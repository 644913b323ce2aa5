"""NumPy forms of the operations that NumPy lacks, written from their definitions."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def pad(x, value, low, high, interior):
    """StableHLO's `pad`: each element goes to `low + index * (interior + 1)`, if that is inside."""
    shape = [
        before + n + max(n - 1, 0) * between + after
        for n, before, after, between in zip(x.shape, low, high, interior, strict=True)
    ]
    result = np.full(shape, value, x.dtype)
    for index in np.ndindex(x.shape):
        place = np.add(low, np.multiply(index, np.add(interior, 1)))
        if (place >= 0).all() and (place < shape).all():
            result[tuple(place)] = x[index]
    return result


def clamped_block(shape, sizes, starts):
    firsts = [
        min(max(int(start), 0), n - size)
        for n, size, start in zip(shape, sizes, starts, strict=True)
    ]
    return tuple(slice(first, first + size) for first, size in zip(firsts, sizes, strict=True))


def updated(x, update, starts):
    result = x.copy()
    result[clamped_block(x.shape, update.shape, starts)] = update
    return result


def scatter(x, indices, updates, axes, combine):
    """StableHLO's `scatter`, one element at a time. `axes` are its six dimension numbers."""
    window, inserted, batching, indices_batching, to_operand, vector_axis = axes
    if vector_axis == indices.ndim:
        indices = indices[..., None]
    windowed = [axis for axis in range(x.ndim) if axis not in inserted + batching]
    result = x.copy()
    for index in np.ndindex(updates.shape):
        in_indices = [i for axis, i in enumerate(index) if axis not in window]
        in_indices.insert(vector_axis, slice(None))
        place = [0] * x.ndim
        for axis, start in zip(to_operand, indices[tuple(in_indices)], strict=True):
            place[axis] += int(start)
        for axis, source in zip(batching, indices_batching, strict=True):
            place[axis] += in_indices[source]
        for axis, source in zip(windowed, window, strict=True):
            place[axis] += index[source]
        if all(0 <= i < n for i, n in zip(place, x.shape, strict=True)):
            result[tuple(place)] = combine(result[tuple(place)], updates[index])
    return result


def windows(x, size, stride, pads, dilation=(1, 1), padding=0):
    """[batch, channels, rows, columns, window rows, window columns]"""
    x = np.pad(x, [(0, 0), (0, 0), pads[:2], pads[2:]], constant_values=padding)
    spans = [(n - 1) * step + 1 for n, step in zip(size, dilation, strict=True)]
    every = sliding_window_view(x, spans, (2, 3))
    return every[:, :, :: stride[0], :: stride[1], :: dilation[0], :: dilation[1]]


def conv2d(x, weights, stride, pads, dilation, groups):
    patches = windows(x, weights.shape[2:], stride, pads, dilation)
    pairs = zip(np.split(patches, groups, 1), np.split(weights, groups), strict=True)
    return np.concatenate([np.einsum("nchwij,ocij->nohw", *pair) for pair in pairs], 1)


def attention(q, k, v, scale, mask=0):
    k, v = (x.repeat(q.shape[-3] // x.shape[-3], -3) for x in (k, v))
    weights = np.exp(q.astype(float) @ k.mT * scale + mask)
    totals = weights.sum(-1, keepdims=True)
    return (weights @ v / np.where(totals == 0, 1, totals)).astype(q.dtype)


def causal_conv1d(x, kernel, state):
    history = np.concatenate([state, x])
    output = sum(history[tap : tap + len(x)] * kernel[:, tap] for tap in range(kernel.shape[1]))
    return output, history[len(x) :]


def gated_delta_rule(q, k, v, decay, beta, state):
    """In the paper's form, S = alpha (I - beta k k^T) S + beta k v^T, which the lowering is not."""
    q, k = (x / np.sqrt((x.astype(float) ** 2).sum(-1, keepdims=True) + 1e-6) for x in (q, k))
    q, k = (x.repeat(v.shape[1] // x.shape[1], 1) for x in (q, k))
    output, state = np.zeros_like(v), state.astype(float)
    for row, head in np.ndindex(decay.shape):
        key, rate = k[row, head], beta[row, head]
        erasure = np.eye(len(key)) - rate * np.outer(key, key)
        state[head] = np.exp(decay[row, head]) * erasure @ state[head]
        state[head] += rate * np.outer(key, v[row, head])
        output[row, head] = q[row, head] @ state[head] / np.sqrt(len(key))
    return output, state.astype(v.dtype)
