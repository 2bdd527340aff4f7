"""The GPU kernels' sources, and the macros that build them for one vendor."""

load("//tools:rules.bzl", "restride_library")

KERNEL_SOURCES = [
    "accumulate.cu.cc",
    "fill.cu.cc",
    "index.cu.cc",
    "index_lines.cu.cc",
    "index_tiles.cu.cc",
    "kernel_tables.cu.cc",
    "map_elements.cu.cc",
    "map_rows.cu.cc",
    "map_tiles.cu.cc",
    "rows.cu.cc",
    "tiles.cu.cc",
]

def restride_gpu_kernels(name, library, prelude, deps = [], **kwargs):
    """Compiles every kernel with `library`, over one vendor's half of gpu/device.h."""
    library(
        name = name,
        srcs = [Label("//gpu:" + source) for source in KERNEL_SOURCES],
        deps = [Label("//gpu:device"), prelude] + deps,
        **kwargs
    )

def restride_gpu_backend(name, vendor, library, runtime, **kwargs):
    """Defines a library that implements restride/gpu/<vendor>/backend.h.

    Args:
      name: The library to define.
      vendor: "cuda" or "hip".
      library: The rule that compiles device code, such as a cuda_library. It is given `name`,
        `srcs`, which end in .cu.cc, and `deps`.
      runtime: The target with the vendor's host headers and runtime library.
      **kwargs: Common attributes, for every target.
    """
    package = "//gpu/%s:" % vendor
    restride_gpu_kernels(name + "_kernels", library, Label(package + "prelude"), [runtime], **kwargs)
    library(
        name = name + "_sort",
        srcs = [Label(package + "sort.cu.cc")],
        deps = [Label(package + "api"), runtime],
        **kwargs
    )
    restride_library(
        name = name,
        srcs = [Label("//gpu:vendor_runtime.cc"), Label(package + "backend.cc")],
        deps = [Label(package + "interface")],
        implementation_deps = [
            name + "_kernels",
            name + "_sort",
            runtime,
            Label(package + "api"),
            Label("//gpu:vendor_runtime"),
        ],
        **kwargs
    )
