# Formats the C++, Bazel and Python files, and refreshes the code in the docs.
cpp_files | xargs -r clang-format -i
bazel_files | xargs -r buildifier -lint=fix
ruff format --quiet .
files '*.md' | xargs -r python tools/snippets.py --write
