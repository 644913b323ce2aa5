"""Reads and writes an `.mln` by docs/formats.md alone."""

import hashlib
import json
import struct
from dataclasses import dataclass

MAGIC = b"\x89MLN\r\n\x1a\n"
SIGNATURE = 10
_HEADER, _ENTRY, _PAGE = "<8sIIQQ", "<IIQQQ32s", 4096


def hash_of(data):
    return hashlib.blake2b(data, digest_size=32).digest()


@dataclass
class Section:
    type: int
    flags: int
    payload: bytes


class Container:
    def __init__(self, path):
        data = path.read_bytes()
        magic, self.version, count, size, _ = struct.unpack_from(_HEADER, data)
        table = data[64 : 64 + 64 * count]
        assert (magic, size, data[32:64]) == (MAGIC, len(data), hash_of(data[:32] + table))
        self.sections = []
        for kind, flags, offset, length, _, digest in struct.iter_unpack(_ENTRY, table):
            self.sections.append(Section(kind, flags, data[offset : offset + length]))
            assert hash_of(self.sections[-1].payload) == digest
        self.metadata = json.loads(self.sections[0].payload)

    def write(self, path):
        """With `metadata` as it now is, and no signature."""
        self.sections[0].payload = json.dumps(self.metadata).encode()
        sections = [section for section in self.sections if section.type != SIGNATURE]
        start, table, body = 64 + 64 * len(sections), b"", b""
        for section in sections:
            body += bytes(-(start + len(body)) % _PAGE)
            place = (start + len(body), len(section.payload), 0)
            table += struct.pack(
                _ENTRY, section.type, section.flags, *place, hash_of(section.payload)
            )
            body += section.payload
        header = struct.pack(_HEADER, MAGIC, self.version, len(sections), start + len(body), 0)
        path.write_bytes(header + hash_of(header + table) + table + body)
        return path
