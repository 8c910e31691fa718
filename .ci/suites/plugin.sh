#!/usr/bin/env bash
# The Claude Code plugin's hooks and search tool, under Node.
exec deno test -A --no-check tests/services/plugin_test.ts
