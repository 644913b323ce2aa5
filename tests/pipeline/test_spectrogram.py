"""examples/pipeline against NumPy, on WAV files as recorders and editors save them."""

import io
import struct
import wave
import zlib

import numpy as np
import pytest
from support.project import Project, diagnostic_of, mln, output_of

WINDOW, WIDTH, DECIBELS, RATE = 512, 1024, 90, 8000
GUID_TAIL = bytes.fromhex("000000001000800000aa00389b71")


@pytest.fixture(scope="module")
def draw(tmp_path_factory):
    artifact = Project.from_example("pipeline", tmp_path_factory.mktemp("example")).build()
    assert artifact.name == "pipeline.mln"
    return lambda contents: mln("run", artifact, "--threads", 1, stdin=contents)


def read_png(contents):
    """The pixels and the other chunks, with every checksum verified."""
    assert contents[:8] == b"\x89PNG\r\n\x1a\n"
    file, chunks = io.BytesIO(contents[8:]), {}
    while size := file.read(4):
        body = file.read(4 + int.from_bytes(size, "big"))
        assert file.read(4) == zlib.crc32(body).to_bytes(4, "big")
        chunks[body[:4].decode()] = body[4:]
    assert list(chunks) == ["IHDR", "PLTE", "tEXt", "IDAT", "IEND"]
    assert struct.unpack(">II5B", chunks["IHDR"]) == (WIDTH, WINDOW // 2 + 1, 8, 3, 0, 0, 0)
    rows = np.frombuffer(zlib.decompress(chunks["IDAT"]), np.uint8).reshape(-1, 1 + WIDTH)
    assert not rows[:, 0].any()
    return rows[:, 1:], chunks


def expected_shades(samples):
    """Before rounding. `samples` has a column for each channel."""
    count = WIDTH * -(-len(samples) // (WIDTH * WINDOW // 2))
    middles = (2 * np.arange(count) + 1) * len(samples) // (2 * count)
    windows = np.pad(samples.mean(1), WINDOW // 2)[middles[:, None] + np.arange(WINDOW)]
    power = abs(np.fft.rfft(windows * np.hanning(WINDOW + 1)[:-1])) ** 2
    power = power.reshape(WIDTH, -1, WINDOW // 2 + 1).mean(1)
    decibels = 10 * np.log10(np.maximum(power / power.max(), 1e-30))
    return np.maximum(255 * (1 + decibels / DECIBELS), 0).T[::-1]


def check(result, samples):
    # Half a shade for rounding. At -90 dB, f32's error of a few 1e-7 of the peak is 0.1 dB more.
    pixels, _ = read_png(output_of(result))
    np.testing.assert_allclose(pixels, expected_shades(samples), rtol=0, atol=0.8)


def sound(length=3001, channels=1):
    """A rising tone at another pitch in each channel, over noise."""
    time = np.linspace(0, 1, length)[:, None]
    tones = np.sin(time**2 * length * np.linspace(0.5, 1.2, channels))
    return 0.8 * tones + np.random.default_rng(0).uniform(-0.01, 0.01, (length, channels))


def pcm(samples, width):
    """The bytes, and the values that they stand for."""
    scale = 2 ** (8 * width - 1)
    codes = np.round(samples * scale).astype("<i8")
    stored = (codes + (128 if width == 1 else 0))[..., None].view(np.uint8)[..., :width]
    return stored.tobytes(), codes / scale


def chunk(name, body, size=None, padding=b"\0"):
    header = name + struct.pack("<I", len(body) if size is None else size)
    return header + body + padding * (len(body) % 2)


def fmt(encoding=1, channels=1, bits=16, extensible=False, rate=RATE):
    frame = channels * -(-bits // 8)
    body = struct.pack("<HIIHH", channels, rate, rate * frame, frame, bits)
    if extensible:
        body += struct.pack("<HHIH", 22, bits, 0, encoding) + GUID_TAIL
    return chunk(b"fmt ", struct.pack("<H", 0xFFFE if extensible else encoding) + body)


def riff(*chunks, name=b"RIFF", size=None):
    return chunk(name, b"WAVE" + b"".join(chunks), size, b"")


@pytest.mark.parametrize(
    ("width", "channels", "length"),
    [(1, 1, 3001), (2, 2, 3001), (3, 1, 3001), (4, 7, 3001), (2, 1, 1), (2, 1, 600_000)],
)
def test_files_of_the_wave_module(draw, width, channels, length):
    data, samples = pcm(sound(length, channels), width)
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((channels, width, RATE, 0, "NONE", ""))
        writer.writeframes(data)
    check(draw(file.getvalue()), samples)


@pytest.mark.parametrize(("bits", "extensible"), [(32, False), (64, False), (32, True)])
def test_float_samples(draw, bits, extensible):
    samples = (3 * sound(channels=2)).astype(f"<f{bits // 8}")
    chunks = (
        fmt(3, 2, bits, extensible),
        chunk(b"fact", bytes(4)),
        chunk(b"data", samples.tobytes()),
    )
    check(draw(riff(*chunks)), np.float64(samples))


@pytest.mark.parametrize(("bits", "extensible"), [(24, True), (20, False)])
def test_surround_sound_in_three_bytes(draw, bits, extensible):
    data, samples = pcm(sound(channels=6), 3)
    check(draw(riff(fmt(1, 6, bits, extensible), chunk(b"data", data))), samples)


DATA, SAMPLES = pcm(sound(), 2)
WHOLE = chunk(b"data", DATA)
TAGS = chunk(b"LIST", b"INFO" + chunk(b"INAM", b"data" * 50))
DS64 = chunk(b"ds64", struct.pack("<QQQI", 0, len(DATA), 0, 0))
LAYOUTS = {
    "extra chunks": riff(chunk(b"JUNK", bytes(27)), fmt(), chunk(b"bext", b"x"), WHOLE, TAGS),
    "no padding": riff(chunk(b"iXML", b"<a/>\n", padding=b""), fmt(), WHOLE),
    "format last": riff(WHOLE, fmt()),
    "tag after the end": riff(fmt(), WHOLE) + b"TAG" + b"title" * 25,
    "piped": riff(fmt(), TAGS, chunk(b"data", DATA, 2**32 - 1), size=2**32 - 1),
    "piped, 2 GiB": riff(fmt(), chunk(b"data", DATA, 0x7FFFF000), size=0x7FFFF024),
    "stopped": riff(fmt(), chunk(b"data", DATA, 0), size=36) + b"\1",
    "RF64": riff(DS64, fmt(), chunk(b"data", DATA, 2**32 - 1), TAGS, name=b"RF64", size=2**32 - 1),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_gives_the_same_picture(draw, layout):
    result = draw(LAYOUTS[layout])
    check(result, SAMPLES)
    assert result.stderr == ""


def test_a_cut_file_is_drawn_with_a_warning(draw):
    result = draw(riff(fmt(), WHOLE)[:-1001])
    check(result, SAMPLES[:-501])
    assert "it has 5001 of its 6002 bytes" in result.stderr


def test_silence_is_black_and_the_axes_are_described(draw):
    pixels, chunks = read_png(output_of(draw(riff(fmt(), chunk(b"data", bytes(8000))))))
    assert not pixels.any()
    assert chunks["tEXt"] == b"Description\0000 to 0.5 s across, 0 to 4000 Hz up, 90 dB deep"
    brightness = np.frombuffer(chunks["PLTE"], np.uint8).reshape(256, 3) @ [0.3, 0.6, 0.1]
    assert brightness[0] == 0
    assert (np.diff(brightness[::5]) > 0).all()


REFUSALS = [
    (b"", "not a WAV file"),
    (b"ID3\4" + bytes(100), "not a WAV file"),
    (riff(fmt(), WHOLE, name=b"RIFX"), "big-endian"),
    (riff(fmt(0x11, bits=4), WHOLE), "compressed, with the encoding 0x0011"),
    (riff(fmt(7, bits=8, extensible=True), WHOLE), "encoding 0x0007"),
    (riff(fmt(3, bits=16), WHOLE), "float samples of 16 bits"),
    (riff(fmt(channels=0), WHOLE), "claims 0 channels"),
    (riff(fmt(rate=0), WHOLE), "at 0 Hz"),
    (riff(fmt(), WHOLE)[:30], "`fmt` chunk is cut short"),
    (riff(WHOLE), "no `fmt` chunk"),
    (riff(fmt(), chunk(b"JUNK", b"", 2**32 - 8), WHOLE), "no `data` chunk"),
    (riff(fmt(), chunk(b"data", b""), TAGS), "no samples"),
    (riff(fmt(3, bits=32), chunk(b"data", np.float32([0] * 80 + [np.inf]).tobytes())), "0.010 s"),
]


@pytest.mark.parametrize(("contents", "words"), REFUSALS, ids=[words for _, words in REFUSALS])
def test_anything_else_is_refused(draw, contents, words):
    result = draw(contents)
    assert words in diagnostic_of(result)
    assert "help: " in result.stderr
    assert result.stdout == b""
