#!/usr/bin/env bash
# Seeded requests made from /openapi.json: no 5xx, no hang, and every reply as the document says.
# Arguments go to `schemathesis run`; for a longer hunt, try `--seed 2 --max-examples 100`.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/tools.sh
venv=$(python_env schemathesis schemathesis==4.32.5)
deno run -A tests/services/schemathesis/run.ts "$venv/bin/schemathesis" "$@"
