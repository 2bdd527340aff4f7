# Runs the formatters' checks and the linters. Bazel targets narrow clang-tidy.
failed=()
check() {
  echo "lint: $1"
  "${@:2}" || failed+=("$1")
}

mapfile -t cpp < <(cpp_files)
mapfile -t starlark < <(bazel_files)
mapfile -t shell < <(files '*.sh' dev .ci/run)
mapfile -t typed < <(files '*.py' ':!*_test.py')
mapfile -t pages < <(files '*.md')

check clang-format clang-format --dry-run --Werror "${cpp[@]}"
check buildifier buildifier -mode=check -lint=warn \
  -warnings=-function-docstring-args,-function-docstring-return,-function-docstring-header "${starlark[@]}"
check shellcheck shellcheck --shell=bash --external-sources "${shell[@]}"
check "ruff format" ruff format --check --quiet .
check ruff ruff check --quiet .
check mypy mypy --cache-dir="$RESTRIDE_CACHE/mypy" "${typed[@]}"
check snippets python tools/snippets.py "${pages[@]}"
check clang-tidy bazel build --config=clang-tidy -- "${@:-//...}"

if ((${#failed[@]})); then
  echo "lint: failed: ${failed[*]}" >&2
  exit 1
fi
echo "lint: clean"
