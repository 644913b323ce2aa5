"""The SDK's serialization of a `std::vector` whose elements vary in size."""

import struct
from collections.abc import Sequence

_COUNT = struct.Struct("<I")


def serialize(fields: Sequence[bytes]) -> bytes:
    return _COUNT.pack(len(fields)) + b"".join(_COUNT.pack(len(each)) + each for each in fields)


def deserialize(data: bytes) -> list[bytes] | None:
    """None if `data` is no such list."""
    fields = []
    at = _COUNT.size
    while at + _COUNT.size <= len(data):
        start = at + _COUNT.size
        at = start + _COUNT.unpack_from(data, at)[0]
        fields.append(data[start:at])
    return fields if at == len(data) and _COUNT.unpack_from(data)[0] == len(fields) else None
