#!/usr/bin/env bash
# Several nodes on one PostgreSQL, with faults.
cd "$(dirname "$0")/../.."
source .ci/postgres.sh
exec deno test -A --no-check --parallel tests/services/{database,cluster,cluster_faults}_test.ts
