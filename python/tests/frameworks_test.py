"""Against PyTorch, JAX and Paddle, and each way in which they mislead a DLPack consumer."""

import gc
import itertools
import sys
import weakref

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import paddle
import pytest
import torch

import restride
from restride import _frameworks

BOUNDS = [-9, -3, -1, 0, 2, 5, 9]


class ByTable(torch.Tensor):
    """Takes the route of a PyTorch whose functions were not found."""


class ByCapsule(torch.Tensor):
    def __dlpack__(self, **options):
        return super().__dlpack__(**options)


@pytest.fixture(params=[torch.Tensor, ByTable, ByCapsule])
def route(request, monkeypatch):
    restride.view(torch.ones(1))
    if request.param is ByTable:
        monkeypatch.setattr(_frameworks.Torch, "sample", lambda self: np.ones(1))
    return lambda tensor: tensor.as_subclass(request.param)


def values(x):
    return restride.copy(x).tolist()


@pytest.mark.parametrize("x", [np.ones(1), torch.ones(1)])
def test_the_short_cuts_run_no_python_code(x):
    restride.copy(x)
    events = []
    sys.setprofile(lambda frame, event, argument: events.append(event))
    result = restride.copy(x)
    sys.setprofile(None)
    assert result.tolist() == [1] and "c_call" in events and "call" not in events


def test_pytorch_slice_stack_and_as_strided(route):
    x = torch.arange(120).reshape(4, 5, 6)
    v = restride.view(route(x))
    for start, end, step in itertools.product(BOUNDS, BOUNDS, [1, 2, 7]):
        expected = torch.ops.aten.slice(x, 1, start, end, step)
        assert torch.equal(restride.copy(v.slice([start], [end], [1], [step])), expected)
    xs = [x[:, :4, 0], x[0, :4, 2:].T, x[1, 1, :4].expand(4, 4)]
    for axis in range(-3, 3):
        assert torch.equal(restride.stack(map(route, xs), axis), torch.stack(xs, axis))
    for layout in ((3, 4), (1, 7), 5), ((9, 2), (0, 3), 100), ((), (), 119), ((2, 2), (2, 1)):
        assert torch.equal(restride.copy(v[1:].as_strided(*layout)), x[1:].as_strided(*layout))


@pytest.mark.parametrize("name", ["bool", "uint16", "bfloat16", "complex64", "float8_e4m3fn"])
@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3), (1500, 1500)])
def test_a_pytorch_result_is_an_ordinary_tensor(name, shape):
    x = torch.ones(shape).to(getattr(torch, name))
    result = restride.copy(x)
    assert (type(result), result.dtype, result.shape) == (torch.Tensor, x.dtype, x.shape)
    assert torch.equal(result.reshape(-1).view(torch.uint8), x.reshape(-1).view(torch.uint8))
    assert result._version == 0 and result.untyped_storage().resizable()


def test_pytorch_tensors_whose_memory_misleads_are_refused(route):
    c = torch.tensor([1 + 2j, 3 - 4j])
    for tensor, words in [
        (torch.ones(2, requires_grad=True), "gradient"),
        (c.conj(), "resolve_conj"),
        (c.conj().imag, "resolve_neg"),
        (torch.ones(2, device="meta"), "the input"),
        (torch.ones(2).to(torch.float8_e4m3fnuz), "no dtype with code 11"),
    ]:
        with pytest.raises(ValueError, match=words):
            restride.copy(route(tensor))
    assert values(route(c.conj().imag.resolve_neg())) == [-2, 4]


def test_pytorch_tensors_with_no_memory_are_refused():
    with torch._subclasses.FakeTensorMode():
        fake = torch.ones(4)[1:]
    for tensor in fake, torch.ones(2).to_sparse(), torch._efficientzerotensor(3):
        with pytest.raises((TypeError, ValueError), match="the input"):
            restride.copy(tensor)


@pytest.mark.parametrize("wrap", [lambda x: x, restride.view])
def test_a_write_invalidates_the_gradient_that_it_would_spoil(route, wrap):
    weight, x = torch.ones(2, requires_grad=True), torch.ones(2)
    loss = (weight * x).sum()
    with pytest.raises(ValueError):
        restride.copy(np.zeros(3, np.float32), out=wrap(route(x)))
    loss.backward(retain_graph=True)
    restride.unstack(np.zeros((2, 2), np.float32), out=[np.ones(2, np.float32), wrap(route(x))])
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_a_data_error_counts_as_a_write():
    table = torch.zeros(2)
    with pytest.raises(IndexError):
        restride.scatter(torch.ones(2), torch.tensor([0, 5]), out=table)
    assert table._version == 1


def test_a_view_notices_what_happens_to_its_tensor(route):
    x = route(torch.ones(4))
    view = restride.view(x)
    x.requires_grad_(True)
    with pytest.raises(ValueError, match="gradient"):
        restride.fill(0, out=view)
    x.requires_grad_(False).untyped_storage().resize_(0)
    with pytest.raises(ValueError, match="other memory"):
        restride.copy(view)


def test_a_view_notices_less_memory_at_the_same_address(route):
    memory = np.ones(4, np.float32)
    x = route(torch.from_numpy(memory))
    view = restride.view(x)
    x.data = torch.from_numpy(memory[:2])
    with pytest.raises(ValueError, match="other memory"):
        restride.fill(0, out=view)


