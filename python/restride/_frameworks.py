"""What differs between array libraries. None is imported until one of its arrays is met."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

type Extents = tuple[int, ...]

# By DLPack device type (CUDA, ROCm, CUDA's managed memory): how __dlpack__ names the stream.
DEFAULT_STREAMS = {2: 1, 10: 0, 13: 1}
NO_ORDERING = -1


class Framework:
    """Any library whose arrays have __dlpack__. framework.cc reads these attributes."""

    # Routes to an array's memory that are quicker than export().
    numpy_api: object = None
    libtorch: str | None = None
    exchange_api: object = None

    # Whether every array may be written, so that an export need carry no flags.
    writable = False
    # Quicker than empty(). It takes extents, strides and the result of dtype().
    empty_on_cpu: Callable[[Extents, Extents, Any], object] | None = None

    # Whether an array can be given other memory in place.
    resizes = False
    # Takes a device's ordinal and returns its current stream.
    stream: Callable[[int], int] | None = None
    # Takes a tuple of arrays that were written to.
    mark_written: Callable[[tuple[Any, ...]], object] | None = None

    def __init__(self, array_type: type) -> None:
        # A subclass with a __dlpack__ of its own may refuse what a quicker route would export.
        self.exporter = next(base for base in array_type.__mro__ if "__dlpack__" in vars(base))
        self.exchange_api = vars(self.exporter).get("__dlpack_c_exchange_api__")

    def check(self, array: Any) -> None:
        """Refuses an array whose memory does not tell the whole story."""

    def export(self, array: Any) -> object:
        stream = DEFAULT_STREAMS.get(array.__dlpack_device__()[0])
        if stream is not None and self.stream is not None:
            stream = NO_ORDERING
        try:
            return array.__dlpack__(stream=stream, max_version=(1, 3))
        except TypeError:
            return array.__dlpack__(stream=stream)

    def empty(self, like: Any, shape: Extents, dtype: str) -> Any:
        """A dense array to write to, or None to have a view filled and given to adopt()."""
        return None

    def adopt(self, like: Any, view: object) -> object:
        namespace = getattr(like, "__array_namespace__", None)
        return namespace().from_dlpack(view) if namespace else view


class NumPy(Framework):
    def __init__(self, array_type: type) -> None:
        super().__init__(array_type)
        self.numpy = import_module("numpy")
        core = "core" if self.numpy.__version__.startswith("1.") else "_core"
        if self.exporter is self.numpy.ndarray:
            self.numpy_api = import_module(f"numpy.{core}._multiarray_umath")._ARRAY_API

    def dtype(self, name: str) -> object:
        if name != "bfloat16" and not name.startswith("float8"):
            return self.numpy.dtype(name)
        try:
            return self.numpy.dtype(getattr(import_module("ml_dtypes"), name))
        except ImportError as error:
            raise TypeError(f"NumPy has no {name} without the package ml_dtypes") from error

    def empty(self, like: Any, shape: Extents, dtype: str) -> Any:
        return self.numpy.empty(shape, self.dtype(dtype))


class Torch(Framework):
    writable = resizes = True

    def __init__(self, array_type: Any) -> None:
        super().__init__(array_type)
        self.torch = torch = import_module("torch")
        if array_type.__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
            raise TypeError(f"a {array_type.__name__} is not a plain tensor in memory")
        if self.exchange_api is not None:
            self.libtorch = torch._C.__file__
        self.stream = lambda ordinal: torch.cuda.current_stream(ordinal).cuda_stream
        self.mark_written = torch._C._increment_version
        # What torch.compile's code allocates with, in less than half the time of torch.empty.
        self.empty_on_cpu = getattr(torch._C._dynamo.guards, "_empty_strided_cpu", None)

    def dtype(self, name: str) -> object:
        return getattr(self.torch, name)

    def sample(self) -> object:
        return self.torch.empty(0, device="cpu")

    def check(self, array: Any) -> None:
        if array.requires_grad:
            raise ValueError("it requires a gradient, which restride does not compute; detach() it")
        if array.is_conj():
            raise ValueError("its conjugation is pending; call resolve_conj()")
        if array.is_neg():
            raise ValueError("its negation is pending; call resolve_neg()")

    def empty(self, like: Any, shape: Extents, dtype: str) -> Any:
        return like.new_empty(shape, dtype=self.dtype(dtype))


class Jax(Framework):
    def empty(self, like: Any, shape: Extents, dtype: str) -> None:
        narrowed = sys.modules["jax"].dtypes.canonicalize_dtype(dtype).name
        if narrowed != dtype:
            raise TypeError(f"JAX would narrow {dtype} to {narrowed}; set jax_enable_x64")

    def adopt(self, like: Any, view: object) -> object:
        return import_module("jax.dlpack").from_dlpack(view)


class CuPy(Framework):
    writable = True

    def __init__(self, array_type: type) -> None:
        super().__init__(array_type)
        self.cupy = import_module("cupy")
        self.stream = lambda ordinal: self.cupy.cuda.get_current_stream(ordinal).ptr

    def empty(self, like: Any, shape: Extents, dtype: str) -> Any:
        with like.device:
            return self.cupy.empty(shape, dtype)


class Paddle(Framework):
    writable = resizes = True

    def __init__(self, array_type: type) -> None:
        super().__init__(array_type)
        self.paddle = import_module("paddle")
        self.mark_written = lambda arrays: [x._bump_inplace_version() for x in arrays]

    def check(self, array: Any) -> None:
        if not array.stop_gradient:
            raise ValueError("it requires a gradient, which restride does not compute; detach() it")

    def empty(self, like: Any, shape: Extents, dtype: str) -> Any:
        try:
            # What paddle.empty calls, after checks that take longer than it does.
            return self.paddle._C_ops.empty(shape, getattr(self.paddle, dtype), like.place)
        except RuntimeError as error:
            if "NotFound" not in str(error):
                raise
            raise TypeError(f"Paddle cannot allocate {dtype} on {like.place}") from error


FRAMEWORKS: dict[tuple[str, str], type[Framework]] = {
    ("numpy", "ndarray"): NumPy,
    ("torch", "Tensor"): Torch,
    ("jax", "Array"): Jax,
    ("cupy", "ndarray"): CuPy,
    ("paddle", "Tensor"): Paddle,
}


def adapt(array_type: type) -> Framework:
    if not hasattr(array_type, "__dlpack__"):
        raise TypeError(f"a {array_type.__name__} is neither a view nor an array with __dlpack__")
    for (module, name), framework in FRAMEWORKS.items():
        base = getattr(sys.modules.get(module), name, None)
        if base in array_type.__mro__:
            return framework(array_type)
    return Framework(array_type)


def dtype_name(dtype: object) -> str:
    """From numpy.dtype("float32"), numpy.float32, torch.float32 or the like."""
    name = getattr(dtype, "__name__", None) or str(dtype).rpartition(".")[2]
    return name.removesuffix("_")
