workspace(name = "consumer")

# The consumer's own libraries: Abseil under the name that older monorepos give
# it, and the others under restride's names, which its macro must leave alone.
local_repository(
    name = "com_google_absl",
    path = "<LIBRARIES>/abseil-cpp",
)

local_repository(
    name = "highway",
    path = "<LIBRARIES>/highway",
)

local_repository(
    name = "dlpack",
    path = "<LIBRARIES>/dlpack",
)

local_repository(
    name = "googletest",
    path = "<LIBRARIES>/googletest",
)
