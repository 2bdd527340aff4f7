"""Every op against NumPy, on layouts that Hypothesis draws."""

import math

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import restride

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")

INTEGERS = [np.dtype(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = [np.dtype(x) for x in (np.float16, ml_dtypes.bfloat16, np.float32, np.float64)]
FP8 = [np.dtype(x) for x in (ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2)]
REALS = [np.dtype(bool), *INTEGERS, *FLOATS, *FP8]
ALL = [*REALS, np.dtype(np.complex64), np.dtype(np.complex128)]

dtypes = st.sampled_from(ALL)


def shapes(min_dims=0, min_side=0):
    return hnp.array_shapes(min_dims=min_dims, max_dims=4, min_side=min_side, max_side=5)


def strided(data, shape, dtype):
    """Random bits at any alignment, with axes in any order, gaps and flips."""
    random = np.random.default_rng(data.draw(st.integers(0, 2**32)))
    order = random.permutation(len(shape))
    steps = random.choice([1, 1, 2, -1, -3], len(shape))
    outer = [shape[axis] * abs(step) for axis, step in zip(order, steps, strict=True)]
    skew = random.integers(3)
    size = skew + math.prod(outer) * dtype.itemsize
    raw = random.integers(0, 2 if dtype.kind == "b" else 256, size, np.uint8)
    whole = np.ndarray(outer, dtype, raw, skew)
    return whole[(*(slice(None, None, step) for step in steps), ...)].transpose(np.argsort(order))


def small_numbers(data, shape, dtype):
    x = strided(data, shape, dtype)
    x[...] = np.random.default_rng(data.draw(st.integers(0, 99))).integers(1, 9, shape)
    return x


def axis_of(data, rank):
    return data.draw(st.integers(-rank, rank - 1))


def assert_same(actual, expected):
    assert type(actual) is np.ndarray
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    assert actual.tobytes() == expected.tobytes()


def check(data, op, expected):
    """With the result allocated, and into a strided array whose gaps must be kept."""
    expected = np.asarray(expected)
    assert_same(op(), expected)
    out = strided(data, expected.shape, expected.dtype)
    before = out.base.copy()
    assert op(out=out) is out
    after = out.base.copy()
    out.base[...] = before
    out[...] = expected
    assert_same(after, out.base)


@given(st.data(), shapes(), dtypes)
def test_indexing(data, shape, dtype):
    x = strided(data, shape, dtype)
    index = data.draw(hnp.basic_indices(shape, allow_newaxis=True))
    view = restride.view(x)[index]
    assert (view.shape, view.dtype) == (x[index].shape, dtype.name)
    check(data, lambda **out: restride.copy(view, **out), x[index])


@given(st.data(), shapes(min_dims=2, min_side=1), st.sampled_from(INTEGERS))
def test_view_methods(data, shape, dtype):
    x = strided(data, shape, dtype)
    v = restride.view(x)
    axis, order = axis_of(data, x.ndim), data.draw(st.permutations(range(x.ndim)))
    start, end = data.draw(st.tuples(st.integers(-7, 7), st.integers(-(2**70), 2**70)))
    step = data.draw(st.sampled_from([1, 2, -1, -2]))
    sliced = np.moveaxis(np.moveaxis(x, axis, 0)[start:end:step], 0, axis)
    dense = x.copy()
    for view, expected in [
        (v.permute(order), x.transpose(order)),
        (v.flip(axis), np.flip(x, axis)),
        (v.slice([start], [end], [axis], [step]), sliced),
        (v.broadcast_to((2, *shape)), np.broadcast_to(x, (2, *shape))),
        (v.unsqueeze(axis), np.expand_dims(x, axis)),
        (v[None].squeeze(0), x),
        (v.diagonal(1, -1, 0), x.diagonal(1, -1, 0)),
        (v.windows(axis, 1), np.lib.stride_tricks.sliding_window_view(x, 1, axis)),
        (restride.view(dense).reshape((-1, shape[0])), dense.reshape(-1, shape[0])),
        (restride.view(dense).reinterpret(np.uint8), dense.view(np.uint8)),
    ]:
        assert_same(restride.copy(view), expected)
        assert_same(np.from_dlpack(view, copy=True), expected)


@given(st.data(), shapes(), dtypes)
def test_assignment(data, shape, dtype):
    x = strided(data, shape, dtype)
    index = data.draw(hnp.basic_indices(shape))
    expected = x.copy()
    expected[index] = value = strided(data, x[index].shape[1:], dtype)
    restride.view(x)[index] = value
    assert_same(x, expected)


@given(st.data(), shapes(min_dims=1), dtypes, st.lists(st.integers(0, 4), min_size=1, max_size=7))
def test_concat_and_split(data, shape, dtype, sizes):
    axis = axis_of(data, len(shape))
    piece_shapes = [
        tuple(np.where(np.arange(len(shape)) == axis % len(shape), n, shape)) for n in sizes
    ]
    xs = [strided(data, piece, dtype) for piece in piece_shapes]
    whole = np.concatenate(xs, axis)
    check(data, lambda **out: restride.concat(xs, axis, **out), whole)
    outs = [strided(data, piece, dtype) for piece in piece_shapes]
    assert restride.split(whole, axis=axis, out=outs) is outs
    for pieces in outs, restride.split(whole, [*sizes[:-1], -1], axis), restride.copy_many(xs):
        for piece, x in zip(pieces, xs, strict=True):
            assert_same(piece, x)


@given(st.data(), shapes(), dtypes, st.integers(1, 6))
def test_stack_and_unstack(data, shape, dtype, count):
    axis = axis_of(data, len(shape) + 1)
    xs = [strided(data, shape, dtype) for _ in range(count)]
    whole = np.stack(xs, axis)
    check(data, lambda **out: restride.stack(xs, axis, **out), whole)
    outs = [strided(data, shape, dtype) for _ in xs]
    for pieces in restride.unstack(whole, axis), restride.unstack(whole, axis, out=outs):
        for piece, x in zip(pieces, xs, strict=True):
            assert_same(piece, x)


@given(st.data(), shapes(), st.sampled_from(REALS), st.sampled_from(REALS))
def test_cast(data, shape, source, target):
    x = small_numbers(data, shape, source)
    expected = x.astype(np.float64).astype(target)
    check(data, lambda **out: restride.cast(x, target, **out), expected)
    check(
        data,
        lambda **out: restride.stack([x, expected], dtype=target, **out),
        np.stack([expected] * 2),
    )


BINARY = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "div_trunc": lambda a, b: np.trunc(a.astype(float) / b).astype(a.dtype),
    "div_floor": np.floor_divide,
    "minimum": np.minimum,
    "maximum": np.maximum,
    "equal": np.equal,
    "not_equal": np.not_equal,
    "less": np.less,
    "less_equal": np.less_equal,
    "greater": np.greater,
    "greater_equal": np.greater_equal,
}


@pytest.mark.parametrize("name", BINARY)
@settings(max_examples=12)
@given(
    st.data(), hnp.mutually_broadcastable_shapes(num_shapes=2, max_dims=3, min_side=0, max_side=6)
)
def test_binary(name, data, pair):
    dtype = data.draw(st.sampled_from(FLOATS if name == "div" else INTEGERS + FLOATS))
    a, b = (small_numbers(data, shape, dtype) for shape in pair.input_shapes)
    if dtype.kind != "u":
        np.negative(a, out=a, where=a > 4)
    check(data, lambda **out: getattr(restride, name)(a, b, **out), BINARY[name](a, b))


@given(st.data(), shapes(min_dims=1, min_side=1), st.sampled_from(INTEGERS + FLOATS))
def test_gather_and_scatter(data, shape, dtype):
    table = small_numbers(data, shape, dtype)
    axis = axis_of(data, len(shape))
    indices = data.draw(
        hnp.arrays(
            st.sampled_from([np.int32, np.int64]),
            hnp.array_shapes(min_dims=0, max_dims=2, min_side=0, max_side=4),
            elements=st.integers(-shape[axis], shape[axis] - 1),
        )
    )
    taken = table.take(indices, axis)
    check(data, lambda **out: restride.gather(table, indices, axis, **out), taken)

    values = small_numbers(data, taken.shape, dtype)
    where = (*[slice(None)] * (axis % len(shape)), indices)
    expected = table.copy()
    expected[where] = values
    assert_same(restride.scatter(values, indices, axis, out=table), expected)
    np.add.at(expected, where, values)
    assert_same(restride.scatter_add(values, indices, axis, out=table), expected)


@given(st.data(), shapes(min_dims=1, min_side=1), dtypes)
def test_pad_roll_and_tile(data, shape, dtype):
    x = strided(data, shape, dtype)
    pair = st.tuples(st.integers(0, 3), st.integers(0, 3))
    widths = data.draw(st.integers(0, 2) | pair | st.tuples(pair) | st.tuples(*[pair] * x.ndim))
    mode = data.draw(st.sampled_from(["constant", "edge", "reflect", "wrap"]))
    value = {"constant_values": 1} if mode == "constant" else {}
    check(
        data,
        lambda **out: restride.pad(x, widths, mode, 1, **out),
        np.pad(x, widths, mode, **value),
    )
    shift, axis = data.draw(st.integers(-9, 9)), axis_of(data, x.ndim)
    check(data, lambda **out: restride.roll(x, shift, axis, **out), np.roll(x, shift, axis))
    repeats = data.draw(st.lists(st.integers(0, 3), max_size=3))
    check(data, lambda **out: restride.tile(x, repeats, **out), np.tile(x, repeats))


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        (2**64 - 1, np.uint64),
        (-(2**63), np.int64),
        (-128, np.int8),
        (np.True_, bool),
        (True, bool),
        (0.1, ml_dtypes.bfloat16),
        (-0.0, np.float16),
        (np.complex64(1 - 2j), np.complex64),
        (3, np.complex128),
    ],
)
def test_fill(value, dtype):
    assert_same(restride.fill(value, out=np.empty(3, dtype)), np.full(3, value, dtype))


