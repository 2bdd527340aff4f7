"""The drivers' rules."""

load("//tools:rules.bzl", "restride_binary", "restride_library")

# Calls within a shared library are direct, as they are in a user's binary.
SHARED_LINKOPTS = ["-Wl,-Bsymbolic-functions"]

def platforms_library(name, platforms, **kwargs):
    """An OpenPlatform that knows these platforms, and links no other."""
    restride_library(
        name = name,
        srcs = [Label("//benchmarks:open_platform.cc")],
        local_defines = ["RESTRIDE_WITH_" + platform.upper() for platform in platforms],
        deps = [Label("//benchmarks:%s_platform" % platform) for platform in platforms],
        alwayslink = True,
        **kwargs
    )

def gpu_platform(name, library, with_cub = False):
    """NAME_platform, for the vendor NAME, whose device code `library` compiles."""
    vendor = ["//gpu/%s:api" % name, "@restride_%s//:runtime" % name]
    library(
        name = name + "_loops",
        srcs = ["gpu_loops.cu.cc"] + (["cub_batched.cu.cc"] if with_cub else []),
        hdrs = ["gpu_loops.h"],
        deps = vendor + ["//gpu/%s:prelude" % name],
    )
    restride_library(
        name = name + "_platform",
        srcs = ["gpu_platform.cc"],
        local_defines = ["RESTRIDE_WITH_CUB"] if with_cub else [],
        deps = vendor + [name + "_loops", ":runtime_platform", "//gpu/" + name, "//gpu:vendor_runtime"],
    )

def drivers(name):
    """run_NAME, bench_NAME, and librun_NAME.so for the peers, on the platform NAME."""
    platforms_library(name = "open_" + name, platforms = [name])
    restride_binary(name = "run_" + name, deps = [":run_main", "open_" + name])
    restride_binary(name = "bench_" + name, deps = [":bench_main", "open_" + name])
    restride_binary(name = "librun_%s.so" % name, linkshared = True, linkopts = SHARED_LINKOPTS, deps = [":run", "open_" + name])

def _python_test_impl(ctx):
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.write(
        script,
        "#!/bin/sh\nexec %s -B -m unittest %s\n" % (ctx.file._python.short_path, ctx.file.src.short_path),
        is_executable = True,
    )
    files = [ctx.file._python, ctx.file.src] + ctx.files.data
    return [DefaultInfo(executable = script, runfiles = ctx.runfiles(files = files))]

python_test = rule(
    doc = "Runs a unittest module that needs only the standard library.",
    implementation = _python_test_impl,
    attrs = {
        "data": attr.label_list(allow_files = True),
        "src": attr.label(allow_single_file = True),
        "_python": attr.label(default = "@restride_tools//:python", allow_single_file = True),
    },
    test = True,
)
