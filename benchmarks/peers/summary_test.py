import json
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from benchmarks.peers import chart, results, summary


def timed(name, microseconds, **more):
    times = {"microseconds": microseconds, "host_microseconds": microseconds}
    return {"name": name, "correct": True, **times, **more}


def large(name, microseconds, share, rivals=()):
    return timed(name, microseconds, share=share, gb_per_second=9.0, rivals=list(rivals))


def load(*runs):
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{i}.json") for i in range(len(runs))]
        for path, run in zip(paths, runs, strict=True):
            path.write_text(json.dumps({"device": "a <card>", "workloads": run}))
        return results.load(paths)


FIRST = [
    large("fast", 10, 0.8, [timed("torch/cat", 80), timed("torch/copy_", 40)]),
    large("slow", 10, 0.2, [timed("torch/cat", 5), {"name": "cupy/take", "correct": False}]),
    timed("small_one", 3, floor=timed("bare launch", 2.5)),
    {"name": "broken", "correct": False, "error": "wrong result"},
]
# The machine ran at half the speed.
SECOND = [large("fast", 20, 0.7, [timed("cupy/copyto", 40), timed("tuning/wide", 16)])]


class SummaryTest(unittest.TestCase):
    def test_a_peer_is_its_best_idiom_against_our_time_in_the_same_run(self):
        fast = load(FIRST, SECOND).rows[0]
        self.assertEqual((fast.share, fast.leads), (0.8, {"torch": 4, "cupy": 2}))

    def test_means_failures_and_order(self):
        text = " ".join("\n".join(summary.lines(load(FIRST, SECOND))).split())
        for expected in [
            "3 right, 1 failed, 0 unchecked",
            "FAILED broken: wrong result",
            "Wrong on slow, and so not timed: cupy/take",
            "wide 1 1.250x",
            "small_one 3.000 +0.500",
            "slow 9.0 20% - 0.50x fast 9.0 80% 2.00x 4.00x",
            "floor: mean 40.0% over 2, lowest 20.0% (slow)",
            "best peer: mean 1.00x over 2, lowest 0.50x (slow); behind on 1",
        ]:
            self.assertIn(expected, text)

    def test_our_python_module_is_set_against_its_arrays_peer_and_is_no_peer(self):
        rivals = [timed("torch/cat", 60), timed("restride/torch/concat", 12)]
        text = " ".join("\n".join(summary.lines(load([large("x", 10, 0.8, rivals)]))).split())
        self.assertIn("vs torch py vs torch x 9.0 80% 6.00x 5.00x", text)
        self.assertIn("From Python, against torch: mean 5.00x", text)
        self.assertIn("best peer: mean 6.00x", text)

    def test_chart_has_a_bar_in_proportion_to_each_share(self):
        svg = ElementTree.fromstring(chart.draw(load(FIRST)))
        bars = [x.get("d") for x in svg if x.get("stroke") == chart.BAR_COLOUR]
        widths = [int(bar.partition("h")[2]) for bar in bars[1:]]
        self.assertEqual(widths, [0.8 * chart.PLOT_WIDTH, 0.2 * chart.PLOT_WIDTH])
