"""Arguments, errors, lifetimes and threads."""

import ast
import gc
import inspect
import subprocess
import sys
import threading
import weakref
from pathlib import Path

import numpy as np
import pytest

import restride

# Each line is an exception, a call, and words of the message.
REFUSALS = """
TypeError  | copy([1, 2]) | Copy: the input: a list is neither
TypeError  | copy(x, out) | at most 1 positional
TypeError  | copy(x, output=out) | unexpected keyword argument 'output'
TypeError  | copy(x, x=x) | two values for 'x'
TypeError  | scatter(x, x) | missing the argument 'out'
TypeError  | copy(x.astype('>i8')) | not a dtype
TypeError  | copy(x.astype(object)) | not a dtype
TypeError  | copy(x.astype(np.longdouble)) | not a dtype
ValueError | copy(np.zeros(3, 'i1,i4')['f1']) | not whole elements
ValueError | copy(x, out=np.broadcast_to(out, out.shape)) | output: DLPack: the tensor is read
ValueError | copy(x, out=view(np.broadcast_to(out, out.shape))) | read-only
ValueError | copy(x, out=view(out)[0].broadcast_to((2, 3))) | overlap
ValueError | copy(out[:, ::-1], out=out) | overlap
ValueError | copy(x.astype(float), out=out) | f64
TypeError  | cast(x) | needs dtype or out
TypeError  | cast(x, 'float128') | not a dtype
ValueError | cast(x, 'f32', out=out) | but dtype is f32
ValueError | concat([]) | no inputs
TypeError  | concat(3) | must be a sequence
TypeError  | concat([x, None]) | Concat: input 1
TypeError  | concat([x], None) | axis must be an integer
ValueError | concat([x], 2**64) | 64 bits
IndexError | concat([x], 2) | axis 2
ValueError | concat([x, x.T]) | input 1 has shape [3, 2]
ValueError | concat([x] * (2**20 + 1)) | limit
TypeError  | split(x) | needs sizes or out
ValueError | split(x, 2, axis=1) | 3
ValueError | split(x, 2**40, axis=1, uneven='larger_first') | limit
ValueError | split(x, [1, 2], 1, out=[out[:, :2], out[:, 2:]]) | output 0
ValueError | split(x, [1, 2], 1, out=[out]) | 2 sizes but 1 outputs
ValueError | unstack(v[0, :1].broadcast_to(2**40)) | limit
ValueError | fill(2**63, out=out) | out of range
ValueError | fill(-1, out=out.view(np.uint8)) | out of range
TypeError  | fill(1.5, out=out) | integer
TypeError  | fill('1', out=out) | must be a number
ValueError | pad(x, 1, 'mirror') | 'constant', 'edge'
ValueError | pad(x, [1, 2, 3]) | no pair
ValueError | tile(x, -1) | -1
ValueError | tile(x, [2**40, 2**40]) | 2^63
ValueError | add(x, x.astype(np.int32), out=out) | i32
ValueError | div(x, x, out=out) | DivTrunc
ValueError | div_floor(x, x) | zero
IndexError | gather(x, np.array([2])) | index 2
IndexError | v[2] | 2
TypeError  | concat(v[0, 0]) | rank 0
IndexError | v[2**70] | out of range
IndexError | v[0, 0, 0] | too many
IndexError | v[..., ...] | one ellipsis
IndexError | v[True] | bool
IndexError | v[np.array([0])] | gather
ValueError | v[::0] | zero
ValueError | v.as_strided([3], [3]) | storage has 6
ValueError | v.as_strided([5], [2**62]) | 2^63
ValueError | v.as_strided([1], [1], byte_offset=2) | whole elements
ValueError | v.slice([0], [1], axes=[]) | axes is empty
ValueError | v.permute([1, 0]).reshape(-1) | copy
TypeError  | copy(View.__new__(View)) | not made by
ValueError | set_num_threads(0) | from 1
"""


@pytest.mark.parametrize("line", REFUSALS.strip().splitlines())
def test_a_refusal_is_worded_and_writes_nothing(line):
    kind, call, words = (part.strip() for part in line.split("|"))
    x, out = np.arange(6).reshape(2, 3), np.full((2, 3), 7)
    names = {"np": np, "x": x, "v": restride.view(x), "out": out, **vars(restride)}
    with pytest.raises(eval(kind)) as raised:
        eval(call, names)
    assert words in str(raised.value)
    assert (out == 7).all()


