"""The shared libraries that a binary needs. As a script, gathers them beside the first."""

from __future__ import annotations

import re
import shutil
import subprocess
import sys
from pathlib import Path

# These must match the machine's loader, so they cannot travel.
GLIBC = re.compile(r"(libc|libm|libdl|librt|libpthread|ld-linux[\w-]*)\.so\.\d+")


def needed(binary: Path, environment: dict[str, str] | None = None) -> dict[str, Path]:
    """Where the loader finds each library, glibc's aside. Fails if it cannot."""
    listing = subprocess.check_output(
        ["ldd", str(binary)], env=environment, stderr=subprocess.STDOUT, text=True
    )
    if "not found" in listing:
        raise OSError("; ".join(x.strip() for x in listing.splitlines() if "not found" in x))
    found = re.findall(r"(\S+) => (.+) \(0x", listing)
    return {name: Path(path) for name, path in found if not GLIBC.search(name)}


def main() -> None:
    binaries = [Path(argument) for argument in sys.argv[1:]]
    folder = binaries[0].parent
    for binary in binaries:
        for name, path in needed(binary).items():
            shutil.copyfile(path, folder / name)
    files = [str(path) for path in {*binaries, *folder.iterdir()}]
    # Most of libstdc++ is debugging information. A function's name stays.
    subprocess.run(["strip", "--strip-debug", *files], check=True)
    versions = subprocess.check_output(["readelf", "--version-info", *files], text=True)
    newest = max(int(minor) for minor in re.findall(r"Name: GLIBC_2\.(\d+) ", versions))
    print(f"Needs glibc 2.{newest} or later")


if __name__ == "__main__":
    main()
