#!/usr/bin/env bash
# Users' strategies in their own processes: grants, faults and waits.
cd "$(dirname "$0")/../.."
exec deno test -A --no-check tests/services/sandbox_test.ts
