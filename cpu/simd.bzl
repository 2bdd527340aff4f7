"""Flags for the CPU back end."""

# The compiler would load two pointers that were just stored as one vector. Such a load waits for
# all earlier stores, the streamed ones too.
SCALAR_COPTS = ["-fno-tree-slp-vectorize"]

# For the files that Highway compiles once for each SIMD target.
#
# On x86 this leaves AVX3_DL (AVX-512 with byte permutes), AVX2 and the baseline, which is
# SSE2 unless the consumer's flags raise it. Each further target costs build time and gains nothing.
SIMD_COPTS = SCALAR_COPTS + [
    "-DHWY_DISABLED_TARGETS='(HWY_AVX10_2|HWY_AVX3_SPR|HWY_AVX3_ZEN4|HWY_AVX3|HWY_SSE4|HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)'",
    # Highway's ChosenTarget::GetIndex depends on that list, and is not inlined without
    # optimisation. Under its own name, the linker could give us the copy from the consumer's
    # code, which picks targets that our tables lack.
    "-DGetIndex=GetIndexForRestride",
]
