"""Packs for two collectives across processes. restride fills and drains their buffers.

The processes are on one machine and talk over loopback, with Gloo. With CUDA tensors and NCCL
the calls to restride are the same.
"""

import math
import os
import tempfile
from datetime import timedelta
from pathlib import Path

import torch
import torch.distributed as dist

import restride

WORLD = 2


# [START pack]
def sum_gradients(gradients: list[torch.Tensor]) -> None:
    """One all-reduce in bfloat16 for tensors of any shapes and strides."""
    sizes = [gradient.numel() for gradient in gradients]
    bucket = gradients[0].new_empty(sum(sizes), dtype=torch.bfloat16)
    slots = [part.view(g.shape) for part, g in zip(bucket.split(sizes), gradients, strict=True)]
    restride.copy_many(gradients, out=slots, convert=True)
    dist.all_reduce(bucket)
    restride.copy_many(slots, out=gradients, convert=True)
    # [END pack]


def split_by_head(x: torch.Tensor) -> torch.Tensor:
    """From all heads of this rank's tokens to this rank's heads of all tokens."""
    batch, tokens, heads, features = x.shape
    by_rank = restride.view(x).reshape((batch, tokens, WORLD, heads // WORLD, features))
    sent = restride.copy(by_rank.permute((2, 0, 1, 3, 4)))
    received = torch.empty_like(sent)
    dist.all_to_all_single(received, sent)
    return restride.concat(restride.view(received), axis=1)


def iota(*shape: int) -> torch.Tensor:
    return torch.arange(math.prod(shape), dtype=torch.float32).reshape(shape)


def work(rank: int, rendezvous: str) -> None:
    dist.init_process_group(
        "gloo", rendezvous, rank=rank, world_size=WORLD, timeout=timedelta(seconds=60)
    )
    unit = [iota(3, 4).T, iota(10)[::2], iota()]
    gradients = [(rank + 1) * x for x in unit]
    sum_gradients(gradients)
    for gradient, x in zip(gradients, unit, strict=True):
        assert torch.equal(gradient, sum(range(WORLD + 1)) * x)

    whole = iota(2, 3 * WORLD, 2 * WORLD, 4)
    mine = split_by_head(whole.chunk(WORLD, dim=1)[rank])
    assert torch.equal(mine, whole.chunk(WORLD, dim=2)[rank])
    dist.destroy_process_group()


if __name__ == "__main__":
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    with tempfile.TemporaryDirectory() as folder:
        torch.multiprocessing.start_processes(
            work, (Path(folder, "rendezvous").as_uri(),), WORLD, start_method="fork"
        )
