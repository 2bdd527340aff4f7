# Makes the workspaces of ./dev consumers, and all that they fetch, under $work.

work=$(mktemp -d "${TMPDIR:-/tmp}/restride-consumers.XXXXXX")
declare -A placeholders

# The archive, and a git repository of its contents, so that both routes see the
# working tree.
make_sources() {
  local archive checksum
  read -r checksum archive < <(./dev archive)
  mkdir "$work/distdir" "$work/restride"
  cp "$archive" "$work/distdir"
  tar --extract --file="$archive" --strip-components=1 --directory="$work/restride"
  git -C "$work/restride" -c init.defaultBranch=main init --quiet
  git -C "$work/restride" add --all
  git -C "$work/restride" -c user.name=restride -c user.email=restride@localhost \
    commit --quiet --no-gpg-sign --no-verify --message=Sources

  placeholders[DISTDIR]=$work/distdir
  placeholders[ARCHIVE_URL]=file://$work/distdir/${archive##*/}
  placeholders[ARCHIVE_INTEGRITY]=sha256-$(basenc --decode --base16 <<<"${checksum^^}" | base64)
  placeholders[GIT_URL]=file://$work/restride
  placeholders[GIT_COMMIT]=$(git -C "$work/restride" rev-parse HEAD)
}

# The consumer's libraries: the installed ones, and stand-ins for the rule sets.
make_libraries() {
  local name external
  local installed=(abseil-cpp dlpack googletest highway)
  external=$(bazel info output_base)/external
  mkdir "$work/libraries"
  for name in "${installed[@]}"; do
    bazel query --noshow_progress --ui_event_filters=-info "@$name//:all" >/dev/null
    cp -R "$external/$name" "$work/libraries"
  done
  # A consumer's cc_test links restride as shared objects, whose needs the linker does not count.
  sed -i 's/--as-needed/--no-as-needed/' "$work/libraries/abseil-cpp/BUILD.bazel"
  cp -R third_party/offline/rules_{cc,java_builtin} "$(bazel info install_base)/platforms" \
    "$work/libraries"
  placeholders[LIBRARIES]=$work/libraries
}

# Prints NAME VERSION for each module that restride, the consumer or Bazel asks for.
requested_modules() {
  sed -n '/dev_dependency/!s/^bazel_dep(name = "\([^"]*\)", version = "\([^"]*\)".*/\1 \2/p' \
    MODULE.bazel testing/consumers/routes/libraries.MODULE.bazel \
    "$(bazel info install_base)/embedded_tools/MODULE.bazel"
  echo platforms 0.0.7 # Built into Bazel's local_config_platform.
}

# A registry of those modules. The ones that are not among the libraries are empty.
make_registry() {
  local name version entry
  while read -r name version; do
    entry=$work/registry/modules/$name/$version
    mkdir -p "$entry" "$work/libraries/$name"
    touch "$work/libraries/$name/REPO.bazel"
    echo "{\"type\": \"local_path\", \"path\": \"$work/libraries/$name\"}" >"$entry/source.json"
    echo "module(name = '$name', version = '$version')" >"$entry/MODULE.bazel"
    case $name in
      rules_cc) ;;
      platforms) echo "use_repo(use_extension('//host:extension.bzl', 'host_platform'), 'host_platform')" ;;
      *) echo "bazel_dep(name = 'rules_cc', version = '0.0.11')" ;;
    esac >>"$entry/MODULE.bazel"
  done < <(requested_modules)
  placeholders[REGISTRY]=$work/registry
}

# make_workspace archive|git WORKSPACE|MODULE.bazel FOLDER
make_workspace() {
  local routes=testing/consumers/routes header key
  cp -R testing/consumers/project "$3"
  cat "$routes/libraries.$2" "$routes/$1.$2" >"$3/$2"
  { cat "$routes/common.bazelrc" && echo "common --config=${2%.bazel}"; } >"$3/.bazelrc"
  for key in "${!placeholders[@]}"; do
    find "$3" -type f -exec sed -i "s|<$key>|${placeholders[$key]}|g" {} +
  done
  ln -s "${placeholders[CUDA_ROOT]}/include" "$3/own_rule/include"

  for header in $(files {shape,kernels,cpu,gpu,testing}'/*.h'); do
    mkdir -p "$3/${header%/*}"
    echo "#error \"The consumer's $header was included\"" >"$3/$header"
  done
}
