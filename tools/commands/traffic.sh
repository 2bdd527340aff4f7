# Holds the GPU kernels to the traffic budget, on the emulator; see --help.
targets=(//testing/traffic)
flags=("--workloads=$RESTRIDE_ROOT/benchmarks/workloads.json")
if [[ ${1:-} == --no-nvcc ]]; then
  shift
elif has_toolkit cuda; then
  targets+=(//testing/traffic:kernels_code)
  flags+=("--device_code=$RESTRIDE_ROOT/bazel-bin/testing/traffic/kernels_code.txt")
fi
bazel build --config=one-arch "${targets[@]}"
cd "$RESTRIDE_CALLER_DIR" || exit
exec "$RESTRIDE_ROOT/bazel-bin/testing/traffic/traffic" "${flags[@]}" "$@"
