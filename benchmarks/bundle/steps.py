"""Tests and times restride on this machine's GPU, and goes on past a failure."""

from __future__ import annotations

import argparse
import os
import platform
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from benchmarks.bundle import libraries
from benchmarks.peers import results, summary

BUNDLE = Path(__file__).resolve().parents[2]
LIBRARY = BUNDLE / "lib/librestride_bundle.so"
MODULE = BUNDLE / "restride/_core.abi3.so"
SUITE = BUNDLE / "bin/suite"
# Few enough that a huge case in each fits a card of 48 GB.
MOST_SHARDS = 5
# The tests that skip themselves on a target with small cases.
TOO_LARGE = ("*.Huge*", "*.TransposeOfMillionsOfRows/*")
REQUIRED_ON_DEVICE = (
    "Covering/*",
    "Device/*.Huge*",
    "StreamTest.*Graph*",
    "StreamTest.*TwoStreams*",
)
TIMINGS = ("workloads", "peers", "compile", "sweep")
SUMMARY_ROWS = 12
REHEARSAL_BYTES = 256 << 10


class Step(NamedTuple):
    # Its part of the time that is left, among the steps that are left.
    weight: float
    log: str
    # Returns "ok", or words that start with "ok", "skipped" or "FAILED".
    action: Callable[[], str]


