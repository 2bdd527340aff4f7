# Builds dist/*.whl, with CUDA if its toolkit is found; --hip adds HIP, --check tries the wheel.
source tools/python.sh

contents=()
check=false
out=$RESTRIDE_ROOT/dist
for argument; do
  case $argument in
    --hip) contents+=(hip) ;;
    --cuda-archs=* | --hip-archs=*)
      flag=${argument#--}
      contents+=("--//third_party/device:${flag/-/_}")
      ;;
    --check) check=true ;;
    --out=/*) out=${argument#*=} ;;
    --out=*) out=$RESTRIDE_CALLER_DIR/${argument#*=} ;;
    *)
      echo "usage: ./dev wheel [--hip] [--cuda-archs=LIST] [--hip-archs=LIST] [--check] [--out=FOLDER]" >&2
      exit 2
      ;;
  esac
done
if has_toolkit cuda; then
  contents+=(cuda)
else
  echo "wheel: no CUDA toolkit was found, so the wheel has no CUDA back end"
fi

packing=$(conda_environment wheel)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
stage_package "$work/tree" "${contents[@]}"
mkdir -p "$out"
rm -f "$out"/restride-*.whl
PATH=$packing/bin:$PATH python python/packaging/pack.py "$work/tree" "$RESTRIDE_PREFIX" "$out"

if $check; then
  python/packaging/check.sh "${RESTRIDE_WHEEL_PYTHON:-$packing/bin/python}" "$out"/restride-*.whl
fi
