"""Producers that the tests make up, some of them on the GPU emulator, which logs stream order."""

import ctypes
import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import restride
from restride import _drivers, _frameworks

# Byte offsets in a DLManagedTensorVersioned.
MAJOR, FLAGS, DEVICE_TYPE, DEVICE_ID = 0, 24, 40, 44
# In a DLManagedTensor.
LEGACY_DEVICE_TYPE = 8
CUDA, ROCM = 2, 10
CAPTURING_STREAM = 99

pointer_in = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Foreign:
    """NumPy's memory, with some fields of its capsule changed."""

    def __init__(self, array, fields=()):
        self.array = np.asarray(array)
        self.fields = dict(fields)
        self.streams = []

    def __dlpack_device__(self):
        return self.fields.get(DEVICE_TYPE, 1), self.fields.get(DEVICE_ID, 0)

    def __dlpack__(self, *, stream, max_version):
        self.streams.append(stream)
        capsule = self.array.__dlpack__(max_version=max_version)
        address = pointer_in(capsule, b"dltensor_versioned")
        for offset, value in self.fields.items():
            ctypes.c_int32.from_address(address + offset).value = value
        return capsule


class Legacy(Foreign):
    def __dlpack__(self, stream):
        return self.array.__dlpack__()


def test_an_unknown_framework_gets_a_view_or_an_array_of_its_namespace():
    class Standard(Foreign):
        def __array_namespace__(self):
            return np

    result = restride.copy(restride.tile(Foreign([1, 2]), 2))
    assert isinstance(result, restride.View) and np.from_dlpack(result).tolist() == [1, 2, 1, 2]
    assert restride.tile(Standard([3]), 2).tolist() == [3, 3]


@pytest.mark.parametrize(
    ("out", "words"),
    [
        (Foreign([0], {FLAGS: 1}), "read-only"),
        (Foreign([0], {FLAGS: 2}), "a copy"),
        (Legacy([0]), "unversioned"),
    ],
)
def test_some_exports_are_only_sources(out, words):
    assert restride.copy(out, out=np.ones(1, int)) == 0
    for destination in out, restride.view(out):
        with pytest.raises(ValueError, match=words):
            restride.fill(1, out=destination)


def test_a_producer_is_not_gone_round():
    class Unwilling(np.ndarray):
        def __dlpack__(self, **_):
            raise BufferError("not today")

    class Confused(Foreign):
        def __dlpack__(self, **_):
            return 3

    with pytest.raises(ValueError, match="Copy: the input: not today"):
        restride.copy(np.ones(1).view(Unwilling))
    with pytest.raises(TypeError, match="no unused DLPack capsule"):
        restride.copy(Confused([0]))
    with pytest.raises(ValueError, match="version 2"):
        restride.copy(Foreign([0], {MAJOR: 2}))
    with pytest.raises(ValueError, match="device type 8"):
        restride.copy(Foreign([0], {DEVICE_TYPE: 8}))


class OnGpu(Foreign):
    """Of a framework that does not tell its current stream."""

    def __init__(self, array, ordinal=0):
        super().__init__(array, {DEVICE_TYPE: CUDA, DEVICE_ID: ordinal})


class First(OnGpu):
    stream = 0


class Second(OnGpu):
    stream = 0


class WithStreams(_frameworks.Framework):
    def __init__(self, array_type):
        super().__init__(array_type)
        self.stream = lambda ordinal: array_type.stream

    def empty(self, like, shape, dtype):
        return type(like)(np.empty(shape, dtype), like.fields[DEVICE_ID])


@pytest.fixture
def log(monkeypatch):
    """Returns what has happened on the emulator since it was last called."""
    path = Path("python/librestride_emulator.so").absolute()
    monkeypatch.setitem(_drivers.DRIVERS, "cuda", (path, "RestrideEmulatorDriver"))
    for array_type, stream in (First, 5), (Second, 6):
        monkeypatch.setitem(_frameworks.FRAMEWORKS, (__name__, array_type.__name__), WithStreams)
        array_type.stream = stream
    take = ctypes.CDLL(path).RestrideEmulatorLog
    take.restype = ctypes.c_char_p
    take()
    return lambda: take().decode()


