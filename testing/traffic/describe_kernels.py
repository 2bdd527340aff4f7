"""Prints what nvcc made of each sm_90 kernel in the given object files.

usage: describe_kernels.py CUOBJDUMP NVDISASM OBJECT...

A line holds a kernel's symbol, its registers, its bytes of local memory, its calls of 64-bit
division, and the bytes of its widest global load and of its widest global store.
"""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

RESOURCES = re.compile(r"Function (\S+):\s+REG:(\d+) STACK:(\d+) SHARED:\d+ LOCAL:(\d+)")
DIVISION = re.compile(r"CALL\S* .*_(?:div|rem)_[su]64")


def run(*command: str | Path, cwd: str | None = None) -> str:
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def widest(mnemonic: str, sass: str) -> int:
    """The bytes that the widest such instruction moves. One with no size moves 32 bits."""
    bits = [0]
    for suffixes in re.findall(rf"\b{mnemonic}(\.\S+) ", sass):
        size = re.search(r"\.[US]?(8|16|64|128)(?:\.|$)", suffixes)
        bits.append(int(size[1]) if size else 32)
    return max(bits) // 8


def describe(cuobjdump: Path, nvdisasm: Path, cubin: Path) -> Iterator[str]:
    resources = RESOURCES.findall(run(cuobjdump, "--dump-resource-usage", cubin))
    if not resources:
        return
    listing = run(nvdisasm, "--print-code", "--no-dataflow", cubin)
    sections = re.split(r"^\.text\.(\S+):$", listing, flags=re.MULTILINE)
    code = dict(zip(sections[1::2], sections[2::2], strict=True))
    for symbol, registers, stack, local in resources:
        sass = code[symbol]
        yield (
            f"{symbol} {registers} {int(stack) + int(local)} {len(DIVISION.findall(sass))} "
            f"{widest('LDG', sass)} {widest('STG', sass)}"
        )


def main() -> None:
    cuobjdump, nvdisasm, *objects = (Path(argument).absolute() for argument in sys.argv[1:])
    for path in objects:
        with tempfile.TemporaryDirectory() as folder:
            run(cuobjdump, "--extract-elf", "all", path, cwd=folder)
            for cubin in Path(folder).glob("*.sm_90.cubin"):
                for line in describe(cuobjdump, nvdisasm, cubin):
                    print(line)


if __name__ == "__main__":
    main()