def test_named_modes():
    x = np.arange(5)
    v = restride.view(x)
    bad = np.array([-1, 7])
    for result, expected in [
        (v.slice([-10], [-(2**63)], steps=[-1]), []),
        (v.slice([-10], [-(2**63)], steps=[-1], mode="onnx"), [0]),
        (v.slice([4], [-1], steps=[-1], mode="paddle"), [4, 3, 2, 1, 0]),
        (v[2:].as_strided([2], [1]), [2, 3]),
        (v[2:].as_strided([2], [-1], 1), [1, 0]),
        (v.as_strided([2], [2], byte_offset=8), [1, 3]),
        (v[:2].reshape([0, -1], zero_copies=True), [[0], [1]]),
        (restride.split(x, 3, uneven="larger_first")[2], [4]),
        (restride.split(x, 4, uneven="smaller_last")[1], [2, 3]),
        (restride.add(np.zeros((2, 2), int), x[:2], axis=0), [[0, 0], [1, 1]]),
        (restride.gather(x, bad, bad_index="clamp"), [4, 4]),
        (restride.gather(x, bad, bad_index="fill", value=9, wrap_negative=False), [9, 9]),
        (restride.gather(x, bad, bad_index="skip", out=np.full(2, 8)), [4, 8]),
        (restride.gather(x, bad, bad_index="skip"), [4, 0]),
        (restride.scatter(x[3:], bad, out=np.zeros(2, int), bad_index="skip"), [0, 3]),
        (restride.cast(np.array([500.0]), "float8_e4m3fn", saturate=True), [448]),
        (restride.copy_many([x[1:2]], out=[np.empty(1)], convert=True)[0], [1]),
    ]:
        assert restride.copy(result).tolist() == expected


def test_large_results_and_many_operands():
    x = np.arange(1 << 21, dtype=np.float32).reshape(1024, -1)
    assert_same(restride.copy(x.T), x.T)
    xs = list(np.arange(100_000).reshape(-1, 1)[::-1])
    assert_same(restride.concat(xs), np.concatenate(xs))
    assert restride.copy(np.ones((1,) * 64)).ndim == 64
