"""The rules of the Python package."""

load("//tools:rules.bzl", "restride_binary", "restride_library")

_PYTEST = """#!/bin/sh
export PYTHONPATH=$PWD/python PYTHONDONTWRITEBYTECODE=1 HOME=$TEST_TMPDIR JAX_PLATFORMS=cpu
# Paddle's logging keeps this path, and frees it twice at exit.
unset TEST_TMPDIR
exec "${RESTRIDE_TEST_PYTHON:?is not set; run ./dev test, or ./dev pytest}" -m pytest -q --tb=short \\
  -p no:cacheprovider --junitxml="$XML_OUTPUT_FILE" "$@" %s
"""

def python_shared_library(name, **kwargs):
    """Exports only the entry points of exports.lds."""
    restride_binary(
        name = name,
        additional_linker_inputs = ["exports.lds"],
        linkopts = ["-Wl,--version-script=$(location exports.lds)"],
        linkshared = True,
        **kwargs
    )

def vendor_driver(name):
    """NAME_driver, and the package's library of it, for the vendor "cuda" or "hip"."""
    restride_library(
        name = name + "_driver",
        srcs = ["vendor_driver.cc"],
        local_defines = ["RESTRIDE_DRIVER=Restride%sDriver" % name.capitalize()],
        deps = [
            ":driver",
            "//gpu:backend",
            "//gpu:vendor_runtime",
            "//gpu/" + name,
            "//gpu/%s:api" % name,
            "@restride_%s//:runtime" % name,
        ],
        alwayslink = True,
    )
    python_shared_library(name = "restride/librestride_%s.so" % name, deps = [name + "_driver"])

def _pytest_test_impl(ctx):
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.write(script, _PYTEST % " ".join([file.short_path for file in ctx.files.srcs]), is_executable = True)
    return [DefaultInfo(executable = script, runfiles = ctx.runfiles(files = ctx.files.srcs + ctx.files.data))]

pytest_test = rule(
    doc = "Runs pytest beside the frameworks, and reports each case to Bazel.",
    implementation = _pytest_test_impl,
    attrs = {
        "data": attr.label_list(allow_files = True),
        "srcs": attr.label_list(allow_files = True),
    },
    test = True,
)
