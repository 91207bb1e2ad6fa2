#!/usr/bin/env bash
# Make or update .venv with the tested versions. It returns at once if nothing has changed.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

fail() {
  echo "error: $*" >&2
  exit 2
}

stamp=$(cksum pyproject.toml constraints.txt scripts/setup.sh && pwd)
[[ ! -f .venv/stamp || $(<.venv/stamp) != "$stamp" ]] || ! .venv/bin/python --version &>/dev/null || exit 0

# fairseq does not import on Python 3.14, whose annotations work in another way.
is_supported() { [[ $("$1" --version 2>&1) =~ ^Python\ 3\.1[123]\. ]]; }

if ! .venv/bin/pip --version &>/dev/null || ! is_supported .venv/bin/python; then
  python=
  for candidate in ${PYTHON:+"$PYTHON"} python3 python3.12 python3.11 python3.13; do
    if [[ -z $python ]] && is_supported "$candidate"; then python=$candidate; fi
  done
  [[ -n $python ]] ||
    fail "Python 3.11, 3.12 or 3.13 is needed; install one, or set PYTHON to its path"
  command -v "${CXX:-c++}" >/dev/null ||
    fail "a C++ compiler is needed to build fairseq; install g++, or Xcode's command line tools"
  "$python" -m venv --clear .venv ||
    fail "$python cannot make environments; on Debian and Ubuntu, install python3-venv"
fi

install() { .venv/bin/python -m pip install --quiet --constraint constraints.txt "$@"; }

echo "set-up 1/3: installing torch and build tools"
install torch numpy cython setuptools wheel

# An isolated build would download a second torch to compile against. Most of the compiler's time
# goes to extensions for other models, so it does not optimize; those that we use ask for -O3
# themselves. With CUDA_HOME, the build would also need the very CUDA that torch was built with.
echo "set-up 2/3: installing fairseq; where it must be compiled, that takes a few minutes"
unset CUDA_HOME
CXXFLAGS="-O0 -g0 -DNDEBUG ${CXXFLAGS:-}" install --no-build-isolation fairseq-fixed ||
  fail "fairseq did not build; it needs a C++ compiler and Python's headers (python3-dev)"

echo "set-up 3/3: installing this project"
install --editable '.[dev,documents,serve]'
printf '%s\n' "$stamp" >.venv/stamp
