#!/usr/bin/env bash
# Runs the examples in the README and the docs, today's and those of 0.1.0. Arguments go to `deno test`.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/postgres.sh
command -v curl >/dev/null || apt_install curl
PYTHON=$(python_env manual 'openai>=2' everos-cloud==1.2.0)/bin/python
CLAUDE_CODE_BIN=$(claude_code)
export PYTHON CLAUDE_CODE_BIN
exec deno test -A --no-check tests/services/manual_test.ts "$@"