def end_with_children(process: subprocess.Popen[bytes]) -> None:
    """The process must lead a group of its own."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    # One that is stuck in the driver outlives even that signal.
    with suppress(subprocess.TimeoutExpired):
        process.wait(0.5)


class Runner:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.out: Path = args.outdir
        self.log = self.out  # Of the step in hand, as is the deadline.
        self.deadline = 0.0
        search_path = [str(LIBRARY.parent), os.environ.get("LD_LIBRARY_PATH")]
        self.environment = {**os.environ, "LD_LIBRARY_PATH": ":".join(filter(None, search_path))}
        self.steps = {
            "machine": Step(2, "timing.log", self.machine),
            "suite": Step(18, "suite.log", self.suite),
            "python": Step(8, "suite.log", self.python),
            "memcheck": Step(8, "sanitizer.log", partial(self.sanitize, "memcheck")),
            "racecheck": Step(10, "sanitizer.log", partial(self.sanitize, "racecheck")),
            "workloads": Step(14, "timing.log", self.workloads),
            "peers": Step(14, "timing.log", self.peers),
            "sweep": Step(14, "timing.log", self.sweep),
            # Last, as it can use any time that the others leave.
            "compile": Step(20, "timing.log", self.compile),
        }

    def note(self, text: str) -> None:
        with self.log.open("a", encoding="utf-8") as log:
            print(text, file=log)

    def execute(self, command: Sequence[str], variants: Sequence[dict[str, str]] = ({},)) -> str:
        """Runs the command once with each set of variables, all at the same time."""
        self.note("$ " + " ".join(map(shlex.quote, command)))
        with ExitStack() as stack:
            log = stack.enter_context(self.log.open("ab"))
            processes = []
            for variables in variants:
                process = subprocess.Popen(
                    command,
                    env={**self.environment, **variables},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=subprocess.STDOUT,
                    start_new_session=True,
                )
                stack.callback(end_with_children, process)
                processes.append(process)
            try:
                statuses = [x.wait(max(0, self.deadline - time.monotonic())) for x in processes]
            except subprocess.TimeoutExpired:
                return "FAILED: out of time"
        return next((f"FAILED with status {status}" for status in statuses if status), "ok")

    def machine(self) -> str:
        self.note(f"{platform.platform()}, Python {platform.python_version()}")
        for binary in LIBRARY, MODULE:
            for name, path in libraries.needed(binary, self.environment).items():
                if path.resolve().parent != LIBRARY.parent:
                    return f"FAILED: the bundle lacks {name}, which came from {path}"
        if self.args.rehearse:
            return "ok"
        return self.execute(["nvidia-smi"]) if shutil.which("nvidia-smi") else "ok (no nvidia-smi)"

    def tests(self, wrapper: Sequence[str], gtest_filter: str, **variables: str) -> str:
        # Most of a test's time goes to the reference, on the host.
        shards = min(MOST_SHARDS, len(os.sched_getaffinity(0)))
        variables.update(RESTRIDE_REQUIRE_GPU="1", GTEST_TOTAL_SHARDS=str(shards))
        return self.execute(
            [*wrapper, str(SUITE), f"--gtest_filter={gtest_filter}"],
            [{**variables, "GTEST_SHARD_INDEX": str(shard)} for shard in range(shards)],
        )

    def suite(self) -> str:
        if not self.args.rehearse:
            excluded = ":".join(f"Covering/{pattern}" for pattern in TOO_LARGE)
            return self.tests([], f"*-Emulator/*:{excluded}", RESTRIDE_HUGE="1")
        for pattern in REQUIRED_ON_DEVICE:
            if (
                self.execute([str(SUITE), "--gtest_list_tests", f"--gtest_filter={pattern}"])
                != "ok"
            ):
                return f"FAILED: the device has no test {pattern}"
        return self.tests([], f"Emulator/*-{':'.join(TOO_LARGE)}", RESTRIDE_CASES="4")

    def python(self) -> str:
        if sys.version_info < (3, 12) or not find_spec("numpy"):
            return "skipped: the module's tests need Python 3.12 and NumPy"
        # A rehearsal has no array that would have the CUDA back end loaded.
        outcome = self.execute(
            [sys.executable, "-c", "import restride._drivers as d; d.load('cuda')"]
        )
        if outcome != "ok":
            return outcome
        return self.execute(
            [sys.executable, str(BUNDLE / "python/tests/device_test.py")],
            [{"RESTRIDE_TEST_DEVICE": "cpu" if self.args.rehearse else "cuda"}],
        )

    def sanitize(self, tool: str) -> str:
        search_path = os.environ.get("PATH", "") + ":/usr/local/cuda/bin"
        sanitizer = shutil.which("compute-sanitizer", path=search_path)
        if not sanitizer:
            return "skipped: compute-sanitizer is not installed"
        if self.args.rehearse:
            return "skipped: compute-sanitizer needs a GPU"
        wrapper = [sanitizer, "--tool", tool, "--error-exitcode", "9", "--print-limit", "10"]
        # So that a step past one allocation does not land in the next.
        wrapper += ["--padding", "256"] if tool == "memcheck" else []
        return self.tests(wrapper, f"Covering/*-{':'.join(TOO_LARGE)}")

    def harness(self, step: str, peers: Sequence[str], *flags: str) -> str:
        command = [sys.executable, "-m", "benchmarks.peers.harness", f"--library={LIBRARY}"]
        command += [f"--workloads={self.args.workloads}", f"--filter={self.args.filter}"]
        command += [f"--json={self.out / step}.json", f"--peers={','.join(peers)}"]
        if self.args.rehearse:
            # The emulator has no clock, so the peers rehearse beside the CPU back end.
            command += [f"--backend={'cpu' if peers else 'emulator'}", "--seconds=0.001"]
            command += [f"--reduce={REHEARSAL_BYTES}"]
        else:
            command += ["--backend=cuda", "--seconds=0.015"]
        outcome = self.execute([*command, *flags])
        absent = [peer for peer in peers if not find_spec(peer.partition(".")[0])]
        if outcome == "ok" and absent:
            verdict = "skipped" if len(absent) == len(peers) else "ok, but skipped"
            return f"{verdict} {', '.join(absent)}: not installed"
        return outcome

    # Only this step runs the reference. The others compare with restride's result.
    def workloads(self) -> str:
        return self.harness("workloads", [], "--cub")

    def peers(self) -> str:
        arrays = "numpy" if self.args.rehearse else "cupy"
        return self.harness("peers", ["torch", arrays], "--nocheck")

    def sweep(self) -> str:
        return self.harness("sweep", [], "--nocheck", "--sweep")

    def compile(self) -> str:
        # For a CPU each compilation takes several seconds.
        few = ["--filter=^small_slice$", "--compile-seconds=30"]
        flags = few if self.args.rehearse and not self.args.filter else []
        outcome = self.harness("compile", ["torch.compile"], "--nocheck", *flags)
        return "ok, as far as time allowed" if "out of time" in outcome else outcome

    def run(self, names: Sequence[str]) -> dict[str, str]:
        end = time.monotonic() + self.args.seconds
        outcomes = {}
        for position, name in enumerate(names):
            step, start = self.steps[name], time.monotonic()
            weight_left = sum(self.steps[later].weight for later in names[position:])
            self.deadline = start + (end - start) * step.weight / weight_left
            self.log = self.out / step.log
            self.note(f"== {name}")
            logged_before = self.log.stat().st_size
            try:
                outcome = step.action()
            except (OSError, subprocess.SubprocessError) as error:
                outcome = f"FAILED: {error}"
            outcomes[name] = f"{outcome} ({time.monotonic() - start:.0f} s, {step.log})"
            self.note(f"== {name}: {outcomes[name]}")
            print(f"{name}: {outcomes[name]}")
            if outcome.startswith("FAILED"):
                logged = self.log.read_bytes()[logged_before:].decode(errors="replace")
                for line in logged.splitlines()[-7:-1]:
                    print("   ", line[:150])
        return outcomes

    def summarise(self, outcomes: dict[str, str]) -> None:
        """Prints the worst few rows, and saves them all."""
        saved = [self.out / f"{step}.json" for step in TIMINGS]
        figures = results.load(path for path in saved if path.exists())
        head = (BUNDLE / "build.txt").read_text().splitlines()
        if self.args.rehearse:
            head.append("A rehearsal: any times below are the CPU's, on reduced workloads.")
        head += [f"{name}: {outcome}" for name, outcome in outcomes.items()]
        text = "\n".join([*head, *summary.lines(figures), ""])
        (self.out / "summary.txt").write_text(text, "utf-8")
        print("", *head, *summary.lines(figures, SUMMARY_ROWS), sep="\n")


def main() -> int:
    parser = argparse.ArgumentParser(prog="run.sh", description=__doc__)
    parser.add_argument("outdir", type=lambda text: Path(text).resolve())
    parser.add_argument("--rehearse", action="store_true", help="with no GPU, and small sizes")
    parser.add_argument("--steps", help="only these, as in suite,peers; summary is always run")
    parser.add_argument("--workloads", type=Path, default=BUNDLE / "benchmarks/workloads.json")
    parser.add_argument("--filter", default="", help="a regular expression for workloads' names")
    parser.add_argument("--seconds", type=float, default=460, help="the limit for the whole run")
    args = parser.parse_args()

    runner = Runner(args)
    wanted = args.steps.split(",") if args.steps else list(runner.steps)
    for name in wanted:
        if name not in runner.steps and name != "summary":
            parser.error(f"no step is named {name!r}; choose from {', '.join(runner.steps)}")
    try:
        runner.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(str(error))
    # An exception, so that the step in hand is ended too.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))

    outcomes = runner.run([name for name in runner.steps if name in wanted])
    runner.summarise(outcomes)
    return int(any(outcome.startswith("FAILED") for outcome in outcomes.values()))


if __name__ == "__main__":
    sys.exit(main())
