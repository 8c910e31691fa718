#!/usr/bin/env bash
# Replays the exchanges recorded from EverOS against a real server on a copy of the root that they were recorded on.
cd "$(dirname "$0")/../.."
exec deno test -A --no-check tests/services/replay_test.ts
