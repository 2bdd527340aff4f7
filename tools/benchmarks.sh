# What ./dev run and ./dev bench share.

# choose_backend ARGUMENT...: prints the value of --backend, or without one the
# GPU if there is one that can be built for, else cpu.
choose_backend() {
  local backend="" previous="" argument
  for argument; do
    [[ $argument != --backend=* ]] || backend=${argument#*=}
    [[ $previous != --backend ]] || backend=$argument
    previous=$argument
  done
  case $backend in
    cpu | emulator) ;;
    cuda | hip)
      if ! has_toolkit "$backend"; then
        echo "dev: --backend=$backend needs that toolkit, and none was found" >&2
        return 2
      fi
      ;;
    "")
      backend=cpu
      if nvidia-smi --list-gpus 2>/dev/null | grep -q '^GPU '; then
        backend=cuda
      elif [[ -e /dev/kfd ]]; then
        backend=hip
      fi
      if [[ $backend != cpu ]] && ! has_toolkit "$backend"; then
        echo "dev: there is a GPU but no $backend toolkit, so the CPU is used" >&2
        backend=cpu
      fi
      ;;
    *)
      echo "dev: --backend is cpu, cuda, hip or emulator, not $backend" >&2
      return 2
      ;;
  esac
  echo "$backend"
}

# drive run|bench ARGUMENT...: builds that driver for the back end, and runs it.
drive() {
  local backend
  backend=$(choose_backend "${@:2}")
  bazel build "//benchmarks:$1_$backend"
  cd "$RESTRIDE_CALLER_DIR" || return
  "$RESTRIDE_ROOT/bazel-bin/benchmarks/$1_$backend" --backend="$backend" \
    --workloads="$RESTRIDE_ROOT/benchmarks/workloads.json" "${@:2}"
}
