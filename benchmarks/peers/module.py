"""restride's Python module on a peer's arrays, so that both pay for a call from Python."""

from __future__ import annotations

from functools import partial
from importlib import import_module
from typing import Any

from benchmarks.peers.arrays import ArrayPeer
from benchmarks.peers.call import JOINS, SPLITS, Call, Idiom, Operand, Peer
from benchmarks.peers.pytorch import Eager, flipped_axes

# The peers do not wait for a GPU's data errors either.
OPTIONS = {
    "gather": {"check": False},
    "scatter": {"check": False, "distinct": True},
    "div_trunc": {"check": False},
    "div_floor": {"check": False},
}


class Module(Peer):
    def __init__(self, peer: ArrayPeer | Eager, threads: int) -> None:
        self.peer = peer
        self.restride = import_module("restride")
        self.restride.set_num_threads(threads)

    def operand(self, x: Operand, call: Call) -> Any:
        if isinstance(self.peer, ArrayPeer):
            return self.peer.array(x, call)
        tensor = self.peer.tensor(x)
        for axis in flipped_axes(x):
            tensor = self.restride.view(tensor).flip(axis)
        return tensor

    def idioms(self, call: Call) -> dict[str, Idiom]:
        try:
            inputs = [self.operand(x, call) for x in call.inputs]
            outputs = [self.operand(x, call) for x in call.outputs]
        except Exception:
            return {}  # The peer has no such array, and reports that itself.
        arguments = [inputs] if call.op in JOINS else inputs
        options: dict[str, object] = {"out": outputs if call.op in SPLITS else outputs[0]}
        if call.op in ("gather", "scatter", *JOINS, *SPLITS):
            options["axis"] = call.axis
        options.update(OPTIONS.get(call.op, {}))
        return {call.op: partial(getattr(self.restride, call.op), *arguments, **options)}
