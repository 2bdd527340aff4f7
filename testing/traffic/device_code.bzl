"""Describes the sm_90 code of a cuda_library, for device_code.h."""

load("@restride_cuda//:toolkit.bzl", "COMPILER")

def if_cuda(then, otherwise):
    return then if COMPILER else otherwise

def device_code(name, library):
    tools = ["@restride_tools//:" + tool for tool in ["python", "cuobjdump", "nvdisasm"]]
    python, cuobjdump, nvdisasm = ["$(location %s)" % tool for tool in tools]
    objects = library + "_objects"
    native.genrule(
        name = name,
        srcs = [objects, "describe_kernels.py"],
        outs = [name + ".txt"],
        cmd = "%s $(location describe_kernels.py) %s %s $(locations %s) >$@" % (python, cuobjdump, nvdisasm, objects),
        tools = tools,
    )