def test_work_goes_on_the_stream_that_is_current_at_the_call(log):
    x = First([1, 2, 3])
    view = restride.view(x)[::-1]
    First.stream = 7
    assert restride.copy(view).array.tolist() == [3, 2, 1]
    assert (log(), x.streams) == ("copy on 7;", [-1])


def test_another_frameworks_stream_is_ordered_before_and_after(log):
    restride.copy(First([1]), out=Second([0]))
    assert log() == "5 after 6;copy on 5;6 after 5;"
    First.stream, Second.stream = 0, 1
    restride.copy(First([1]), out=Second([0]))
    assert log() == "copy on 0;"


def test_a_framework_with_no_current_stream_is_waited_for(log):
    x = OnGpu([1, 2])
    result = restride.copy(restride.view(x))
    assert (log(), x.streams, result.device) == ("copy on 0;wait for 0;", [1, 1], "cuda:0")
    assert restride.copy(result, out=First([0, 0])).array.tolist() == [1, 2]


def test_a_cupy_from_before_dlpack_1_is_written_on_its_current_stream(log, monkeypatch):
    class Array(OnGpu):
        device = nullcontext()

        def __dlpack__(self, stream):
            capsule = self.array.__dlpack__()
            address = pointer_in(capsule, b"dltensor") + LEGACY_DEVICE_TYPE
            ctypes.c_int32.from_address(address).value = CUDA
            return capsule

    cupy = SimpleNamespace(
        ndarray=Array,
        empty=lambda shape, dtype: Array(np.empty(shape, dtype)),
        cuda=SimpleNamespace(get_current_stream=lambda ordinal: SimpleNamespace(ptr=4)),
    )
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    out = restride.copy(restride.copy(Array([1, 2])), out=Array([0, 0]))
    assert (out.array.tolist(), log()) == ([1, 2], "copy on 4;copy on 4;")


def test_an_export_orders_the_consumers_stream(log):
    view = restride.view(First([1]))
    for stream, expected in (8, "8 after 5;"), (None, "0 after 5;"), (5, ""), (-1, ""):
        view.__dlpack__(stream=stream)
        assert log() == expected


def test_the_arrays_device_is_current_only_during_the_call(log):
    restride.copy(First([1], ordinal=1))
    assert log() == "device 1;copy on 5;device 0;"
    for out in First([0]), np.zeros(1, int):
        with pytest.raises(ValueError, match="cuda:1"):
            restride.copy(First([1], ordinal=1), out=out)


def test_only_indexing_and_integer_division_wait_for_data_errors(log):
    ints, floats, bad = First([0, 1]), First([0.0, 1.0]), First([2])
    restride.add(ints, ints)
    restride.div_floor(floats, floats)
    restride.gather(ints, bad, bad_index="clamp")
    assert log() == ""
    with pytest.raises(ValueError, match="zero"):
        restride.div_trunc(ints, ints)
    with pytest.raises(IndexError, match="index 2"):
        restride.gather(ints, bad)
    with pytest.raises(IndexError, match="index 2"):
        restride.scatter(bad, bad, out=ints)


@pytest.mark.parametrize(("stream", "check"), [(5, False), (CAPTURING_STREAM, True)])
def test_a_deferred_data_error_is_not_lost(log, stream, check):
    First.stream = stream
    x = First([2])
    restride.gather(x, x, check=check)
    assert log() == ""
    First.stream = 5
    with pytest.raises(IndexError, match="index 2"):
        restride.synchronize(x)
    restride.synchronize(x)


def test_the_module_allocates_a_scatters_scratch(log):
    table = restride.scatter_add(First([1, 2, 4]), First([1, 0, 1]), out=First([0, 0]))
    assert table.array.tolist() == [2, 5]


def test_a_missing_back_end_is_named(monkeypatch, tmp_path):
    monkeypatch.setitem(_drivers.DRIVERS, "hip", (tmp_path / "absent.so", ""))
    with pytest.raises(RuntimeError, match="no HIP back end"):
        restride.copy(Foreign([1], {DEVICE_TYPE: ROCM}))
