"""Prints the machine code that object files hold for each GPU architecture."""

from __future__ import annotations

import struct
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

HIP_MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"


def cuda_code(path: Path) -> Iterator[tuple[str, int]]:
    with tempfile.TemporaryDirectory() as folder:
        command = ["cuobjdump", "--extract-elf", "all", str(path.resolve())]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        for cubin in Path(folder).glob("*.cubin"):  # NAME.sm_90.cubin
            yield cubin.suffixes[-2][1:], cubin.stat().st_size


def hip_code(bundle: bytes) -> Iterator[tuple[str, int]]:
    """After the magic come a count, and then for each entry its place and its target."""
    (count,) = struct.unpack_from("<Q", bundle)
    at = 8
    for _ in range(count):
        _, size, length = struct.unpack_from("<QQQ", bundle, at)
        target = bundle[at + 24 : at + 24 + length].decode()
        at += 24 + length
        if "amdgcn" in target:
            yield target[target.index("gfx") :], size


def main() -> None:
    sizes: Counter[str] = Counter()
    for path in map(Path, sys.argv[1:]):
        _, for_hip, bundle = (contents := path.read_bytes()).partition(HIP_MAGIC)
        if for_hip or b".nv_fatbin" in contents:
            for architecture, size in hip_code(bundle) if for_hip else cuda_code(path):
                sizes[architecture] += size
    if not sizes:
        sys.exit("code_size: the files hold no device code")
    for architecture, size in sorted(sizes.items()):
        print(f"The library's code for {architecture}: {size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
