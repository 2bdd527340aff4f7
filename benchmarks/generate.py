"""Prints a seeded file of realistic workloads, in the format of workloads.json.

Every operand starts as a dense array, as a framework would allocate it, and is
then seen through the views that programs take: permuted, cropped, stepped,
flipped, broadcast or offset.
"""

from __future__ import annotations

import argparse
import json
import math
import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

ELEMENT_BYTES = {
    "u8": 1,
    "f16": 2,
    "bf16": 2,
    "f32": 4,
    "i32": 4,
    "i64": 8,
    "f64": 8,
    "c128": 16,
}
# Repeats are weights.
MOVED_DTYPES = ["u8", "f16", "bf16", "f32"] * 3 + ["i32", "i64", "f64", "c128"]
FLOAT_DTYPES = ["f16", "bf16", "f32", "f32", "f32", "f64"]
INTEGER_DTYPES = ["u8", "i32", "i64"]
CASTS = [
    ("u8", "f32"),
    ("u8", "f16"),
    ("f32", "bf16"),
    ("f32", "f16"),
    ("bf16", "f32"),
    ("f16", "f32"),
    ("f64", "f32"),
    ("f32", "f64"),
    ("i64", "i32"),
    ("i32", "f32"),
    ("f32", "u8"),
]
RANKS = [1, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4, 5, 5, 6, 6, 7, 8, 12, 20]
OP_WEIGHTS = {
    "copy": 36,
    "concat": 12,
    "stack": 8,
    "split": 6,
    "unstack": 4,
    "gather": 7,
    "scatter": 4,
    "cast": 8,
    "add": 5,
    "mul": 3,
    "sub": 2,
    "div": 1,
    "div_trunc": 0.5,
    "div_floor": 0.5,
    "minimum": 1,
    "maximum": 1,
}
MAX_OPERANDS = 2000
# Under this size the cost of the call outweighs the cost of the bytes.
SMALL_BYTES = 1 << 20
PERMUTATION_BYTES = 200 << 20


@dataclass
class Operand:
    """A view of a buffer of its own. Everything is counted in elements."""

    dtype: str
    buffer_elements: int
    offset: int
    shape: list[int]
    strides: list[int]

    def size_bytes(self) -> int:
        return math.prod(self.shape) * ELEMENT_BYTES[self.dtype]


@dataclass
class Workload:
    op: str
    inputs: list[Operand]
    outputs: list[Operand]
    axis: int | None = None

    def size_bytes(self) -> int:
        """The bytes that the op writes."""
        if self.op == "scatter":
            return self.inputs[0].size_bytes()
        return sum(output.size_bytes() for output in self.outputs)

    def to_json(self, label: str) -> str:
        operands = self.inputs + self.outputs
        views = [[i, x.offset, x.shape, x.strides] for i, x in enumerate(operands)]
        prefix = "small_" if self.size_bytes() < SMALL_BYTES else ""
        entry = {
            "name": f"{prefix}{self.op}_{operands[0].dtype}_{label}",
            "op": self.op,
            **({} if self.axis is None else {"axis": self.axis}),
            "buffers": [[x.dtype, x.buffer_elements] for x in operands],
            "inputs": views[: len(self.inputs)],
            "outputs": views[len(self.inputs) :],
        }
        return json.dumps(entry, separators=(",", ":"))


def dense(dtype: str, shape: Sequence[int], order: Sequence[int] | None = None) -> Operand:
    """A gapless array whose axes lie in memory in `order`, outermost first."""
    strides = [0] * len(shape)
    elements = 1
    for axis in reversed(order or range(len(shape))):
        strides[axis] = elements
        elements *= shape[axis]
    return Operand(dtype, elements, 0, list(shape), strides)


def replaced(shape: Sequence[int], axis: int, *extents: int) -> list[int]:
    """`shape` with `extents` in the place of one axis."""
    return [*shape[:axis], *extents, *shape[axis + 1 :]]


def next_prime(n: int) -> int:
    n = max(n, 2)
    while any(n % divisor == 0 for divisor in range(2, math.isqrt(n) + 1)):
        n += 1
    return n


