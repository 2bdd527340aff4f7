"""Compiler flags for tools that Bazel's C++ rules do not run."""

def preprocessor_flags(context):
    """The -D and include flags of a compilation context."""
    flags = ["-D" + d for d in context.defines.to_list() + context.local_defines.to_list()]
    flags += ["-I" + d for d in context.includes.to_list() + context.quote_includes.to_list()]
    for folder in context.system_includes.to_list() + context.external_includes.to_list():
        flags += ["-isystem", folder]
    return flags
