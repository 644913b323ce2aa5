"""Buffers and arrays in Python, with NumPy as the other side of each protocol."""

import array
import gc
import sys
import weakref

import ml_dtypes
import numpy as np
import pytest
from myelin import Buffer, MyeLiNError
from support.project import output_of

DTYPES = {
    **{f"f{bits}": f"float{bits}" for bits in (16, 32)},
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 32, 64)},
    "bool": "bool",
}
LAYOUTS = {
    "plain": lambda x: x,
    "transposed": lambda x: x.transpose(2, 0, 1),
    "reversed": lambda x: x[::-1, :, ::-2],
    "broadcast": lambda x: np.broadcast_to(x[0, 0], (3, 4)),
    "column": lambda x: x[:, 0, 0],
    "scalar": lambda x: x[1, 1, 1, ...],
    "empty": lambda x: x[:, :0],
}


class OnlyDLPack:
    def __init__(self, wrapped):
        self.__dlpack__ = wrapped.__dlpack__


class LegacyDLPack:
    def __init__(self, wrapped):
        self.wrapped = wrapped

    def __dlpack__(self, stream=None):
        return self.wrapped.__dlpack__()


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


def test_a_buffer_is_read_and_written_in_parts():
    with Buffer.from_bytes(b"abcdef", shape=(2, 3)) as buffer:
        buffer.write(b"XY", offset=4)
        copy = buffer.clone()
        buffer.write(bytearray(b"_"))
        assert (buffer.read(), buffer.read(2), buffer.read(1, 2)) == (b"_bcdXY", b"cdXY", b"bc")
        assert (copy.read(), copy.size, copy.shape, copy.dtype) == (b"abcdXY", 6, (2, 3), None)
        for outside in ((7,), (5, 2), (0, 2**60)):
            with pytest.raises(MyeLiNError, match="E1101"):
                buffer.read(*outside)
        with pytest.raises(MyeLiNError, match="E1101"):
            buffer.write(b"abc", 4)
        with pytest.raises(MyeLiNError, match="not 6 bytes"):
            buffer.cast("f32")
        with pytest.raises(ValueError, match="cannot be -1"):
            buffer.read(-1)
    with pytest.raises(MyeLiNError, match="closed"):
        buffer.read()
    assert bytes(Buffer(3)) == bytes(3) and bytes(Buffer().view()) == b""


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_array_goes_in_and_comes_out_the_same(layout):
    for name, dtype in DTYPES.items():
        given = LAYOUTS[layout]((np.arange(24) % 7).reshape(2, 3, 4).astype(dtype))
        for buffer in (
            Buffer.from_array(given),
            Buffer.from_array(OnlyDLPack(given)),
            Buffer.from_dlpack(given),
        ):
            assert (buffer.dtype, buffer.shape) == (name, given.shape)
            assert buffer.read() == given.tobytes()
            assert_same(np.asarray(buffer), given)
            assert_same(np.from_dlpack(buffer), given)
            assert_same(np.from_dlpack(LegacyDLPack(buffer)), given)


def test_other_kinds_of_array():
    halves = np.array([[1.5, -2], [3, 4]], ml_dtypes.bfloat16).T
    buffer = Buffer.from_array(halves)
    assert buffer.dtype == Buffer.from_dlpack(buffer).dtype == "bf16"
    assert_same(buffer.numpy(), halves)
    assert Buffer.from_array(array.array("f", [1, 2])).view().tolist() == [1, 2]
    assert Buffer.from_array(np.eye(2, dtype=np.int64)).view().tolist() == [[1, 0], [0, 1]]
    assert Buffer.from_bytes(np.array([0.1])).read() == np.array([0.1]).tobytes()
    assert [Buffer.from_array(x).numpy()[()] for x in (-3, 0.5, True)] == [-3, 0.5, True]
    with pytest.raises(OverflowError):
        Buffer.from_array(2**31)
    with pytest.raises(TypeError, match="big-endian"):
        Buffer.from_array(np.zeros(2, ">f4"))
    for convert in (Buffer.from_array, Buffer.from_dlpack):
        with pytest.raises(TypeError, match="array of f64"):
            convert(np.zeros(2))


