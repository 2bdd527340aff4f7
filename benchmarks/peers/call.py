"""A workload on buffers that exist, as the peers are given it."""

from __future__ import annotations

import ctypes
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

# The name in NumPy (with ml_dtypes) and in PyTorch, and the bytes of an element.
DTYPES = {
    "bool": ("bool", 1),
    "i8": ("int8", 1),
    "u8": ("uint8", 1),
    "i16": ("int16", 2),
    "u16": ("uint16", 2),
    "i32": ("int32", 4),
    "u32": ("uint32", 4),
    "i64": ("int64", 8),
    "u64": ("uint64", 8),
    "f16": ("float16", 2),
    "bf16": ("bfloat16", 2),
    "f32": ("float32", 4),
    "f64": ("float64", 8),
    "c64": ("complex64", 8),
    "c128": ("complex128", 16),
    "f8e4m3fn": ("float8_e4m3fn", 1),
    "f8e5m2": ("float8_e5m2", 1),
}
JOINS = ("concat", "stack")
SPLITS = ("split", "unstack")


@dataclass
class Operand:
    """Offset and strides count elements, from the buffer's address."""

    address: int
    buffer_bytes: int
    dtype: str
    element_bytes: int
    offset: int
    shape: list[int]
    strides: list[int]

    def host_buffer(self) -> Any:
        return (ctypes.c_char * self.buffer_bytes).from_address(self.address)


@dataclass
class Call:
    op: str
    axis: int
    inputs: list[Operand]
    outputs: list[Operand]

    def indexer(self, index: object) -> tuple[object, ...]:
        """The subscript that applies `index` to the op's axis."""
        return (*[slice(None)] * self.axis, index)

    def places(self, whole: Any) -> list[Any]:
        """The views of `whole` that the pieces of a join or a split take up."""
        pieces = self.inputs if self.op in JOINS else self.outputs
        views, start = [], 0
        for number, piece in enumerate(pieces):
            if self.op in ("stack", "unstack"):
                views.append(whole[(*self.indexer(number), ...)])
            else:
                end = start + piece.shape[self.axis]
                views.append(whole[self.indexer(slice(start, end))])
                start = end
        return views


# Makes one call into the preallocated outputs. Its views exist beforehand.
if TYPE_CHECKING:
    Idiom = Callable[[], object]
else:
    Idiom = Callable  # The bundle runs on Python 3.7, which cannot subscript it.


class Peer(ABC):
    version: str

    @abstractmethod
    def idioms(self, call: Call) -> dict[str, Idiom]:
        """Each usual way to write the call. The fastest stands for the peer."""


def each_pair(copy: Callable[[Any, Any], object], to: list[Any], sources: list[Any]) -> Idiom:
    pairs = list(zip(to, sources))  # noqa: B905 (strict needs Python 3.10)

    def copy_all() -> None:
        for destination, source in pairs:
            copy(destination, source)

    return copy_all


def parse_calls(text: bytes, addresses: Sequence[int], sets: int) -> list[Call]:
    """One call for each set of buffers."""
    workload = json.loads(text)
    buffers = workload["buffers"]

    def operands(field: str, set_number: int) -> list[Operand]:
        result = []
        for buffer, *view in workload[field]:
            dtype, element_bytes = DTYPES[buffers[buffer][0]]
            address = addresses[set_number * len(buffers) + buffer]
            size = buffers[buffer][1] * element_bytes
            result.append(Operand(address, size, dtype, element_bytes, *view))
        return result

    return [
        Call(workload["op"], workload["axis"], operands("inputs", i), operands("outputs", i))
        for i in range(sets)
    ]
