#!/usr/bin/env bash
# The engine's simulation, on far more schedules than the README's tests have time for.
cd "$(dirname "$0")/../.."
SCHEDULES=1000 FIRST_SEED=1000 deno test -A --no-check tests/simulation/simulation_test.ts
