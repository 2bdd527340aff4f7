"""Times what no workload can express, through Python beside PyTorch. Run it with ./dev python."""

import argparse
import itertools
import math
import random
import statistics
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

import restride
from benchmarks.python_calls import race

torch = import_module("torch")

# A name, the operands, restride's statement and then PyTorch's, of which the fastest counts.
Case = tuple[str, dict[str, Any], tuple[str, ...]]
DTYPES = ["bool", "uint8", "int8", "int16", "int32", "int64"]
DTYPES += ["float16", "bfloat16", "float32", "float64", "float8_e4m3fn"]
DRAWS = 12


def values(*shape: int, dtype: str = "float32") -> Any:
    return torch.randint(1, 9, shape).to(getattr(torch, dtype))


def log_uniform(draw: random.Random, low: int, high: int) -> int:
    return round(math.exp(draw.uniform(math.log(low), math.log(high))))


def casts(_: random.Random, elements: int) -> Iterator[Case]:
    for given, wanted in itertools.permutations(DTYPES, 2):
        names = {"x": values(elements, dtype=given), "out": values(elements, dtype=wanted)}
        yield f"{given} to {wanted}", names, ("rs.cast(x, out=out)", "out.copy_(x)")


def converting_joins(draw: random.Random, elements: int) -> Iterator[Case]:
    for _ in range(DRAWS):
        count, width = log_uniform(draw, 2, 100), log_uniform(draw, 1, 30)
        given, wanted = draw.choice([("uint8", "float32"), ("float32", "bfloat16")])
        rows = math.ceil(elements / count / width)
        names = {
            "xs": [values(rows, width, dtype=given) for _ in range(count)],
            "joined": values(rows, count * width, dtype=given),
            "out": values(rows, count * width, dtype=wanted),
        }
        ours = "rs.concat(xs, 1, out=out, dtype=out.dtype)"
        theirs = "out.copy_(torch.cat(xs, 1, out=joined))"
        yield f"{count} x {width} {given}", names, (ours, theirs)


def sums(draw: random.Random, elements: int) -> Iterator[Case]:
    for _ in range(DRAWS):
        width = draw.choice([1, log_uniform(draw, 2, 1000)])
        dtype = draw.choice(["float32", "bfloat16", "int64"])
        rows = math.ceil(elements / width)
        extent = log_uniform(draw, 2, max(2, rows))
        inner = [width] if width > 1 else []
        names = {
            "x": values(rows, *inner, dtype=dtype),
            "out": values(extent, *inner, dtype=dtype),
            "i": torch.randint(extent, (rows,)),
        }
        names["each"] = names["i"].view(-1, *[1] * len(inner)).expand(rows, *inner)
        theirs = ("out.index_add_(0, i, x)", "out.scatter_add_(0, each, x)")
        yield f"{width} {dtype} into {extent}", names, ("rs.scatter_add(x, i, out=out)", *theirs)


def wrapped_gathers(draw: random.Random, elements: int) -> Iterator[Case]:
    for _ in range(DRAWS):
        width, extent = log_uniform(draw, 1, 30), log_uniform(draw, 10, elements)
        indices = torch.randint(-extent, extent, (math.ceil(elements / width),))
        names = {"x": values(extent, width), "i": indices}
        yield f"{width} of {extent}", names, ("rs.gather(x, i)", "x[i]")


def images(ours: str, theirs: str) -> Callable[[random.Random, int], Iterator[Case]]:
    def cases(draw: random.Random, elements: int) -> Iterator[Case]:
        for _ in range(DRAWS):
            side = log_uniform(draw, 5, 250)
            x = values(math.ceil(elements / side**2), side, side)
            yield f"side {side}", {"x": x}, (ours, theirs)

    return cases


WIDTHS = "[(0, 0), (1, 1), (1, 1)]"
FEATURES = {
    "cast": casts,
    "converting concat": converting_joins,
    "scatter_add": sums,
    "negative indices": wrapped_gathers,
    "pad": images(f"rs.pad(x, {WIDTHS})", "F.pad(x, [1] * 4)"),
    "reflecting pad": images(f"rs.pad(x, {WIDTHS}, 'reflect')", "F.pad(x, [1] * 4, 'reflect')"),
    "roll": images("rs.roll(x, (3, 3), (1, 2))", "x.roll((3, 3), (1, 2))"),
    "tile": images("rs.tile(x, (1, 2, 2))", "x.repeat(1, 2, 2)"),
    "fill": images("rs.fill(3, out=x)", "x.fill_(3)"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--elements", type=int, default=100_000, help="in an operand, about")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=0.05, help="for a case")
    parser.add_argument("--filter", default="", help="a part of the features' names")
    args = parser.parse_args()

    torch.manual_seed(args.seed)
    torch.set_num_threads(args.threads)
    restride.set_num_threads(args.threads)
    modules = {"rs": restride, "torch": torch, "F": torch.nn.functional}
    print(f"{'':18}{'speed':>8}{'behind':>11}  least")
    for feature, cases in FEATURES.items():
        if args.filter not in feature:
            continue
        speeds = []
        for name, operands, statements in cases(random.Random(args.seed), args.elements):
            ours, *theirs = race(statements, modules | operands, args.seconds)
            speeds.append((min(theirs) / ours, name))
        mean = statistics.geometric_mean(speed for speed, _ in speeds)
        behind = f"{sum(speed < 1 for speed, _ in speeds)} of {len(speeds)}"
        least, name = min(speeds)
        print(f"{feature:18}{mean:7.2f}x{behind:>11}  {least:.2f}x: {name}")


if __name__ == "__main__":
    main()
