"""Writers of files that have a given amount of something. The large ones are mostly holes."""

import hashlib
import json
import struct
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

_PAGE = 4096


def write(path: Path, start: bytes | str, size: int = 0) -> Path:
    """`start`, and then zeros up to `size`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        length = file.write(start.encode() if isinstance(start, str) else start)
        file.truncate(max(size, length))
    return path


def nested_json(depth: int) -> str:
    return '{"a": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}"


#: The ways to nest in TOML, each under the key `a`.
NESTED_TOML: dict[str, Callable[[int], str]] = {
    "arrays": lambda depth: "a = " + "[" * depth + "]" * depth,
    "inline tables": lambda depth: "a = {" * depth + "}" * depth,
    "dotted keys": lambda depth: ".".join("a" * depth) + " = 1",
    "headers": lambda depth: "[" + ".".join("a" * depth) + "]",
}


def safetensors(header: str, size: int = 0) -> bytes:
    """With a header of at least `size` bytes, and one float."""
    text = header.encode().ljust(size)
    return struct.pack("<Q", len(text)) + text + bytes(4)


def one_float(key: str, rank: int) -> str:
    """A safetensors header."""
    return json.dumps({key: {"dtype": "F32", "shape": [1] * rank, "data_offsets": [0, 4]}})


def gguf(tensors: int, settings: int) -> bytes:
    """Its first 24 bytes. Zeros spell a tensor in 24 more, and a setting in 13."""
    return b"GGUF" + struct.pack("<IQQ", 3, tensors, settings)


def gguf_text(length: int) -> bytes:
    """Up to the bytes of its one setting, which are a text."""
    return gguf(0, 1) + struct.pack("<QIQ", 0, 8, length)


def gguf_arrays(depth: int) -> bytes:
    arrays = struct.pack("<IQ", 9, 1) * (depth - 1) + struct.pack("<IQ", 0, 0)
    return gguf(0, 1) + struct.pack("<QI", 0, 9) + arrays


def gguf_rank(rank: int) -> bytes:
    return gguf(1, 0) + struct.pack(f"<QI{rank}QIQ", 0, rank, *[1] * rank, 0, 0) + bytes(64)


def irpa(type_json: str, count: int = 1) -> bytes:
    """`count` floats that are splats, and share an empty name and the metadata `type_json`."""
    start, metadata = 96, f"TENSORv0:{type_json}".encode()
    entry = struct.pack("<QIQ5Q Q16sB", 85, 1, 0, 0, 0, 0, len(metadata), 0, 4, b"", 4)
    entries = entry.ljust(96, b"\0") * count
    ranges = (start, len(entries), start + len(entries), len(metadata), 0, 0)
    header = b"IRPA" + struct.pack("<HH10Q", 0, 0, 88, 0, 0, count, *ranges)
    return header.ljust(start, b"\0") + entries + metadata


def irpa_type(rank: int) -> str:
    return json.dumps({"dtype": "float32", "shape": [1] * rank})


def npy(rank: int) -> bytes:
    header = repr({"descr": "<f4", "fortran_order": False, "shape": (1,) * rank}).encode() + b"\n"
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + bytes(4)


def png(width: int, height: int) -> bytes:
    """Up to its pixels."""
    fields = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    chunk = struct.pack(">I", 13) + fields + struct.pack(">I", zlib.crc32(fields))
    return b"\x89PNG\r\n\x1a\n" + chunk + b"\0\0\1\0IDAT"


def jpeg(width: int, height: int) -> bytes:
    """Up to its first scan. It is progressive, so a decoder would keep every coefficient."""
    table = b"\xff\xdb" + struct.pack(">HB", 67, 0) + b"\1" * 64
    frame = b"\xff\xc2" + struct.pack(">HBHH4B", 11, 8, height, width, 1, 1, 0x11, 0)
    return b"\xff\xd8" + table + frame + b"\xff\xda" + struct.pack(">H6B", 8, 1, 1, 0, 0, 0, 0)


def _hash(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=32).digest()


def artifact(
    path: Path, sections: Sequence[tuple[int, bytes]], count: int = 0, metadata_size: int = 0
) -> Path:
    """As docs/formats.md has it, from each section's type and payload.

    Empty sections of an unknown type bring their number to `count`. With `metadata_size`, the
    first section has that size, and no longer its hash.
    """
    count = max(count, len(sections))
    end, table, payloads = 64 + 64 * count, b"", {}
    for kind, payload in sections:
        offset, size = -(-end // _PAGE) * _PAGE, len(payload)
        size = size if table else max(size, metadata_size)
        table += struct.pack("<IIQQQ", kind, 0, offset, size, 0) + _hash(payload)
        payloads[offset], end = payload, offset + size
    if fillers := count - len(sections):
        end = -(-end // _PAGE) * _PAGE
        table += (struct.pack("<IIQQQ", 999, 1, end, 0, 0) + _hash(b"")) * fillers
    header = b"\x89MLN\r\n\x1a\n" + struct.pack("<IIQQ", 1, count, end, 0)
    with write(path, header + _hash(header + table) + table, end).open("r+b") as file:
        for offset, payload in payloads.items():
            file.seek(offset)
            file.write(payload)
    return path


def sections_of(path: Path) -> list[tuple[int, bytes]]:
    data = path.read_bytes()
    (count,) = struct.unpack_from("<I", data, 12)
    entries = struct.iter_unpack("<IIQQQ32s", data[64 : 64 + 64 * count])
    return [(kind, data[offset : offset + size]) for kind, _, offset, size, *_ in entries]
