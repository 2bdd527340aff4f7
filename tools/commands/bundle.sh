# Builds dist/gpu-bundle, which tests and times on another machine's GPU; --rehearse tries it.
measured=(cuda)
archs=(--config=one-arch)
rehearse=false
for argument; do
  case $argument in
    --all-archs)
      archs=()
      ! has_toolkit hip || measured+=(hip)
      ;;
    --rehearse) rehearse=true ;;
    *)
      echo "usage: ./dev bundle [--all-archs] [--rehearse]" >&2
      exit 2
      ;;
  esac
done
if ! has_toolkit cuda; then
  echo "bundle: it needs the CUDA Toolkit, and none was found" >&2
  exit 1
fi

bundle=dist/gpu-bundle
rm -rf "$bundle"
mkdir -p "$bundle"/{bin,lib}
echo "restride $(git describe --always --dirty 2>/dev/null)" >"$bundle/build.txt"

# What the library ships, which has neither the sweep's kernels nor the yardsticks.
shipped=()
for vendor in "${measured[@]}"; do
  shipped+=("//gpu/$vendor:${vendor}_"{kernels,sort}_objects)
done
bazel build "${archs[@]}" "${shipped[@]}"
bazel cquery "${archs[@]}" --noshow_progress --output=files "set(${shipped[*]})" |
  xargs python benchmarks/bundle/code_size.py >>"$bundle/build.txt"

flags=(--config=one-arch --define=restride_tuning_candidates=1)
bazel build "${flags[@]}" //benchmarks/bundle:{suite,librestride_bundle.so,librestride_cuda.so}
install bazel-bin/benchmarks/bundle/suite "$bundle/bin"
install bazel-bin/benchmarks/bundle/librestride_bundle.so "$bundle/lib"
source tools/python.sh
stage_package "$bundle" "${flags[@]}"
install bazel-bin/benchmarks/bundle/librestride_cuda.so "$bundle/restride"
python benchmarks/bundle/libraries.py "$bundle"/{lib/librestride_bundle.so,restride/_core.abi3.so} \
  >>"$bundle/build.txt"

install benchmarks/bundle/run.sh "$bundle"
cp --parents benchmarks/{workloads.json,generate.py,bundle/{steps,libraries}.py,peers/*.py} \
  python/tests/device_test.py "$bundle"
rm "$bundle"/benchmarks/peers/*_test.py

cat "$bundle/build.txt"
mebibytes=$(du --summarize --apparent-size --block-size=1M "$bundle" | cut -f1)
echo "bundle: $bundle holds $mebibytes MiB"
if ((mebibytes > 48)); then
  echo "bundle: that is over the limit of 48 MiB" >&2
  exit 1
fi

# From a copy, as on the GPU machine: with the system's Python, and then the
# steps that need packages with a Python that has them.
if $rehearse; then
  python=$(frameworks_python)
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  cp -R "$bundle" "$work/copy"
  cd "$work" || exit
  PATH=${PATH#"$RESTRIDE_PREFIX/bin:"}
  copy/run.sh --rehearse bare
  PYTHON=$python copy/run.sh --rehearse --steps=python,peers,compile full
fi