@pytest.mark.skipif(sys.version_info < (3, 12), reason="`__buffer__` needs Python 3.12")
def test_a_buffer_has_the_buffer_protocol():
    buffer = Buffer.from_array(np.eye(2, dtype=np.float32))
    memoryview(buffer)[0, 1] = 5
    assert np.frombuffer(buffer, np.float32).tolist() == [1, 5, 0, 1]
    assert np.asarray(buffer.cast("bf16", [8])).dtype == ml_dtypes.bfloat16


def test_views_share_the_bytes_and_keep_them_after_close():
    buffer = Buffer(1 << 20).cast("f32", [1 << 18])
    views = [buffer.numpy(), np.asarray(buffer), np.from_dlpack(buffer), buffer.view()]
    copies = [np.array(buffer), np.from_dlpack(buffer, copy=True)]
    buffer.close()
    gc.collect()
    views[0][-1] = 7
    assert [copy[-1] for copy in copies] == [0, 0]
    while views:
        assert views.pop()[-1] == 7


@pytest.mark.parametrize("exporter", [lambda x: x, LegacyDLPack])
def test_from_dlpack_shares_an_array_until_its_last_user_ends(exporter):
    given = np.zeros(4, np.float32)
    alive = weakref.ref(given)
    buffer = Buffer.from_dlpack(exporter(given), copy=False)
    Buffer.from_dlpack(exporter(given), copy=True).write(np.float32(9))
    buffer.write(np.float32(5), 4)
    assert given.tolist() == [0, 5, 0, 0]
    with pytest.raises(BufferError, match="contiguous"):
        Buffer.from_dlpack(given[::2], copy=False)

    capsule = buffer.__dlpack__()
    del given
    buffer.close()
    assert alive() is not None
    del capsule  # Nobody took it.
    Buffer().close()
    assert alive() is None


def test_read_only_memory_stays_so():
    given = np.frombuffer(b"abcd", np.uint8)
    buffer = Buffer.from_dlpack(given)
    assert buffer.read_only and not np.from_dlpack(buffer).flags.writeable
    assert not np.shares_memory(np.from_dlpack(LegacyDLPack(buffer)), given)
    with pytest.raises(BufferError):
        buffer.__dlpack__(copy=False)


def test_a_consumer_that_refuses_keeps_its_own_error():
    with pytest.raises((RuntimeError, BufferError), match="dtype"):
        np.from_dlpack(Buffer(4).cast("i4", [8]))


def test_the_dtype_chooses_the_specialization(session):
    values = np.arange(6).reshape(2, 3).T
    (tripled,) = session.arrays("model.forward", [values.astype(np.float32)])
    assert_same(tripled, 3 * values.astype(np.float32))
    (negated,) = session.buffers("model.forward", [values.astype(np.int32)])
    assert_same(negated.numpy(), -values.astype(np.int32))
    assert_same(session.arrays("model.forward", (negated,))[0], values.astype(np.int32))
    with pytest.raises(MyeLiNError, match=r"E3118.*\(u32\[3, 2\]\)"):
        session.buffers("model.forward", [values.astype(np.uint32)])
    with pytest.raises(TypeError, match="must be a list"):
        session.buffers("model.forward", values)


@pytest.mark.parametrize("misalignment", [0, 4])
def test_a_graph_updates_a_buffer_and_never_an_array(session, misalignment):
    total = Buffer(32).numpy()[misalignment:][:16].view(np.float32)
    x = np.array([1, 2, 4, 3], np.float32)
    result, largest = session.arrays("total.forward", [total, x, 2])
    assert_same(result, 2 * x)
    assert_same(largest, np.array(2, np.int32))
    assert not total.any()
    session.buffers("total.forward", [Buffer.from_dlpack(total), x, np.int32(3)])
    assert_same(total, 3 * x)


@pytest.mark.full
def test_pytorch_tensors(python, oracle_python):
    script = """
        import myelin, torch
        session = myelin.Runtime().session()
        session.load("app.mln")
        x = torch.arange(6.0).reshape(2, 3).T
        assert torch.equal(torch.from_dlpack(session.buffers("model.forward", [x])[0]), 3 * x)
        halves = x.contiguous().bfloat16()
        shared = torch.from_dlpack(myelin.Buffer.from_dlpack(halves))
        assert shared.data_ptr() == halves.data_ptr() and shared.dtype == torch.bfloat16
    """
    output_of(python(script, interpreter=oracle_python))
