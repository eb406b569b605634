#!/bin/sh
# Sets up .venv and runs the tests. Arguments go to pytest. Without Node, its tests are skipped.
set -eu
cd "$(dirname "$0")/.."

[ -d .venv ] || "${PYTHON:-python3}" -m venv .venv
.venv/bin/python -m pip install --quiet --editable ".[test]"
if command -v npm >/dev/null; then
    for folder in codecs/typescript tests/node; do
        npm install --silent --no-audit --no-fund --no-package-lock --prefix "$folder"
    done
fi
exec .venv/bin/python -m pytest --numprocesses auto "$@"
