# Runs the tests, sanitizers included; --full adds every architecture and the huge cases.
optimised=(--config=one-arch)
case "${1:-}" in
  "") ;;
  --full) optimised=(--test_env=RESTRIDE_HUGE=1 --test_timeout=3600) ;;
  *)
    echo "usage: ./dev test [--full]" >&2
    exit 2
    ;;
esac

missing=()
for toolkit in cuda hip; do
  has_toolkit "$toolkit" || missing+=("${toolkit^^}")
done
if [[ -n ${RESTRIDE_REQUIRE_TOOLKITS:-} ]] && ((${#missing[@]})); then
  echo "test: required, but not found: ${missing[*]}" >&2
  exit 1
fi

source tools/python.sh
RESTRIDE_TEST_PYTHON=$(frameworks_python)
export RESTRIDE_TEST_PYTHON

mkdir -p dist/test
status=0
pass() {
  echo "test: the $1 build"
  bazel test --keep_going --build_event_json_file="dist/test/$1.json" "${@:2}" //... || status=1
}
# Each test runs under ASan and UBSan, unless it is tagged no-asan. The
# optimised pass builds every binary, and runs the tests tagged optimised or
# no-asan.
pass optimised "${optimised[@]}" --test_tag_filters=optimised,no-asan --build_tag_filters=-asan-only
pass asan --config=asan --build_tests_only --test_tag_filters=-no-asan
pass tsan --config=tsan --build_tests_only --test_tag_filters=tsan

for toolkit in "${missing[@]}"; do
  echo "test: no $toolkit toolkit was found, so its targets were skipped"
done
python tools/count_tests.py dist/test/{optimised,asan,tsan}.json || status=1
exit "$status"
