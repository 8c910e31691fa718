#!/usr/bin/env bash
# The official Python SDK, unchanged, against a real server. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/tools.sh
venv=$(python_env sdk everos-cloud==1.2.0 'pytest>=8,<10')
deno run -A tests/services/sdk/run.ts "$venv/bin/python" "$@"
