# Builds dist/gpu-bundle, which tests and times on another machine's GPU; --all-archs sizes them all.
measured=(cuda)
archs=(--config=one-arch)
case "${1:-}" in
  "") ;;
  --all-archs)
    archs=()
    ! has_toolkit hip || measured+=(hip)
    ;;
  *)
    echo "usage: ./dev bundle [--all-archs]" >&2
    exit 2
    ;;
esac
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

bazel build --config=one-arch --define=restride_tuning_candidates=1 \
  //benchmarks/bundle:{suite,librestride_bundle.so}
install bazel-bin/benchmarks/bundle/suite "$bundle/bin"
install bazel-bin/benchmarks/bundle/librestride_bundle.so "$bundle/lib"
python benchmarks/bundle/libraries.py "$bundle/lib/librestride_bundle.so" >>"$bundle/build.txt"

install benchmarks/bundle/run.sh "$bundle"
cp --parents benchmarks/{workloads.json,generate.py,bundle/{steps,libraries}.py,peers/*.py} "$bundle"
rm "$bundle"/benchmarks/peers/*_test.py

cat "$bundle/build.txt"
mebibytes=$(du --summarize --apparent-size --block-size=1M "$bundle" | cut -f1)
echo "bundle: $bundle holds $mebibytes MiB"
if ((mebibytes > 48)); then
  echo "bundle: that is over the limit of 48 MiB" >&2
  exit 1
fi
