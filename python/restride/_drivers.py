"""Loads a GPU vendor's back end, when an array of that vendor's is first met."""

import ctypes
from pathlib import Path

# For each vendor: a shared library, and its function that returns a Driver (driver.h).
DRIVERS = {
    "cuda": (Path(__file__).with_name("librestride_cuda.so"), "RestrideCudaDriver"),
    "hip": (Path(__file__).with_name("librestride_hip.so"), "RestrideHipDriver"),
}


def load(vendor: str) -> int:
    """The address of the vendor's Driver."""
    path, name = DRIVERS[vendor]
    if not path.exists():
        raise RuntimeError(f"this build of restride has no {vendor.upper()} back end")
    try:
        function = ctypes.CDLL(str(path))[name]
    except OSError as error:
        raise RuntimeError(f"cannot load the {vendor.upper()} back end: {error}") from error
    function.restype = ctypes.c_void_p
    return int(function())
