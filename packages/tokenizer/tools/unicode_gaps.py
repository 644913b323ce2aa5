"""Prints src/unicode_gaps.inc: where Hugging Face `tokenizers` and our libraries disagree.

They are built on different versions of Unicode. Run this on Debian 12 after changing the version
of `tokenizers`; it asks that library about every code point.
"""

import ctypes
import sys
import textwrap
import unicodedata
from collections.abc import Iterable
from itertools import groupby

import tokenizers
from tokenizers import Regex, normalizers, pre_tokenizers

PCRE2_UNICODE_VERSION = "14.0.0"
CHARACTERS = [chr(code) for code in range(0x80, 0x110000) if not 0xD800 <= code <= 0xDFFF]


def ranges(characters: Iterable[str]) -> list[str]:
    codes = sorted(map(ord, characters))
    runs = groupby(enumerate(codes), lambda pair: pair[1] - pair[0])
    members = ([code for _, code in run] for _, run in runs)
    return [f"{{0x{run[0]:X},0x{run[-1]:X}}}" for run in members]


def newer_members() -> list[str]:
    """What each general category of Oniguruma has beyond that of PCRE2."""
    text = "".join(CHARACTERS)
    rows = []
    for category in sorted({unicodedata.category(c) for c in CHARACTERS} - {"Cn"}):
        members = normalizers.Replace(Regex(rf"\P{{{category}}}+"), "").normalize_str(text)
        newer = (c for c in members if unicodedata.category(c) != category)
        rows += [f'{{"{category}",{run}}}' for run in ranges(newer)]
    return rows


def newer_numbers() -> list[str]:
    """What Rust's `char::is_numeric` has beyond PCRE2's `\\p{N}`."""
    others = "".join(f"{c}a" for c in CHARACTERS if unicodedata.category(c)[0] != "N")
    words = pre_tokenizers.Digits(individual_digits=True).pre_tokenize_str(others)
    return ranges(word for word, _ in words if "a" not in word)


def not_normalized() -> list[str]:
    """What utf8proc decomposes or reorders, and `tokenizers` leaves alone."""
    # U+0345 has the highest combining class, so any other mark moves in front of it.
    probes = "\n".join(f"\u0345{c}" for c in CHARACTERS)
    nfkd = ctypes.CDLL("libutf8proc.so.2").utf8proc_NFKD
    nfkd.restype = ctypes.c_char_p
    ours = nfkd(probes.encode()).decode().split("\n")
    theirs = normalizers.NFKD().normalize_str(probes).split("\n")
    return ranges(c for c, a, b in zip(CHARACTERS, ours, theirs, strict=True) if a != b)


def print_table(declaration: str, rows: list[str]) -> None:
    lines = textwrap.fill(", ".join(rows), 100, initial_indent="    ", subsequent_indent="    ")
    print(f"\nconstexpr {declaration}[] = {{\n{lines}}};")


def main() -> None:
    if unicodedata.unidata_version != PCRE2_UNICODE_VERSION:
        sys.exit(f"this needs a Python with Unicode {PCRE2_UNICODE_VERSION}, such as 3.11")
    print(f"// Written by tools/unicode_gaps.py from tokenizers {tokenizers.__version__}.")
    print_table("CategoryRange NewerMembers", newer_members())
    print_table("CodeRange NewerNumbers", newer_numbers())
    print_table("CodeRange NotNormalized", not_normalized())


if __name__ == "__main__":
    main()
