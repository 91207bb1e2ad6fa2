#!/usr/bin/env bash
# Set up, then lint, type-check and test. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

scripts/setup.sh
PATH=$PWD/.venv/bin:$PATH

ruff check .
ruff format --check --quiet .
shellcheck --external-sources scripts/*.sh scripts/presets/*.sh .ci/run
mypy
pytest -q "$@"
