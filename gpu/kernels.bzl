"""The GPU kernels' sources, and a macro that compiles them for one vendor."""

KERNEL_SOURCES = [
    "kernel_tables.cu.cc",
]

def restride_gpu_kernels(name, library, prelude, deps = [], **kwargs):
    """Compiles every kernel with the given rule.

    Args:
      name: The library to define.
      library: A rule or macro that takes `name`, `srcs` and `deps`, such as a cuda_library.
      prelude: The vendor's half of gpu/device.h, such as "@restride//gpu/cuda:prelude".
      deps: Anything else that the rule needs, such as the vendor's headers.
      **kwargs: Passed to `library`.
    """
    library(
        name = name,
        srcs = [Label("//gpu:" + source) for source in KERNEL_SOURCES],
        deps = [Label("//gpu:device"), prelude] + deps,
        **kwargs
    )
