#!/usr/bin/env bash
# check.sh PYTHON WHEEL: installs the wheel in a fresh environment, outside the
# checkout, and runs the README's example there.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$(dirname "$0")/../../examples/python/quick_start.py" "$2" "$work"
"$1" -m venv --without-pip "$work/venv"
cd "$work"
unset PYTHONPATH LD_LIBRARY_PATH
"$1" -m pip --python venv/bin/python install --quiet --no-compile ./*.whl numpy

# Each library must come from the wheel or the system. This Python may bring a
# newer C++ runtime than the system's, which ldd does not see.
package=$(echo "$work"/venv/lib/*/site-packages/restride)
if ldd "$package"/*.so 2>&1 | grep -e '=>' -e 'not found' |
  grep -v -F -e "=> $package/" -e '=> /lib' -e '=> /usr/lib' -e '=> /opt/rocm'; then
  echo "wheel: it is not self-contained" >&2
  exit 1
fi

venv/bin/python -I quick_start.py
# A GPU back end loads with no driver, too.
venv/bin/python -I -c '
from restride._drivers import DRIVERS, load
assert all(load(vendor) for vendor, (path, _) in DRIVERS.items() if path.exists())'
echo "wheel: it runs in a fresh environment"