def test_properties():
    v = restride.view(np.zeros((4, 6), np.float32))[::-1, 1::2]
    assert (v.shape, v.strides, v.offset, v.dtype) == ((4, 3), (-6, 2), 19, "float32")
    assert (v.ndim, v.size, len(v), v.device) == (2, 12, 4, "cpu:0")
    assert not v.is_contiguous and not v.readonly
    assert [row.offset for row in v] == [19, 13, 7, 1]
    assert restride.view(v) is v


def test_a_view_and_its_export_keep_the_array_alive():
    x = np.arange(4)
    alive = weakref.ref(x)
    view = restride.view(x)[1:]
    unused = view.__dlpack__()
    del x
    exported = np.from_dlpack(view)
    del view, unused
    exported[0] = 9
    assert alive().tolist() == [0, 9, 2, 3]
    del exported
    assert alive() is None


def test_numpy_reads_a_view_as_its_elements():
    x = np.arange(4)
    view = restride.view(x)[::2]
    shared, copied, converted = np.asarray(view), np.array(view), np.asarray(view, float)
    x[2] = 7
    assert (shared.tolist(), copied.tolist(), converted.dtype) == ([0, 7], [0, 2], float)


def test_calls_leak_no_references():
    x, out, order = np.ones(4), np.ones(4), np.arange(4)
    restride.copy(x)  # The first result of a dtype keeps that dtype.
    watched = x, out, order, x.dtype, restride.View
    gc.collect()
    before = [sys.getrefcount(item) for item in watched]
    for _ in range(10):
        restride.split(restride.concat([x, restride.view(x)[::2]]), 2)
        restride.unstack(x[None], out=[out])
        restride.scatter(x, order, out=out)
        with pytest.raises(ValueError):
            restride.stack([x, order])
    gc.collect()
    assert [sys.getrefcount(item) for item in watched] == before


def test_export_keeps_a_view_read_only():
    view = restride.view(np.broadcast_to(1, 3))
    assert view.readonly and not np.from_dlpack(view).flags.writeable
    assert np.from_dlpack(view, copy=True).flags.writeable
    with pytest.raises(BufferError, match="read-only"):
        view.__dlpack__()
    with pytest.raises(BufferError, match="between devices"):
        view.__dlpack__(max_version=(1, 0), dl_device=(2, 0))


@pytest.mark.parametrize(
    ("shape", "releases"), [((1, 16), False), ((1, 1 << 20), True), ((1024, 1024), True)]
)
def test_only_large_work_releases_the_gil(shape, releases):
    xs, out = list(np.ones(shape)), list(np.ones(shape))
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    # The other thread then runs only when this one lets it.
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        for _ in range(10_000):
            restride.copy_many(xs, out=out)
            if ran:
                break
        assert bool(ran) == releases
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_the_thread_count_may_change_under_running_calls():
    x = np.arange(1 << 18).reshape(512, -1)
    results, before = [], restride.get_num_threads()
    caller = threading.Thread(target=lambda: results.extend(restride.copy(x.T) for _ in range(20)))
    caller.start()
    while caller.is_alive():
        for threads in 3, 2:
            restride.set_num_threads(threads)
            assert restride.get_num_threads() == threads
    restride.set_num_threads(before)
    assert len(results) == 20 and all((result == x.T).all() for result in results)


def test_importing_loads_no_framework_and_no_gpu_library():
    code = "import restride; print(open('/proc/self/maps').read())"
    maps = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "_core.abi3.so" in maps
    for name in "numpy/", "libtorch", "libcuda", "libamdhip", "librestride_cuda":
        assert name not in maps


def test_the_stubs_have_every_name_and_signature():
    def public(names):
        return {name for name in names if not name.startswith("_")}

    stubs = ast.parse(Path(restride.__file__).with_name("_core.pyi").read_text()).body
    nodes = {x.name: x for x in stubs if isinstance(x, ast.FunctionDef | ast.ClassDef)}
    assert public(nodes) == public(vars(restride))
    assert public(x.name for x in nodes.pop("View").body) == public(vars(restride.View))
    for name in public(nodes):
        arguments = nodes[name].args
        for argument in arguments.args + arguments.kwonlyargs:
            argument.annotation = None
        assert f"({ast.unparse(arguments)})" == str(inspect.signature(getattr(restride, name)))


@pytest.mark.parametrize("example", ["quick_start.py", "collective.py"])
def test_example(example):
    subprocess.run([sys.executable, f"examples/python/{example}"], check=True, timeout=200)
