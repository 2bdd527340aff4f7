"""NumPy and CuPy, which share their idioms."""

from __future__ import annotations

from functools import partial
from importlib import import_module
from typing import Any

from benchmarks.peers.call import JOINS, SPLITS, Call, Idiom, Operand, Peer, each_pair

UFUNCS = {"sub": "subtract", "mul": "multiply", "div": "divide", "div_floor": "floor_divide"}


class ArrayPeer(Peer):
    def __init__(self, module: str) -> None:
        self.xp = import_module(module)
        self.on_gpu = module == "cupy"
        self.version: str = self.xp.__version__

    def dtype(self, x: Operand, call: Call) -> Any:
        if "float8" not in x.dtype and x.dtype != "bfloat16":
            return x.dtype
        if call.op in ("copy", "gather", "scatter", *JOINS, *SPLITS):
            return f"uint{8 * x.element_bytes}"
        return getattr(import_module("ml_dtypes"), x.dtype)

    def array(self, x: Operand, call: Call) -> Any:
        dtype = self.dtype(x, call)
        offset = x.offset * x.element_bytes
        strides = tuple(stride * x.element_bytes for stride in x.strides)
        if not self.on_gpu:
            return self.xp.ndarray(x.shape, dtype, x.host_buffer(), offset, strides)
        memory = self.xp.cuda.UnownedMemory(x.address, x.buffer_bytes, None, 0)
        pointer = self.xp.cuda.MemoryPointer(memory, offset)
        return self.xp.ndarray(tuple(x.shape), dtype, pointer, strides)

    def idioms(self, call: Call) -> dict[str, Idiom]:
        xp = self.xp
        inputs = [self.array(x, call) for x in call.inputs]
        outputs = [self.array(x, call) for x in call.outputs]
        source, out = inputs[0], outputs[0]
        if call.op in ("copy", "cast"):
            return {"copyto": partial(xp.copyto, out, source, "unsafe")}
        if call.op in JOINS:
            name = "concatenate" if call.op == "concat" else "stack"
            return {
                name: partial(getattr(xp, name), inputs, axis=call.axis, out=out),
                "copyto each": each_pair(xp.copyto, call.places(out), inputs),
            }
        if call.op in SPLITS:
            return {"copyto each": each_pair(xp.copyto, outputs, call.places(source))}
        if call.op == "gather":
            # In its default mode NumPy gathers into a temporary.
            mode = {} if self.on_gpu else {"mode": "clip"}
            return {"take": partial(source.take, inputs[1], axis=call.axis, out=out, **mode)}
        if call.op == "scatter":
            return {"setitem": partial(out.__setitem__, call.indexer(inputs[1]), source)}
        if call.op == "div_trunc":
            return {}
        name = UFUNCS.get(call.op, call.op)
        return {name: partial(getattr(xp, name), *inputs, out=out)}
