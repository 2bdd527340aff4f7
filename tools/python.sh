# What the commands that need the Python module share.

# frameworks_python: prints a Python that has NumPy, PyTorch, JAX, Paddle and the
# test tools, and installs them if need be.
frameworks_python() {
  local spec=$RESTRIDE_ROOT/third_party/toolchain/frameworks.txt peers prefix
  peers=$(conda_environment peers) || return
  prefix=$peers-frameworks-$(sha256sum <"$spec" | cut -c1-12)
  if [[ ! -e $prefix/.complete ]]; then
    (
      flock 9
      [[ -e $prefix/.complete ]] && exit
      echo "dev: installing frameworks into $prefix"
      # Importing compiles only the modules in use, which a sandboxed test cannot.
      "$peers/bin/python" -m venv --clear --system-site-packages --without-pip "$prefix" &&
        "$prefix/bin/python" -m pip install --quiet --no-compile --requirement "$spec" &&
        env -u PYTHONDONTWRITEBYTECODE "$prefix/bin/python" -W ignore -c 'import hypothesis.extra.numpy, jax, paddle, pytest' &&
        touch "$prefix/.complete"
    ) >&2 9>"$RESTRIDE_CACHE/install.lock" || return 1
  fi
  echo "$prefix/bin/python"
}

# stage_package FOLDER [cuda|hip|--BAZEL_FLAG...]: builds the package, with those
# GPU back ends, as FOLDER/restride.
stage_package() {
  local libraries=(_core.abi3.so) flags=() word
  for word in "${@:2}"; do
    if [[ $word == -* ]]; then flags+=("$word"); else libraries+=("librestride_$word.so"); fi
  done
  bazel build "${flags[@]}" "${libraries[@]/#///python:restride/}"
  rm -rf "$1/restride"
  install -D -m 644 -t "$1/restride" python/restride/*.{py,pyi,typed}
  install -t "$1/restride" "${libraries[@]/#/bazel-bin/python/restride/}"
}