class Generator:
    """Draws workloads that write about a given number of bytes."""

    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def log_uniform(self, low: float, high: float) -> int:
        return round(math.exp(self.rng.uniform(math.log(low), math.log(high))))

    def extent_near(self, size: float) -> int:
        """A power of two, a multiple of 8, an odd number or a prime."""
        n = max(1, round(size))
        kind = self.rng.random()
        if kind < 0.35:
            return 1 << round(math.log2(n))
        if kind < 0.6:
            return n if n < 8 else n // 8 * 8
        return n | 1 if kind < 0.85 else next_prime(n)

    def shape(self, elements: float, rank: int | None = None) -> list[int]:
        rank = rank or self.rng.choice(RANKS)
        rank = max(1, min(rank, int(math.log2(max(elements, 2)))))
        extents = []
        for left in range(rank, 0, -1):
            even_share = max(elements, 1) ** (1 / left)
            if left == 1:
                extent = self.extent_near(elements)
            elif even_share > 4 and self.chance(0.25):
                extent = self.rng.choice([1, 2, 2, 3, 3, 4, 5, 7, 8])
            else:
                extent = self.extent_near(even_share ** self.rng.uniform(0.7, 1.3))
            extents.append(extent)
            elements /= extent
        self.rng.shuffle(extents)
        return extents

    def axis_order(self, rank: int) -> list[int]:
        """A swap of two axes, one axis moved, or any permutation."""
        order = list(range(rank))
        if rank > 1:
            first, second = self.rng.sample(order, 2)
            kind = self.rng.random()
            if kind < 0.35:
                order[first], order[second] = second, first
            elif kind < 0.7:
                order.insert(second, order.pop(first))
            else:
                self.rng.shuffle(order)
        return order

    def viewer(
        self, rank: int, odds: float, *, source: bool
    ) -> Callable[[str, Sequence[int]], Operand]:
        """Draws a way of viewing arrays, which is dense with chance 1 - odds."""
        if rank == 0 or not self.chance(odds):
            return dense

        def some_axes(probability: float, most: int) -> list[int]:
            if not self.chance(probability):
                return []
            return self.rng.sample(range(rank), self.rng.randint(1, min(most, rank)))

        order = self.axis_order(rank) if self.chance(0.55) else None
        margins = {axis: self.rng.uniform(0.02, 0.7) for axis in some_axes(0.4, 2)}
        steps = {axis: self.rng.choice([2, 2, 2, 3, 4]) for axis in some_axes(0.2, 1)}
        flipped = some_axes(0.15 if source else 0.03, 2)
        broadcast = some_axes(0.12 if source else 0, 1)
        misalignment = self.rng.randint(1, 7) if self.chance(0.2) else 0
        crop_position = self.rng.random()

        def view(dtype: str, shape: Sequence[int]) -> Operand:
            spare = [math.ceil(n * margins.get(a, 0)) for a, n in enumerate(shape)]
            parent = [
                1 if axis in broadcast else extent * steps.get(axis, 1) + spare[axis]
                for axis, extent in enumerate(shape)
            ]
            x = dense(dtype, parent, order)
            x.shape = list(shape)
            x.buffer_elements += misalignment
            x.offset = misalignment
            for axis, extent in enumerate(shape):
                if axis in broadcast:
                    x.strides[axis] = 0
                x.offset += round(spare[axis] * crop_position) * x.strides[axis]
                x.strides[axis] *= steps.get(axis, 1)
                if axis in flipped:
                    x.offset += (extent - 1) * x.strides[axis]
                    x.strides[axis] *= -1
            return x

        return view

    def source(self, dtype: str, shape: Sequence[int], odds: float) -> Operand:
        return self.viewer(len(shape), odds, source=True)(dtype, shape)

    def destination(self, dtype: str, shape: Sequence[int]) -> Operand:
        return self.viewer(len(shape), 0.15, source=False)(dtype, shape)

    def unary(self, op: str, size: int) -> Workload:
        moved = self.rng.choice(MOVED_DTYPES)
        given, wanted = self.rng.choice(CASTS) if op == "cast" else (moved, moved)
        shape = self.shape(size / ELEMENT_BYTES[wanted])
        source = self.source(given, shape, 0.7 if op == "cast" else 1)
        return Workload(op, [source], [self.destination(wanted, shape)])

    def binary(self, op: str, size: int) -> Workload:
        integer = op.startswith("div_") or (op != "div" and self.chance(0.15))
        dtype = self.rng.choice(INTEGER_DTYPES if integer else FLOAT_DTYPES)
        shape = self.shape(size / ELEMENT_BYTES[dtype])
        other = shape
        if self.chance(0.7):
            trailing = shape[self.rng.randrange(len(shape)) :]
            other = [1 if self.chance(0.35) else extent for extent in trailing]
        inputs = [self.source(dtype, shape, 0.35), self.source(dtype, other, 0.25)]
        return Workload(op, inputs, [self.destination(dtype, shape)])

    def many_operands(self, op: str, size: int) -> Workload:
        dtype = self.rng.choice(MOVED_DTYPES)
        elements = size / ELEMENT_BYTES[dtype]
        most = 8 if self.chance(0.6) else MAX_OPERANDS
        count = self.log_uniform(2, max(2, min(most, elements / 16)))
        shape = self.shape(elements / count, self.rng.choice(RANKS[:-3]))
        if op in ("stack", "unstack"):
            axis = self.rng.randint(0, len(shape))
            shapes = [shape] * count
            whole = [*shape[:axis], count, *shape[axis:]]
        else:
            axis = self.rng.randrange(len(shape))
            extents = [shape[axis]] * count
            if self.chance(0.65):
                extents = [self.extent_near(n * self.rng.uniform(0.05, 2)) for n in extents]
            shapes = [replaced(shape, axis, extent) for extent in extents]
            whole = replaced(shape, axis, sum(extents))

        joins = op in ("concat", "stack")
        # Operands mostly come from one producer, and so share a way of viewing.
        viewers = [
            self.viewer(len(shape), 0.45 if joins else 0.15, source=joins)
            for _ in range(self.rng.choice([1, 1, 1, 2, 3]))
        ]
        pieces = [self.rng.choice(viewers)(dtype, piece) for piece in shapes]
        if joins:
            return Workload(op, pieces, [self.destination(dtype, whole)], axis)
        return Workload(op, [self.source(dtype, whole, 0.3)], pieces, axis)

    def indexed(self, op: str, size: int) -> Workload:
        dtype = self.rng.choice(MOVED_DTYPES)
        shape = self.shape(size / ELEMENT_BYTES[dtype], self.rng.randint(1, 4))
        axis = 0 if self.chance(0.55) else self.rng.randrange(len(shape))
        table = replaced(shape, axis, math.ceil(shape[axis] * self.rng.uniform(1, 4)))
        indices = dense(self.rng.choice(["i64", "i64", "i32"]), [shape[axis]])
        given, wanted = (table, shape) if op == "gather" else (shape, table)
        inputs = [self.source(dtype, given, 0.15), indices]
        return Workload(op, inputs, [self.destination(dtype, wanted)], axis)

    def workload(self, op: str, size: int) -> Workload:
        if op in ("copy", "cast"):
            return self.unary(op, size)
        if op in ("concat", "stack", "split", "unstack"):
            return self.many_operands(op, size)
        if op in ("gather", "scatter"):
            return self.indexed(op, size)
        return self.binary(op, size)

    def mixed(self, ops: Sequence[str], least: int, most: int) -> Iterator[Workload]:
        """Sizes are even on a log scale. Rounded extents can miss by a quarter."""
        while True:
            (op,) = self.rng.choices(ops, [OP_WEIGHTS[op] for op in ops])
            size = self.log_uniform(least, most)
            workload = self.workload(op, size)
            while not 0.75 * least <= workload.size_bytes() <= 1.25 * most:
                workload = self.workload(op, size)
            yield workload

    def permutations(self) -> Iterator[Workload]:
        """Dense f32 permutations of ranks 2 to 6 in turn, in which no axes merge."""
        elements = PERMUTATION_BYTES / ELEMENT_BYTES["f32"]
        while True:
            for rank in range(2, 7):
                order = list(range(rank))
                while any(order[i] + 1 == order[i + 1] for i in range(rank - 1)):
                    self.rng.shuffle(order)
                even_share = elements ** (1 / rank)
                shape = [
                    self.extent_near(even_share * 2 ** self.rng.uniform(-1, 1))
                    for _ in range(rank - 1)
                ]
                last = max(2, round(elements / math.prod(shape)))
                shape.insert(self.rng.randrange(rank), last)
                source = dense("f32", shape, order)
                yield Workload("copy", [source], [dense("f32", shape)])


