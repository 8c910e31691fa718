#!/usr/bin/env bash
# Plants words through every way in, erases them in every way, and searches every byte.
cd "$(dirname "$0")/../.."
RESIDUE_RUNS=${RESIDUE_RUNS:-10} exec deno test -A --no-check tests/services/residue_test.ts
