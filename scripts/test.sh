#!/usr/bin/env bash
# Set up, then lint, type-check and test. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

scripts/setup.sh
PATH=$PWD/.venv/bin:$PATH
unset PYTHONDONTWRITEBYTECODE # or each of the tests' hundreds of processes compiles the project

if [[ -z ${CHROMIUM:-} ]] && ! command -v chromium chromium-browser google-chrome >/dev/null &&
  ((EUID == 0)) && command -v apt-get >/dev/null; then
  echo "installing Chromium for the page's tests"
  { apt-get update && apt-get install --yes --no-install-recommends chromium; } >/dev/null ||
    echo "warning: Chromium could not be installed" >&2
fi

ruff check .
ruff format --check --quiet .
shellcheck --external-sources scripts/*.sh scripts/presets/*.sh .ci/run
mypy
lint-imports --no-cache --no-logo
pytest -q -rs -n auto --dist loadgroup "$@"
