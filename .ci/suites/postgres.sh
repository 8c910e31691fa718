#!/usr/bin/env bash
# The tests of the store, which run on SQLite, again on PostgreSQL. Arguments choose other files: any test runs on both.
cd "$(dirname "$0")/../.."
source .ci/postgres.sh
(($#)) || set -- \
  tests/memory/{memorize,sessions,crash,erasure,corrections,retention}_test.ts \
  tests/files/{markdown,reader,storage,cascade,rebuild,frozen_root}_test.ts \
  tests/strategies/ome_test.ts tests/services/sandbox_test.ts \
  tests/search/search_test.ts \
  tests/guards/{keys,tenants}_test.ts \
  tests/services/residue_test.ts \
  tests/interfaces/browsing_test.ts \
  tests/documents/knowledge_test.ts
exec deno run -A tests/services/run_on.ts postgres "$@"
