# Formats the C++, Bazel and Python files in place.
cpp_files | xargs -r clang-format -i
bazel_files | xargs -r buildifier -lint=fix
ruff format --quiet .
