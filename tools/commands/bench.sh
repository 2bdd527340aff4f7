# Runs the workloads under Google Benchmark, or with --peers beside other libraries.
source tools/benchmarks.sh

with_peers=false
json=$RESTRIDE_ROOT/dist/bench/peers.json
previous=""
for argument; do
  [[ $argument != --peers && $argument != --peers=* ]] || with_peers=true
  [[ $argument != --json=* ]] || json=${argument#*=}
  [[ $previous != --json ]] || json=$argument
  previous=$argument
done
if ! $with_peers; then
  drive bench "$@"
  exit
fi

backend=$(choose_backend "$@")
if [[ -n ${RESTRIDE_PEERS_PYTHON:-} ]]; then
  python=$RESTRIDE_PEERS_PYTHON
elif [[ $backend == cuda || $backend == hip ]]; then
  echo "bench: set RESTRIDE_PEERS_PYTHON to a Python that has PyTorch or CuPy for this GPU" >&2
  exit 2
else
  python=$(conda_environment peers)/bin/python
fi
bazel build "//benchmarks:librun_$backend.so"
source tools/python.sh
case $backend in
  cuda | hip) stage_package dist/python "$backend" ;;
  *) stage_package dist/python ;;
esac
mkdir -p dist/bench
cd "$RESTRIDE_CALLER_DIR" || exit
export PYTHONPATH=$RESTRIDE_ROOT:$RESTRIDE_ROOT/dist/python PYTHONDONTWRITEBYTECODE=1

status=0
"$python" -m benchmarks.peers.harness --backend="$backend" --cub --json="$json" \
  --library="$RESTRIDE_ROOT/bazel-bin/benchmarks/librun_$backend.so" \
  --workloads="$RESTRIDE_ROOT/benchmarks/workloads.json" "$@" || status=$?
# With a higher status it did not get to the end.
if ((status <= 1)); then
  echo
  "$python" -m benchmarks.peers.summary "$json" --chart="${json%.json}.svg"
fi
exit "$status"
