# Runs libFuzzer on views, inference, ops or dlpack, or on each for a minute.
targets=(views inference ops dlpack)
if [[ ${1:--} != -* ]]; then
  if [[ " ${targets[*]} " != *" $1 "* ]]; then
    echo "usage: ./dev fuzz [views|inference|ops|dlpack] [LIBFUZZER_FLAG...] [INPUT_FILE...]" >&2
    exit 2
  fi
  targets=("$1")
  shift
fi

# The environment's own clang is there for clang-tidy, and has no runtimes.
compiler=${RESTRIDE_FUZZ_CC:-$(PATH=${PATH#*:} command -v clang || true)}
if ! echo 'int LLVMFuzzerTestOneInput(void) { return 0; }' |
  "$compiler" -xc - -fsanitize=fuzzer,address,undefined -o /dev/null 2>/dev/null; then
  echo "fuzz: it needs a clang with libFuzzer's runtime, and '${compiler:-clang}' cannot link -fsanitize=fuzzer." >&2
  echo "fuzz: on Debian 12, install clang and libclang-rt-14-dev; or name another clang in RESTRIDE_FUZZ_CC." >&2
  exit 1
fi
bazel build --config=fuzz --repo_env=CC="$compiler" //testing/fuzz:fuzzer

out=$RESTRIDE_ROOT/dist/fuzz
mkdir -p "$out"
cp -f bazel-bin/testing/fuzz/fuzzer "$out/fuzzer"
cd "$RESTRIDE_CALLER_DIR" || exit
for target in "${targets[@]}"; do
  echo "fuzz: $target"
  corpus=("$out/$target")
  mkdir -p "${corpus[0]}"
  # Files are replayed, and libFuzzer then takes no corpus.
  for argument; do [[ $argument == -* ]] || corpus=(); done
  RESTRIDE_FUZZ_TARGET=$target UBSAN_OPTIONS=print_stacktrace=1 "$out/fuzzer" -max_total_time=60 -max_len=512 \
    -len_control=0 -timeout=20 -verbosity=0 -print_funcs=0 -print_final_stats=1 \
    -artifact_prefix="$out/$target-" "$@" "${corpus[@]}"
done
