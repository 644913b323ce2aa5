"""Prints the decode rate of a Llama with random f16 weights in eager PyTorch, in tokens a second.

It needs PyTorch alone. With a fixed cache and fused attention and norms, it does less than
Transformers would.
"""

import argparse
import json
import statistics
import sys
import time
from pathlib import Path

import torch
from torch.nn.functional import linear, rms_norm, scaled_dot_product_attention, silu

# As in `decode.cpp`.
PROMPT = 128
STEPS = 128


def weight(*shape: int) -> torch.Tensor:
    return torch.randn(shape, dtype=torch.float16) * 0.02


def norm(x: torch.Tensor, gain: torch.Tensor) -> torch.Tensor:
    return rms_norm(x, gain.shape, gain, 1e-5)


class Layer:
    def __init__(self, config: dict[str, int]) -> None:
        width, inner = config["hidden_size"], config["intermediate_size"]
        self.size, kv_heads = config["head_dim"], config["num_key_value_heads"]
        self.gain = torch.ones(width, dtype=torch.float16)
        self.query, self.output = weight(width, width), weight(width, width)
        self.key, self.value = (weight(kv_heads * self.size, width) for _ in range(2))
        self.gate, self.up = weight(inner, width), weight(inner, width)
        self.down = weight(width, inner)
        # Random numbers stand for the prompt.
        self.keys, self.values = (weight(1, kv_heads, PROMPT + STEPS, self.size) for _ in range(2))

    def step(
        self, x: torch.Tensor, position: int, cosines: torch.Tensor, sines: torch.Tensor
    ) -> torch.Tensor:
        def heads(matrix: torch.Tensor) -> torch.Tensor:
            return linear(normed, matrix).view(1, -1, 1, self.size)

        def rotated(h: torch.Tensor) -> torch.Tensor:
            low, high = h.chunk(2, dim=-1)
            return h * cosines + torch.cat((-high, low), dim=-1) * sines

        normed = norm(x, self.gain)
        end = position + 1
        self.keys[:, :, position:end] = rotated(heads(self.key))
        self.values[:, :, position:end] = heads(self.value)
        keys, values = self.keys[:, :, :end], self.values[:, :, :end]
        seen = scaled_dot_product_attention(
            rotated(heads(self.query)), keys, values, enable_gqa=True
        )
        x = x + linear(seen.reshape(1, -1), self.output)
        normed = norm(x, self.gain)
        return x + linear(silu(linear(normed, self.gate)) * linear(normed, self.up), self.down)


def decode_rate(config: dict[str, int]) -> float:
    table = weight(config["vocab_size"], config["hidden_size"])
    gain = torch.ones(config["hidden_size"], dtype=torch.float16)
    layers = [Layer(config) for _ in range(config["num_hidden_layers"])]
    size = config["head_dim"]
    frequencies = (config["rope_theta"] ** -(torch.arange(0, size, 2) / size)).repeat(2)
    seconds = []
    for position in range(PROMPT, PROMPT + STEPS):
        start = time.perf_counter()
        angles = position * frequencies
        cosines, sines = angles.cos().half(), angles.sin().half()
        x = table[position : position + 1]
        for layer in layers:
            x = layer.step(x, position, cosines, sines)
        linear(norm(x, gain), table).cpu()
        seconds.append(time.perf_counter() - start)
    return 1 / statistics.median(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", type=Path)
    parser.add_argument("--device", default="cuda")
    options = parser.parse_args()
    if options.device == "cuda" and not torch.cuda.is_available():
        sys.exit("PyTorch finds no CUDA device")
    torch.set_default_device(options.device)
    with torch.inference_mode():
        print(decode_rate(json.loads(options.config.read_text())))


if __name__ == "__main__":
    main()
