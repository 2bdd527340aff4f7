"""The module on real frameworks' arrays: in a GPU's memory with RESTRIDE_TEST_DEVICE=cuda.

The GPU bundle runs this file alone, so it needs only NumPy, and takes the frameworks that it finds.
"""

import itertools
import os
import unittest
from collections import namedtuple
from importlib import import_module
from importlib.util import find_spec

import numpy as np

import restride

DEVICE = os.environ.get("RESTRIDE_TEST_DEVICE", "cpu")
ON_GPU = DEVICE == "cuda"
# JAX would take most of the card's memory.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
torch, cupy, jax = (import_module(x) if find_spec(x) else None for x in ("torch", "cupy", "jax"))

Framework = namedtuple("Framework", "name upload download writable")


def installed():
    if not ON_GPU:
        yield Framework("numpy", np.array, np.asarray, True)
    if torch:
        yield Framework(
            "torch", lambda x: torch.tensor(x, device=DEVICE), lambda x: x.cpu().numpy(), True
        )
    if cupy and ON_GPU:
        yield Framework("cupy", cupy.array, cupy.asnumpy, True)
    if jax and (jax.default_backend() == "gpu" or not ON_GPU):
        yield Framework(
            "jax", lambda x: jax.device_put(x, jax.devices(DEVICE)[0]), np.asarray, False
        )


FRAMEWORKS = list(installed())
X = np.random.default_rng(0).random((67, 130), np.float32)
INDICES = np.array([5, -1, 5, 0], np.int32)


class OpsTest(unittest.TestCase):
    def each_framework(self, check):
        self.assertTrue(FRAMEWORKS, f"no framework here has arrays on {DEVICE}")
        for framework in FRAMEWORKS:
            with self.subTest(framework.name):
                check(framework)

    def test_each_op_gives_an_array_of_the_inputs_framework_and_device(self):
        def check(framework):
            x, indices = framework.upload(X), framework.upload(INDICES)
            v = restride.view(x)
            for result, expected in [
                (restride.copy(v[::-2, 1:].permute((1, 0))), X[::-2, 1:].T),
                (restride.cast(x, "float16"), X.astype(np.float16)),
                (restride.concat([x, v[:, 3:6]], 1), np.concatenate([X, X[:, 3:6]], 1)),
                (restride.stack(v, 1), X.T),
                (restride.split(x, [7, -1], 1)[1], X[:, 7:]),
                (restride.unstack(x)[9], X[9]),
                (restride.pad(x, 2, "reflect"), np.pad(X, 2, "reflect")),
                (restride.mul(x, v[3]), X * X[3]),
                (restride.gather(x, indices, 1), X[:, INDICES]),
            ]:
                self.assertIs(type(result), type(x))
                self.assertEqual(restride.view(result).device, f"{DEVICE}:0")
                np.testing.assert_array_equal(framework.download(result), expected)

        self.each_framework(check)

    def test_a_scatter_from_any_framework_into_any_other(self):
        expected = np.zeros_like(X)
        np.add.at(expected, INDICES, X[:4])
        for source, target in itertools.product(FRAMEWORKS, [f for f in FRAMEWORKS if f.writable]):
            with self.subTest(source=source.name, target=target.name):
                table = target.upload(np.zeros_like(X))
                restride.scatter_add(source.upload(X[:4]), source.upload(INDICES), out=table)
                np.testing.assert_array_equal(target.download(table), expected)

    def test_a_data_error_is_raised_once_and_the_device_goes_on(self):
        def check(framework):
            x, indices = framework.upload(X[:3]), framework.upload(INDICES)
            with self.assertRaisesRegex(IndexError, "index 5"):
                restride.gather(x, indices)
            with self.assertRaisesRegex(ValueError, "zero"):
                restride.div_floor(indices, indices)
            with self.assertRaisesRegex(IndexError, "index 5"):
                restride.gather(x, indices, check=False)
                restride.synchronize(x)
            np.testing.assert_array_equal(framework.download(restride.copy(x)), X[:3])

        self.each_framework(check)


@unittest.skipUnless(ON_GPU and torch, "needs PyTorch on a GPU")
class StreamTest(unittest.TestCase):
    """PyTorch's side streams do not wait for the default one, nor it for them."""

    def setUp(self):
        self.x, self.out = torch.zeros(2, 1000, device=DEVICE)
        self.stream = torch.cuda.Stream()
        # Loading a kernel may wait for the device, which would hide a missing order.
        restride.copy(self.x.fill_(0), out=self.out)
        torch.cuda.synchronize()

    def fill_late(self):
        torch.cuda._sleep(200_000_000)
        self.x.fill_(1)

    def test_work_follows_the_current_stream_and_does_not_wait(self):
        with torch.cuda.stream(self.stream):
            self.fill_late()
            restride.copy(self.x, out=self.out)
            self.assertFalse(self.stream.query())
            self.assertEqual(self.out.sum().item(), 1000)

    @unittest.skipUnless(cupy, "needs CuPy")
    def test_two_frameworks_streams_are_ordered_whichever_comes_first(self):
        theirs = cupy.zeros(1000, np.float32)
        with torch.cuda.stream(self.stream), cupy.cuda.Stream(non_blocking=True):
            for first, second in (self.x, theirs), (theirs, self.x):
                self.x.zero_()
                theirs.fill(0)
                torch.cuda.synchronize()
                self.fill_late()
                restride.add(first, second, out=theirs)
                self.assertEqual(theirs.get().sum(), 1000)

    def test_an_export_orders_the_consumers_stream(self):
        with torch.cuda.stream(self.stream):
            self.fill_late()
            capsule = restride.view(self.x).__dlpack__(stream=1)
        self.assertEqual(torch.from_dlpack(capsule).sum().item(), 1000)

    def test_a_graph_replays_allocations_scratch_and_data_errors(self):
        indices = torch.tensor([1, 1], device=DEVICE)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            values = restride.gather(restride.concat([self.x, self.x]), indices)
            restride.scatter_add(values, indices, out=self.out)
        self.x.fill_(3)
        graph.replay()
        graph.replay()
        self.assertEqual(self.out[:3].tolist(), [0, 12, 0])
        indices.fill_(5000)
        graph.replay()
        with self.assertRaisesRegex(IndexError, "index 5000"):
            restride.synchronize(self.x)


if __name__ == "__main__":
    print(f"Arrays on {DEVICE}, of: {', '.join(framework.name for framework in FRAMEWORKS)}")
    unittest.main(verbosity=2)
