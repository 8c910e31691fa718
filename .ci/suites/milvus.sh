#!/usr/bin/env bash
# The search tests, again with vectors in Milvus, and what happens while it is away. Arguments choose other files.
cd "$(dirname "$0")/../.."
source .ci/tools.sh
MILVUS_LITE=$(python_env milvus milvus-lite==3.2.2 pymilvus==3.0.5)/bin/milvus-lite || exit 1
export MILVUS_LITE
(($#)) || set -- tests/services/milvus_test.ts tests/search/{search,search_methods,recall,ranking}_test.ts
exec deno run -A tests/services/run_on.ts milvus "$@"
