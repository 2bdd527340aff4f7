# Installs the pinned tools and libraries outside the checkout, and defines
# what the commands share. Sourced by ./dev from the root of the checkout.

RESTRIDE_CACHE=${RESTRIDE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/restride}

# conda_environment NAME: prints the prefix that holds the packages of
# third_party/toolchain/NAME.txt, and installs them if need be.
conda_environment() {
  local spec=$RESTRIDE_ROOT/third_party/toolchain/$1.txt prefix
  prefix=$RESTRIDE_CACHE/$1-$(sha256sum <"$spec" | cut -c1-12)
  if [[ ! -e $prefix/.complete ]]; then
    if ! command -v micromamba >/dev/null; then
      echo "dev: micromamba is needed to install $spec, and is not on PATH" >&2
      return 1
    fi
    mkdir -p "$RESTRIDE_CACHE"
    (
      flock 9
      [[ -e $prefix/.complete ]] && exit
      echo "dev: installing $1 into $prefix"
      rm -rf "$prefix"
      micromamba create --yes --quiet --prefix "$prefix" --override-channels \
        --channel conda-forge --file "$spec" && touch "$prefix/.complete"
    ) >&2 9>"$RESTRIDE_CACHE/install.lock" || return 1
  fi
  echo "$prefix"
}

RESTRIDE_PREFIX=$(conda_environment tools)
export RESTRIDE_PREFIX
export PATH=$RESTRIDE_PREFIX/bin:$PATH

# bazel COMMAND [ARGUMENT...]: the pinned Bazel. conda-forge's own wrapper
# splits arguments at spaces, so this calls the program behind it. Only the
# install base that the package ships can find the package's libraries.
bazel() {
  JAVA_HOME=$RESTRIDE_PREFIX/lib/jvm bazel-real \
    --install_base="$(echo "$RESTRIDE_PREFIX"/share/bazel/install/*/)" \
    --output_user_root="$RESTRIDE_CACHE/bazel" \
    "$1" --disk_cache="$RESTRIDE_CACHE/disk" "${@:2}"
}

# has_toolkit cuda|hip: whether the build found that toolkit.
has_toolkit() {
  [[ -n $(bazel query --noshow_progress "attr(tags, found, @restride_$1//:runtime)" 2>/dev/null) ]]
}

# files PATTERN...: the project's files that match, new ones included.
files() {
  git ls-files --cached --others --exclude-standard --deduplicate -- "$@" |
    while read -r file; do [[ ! -f $file ]] || echo "$file"; done
}

cpp_files() { files '*.h' '*.cc'; }
bazel_files() { files '*.bazel' '*.bzl' '*.BUILD' '*WORKSPACE'; }
