import random


def chunks_of(probe, pieces, stop=()):
    """The probe could not write a chunk that is not UTF-8 as JSON."""
    return probe(pieces=[list(piece) for piece in pieces], stop=list(stop))["chunks"]


def test_a_character_comes_out_with_its_last_byte(probe):
    pieces = [b"a\xf0\x9f", b"\x99", b"\x82b\xc3", b"\xa9"]
    assert chunks_of(probe, pieces) == ["a", "", "🙂b", "é", ""]


def test_any_bytes_decode_as_in_python(probe):
    generator = random.Random(1)
    edges = b"a\x00\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc2\xdf\xe0\xe1\xed\xef\xf0\xf1\xf4\xf5\xff"
    for _ in range(300):
        pieces = [bytes(generator.choices(edges, k=generator.randrange(4))) for _ in range(12)]
        assert "".join(chunks_of(probe, pieces)) == b"".join(pieces).decode(errors="replace")


def test_text_waits_only_while_it_may_become_a_stop_string(probe):
    pieces = [b"one E", b"N", b"d, two EN", b"D three", b"four"]
    assert chunks_of(probe, pieces, ["END"]) == ["one ", "", "ENd, two ", "", ""]
    assert chunks_of(probe, pieces[:2], ["END"]) == ["one ", "", "EN"]


def test_the_text_ends_before_the_first_stop_string(probe):
    generator = random.Random(2)

    def word(length):
        return "".join(generator.choices("abé", k=length))

    for _ in range(300):
        pieces = [word(generator.randrange(4)) for _ in range(6)]
        stop = [word(generator.randrange(1, 5)) for _ in range(2)]
        expected = ""
        for piece in pieces:
            expected += piece
            if starts := [expected.index(text) for text in stop if text in expected]:
                expected = expected[: min(starts)]
                break
        assert "".join(chunks_of(probe, map(str.encode, pieces), stop)) == expected
