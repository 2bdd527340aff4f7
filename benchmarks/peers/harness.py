"""Runs the workloads beside the peers, in one process and on the same buffers.

The C++ driver in the library does the checking and the timing, and calls back
here for each lap of a peer. Flags that are not listed here go to the driver.
"""

from __future__ import annotations

import argparse
import ctypes
import os
import signal
import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from itertools import cycle, islice

from benchmarks.peers.arrays import ArrayPeer
from benchmarks.peers.call import Idiom, Peer, parse_calls
from benchmarks.peers.module import Module
from benchmarks.peers.pytorch import Compiled, Eager

# These three mirror RestridePeers in run.h.
Prepare = ctypes.CFUNCTYPE(
    None,
    ctypes.c_char_p,
    ctypes.POINTER(ctypes.c_size_t),
    ctypes.c_int,
    ctypes.c_void_p,
    ctypes.c_int,
)
Run = ctypes.CFUNCTYPE(
    None, ctypes.c_int, ctypes.c_int64, ctypes.c_int64, ctypes.c_void_p, ctypes.c_int
)


class Callbacks(ctypes.Structure):
    _fields_ = (("prepare", Prepare), ("run", Run))


def answer(message: str, text: int, capacity: int) -> None:
    data = message.encode()[: capacity - 1] + b"\0"
    ctypes.memmove(text, data, len(data))


def describe(error: Exception) -> str:
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line[:200]}"


def fail(error: Exception) -> None:
    raise error


class Field:
    """The idioms of every peer, for the workload in hand."""

    def __init__(self, peers: dict[str, Peer]) -> None:
        self.peers = peers
        self.entries: list[list[Idiom]] = []  # For each name, one for each set.

    def prepare(
        self, workload: bytes, addresses: Sequence[int], sets: int, text: int, capacity: int
    ) -> None:
        calls = parse_calls(workload, addresses, sets)
        entries: dict[str, list[Idiom]] = {}
        for peer_name, peer in self.peers.items():
            try:
                by_set = [peer.idioms(call) for call in calls]
            except Exception as error:
                entries[peer_name] = [partial(fail, error)]
                continue
            for name in by_set[0]:
                entries[f"{peer_name}/{name}"] = [idioms[name] for idioms in by_set]
        self.entries = list(entries.values())
        answer("\n".join(entries), text, capacity)

    def run(self, line: int, first: int, count: int, text: int, capacity: int) -> None:
        by_set = self.entries[line]
        start = first % len(by_set)
        try:
            for idiom in islice(cycle(by_set), start, start + count):
                idiom()
        except Exception as error:
            answer(describe(error), text, capacity)


def open_peers(args: argparse.Namespace) -> tuple[dict[str, Peer], bool]:
    """The peers that are installed, and whether all of those could start."""
    on_gpu = args.backend in ("cuda", "hip")
    threads = args.threads or len(os.sched_getaffinity(0))
    # OpenMP's workers spin for 200 ms by default, into the next contender's turn.
    os.environ.setdefault("KMP_BLOCKTIME", "1")
    # A pool of compilers would start up, and spin down, during the timings.
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
    openers: dict[str, Callable[[], Peer]] = {
        "numpy": partial(ArrayPeer, "numpy"),
        "cupy": partial(ArrayPeer, "cupy"),
        "torch": partial(Eager, on_gpu, threads),
        "torch.compile": partial(Compiled, on_gpu, threads, args.compile_seconds),
    }
    default = "torch,cupy" if on_gpu else "numpy,torch"
    peers, healthy = {}, True
    for name in filter(None, (default if args.peers is None else args.peers).split(",")):
        if name not in openers:
            sys.exit(f"error: --peers has {name!r}; choose from {', '.join(openers)}")
        if name == ("numpy" if on_gpu else "cupy"):
            print(f"{name}: skipped, as it cannot reach {args.backend} memory")
            continue
        try:
            peers[name] = openers[name]()
            print(f"{name}: version {peers[name].version}")
        except ModuleNotFoundError as error:
            print(f"{name}: skipped ({error})")
        except Exception as error:
            print(f"{name}: FAILED to start ({describe(error)})")
            healthy = False
    if sys.version_info >= (3, 12) and find_spec("restride"):
        for name, peer in list(peers.items()):
            if isinstance(peer, ArrayPeer | Eager):
                peers[f"restride/{name}"] = Module(peer, threads)
    return peers, healthy


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--library", required=True, help="the driver, as a shared library")
    parser.add_argument("--backend", default="cpu")
    parser.add_argument("--threads", type=int, default=0)
    parser.add_argument("--peers", nargs="?", help="some of numpy,torch,torch.compile,cupy")
    parser.add_argument("--compile-seconds", type=float, default=8, help="for each workload")
    args, flags = parser.parse_known_args()
    flags += [f"--backend={args.backend}", f"--threads={args.threads}"]

    # First, so that the C++ runtime in use is the library's, which may be newer.
    library = ctypes.CDLL(args.library)
    # A KeyboardInterrupt would not get past the driver.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    peers, healthy = open_peers(args)
    sys.stdout.flush()

    field = Field(peers)
    callbacks = Callbacks(Prepare(field.prepare), Run(field.run))
    words = [os.fsencode(word) for word in (parser.prog, *flags)]
    argv = (ctypes.c_char_p * (len(words) + 1))(*words)
    status: int = library.RestrideRun(len(words), argv, ctypes.byref(callbacks))
    return status or int(not healthy)


if __name__ == "__main__":
    sys.exit(main())
