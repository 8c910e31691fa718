#!/usr/bin/env bash
# Replays the exchanges recorded from EverOS against a real server on a copy of the root that they were recorded on.
set -euo pipefail
cd "$(dirname "$0")/../.."
if [[ ! -d ../shared/contract ]]; then
  echo "Skipped, since the recorded exchanges are not beside this checkout: 0 passed, 0 failed"
  exit
fi
source .ci/tools.sh
deno run -A tests/services/replay.ts "$(conda_tool python python=3.12 uv)/bin/python" ../shared
