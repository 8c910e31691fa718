#!/usr/bin/env bash
# The tests of the store, which run on SQLite, again on PostgreSQL. Arguments choose other files: any test runs on both.
cd "$(dirname "$0")/../.."
source .ci/postgres.sh
(($#)) || set -- \
  tests/{memorize,crash,markdown,storage,cascade,rebuild,ome,erasure,corrections,search,keys,tenants,knowledge}_test.ts
exec deno run -A tests/services/run_on.ts postgres "$@"
