"""PyTorch, eager and compiled."""

from __future__ import annotations

import signal
from collections.abc import Callable
from functools import partial
from importlib import import_module
from types import SimpleNamespace
from typing import Any

from benchmarks.peers.call import JOINS, SPLITS, Call, Idiom, Operand, Peer, each_pair

COMPARISONS = {
    "equal": "eq",
    "not_equal": "ne",
    "less": "lt",
    "less_equal": "le",
    "greater": "gt",
    "greater_equal": "ge",
}


def flipped_axes(x: Operand) -> list[int]:
    """PyTorch has no negative strides: it takes the view unflipped, and flips it."""
    return [a for a, stride in enumerate(x.strides) if stride < 0 and x.shape[a] > 1]


def apply_flips(tensors: list[Any], flips: list[list[int]]) -> list[Any]:
    return [x.flip(flips[i]) if flips[i] else x for i, x in enumerate(tensors)]


class Torch(Peer):
    """What the eager and the compiled peer share."""

    def __init__(self, on_gpu: bool, threads: int) -> None:
        self.torch = import_module("torch")
        self.on_gpu = on_gpu
        self.version: str = self.torch.__version__
        self.torch.set_grad_enabled(False)
        self.torch.set_num_threads(threads)

    def tensor(self, x: Operand) -> Any:
        if self.on_gpu:
            interface = {
                "shape": (x.buffer_bytes,),
                "typestr": "|u1",
                "data": (x.address, False),
                "version": 2,
            }
            memory = SimpleNamespace(__cuda_array_interface__=interface)
            raw = self.torch.as_tensor(memory, device="cuda")
        else:
            raw = self.torch.frombuffer(x.host_buffer(), dtype=self.torch.uint8)
        lowest = x.offset + sum(x.strides[a] * (x.shape[a] - 1) for a in flipped_axes(x))
        strides = [abs(stride) for stride in x.strides]
        return raw.view(getattr(self.torch, x.dtype)).as_strided(x.shape, strides, lowest)

    def operands(self, call: Call) -> tuple[list[Any], list[list[int]], list[Any]]:
        """The inputs, the axes to flip in each, and the outputs."""
        flips = [flipped_axes(x) for x in call.inputs]
        if call.op in ("copy", "cast"):
            flips = [sorted({*flips[0]} ^ {*flipped_axes(call.outputs[0])})]
        elif any(flipped_axes(x) for x in call.outputs):
            raise ValueError("a destination cannot have a negative stride")
        return [self.tensor(x) for x in call.inputs], flips, [self.tensor(x) for x in call.outputs]

    def function(self, call: Call) -> Callable[..., Any]:
        """The function of a join, or of a binary op."""
        torch = self.torch
        if call.op in JOINS:
            return partial(torch.cat if call.op == "concat" else torch.stack, dim=call.axis)
        if call.op in ("div_trunc", "div_floor"):
            return partial(torch.div, rounding_mode=call.op[len("div_") :])
        return partial(getattr(torch, COMPARISONS.get(call.op, call.op)))


