#!/bin/sh
# Tests and times restride on this machine's GPU. See ./run.sh --help.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
export PYTHONPATH="$here${PYTHONPATH:+:$PYTHONPATH}" PYTHONDONTWRITEBYTECODE=1 PYTHONUNBUFFERED=1
exec "${PYTHON:-python3}" "$here/benchmarks/bundle/steps.py" "$@"
