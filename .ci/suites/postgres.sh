#!/usr/bin/env bash
# The tests that run on SQLite, again on PostgreSQL. Arguments choose other files.
cd "$(dirname "$0")/../.."
source .ci/postgres.sh
(($#)) || set -- --ignore=tests/services tests
deno run -A tests/services/run_on.ts postgres "$@"
