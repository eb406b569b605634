#!/bin/sh
# Tests the layouts against the other tools themselves, offline. They take two gigabytes, so they
# get an environment of their own, and .ci/run leaves this out. promptfoo needs Node 22.22 or later.
# Arguments go to pytest.
set -eu
cd "$(dirname "$0")/.."

venv="${OTHER_TOOLS_VENV:-build/other-tools}"
[ -d "$venv" ] || "${PYTHON:-python3}" -m venv "$venv"
"$venv/bin/python" -m pip install --quiet --editable . pytest ragas==0.4.3 \
    "langchain-community<0.4.2" inspect-ai langsmith langfuse pydantic-evals openai mlflow-skinny \
    google-adk duckdb
npm install --silent --no-audit --no-fund --no-package-lock --prefix "$venv" promptfoo@0.126

PROMPTFOO="$(cd "$venv" && pwd)/node_modules/promptfoo"
export PROMPTFOO DO_NOT_TRACK=true RAGAS_DO_NOT_TRACK=true MLFLOW_DISABLE_TELEMETRY=true
export LANGSMITH_TRACING=false LANGFUSE_TRACING_ENABLED=false
exec "$venv/bin/python" -m pytest --noconftest tests/other_tools/check_*.py "$@"