def byte_count(text: str) -> int:
    match = re.fullmatch(r"([1-9]\d*) ?(?:([KMG])(?:iB)?)?", text, re.IGNORECASE)
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size like 4096 or 16MiB")
    return int(match[1]) << 10 * " KMG".index((match[2] or " ").upper())


def op_list(text: str) -> list[str]:
    ops = text.split(",")
    for op in ops:
        if op not in OP_WEIGHTS:
            known = ", ".join(OP_WEIGHTS)
            raise argparse.ArgumentTypeError(f"{op!r} is not one of {known}")
    return ops


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--ops", type=op_list, default=list(OP_WEIGHTS), help="as in copy,concat")
    parser.add_argument("--min-size", type=byte_count, default="1KiB", help="bytes written")
    parser.add_argument("--max-size", type=byte_count, default="256MiB")
    parser.add_argument(
        "--permutations",
        action="store_true",
        help="only dense f32 permutations of ranks 2 to 6, of 200 MiB each",
    )
    args = parser.parse_args()
    if not 64 <= args.min_size <= args.max_size:
        parser.error("--min-size must be at least 64, and at most --max-size")

    generator = Generator(args.seed)
    if args.permutations:
        workloads = generator.permutations()
    else:
        workloads = generator.mixed(args.ops, args.min_size, args.max_size)
    lines = [next(workloads).to_json(f"s{args.seed}_{i}") for i in range(args.count)]
    print("[\n" + ",\n".join(lines) + "\n]")


if __name__ == "__main__":
    main()
