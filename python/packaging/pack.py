"""Makes a wheel of a staged package: pack.py TREE PREFIX OUT.

Abseil and Highway are shared libraries of the environment PREFIX. They travel in the wheel with
new file names and new symbol names, so that neither they nor another package's copy of them can
stand in for the other. The C and C++ runtimes are the system's, as they are for other wheels.
"""

import platform
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CARRIED = re.compile(r"lib(absl|hwy)")
# Mangled or not. Instances of the standard library's templates keep their names.
CARRIED_SYMBOL = re.compile(r"absl|hwy", re.IGNORECASE)


def run(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True)


def carry_libraries(package: Path, prefix: Path) -> None:
    """Copies in whatever the package's binaries need of `prefix`, and points them at it."""
    binaries = list(package.glob("*.so"))
    symbols: set[str] = set()
    for binary in binaries:  # The list grows.
        for name in filter(CARRIED.match, run("patchelf", "--print-needed", binary).split()):
            copy = package / name.replace("lib", "librestride_", 1)
            if not copy.exists():
                shutil.copyfile(prefix / "lib" / name, copy)
                defined = run("nm", "-D", "--defined-only", "-j", "--without-symbol-versions", copy)
                symbols.update(filter(CARRIED_SYMBOL.search, defined.split()))
                binaries.append(copy)

    with tempfile.NamedTemporaryFile("w") as renames:
        renames.writelines(f"{symbol} restride_{symbol}\n" for symbol in sorted(symbols))
        renames.flush()
        for binary in binaries:
            run("strip", "--strip-unneeded", binary)
            edits = ["--set-soname", binary.name]
            for name in filter(CARRIED.match, run("patchelf", "--print-needed", binary).split()):
                edits += ["--replace-needed", name, name.replace("lib", "librestride_", 1)]
            run("patchelf", *edits, binary)
            run("patchelf", "--rename-dynamic-symbols", renames.name, binary)
            # The HIP runtime is the user's, and its usual folder is not one that is searched.
            search = "$ORIGIN:/opt/rocm/lib" if "_hip" in binary.name else "$ORIGIN"
            run("patchelf", "--force-rpath", "--set-rpath", search, binary)


def write_metadata(tree: Path, prefix: Path) -> None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    version = re.findall(r'version = "(.+?)"', (ROOT / "MODULE.bazel").read_text())[0]
    info = tree / f"{project['name']}-{version}.dist-info"
    (info / "licenses").mkdir(parents=True)
    # Abseil, Highway and DLPack are under the project's own licence.
    shutil.copy(ROOT / "LICENSE", info / "licenses")
    nanobind = next(prefix.glob("lib/*/site-packages/nanobind-*/licenses/LICENSE"))
    shutil.copy(nanobind, info / "licenses/LICENSE.nanobind")
    (info / "METADATA").write_text(
        f"Metadata-Version: 2.4\nName: {project['name']}\nVersion: {version}\n"
        f"Summary: {project['description']}\nLicense-Expression: {project['license']}\n"
        f"Requires-Python: {project['requires-python']}\n"
    )
    (info / "WHEEL").write_text(
        "Wheel-Version: 1.0\nGenerator: restride\nRoot-Is-Purelib: false\n"
        f"Tag: cp312-abi3-linux_{platform.machine()}\n"
    )


def main() -> None:
    tree, prefix, out = map(Path, sys.argv[1:])
    carry_libraries(tree / "restride", prefix)
    write_metadata(tree, prefix)
    print(run(sys.executable, "-m", "wheel", "pack", tree, "--dest-dir", out), end="")


if __name__ == "__main__":
    main()
