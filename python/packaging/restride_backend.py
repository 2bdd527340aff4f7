"""The build back end that pip calls. It runs ./dev wheel, which needs micromamba."""

import os
import subprocess
from pathlib import Path


class UnsupportedOperation(Exception):
    """Under this name, a front end knows to build the wheel from the tree itself."""


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, str] | None = None,
    metadata_directory: object = None,
) -> str:
    """A setting is a flag of ./dev wheel, as in `pip install -C cuda-archs=sm_90 -C hip=`."""
    flags = [f"--{k}={v}" if v else f"--{k}" for k, v in (config_settings or {}).items()]
    # pip's isolation would hide their own packages from the Pythons that ./dev installs.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTHON")}
    had_build = Path("bazel-out").exists()
    try:
        subprocess.run(
            ["./dev", "wheel", *flags, f"--out={wheel_directory}"], env=environment, check=True
        )
    finally:
        # pip deletes its copy of the tree, but not the server and the outputs that belong to it.
        if not had_build and Path("bazel-out").exists():
            subprocess.run(["./dev", "bazel", "clean", "--expunge"], env=environment, check=False)
    return next(Path(wheel_directory).glob("restride-*.whl")).name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise UnsupportedOperation("./dev archive makes the source archive, which pip can install")
