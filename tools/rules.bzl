"""The C++ rules with this project's conventions."""

load("@rules_cc//cc:cc_binary.bzl", "cc_binary")
load("@rules_cc//cc:cc_library.bzl", "cc_library")
load("@rules_cc//cc:cc_test.bzl", "cc_test")

# A fused multiply-add rounds once where another back end would round twice.
_COPTS = ["-ffp-contract=off"]

def restride_library(name, copts = [], **kwargs):
    """A cc_library whose headers are included as restride/<package>/x.h."""
    cc_library(name = name, copts = _COPTS + copts, include_prefix = "restride", strip_include_prefix = "/", **kwargs)

def restride_binary(name, copts = [], **kwargs):
    """A cc_binary."""
    cc_binary(name = name, copts = _COPTS + copts, **kwargs)

def restride_test(name, copts = [], tags = [], **kwargs):
    """A cc_test, which `./dev test` runs under ASan and UBSan.

    Tags add or replace builds: `optimised` and `tsan` run it in that build too, and `no-asan`
    in the optimised build alone.
    """
    if "optimised" not in tags and "no-asan" not in tags:
        tags = tags + ["asan-only"]
    cc_test(name = name, copts = _COPTS + copts, tags = tags, **kwargs)
