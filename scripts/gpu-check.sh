#!/usr/bin/env bash
# Tests, the tiny recipe and timings on every visible GPU, as a table. It needs no network or data.
# With --device cpu it rehearses all of that at small sizes.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

[[ -n ${PYTHON:-} || ! -x .venv/bin/python ]] || PYTHON=$PWD/.venv/bin/python
export HF_HUB_OFFLINE=1 PYTHONPATH=$PWD${PYTHONPATH:+:$PYTHONPATH}
exec "${PYTHON:-python3}" -m benchmarks.check "$@"
