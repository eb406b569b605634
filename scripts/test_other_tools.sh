#!/bin/sh
# Tests the layouts against the other tools' own packages, offline. They take over a gigabyte, so
# they get an environment of their own, and .ci/run leaves this out. Arguments go to pytest.
set -eu
cd "$(dirname "$0")/.."

venv="${OTHER_TOOLS_VENV:-build/other-tools}"
[ -d "$venv" ] || "${PYTHON:-python3}" -m venv "$venv"
"$venv/bin/python" -m pip install --quiet --editable . pytest ragas==0.4.3 \
    "langchain-community<0.4.2" inspect-ai langsmith langfuse pydantic-evals openai mlflow-skinny
# promptfoo renders its text with nunjucks.
npm install --silent --no-audit --no-fund --no-package-lock --prefix "$venv" nunjucks@3

NODE_PATH="$(cd "$venv" && pwd)/node_modules"
export NODE_PATH DO_NOT_TRACK=true RAGAS_DO_NOT_TRACK=true MLFLOW_DISABLE_TELEMETRY=true
export LANGSMITH_TRACING=false LANGFUSE_TRACING_ENABLED=false
exec "$venv/bin/python" -m pytest --noconftest tests/other_tools/check_layouts.py "$@"
