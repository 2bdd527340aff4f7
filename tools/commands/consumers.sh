# Builds and runs separate Bazel workspaces that depend on restride.
routes=(workspace-archive workspace-git module-archive module-git)
for route in "$@"; do
  if [[ " ${routes[*]} " != *" $route "* ]]; then
    echo "usage: ./dev consumers [ROUTE...], where a route is one of: ${routes[*]}" >&2
    exit 2
  fi
done
(($# == 0)) || routes=("$@")

source testing/consumers/workspaces.sh

passed=0 skipped=0
check() {
  echo "consumers: $route: $1"
  "${@:2}"
  passed=$((passed + 1))
}

# check_with cuda|hip DESCRIPTION COMMAND...
check_with() {
  if [[ -n ${found[$1]} ]]; then
    check "${@:2}"
  else
    echo "consumers: $route: $2: skipped, as no ${1^^} toolkit was found"
    skipped=$((skipped + 1))
  fi
}

# fails_with PATTERN COMMAND...
fails_with() {
  ! "${@:2}" >"$work/log" 2>&1 && grep --quiet "$1" "$work/log" && return
  cat "$work/log"
  echo "consumers: expected a failure that says: $1" >&2
  return 1
}

# lacks PATTERN COMMAND...: the command succeeds, and prints no match.
lacks() {
  "${@:2}" >"$work/log"
  ! grep --extended-regexp "$1" "$work/log"
}

fetched() { ls "$(bazel info output_base)/external"; }

# Building for the CPU, on a machine that seems to have no toolkit.
check_cpu_only() {
  echo "common --config=no-toolkits" >>.bazelrc
  check "//shape alone" bazel run //app:shapes
  check "//shape fetches no Highway" lacks '^highway' fetched
  check "the CPU back end, beside the consumer's Abseil and Highway" bazel run //app:cpu
  check "which does fetch Highway" grep --quiet '^highway' <(fetched)
  check "no CUDA or HIP symbol" lacks ' _*(cu|hip)(da)?[A-Z]|on_cuda|on_hip' nm bazel-bin/app/cpu
  check "no CUDA or HIP library" lacks 'libcuda|libamdhip' readelf --dynamic bazel-bin/app/cpu
  check "no test dependency" lacks 'googletest|benchmark|boost|json|dlpack|restride_(cuda|hip)' fetched
  check "the decoy headers are in sight" \
    fails_with "consumer's shape/shape.h" bazel build //app:includes_decoy
  check "every package loads" lacks '^$' bazel query '@restride//...'
  check "GPU targets are skipped" bazel build //devices:all
}

workspace-archive() { check_cpu_only; }
module-archive() { check_cpu_only; }

# A git route finds most of what it compiles in the disk cache, where the archive route left it.
workspace-git() {
  echo "common --config=no-toolkits" >>.bazelrc
  check "the CPU back end" bazel run //app:cpu
  check "the differential suite on the consumer's back end" bazel test //suite:my_backend_test
  check "the suite finds a fault in it" fails_with 'FAILED.*DifferentialTest.Copy' \
    env SKIP_FIRST_ELEMENT=1 bazel-bin/suite/my_backend_test --gtest_filter='*.Copy*'
  check_with cuda "the consumer's CUDA rule in place of ours" bazel run //own_rule:cuda
}

module-git() {
  echo "build --@restride//third_party/device:cuda_archs=sm_80" >>.bazelrc
  echo "build --@restride//third_party/device:hip_archs=gfx1030" >>.bazelrc
  check "the CPU back end" bazel run //app:cpu
  check "the labels of the suite, DLPack and the CUDA macro" \
    bazel build --nobuild //suite:all @restride//kernels:dlpack
  check_with cuda "the CUDA back end" bazel run //devices:cuda
  check_with hip "the HIP back end" bazel run //devices:hip
}

declare -A found
for toolkit in cuda hip; do
  found[$toolkit]=
  if has_toolkit "$toolkit"; then
    found[$toolkit]=yes
  elif [[ -n ${RESTRIDE_REQUIRE_TOOLKITS:-} ]]; then
    echo "consumers: required, but not found: ${toolkit^^}" >&2
    exit 1
  fi
done

# A failed workspace is kept, to look into.
trap '[[ $PWD == "$RESTRIDE_ROOT" ]] || { bazel shutdown; echo "consumers: failed in $PWD" >&2; }' EXIT

make_sources
make_libraries
make_registry
placeholders[CUDA_ROOT]=$(sed -n 's|^COMPILER = "\(.*\)/bin/nvcc"$|\1|p' \
  "$(bazel info output_base)/external/restride_cuda/toolkit.bzl")

for route in "${routes[@]}"; do
  [[ $route == module-* ]] && root_file=MODULE.bazel || root_file=WORKSPACE
  make_workspace "${route#*-}" "$root_file" "$work/$route"
  cd "$work/$route" || exit
  "$route"
  bazel clean --expunge
  cd "$RESTRIDE_ROOT" || exit
done
rm -rf "$work"
echo "consumers: $passed passed, $skipped skipped"
