# Builds dist/*.whl, with CUDA if its toolkit is found; --hip adds HIP, --check tries the wheel.
source tools/python.sh

vendors=()
check=false
out=$RESTRIDE_ROOT/dist
for argument; do
  case $argument in
    --hip) vendors+=(hip) ;;
    --check) check=true ;;
    --out=/*) out=${argument#*=} ;;
    --out=*) out=$RESTRIDE_CALLER_DIR/${argument#*=} ;;
    *)
      echo "usage: ./dev wheel [--hip] [--check] [--out=FOLDER]" >&2
      exit 2
      ;;
  esac
done
if has_toolkit cuda; then
  vendors+=(cuda)
else
  echo "wheel: no CUDA toolkit was found, so the wheel has no CUDA back end"
fi

packing=$(conda_environment wheel)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
stage_package "$work/tree" "${vendors[@]}"
mkdir -p "$out"
rm -f "$out"/restride-*.whl
PATH=$packing/bin:$PATH python python/packaging/pack.py "$work/tree" "$RESTRIDE_PREFIX" "$out"

if $check; then
  python=$(conda_environment peers)/bin/python
  python/packaging/check.sh "${RESTRIDE_WHEEL_PYTHON:-$python}" "$out"/restride-*.whl
fi
