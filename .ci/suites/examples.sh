#!/usr/bin/env bash
# Runs each example, and Python's openai through the proxy, against a real server and a scripted provider.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/tools.sh
PYTHON=$(python_env openai 'openai>=2')/bin/python deno test -A --no-check tests/services/examples_test.ts
