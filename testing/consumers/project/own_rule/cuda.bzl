"""Stands for a monorepo's own cuda_library. It shares nothing with restride's rule."""

load("@rules_cc//cc:cc_library.bzl", "cc_library")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")

def _nvcc_impl(ctx):
    contexts = [dep[CcInfo].compilation_context for dep in ctx.attr.deps]
    includes = depset(transitive = [c.includes for c in contexts])
    headers = depset(transitive = [c.headers for c in contexts])
    objects = []
    for source in ctx.files.srcs:
        objects.append(ctx.actions.declare_file(source.basename + ".pic.o"))

        # PTX alone, which the driver compiles. It is quicker to make.
        arguments = ctx.actions.args()
        arguments.add_all(["-x", "cu", "-std=c++17", "--expt-relaxed-constexpr", "-Xcompiler", "-fPIC"])
        arguments.add_all(includes, format_each = "-I%s")
        arguments.add_all(["-arch=compute_80", "-c", source, "-o", objects[-1]])
        ctx.actions.run(
            executable = "<CUDA_ROOT>/bin/nvcc",
            arguments = [arguments],
            inputs = depset([source], transitive = [headers]),
            outputs = [objects[-1]],
            use_default_shell_env = True,
        )
    return [DefaultInfo(files = depset(objects))]

_nvcc = rule(
    implementation = _nvcc_impl,
    attrs = {
        "deps": attr.label_list(providers = [CcInfo]),
        "srcs": attr.label_list(allow_files = [".cu.cc"]),
    },
)

def my_cuda_library(name, srcs, deps):
    _nvcc(name = name + "_objects", srcs = srcs, deps = deps)
    cc_library(name = name, srcs = [name + "_objects"], deps = deps, linkstatic = True)