class Eager(Torch):
    def idioms(self, call: Call) -> dict[str, Idiom]:
        inputs, flips, outputs = self.operands(call)
        idioms = self.unflipped(call, inputs, outputs)
        if not any(flips):
            return idioms

        def after_flips(name: str) -> object:
            return self.unflipped(call, apply_flips(inputs, flips), outputs)[name]()

        idioms = {f"flip, {name}": partial(after_flips, name) for name in idioms}
        if call.op == "copy" and len(flips[0]) == 1:
            source, axis = inputs[0], flips[0][0]
            backwards = self.torch.arange(source.shape[axis] - 1, -1, -1, device=source.device)
            idioms.update(self.gathers(Call("gather", axis, [], []), source, backwards, outputs[0]))
        return idioms

    def unflipped(self, call: Call, inputs: list[Any], outputs: list[Any]) -> dict[str, Idiom]:
        source, out = inputs[0], outputs[0]
        if call.op in ("copy", "cast"):
            return {"copy_": partial(out.copy_, source)}
        if call.op in JOINS:
            join = partial(self.function(call), inputs, out=out)
            return {call.op: join, **self.copies(call.places(out), inputs)}
        if call.op in SPLITS:
            if call.op == "split":
                sizes = [x.shape[call.axis] for x in outputs]
                split = partial(self.torch.split_with_sizes_copy, source, sizes, call.axis)
            else:
                split = partial(self.torch.unbind_copy, source, call.axis)
            copies = self.copies(outputs, call.places(source))
            return {f"{call.op} copy": partial(split, out=outputs), **copies}
        if call.op == "gather":
            return self.gathers(call, source, inputs[1], out)
        if call.op == "scatter":
            return self.scatters(call, source, inputs[1], out)
        return {call.op: partial(self.function(call), *inputs, out=out)}

    def copies(self, to: list[Any], sources: list[Any]) -> dict[str, Idiom]:
        return {
            "copy_ each": each_pair(self.torch.Tensor.copy_, to, sources),
            "_foreach_copy_": partial(self.torch._foreach_copy_, to, sources),
        }

    @staticmethod
    def spread(call: Call, indices: Any, like: Any) -> Any:
        """One index for each element, as gather and scatter_ take them."""
        trailing = [1] * (like.dim() - call.axis - 1)
        return indices.long().reshape(-1, *trailing).expand(like.shape)

    def gathers(self, call: Call, table: Any, indices: Any, out: Any) -> dict[str, Idiom]:
        torch = self.torch
        subscript = [None] * call.axis + [indices]
        idioms: dict[str, Idiom] = {
            "index": partial(torch.ops.aten.index.Tensor_out, table, subscript, out=out)
        }
        if indices.dim() == 1:
            spread = self.spread(call, indices, out)
            idioms["index_select"] = partial(torch.index_select, table, call.axis, indices, out=out)
            idioms["gather"] = partial(torch.gather, table, call.axis, spread, out=out)
        return idioms

    def scatters(self, call: Call, values: Any, indices: Any, table: Any) -> dict[str, Idiom]:
        idioms: dict[str, Idiom] = {
            "setitem": partial(table.__setitem__, call.indexer(indices), values)
        }
        if indices.dim() == 1:
            spread = self.spread(call, indices, values)
            idioms["index_copy_"] = partial(table.index_copy_, call.axis, indices.long(), values)
            idioms["scatter_"] = partial(table.scatter_, call.axis, spread, values)
        return idioms


class OutOfTime(BaseException):
    """Not an Exception, which the compiler would catch and carry on from."""


class Compiled(Torch):
    def __init__(self, on_gpu: bool, threads: int, compile_seconds: float) -> None:
        super().__init__(on_gpu, threads)
        self.compile_seconds = compile_seconds
        self.compiled_any = False
        self.layout: object = None
        self.program: Callable[..., object] = print
        import_module("torch._inductor.compile_fx")

    def source(self, call: Call, flips: list[list[int]]) -> Callable[..., None]:
        """The op as functional code, which the compiler fuses with the copy out."""
        op, axis = call.op, call.axis
        sizes = [x.shape[axis] for x in call.outputs] if op == "split" else []
        before = (slice(None),) * axis
        moves = op in ("copy", "cast", "gather", "scatter", *SPLITS)
        function = print if moves else self.function(call)

        def program(inputs: list[Any], outputs: list[Any]) -> None:
            inputs = apply_flips(inputs, flips)
            if op == "scatter":
                outputs[0][(*before, inputs[1])] = inputs[0]
                return
            if op in ("copy", "cast"):
                results = inputs
            elif op in SPLITS:
                results = inputs[0].split(sizes, axis) if sizes else inputs[0].unbind(axis)
            elif op == "gather":
                results = [inputs[0][(*before, inputs[1])]]
            else:
                results = [function(inputs) if op in JOINS else function(*inputs)]
            for i, out in enumerate(outputs):
                out.copy_(results[i])

        return program

    def idioms(self, call: Call) -> dict[str, Idiom]:
        inputs, flips, outputs = self.operands(call)
        # The sets of buffers of one workload share a compiled program.
        operands = call.inputs + call.outputs
        layout = call.op, call.axis, [(x.dtype, x.offset, x.shape, x.strides) for x in operands]
        if layout != self.layout:
            self.layout = layout
            self.torch.compiler.reset()
            self.program = self.torch.compile(
                self.source(call, flips), fullgraph=True, dynamic=False
            )
            self.first_call(partial(self.program, inputs, outputs))
        return {"inductor": partial(self.program, inputs, outputs)}

    def first_call(self, idiom: Idiom) -> None:
        def give_up(*_: object) -> None:
            raise OutOfTime

        # The first compilation also loads the compiler and probes its tools.
        seconds = self.compile_seconds * (1 if self.compiled_any else 4)
        self.compiled_any = True
        signal.signal(signal.SIGALRM, give_up)
        try:
            # And again each second, as Python drops what is raised in a finaliser.
            signal.setitimer(signal.ITIMER_REAL, seconds, 1)
            idiom()
        except OutOfTime:
            self.layout = None
            raise TimeoutError(f"not compiled within {seconds:g} s") from None
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