def test_a_tensor_that_holds_its_own_views_is_collected():
    x = torch.ones(4)
    x.halves = list(restride.view(x).reshape((2, 2)))
    alive, half = weakref.ref(x), x.halves[1]
    del x
    gc.collect()
    assert values(half) == [1, 1] and len(alive().halves) == 2
    del half
    gc.collect()
    assert alive() is None


def test_inference_tensors_are_written_though_they_have_no_version():
    with torch.inference_mode():
        x = torch.zeros(2)
        assert restride.add(restride.fill(1, out=x), x).tolist() == [2, 2]


def test_export_to_pytorch():
    x = np.arange(6).reshape(2, 3)
    with pytest.raises(BufferError, match="copy it first"):
        torch.from_dlpack(restride.view(x)[::-1])
    assert torch.from_dlpack(restride.view(x)[:1][::-1]).tolist() == [[0, 1, 2]]
    assert torch.from_dlpack(restride.view(x)[:0, ::-1]).shape == (0, 3)
    torch.from_dlpack(restride.view(x)[:, 1]).fill_(9)
    assert x[:, 1].tolist() == [9, 9]


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_ml_dtypes_keep_their_meaning_in_every_framework(name):
    x = np.array([1.5, -2], getattr(ml_dtypes, name))
    tensor = torch.from_dlpack(restride.view(x))
    assert tensor.dtype == getattr(torch, name) and tensor.tolist() == [1.5, -2]
    result = restride.concat([jnp.asarray(x), tensor, x])
    assert result.dtype == x.dtype and result.tolist() == [1.5, -2] * 3


def test_any_framework_may_name_a_dtype():
    for dtype in np.float16, np.dtype("e"), torch.half, jnp.float16, paddle.float16, "f16":
        assert restride.cast(np.ones(1), dtype).dtype == np.float16
    for dtype in bool, np.bool, torch.bool, jnp.bool_, paddle.bool:
        assert restride.cast(np.ones(1), dtype).dtype == bool


def test_jax_slice_and_stack():
    x = jnp.arange(24.0).reshape(4, 6)
    for result, expected in [
        (restride.copy(restride.view(x)[::-2, 1:]), x[::-2, 1:]),
        (restride.copy(restride.view(x)[:0]), x[:0]),
        (restride.stack([x, np.asarray(x)], 1), jnp.stack([x, x], 1)),
        (restride.unstack(x)[3], x[3]),
        (jax.dlpack.from_dlpack(restride.view(x).permute((1, 0))), x.T),
    ]:
        assert isinstance(result, jax.Array) and np.array_equal(result, expected)


def test_jax_arrays_are_never_written_or_narrowed():
    x = jnp.zeros(3)
    for out in x, restride.view(x):
        with pytest.raises(ValueError, match="read-only"):
            restride.fill(1, out=out)
    with pytest.raises(TypeError, match="narrow int64 to int32"):
        restride.cast(x, "int64")
    with jax.enable_x64():
        assert restride.cast(x, "int64").dtype == np.int64


def test_a_view_outlives_a_deleted_jax_array():
    x = jnp.arange(3) + 1
    view = restride.view(x)
    x.delete()
    assert values(view) == [1, 2, 3]


def test_paddle_slice_stack_and_as_strided():
    x = paddle.arange(120).reshape([4, 5, 6])
    v = restride.view(x)
    for start, end in itertools.product(BOUNDS, BOUNDS):
        expected = paddle.slice(x, [1, 2], [start, 1], [end, 4])
        assert values(v.slice([start, 1], [end, 4], [1, 2])) == expected.tolist()
    # This release of Paddle reads an end of -1 as NumPy does.
    for start, end, step in itertools.product(BOUNDS, BOUNDS, [2, -1, -2]):
        expected = paddle.strided_slice(x, [1], [start], [end], [step]).tolist()
        assert values(v.slice([start], [end], [1], [step])) == expected
    xs = [x[:, :4, 0], x[0, :4, 2:].T, x[::-1, 1, :4]]
    for axis in range(-3, 3):
        result = restride.stack(xs, axis)
        assert isinstance(result, paddle.Tensor)
        assert result.tolist() == paddle.stack(xs, axis).tolist()
    for shape, strides, offset in ((3, 4), (1, 7), 40), ((9, 2), (0, 3), 800):
        expected = paddle.as_strided(x, shape, strides, offset).tolist()
        assert values(v.as_strided(shape, strides, byte_offset=offset)) == expected


def test_paddle_gradients_and_dtypes():
    x = paddle.ones([2])
    version = x.inplace_version
    assert restride.fill(2, out=x).tolist() == [2, 2] and x.inplace_version > version
    assert restride.cast(x, "bfloat16").dtype == paddle.bfloat16
    for name in "int8", "bool", "float16":
        assert restride.view(restride.cast(x, name)).dtype == name
    # To paddle.empty, the name uint16 stands for bfloat16.
    with pytest.raises(TypeError, match="cannot allocate uint16"):
        restride.cast(x, "uint16")
    x.stop_gradient = False
    with pytest.raises(ValueError, match="gradient"):
        restride.copy(x)
