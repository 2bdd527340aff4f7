# Writes compile_commands.json, for clangd and other tools. Bazel targets narrow it.
targets="deps(set(${*:-//...}))"

# The headers are found through links that Bazel makes; this makes them and compiles nothing.
bazel build --output_groups=compilation_prerequisites_INTERNAL_ -- "${@:-//...}"
bazel aquery --output=jsonproto --include_artifacts=false "mnemonic(CppCompile, $targets)" |
  python tools/compile_commands.py "$(bazel info execution_root)" >compile_commands.json
echo "compile-commands: wrote $PWD/compile_commands.json"
