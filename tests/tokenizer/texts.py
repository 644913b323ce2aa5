"""Seeded texts, rich in what tokenizers get wrong."""

import random

FRAGMENTS = [
    *["the", " the", "The", "THE", "hello", " world", "camelCase", "a", "_"],
    *["naïve", "ß", "İ", "ǅ"],
    *["'s", "'S", "'ſ", "'t", "'re", "'LL", "'ve", "'m", "'d", "'", "’s", "\u212a"],
    *["0", "7", "12", "1234567", "3.14", "²", "½", "Ⅷ", "٣", "１２"],
    *[" ", " ", " ", "  ", "    ", "\t", "\n", "\n\n", "\r\n", "\r", " \n", "\v", "\f"],
    *["\x85", "\xa0", "\u180e", "\u2003", "\u200b", "\u2028", "\u3000", "\ufeff", "\xad"],
    *["\0", "\x04", "\x06", "\x13", "\x1c", "\x1d", "\x7f", "\ufffd", "\U0010ffff"],
    *[".", ",", "!?", "...", "-", "--", "/", "\\", "(", ")", "]", "|", "$", "<", ">", "。", "…"],
    *["e\u0301", "\u0323\u0307", "\u0307\u0323", "\u0338", "\u0344", "\u0958", "Å", "ﬁ", "ﷺ", "㍿"],
    *["한국어", "가", "\u1100", "\u1161", "가\u11a7", "\u11a8"],
    *["\U00011935\U00011930", "\u1df6\u0323"],
    *["日本語", "中文", "ひらがな", "ｶﾞ", "Привет", "مرحبا", "हिन्दी", "ไทย", "Ġ", "Ċ"],
    *["😀", "👩‍👩‍👧", "🇩🇪", "❤️", "\U0001fae9", "\U00031350", "\U00011f50", "\U00011de0"],
]
CODE_RANGES = [(0, 0x7F), (0x80, 0x36F), (0x370, 0xD7FF), (0xE000, 0x1FFFF), (0x20000, 0x10FFFF)]


def generate(seed, count, extra=()):
    """`count` texts, the first of them empty. `extra` are fragments to use often."""
    rng = random.Random(seed)

    def fragment():
        kind = rng.random()
        if extra and kind < 0.25:
            return rng.choice(extra)
        if kind < 0.85:
            return rng.choice(FRAGMENTS) * rng.choice([1, 1, 1, 1, 2, 5])
        return chr(rng.randint(*rng.choice(CODE_RANGES)))

    lengths = [0] + [rng.randint(1, 24) for _ in range(count - 1)]
    return ["".join(fragment() for _ in range(length)) for length in lengths]
