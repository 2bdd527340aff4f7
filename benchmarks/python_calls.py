"""Times calls through Python beside each framework's own. Run it with ./dev python."""

import argparse
import math
import random
import statistics
import time
import timeit
from collections.abc import Iterator
from importlib import import_module
from typing import Any

import numpy as np

import restride

# For each call: restride's, NumPy's and PyTorch's spelling. JAX and Paddle have no `out`.
CALLS = {
    "copy, out": ("rs.copy(a, out=c)", "xp.copyto(c, a)", "c.copy_(a)"),
    "copy": ("rs.copy(a)", "a.copy()", "a.clone()"),
    "transpose, out": ("rs.copy(t, out=c)", "xp.copyto(c, t)", "c.copy_(t)"),
    "slice, out": ("rs.copy(s, out=c)", "xp.copyto(c, s)", "c.copy_(s)"),
    "cast": ("rs.cast(a, f64)", "a.astype(f64)", "a.to(f64)"),
    "add, out": ("rs.add(a, b, out=c)", "xp.add(a, b, out=c)", "xp.add(a, b, out=c)"),
    "add": ("rs.add(a, b)", "xp.add(a, b)", "xp.add(a, b)"),
    "add a row": ("rs.add(a, row)", "xp.add(a, row)", "xp.add(a, row)"),
    "concat 2, out": (
        "rs.concat([a, b], 1, out=two)",
        "xp.concatenate([a, b], 1, out=two)",
        "xp.cat([a, b], 1, out=two)",
    ),
    "concat 2": ("rs.concat([a, b], 1)", "xp.concatenate([a, b], 1)", "xp.cat([a, b], 1)"),
    "stack 2": ("rs.stack([a, b])", "xp.stack([a, b])", "xp.stack([a, b])"),
    "concat 500, out": (
        "rs.concat(many, out=whole)",
        "xp.concatenate(many, out=whole)",
        "xp.cat(many, out=whole)",
    ),
    "concat 500": ("rs.concat(many)", "xp.concatenate(many)", "xp.cat(many)"),
    "gather": ("rs.gather(a, order)", "a.take(order, 0)", "a.index_select(0, order)"),
    "scatter": ("rs.scatter(a, order, out=c)", "c[order] = a", "c.index_copy_(0, order, a)"),
    "view[1:, ::2]": ("v[1:, ::2]", "a[1:, ::2]", "a[1:, ::2]"),
}
FUNCTIONAL = {
    "add": ("rs.add(a, b)", "xp.add(a, b)"),
    "concat 2": ("rs.concat([a, b], 1)", "xp.concat([a, b], axis=1)"),
    "concat 500": ("rs.concat(many)", "xp.concat(many)"),
}
MODULES = {"numpy": "numpy", "torch": "torch", "jax": "jax.numpy", "paddle": "paddle"}


def operands(framework: str, rows: int, columns: int, pieces: int) -> dict[str, Any]:
    xp = import_module(MODULES[framework])
    generator = np.random.default_rng(0)

    def array(*shape: int) -> Any:
        return xp.asarray(generator.random(shape, np.float32), copy=True)

    names = {name: array(rows, columns) for name in "abc"}
    return names | {
        "rs": restride,
        "xp": xp,
        "f64": xp.float64,
        "v": restride.view(names["a"]),
        "t": array(columns, rows).T,
        "s": array(rows, 2 * columns)[:, 1 : columns + 1],
        "row": array(columns),
        "two": array(rows, 2 * columns),
        "many": [array(pieces, columns) for _ in range(500)],
        "whole": array(500 * pieces, columns),
        "order": xp.asarray(generator.permutation(rows)),
    }


def race(statements: tuple[str, ...], names: dict[str, Any], seconds: float) -> list[float]:
    """The median time of each, over laps that take turns."""
    timers = [timeit.Timer(statement, globals=names) for statement in statements]
    for timer in timers:
        timer.timeit(1)
    counts = [math.ceil(seconds / 20 / (timer.timeit(2) / 2)) for timer in timers]
    laps: list[list[float]] = []
    end = time.perf_counter() + seconds
    while len(laps) < 5 or time.perf_counter() < end:
        laps.append([timer.timeit(n) / n for timer, n in zip(timers, counts, strict=True)])
    return [statistics.median(times) for times in zip(*laps, strict=True)]


def calls_of(framework: str) -> Iterator[tuple[str, tuple[str, str]]]:
    if framework in ("numpy", "torch"):
        for name, (ours, numpy, torch) in CALLS.items():
            yield name, (ours, numpy if framework == "numpy" else torch)
    else:
        yield from FUNCTIONAL.items()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frameworks", default="numpy,torch", help=f"of {','.join(MODULES)}")
    parser.add_argument("--elements", type=int, default=64, help="in an operand, about")
    parser.add_argument("--shapes", type=int, default=5, help="how many to draw")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=0.02, help="for a call on one shape")
    parser.add_argument("--filter", default="", help="a part of the calls' names")
    args = parser.parse_args()

    draw = random.Random(args.seed)
    shapes = []
    for _ in range(args.shapes):
        elements = args.elements * 2 ** draw.uniform(-1, 1)
        rows = max(2, round(elements ** draw.uniform(0.25, 0.75)))
        shapes.append((rows, max(2, round(elements / rows))))
    print(f"float32 of shapes {shapes}; geometric means of medians")
    for framework in args.frameworks.split(","):
        times: dict[str, list[list[float]]] = {}
        for rows, columns in shapes:
            # Large pieces are cut down, so that 500 of them make one operand.
            pieces = rows if args.elements < 4096 else math.ceil(rows / 500)
            names = operands(framework, rows, columns, pieces)
            for name, statements in calls_of(framework):
                if args.filter in name:
                    times.setdefault(name, []).append(race(statements, names, args.seconds))
        print(f"\n{'':16}{'restride us':>12}{framework + ' us':>12}{'speed':>8}{'least':>8}")
        for name, pairs in times.items():
            ours, theirs = map(statistics.geometric_mean, zip(*pairs, strict=True))
            least = min(other / own for own, other in pairs)
            figures = f"{ours * 1e6:12.3f}{theirs * 1e6:12.3f}{theirs / ours:7.2f}x{least:7.2f}x"
            print(f"{name:16}{figures}")


if __name__ == "__main__":
    main()
