# Writes dist/restride-VERSION.tar.gz, the sources that another workspace depends on.
version=$(sed -n 's/^    version = "\(.*\)",$/\1/p' MODULE.bazel | head -n 1)
archive=dist/restride-$version.tar.gz

# Tracked files only, as they stand in the working tree. Owners, modes and
# times are fixed, so that one commit gives one checksum.
mkdir -p dist
git ls-files -z | tar --create --null --files-from=- --ignore-failed-read \
  --transform="s,^,restride-$version/,S" --owner=0 --group=0 --numeric-owner \
  --mode=u+w,go=rX --mtime="@$(git log -1 --format=%ct)" |
  gzip --no-name --best >"$archive"

sha256sum "$archive"
